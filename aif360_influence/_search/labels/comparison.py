"""One group's rows beside the reference rows, and the test of whether their labels differ."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from ..._utils.arrays import Floats, Ints, Mask
from .cross_fit import BINS, Codes

# A group, a subgroup or a region without counterparts is judged on no fewer rows than this.
LEAST_ROWS = 10
# Wrong denials show best among those who were nearly sure of approval, so the test weights a row
# by 1 / (1 - this * its probability of approval). At 1, a few such rows would decide it.
EMPHASIS = 0.5


def split_sums(codes: Codes, terms: Floats, counted: Mask) -> tuple[Ints, Floats]:
    """The splits that leave enough ``counted`` rows on each side, and the sums of ``terms`` there.

    A split is a column and the last bin of its lower side. ``terms`` has the shape (k, rows), and
    the sums (k, 2 sides, splits).
    """
    parts = [counted, *terms]
    by_bin = np.array(
        [[np.bincount(bins, each, BINS) for each in parts] for bins in codes.T.copy()]
    )
    below = by_bin.cumsum(axis=2)
    sums = np.stack([below, below[..., -1:] - below]).transpose(2, 0, 1, 3)
    allowed = (sums[0].min(axis=0) >= LEAST_ROWS) & (by_bin[:, 0] > 0)
    return np.argwhere(allowed), sums[1:, :, allowed]


@dataclass(frozen=True)
class MatchedRows:
    """``expected`` is the probability of approval by the reference's standard, and ``propensity``
    that of being a ``member`` of the group, given the other columns. Both are out of fold.
    ``subjects`` has a number for each row's person."""

    codes: Codes
    member: Mask
    approved: Mask
    weights: Floats
    expected: Floats
    propensity: Floats
    subjects: Ints

    def take(self, rows: Ints) -> MatchedRows:
        return MatchedRows(*(getattr(self, each.name)[rows] for each in fields(self)))

    @cached_property
    def residuals(self) -> Floats:
        return self.expected - self.approved

    @cached_property
    def design_effects(self) -> Floats:
        """How many times each row's variance counts, as a subject's rows are alike (Kish).

        Their correlation is such that the whole group's sum gets its cluster-robust variance.
        """
        terms = self.weights * (self.member - self.propensity) * self.residuals
        others = np.bincount(self.subjects)[self.subjects] - 1
        excess = np.sum(np.bincount(self.subjects, terms) ** 2) - terms @ terms
        return np.asarray(1 + others * np.clip(excess / (others @ terms**2 or 1), 0, 1))

    @cached_property
    def observations(self) -> Floats:
        """The weights, scaled to sum to the number of independent rows that they are worth."""
        return self.weights * self.weights.sum() / (self.design_effects @ self.weights**2)

    def p_value(self) -> float:
        """One-sided, for more denials than the reference gets: overall, or on one side of a split.

        The statistic sums (member - propensity) * (expected - approved). If the group has no
        effect, its mean is zero when either model is right. So a column that tells of both group
        and label is not taken for bias. The subgroups share half of the error rate.
        """
        factor = self.weights * (self.member - self.propensity) / (1 - EMPHASIS * self.expected)
        # Either variance alone is too small somewhere: the one seen where approvals are rare, and
        # the one expected where denials are.
        variances = np.array([self.residuals**2, self.expected * (1 - self.expected)])
        terms = np.vstack([factor * self.residuals, factor**2 * self.design_effects * variances])

        def least_p(sums: Floats) -> float:
            z = sums[0] / np.sqrt(sums[1:].max(axis=0).clip(1e-12))
            return float(z.size * ndtr(-z.max())) if z.size else 1.0

        by_subgroup = split_sums(self.codes, terms, self.member)[1]
        return min(1.0, 2 * least_p(terms.sum(axis=1)), 2 * least_p(by_subgroup))

    def shortfall(self) -> tuple[float, float]:
        """How far the group's approval rate falls short of like reference rows', and its
        standard error. This is the doubly robust estimate of an effect on the treated."""
        own = self.weights * self.member
        like = self.weights * ~self.member * self.propensity / (1 - self.propensity)
        terms, shortfall = np.zeros(len(own)), 0.0
        for sign, mass in (1, own / own.sum()), (-1, like / like.sum()):
            mean = mass @ self.residuals
            shortfall += sign * mean
            terms += mass * (self.residuals - mean)
        return float(shortfall), float(np.linalg.norm(np.bincount(self.subjects, terms)))
