"""One group's rows beside the reference rows, and the test of whether their labels differ."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.special import expit, ndtr

from ..._utils.arrays import Floats, Ints, Mask
from .models import Codes
from .tuning import FLAT_EMPHASIS, LEAST_ROWS, OVERALL_TESTS, POCKETS_SHARE


@dataclass(frozen=True)
class Pocket:
    """A part of the table, such as "debt is above 20", to which bias may be confined.

    Its rows meet every condition: (column, bin, whether above it). None means all.
    """

    conditions: tuple[tuple[int, int, bool], ...] = ()

    def holds(self, codes: Codes) -> Mask:
        inside = np.ones(len(codes), bool)
        for column, code, above in self.conditions:
            inside &= (codes[:, column] > code) == above
        return inside

    def narrowed(self, by: Pocket) -> Pocket:
        return Pocket(self.conditions + by.conditions)


@dataclass(frozen=True)
class Sums:
    """A row for each row of a test: its term, and that term's variance as seen and expected."""

    terms: Floats

    def z(self) -> float:
        return float(_z(self.terms.sum(axis=0)))

    def only(self, rows: Mask) -> Sums:
        return Sums(self.terms * rows[:, None])

    def centred(self) -> Sums:
        """Less the share of each row in what the whole group shows."""
        total, _, variance = self.terms.sum(axis=0)
        shift = self.terms[:, 2] * total / (variance or 1)
        return Sums(self.terms - np.outer(shift, [1, 0, 0]))

    def by_pocket(self, codes: Codes, member: Mask) -> dict[Pocket, float]:
        """The z-score of each pocket of one condition that splits the group's rows."""
        parts = [*self.terms.T, member & (self.terms[:, 2] > 0)]
        found = {}
        for column, values in enumerate(codes.T):
            by_bin = np.stack([np.bincount(values, part) for part in parts])
            below = by_bin.cumsum(axis=1)
            above = below[:, -1:] - below
            splits = np.minimum(below[3], above[3]) >= LEAST_ROWS
            for is_above, sums in (False, below), (True, above):
                scores = _z(sums[:3])
                for code in np.flatnonzero(splits & (by_bin[3] > 0)):
                    found[Pocket(((column, int(code), is_above),))] = float(scores[code])
        return found


def _z(sums: Floats) -> Floats:
    # Either variance alone is too small somewhere: the one seen where approvals are rare, and
    # the one expected where denials are.
    total, seen, expected = sums
    return np.asarray(total / np.sqrt(np.maximum(seen, expected).clip(1e-12)))


@dataclass(frozen=True)
class Comparison:
    """``logits`` are the log-odds of approval by the reference's standard, and ``propensity`` the
    chance, given the other columns, that a row is a ``member`` of the group. Both are out of
    fold. ``subjects`` has a number for each row's person."""

    codes: Codes
    member: Mask
    approved: Mask
    weights: Floats
    logits: Floats
    propensity: Floats
    subjects: Ints

    def take(self, rows: Ints) -> Comparison:
        return Comparison(*(getattr(self, each.name)[rows] for each in fields(self)))

    @cached_property
    def chances(self) -> Floats:
        return np.asarray(expit(self.logits))

    @cached_property
    def residuals(self) -> Floats:
        return self.chances - self.approved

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

    def evidence(self, emphasis: Floats | float) -> Sums:
        """Each row's term in the sum of (member - propensity) * (chance - approved).

        If the group has no effect, the sum has mean zero when either model is right. So a
        column that tells of both group and label is not taken for bias.
        """
        factor = self.weights * emphasis * (self.member - self.propensity)
        variances = np.c_[self.residuals**2, self.chances * (1 - self.chances)]
        scale = factor**2 * self.design_effects
        return Sums(np.c_[factor * self.residuals, scale[:, None] * variances])

    @cached_property
    def flat_evidence(self) -> Sums:
        """Denials at a flat rate show best among those who were nearly sure of approval."""
        return self.evidence(1 / (1 - FLAT_EMPHASIS * self.chances))

    def p_value(self) -> float:
        """One-sided, for more denials than the reference gets: overall, or in any one pocket."""
        overall = max(self.evidence(1.0).z(), self.flat_evidence.z())
        pockets = self.flat_evidence.by_pocket(self.codes, self.member)
        best = max(pockets.values(), default=-np.inf)
        by_pocket = max(len(pockets), 1) * ndtr(-best) / POCKETS_SHARE
        return float(min(1, OVERALL_TESTS * ndtr(-overall) / (1 - POCKETS_SHARE), by_pocket))

    @property
    def rate(self) -> float:
        """The group's own approval rate."""
        return float(np.average(self.approved, weights=self.weights * self.member))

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

    def likely_pockets(self) -> list[Pocket]:
        """The parts of the table where the group's denials stand out most."""

        def best(sums: Sums, count: int) -> list[Pocket]:
            found = sums.by_pocket(self.codes, self.member)
            return sorted(found, key=found.__getitem__, reverse=True)[:count]

        sums = self.flat_evidence
        pockets = best(sums, 4) + best(sums.centred(), 3)
        if pockets:
            inside = pockets[0].holds(self.codes)
            pockets += [pockets[0].narrowed(by) for by in best(sums.only(inside), 2)]
            pockets += best(sums.only(~inside), 2)
        # Different conditions can select the same rows.
        return list({p.holds(self.codes).tobytes(): p for p in reversed(pockets)}.values())
