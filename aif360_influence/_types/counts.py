"""Sums over rows, from which every rate, gap and ratio follows with its interval."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from .._utils import intervals
from .._utils.arrays import Floats, Ints, Mask
from .._utils.intervals import CONFIDENCE, Estimate
from .scores import Scores

Comparison = Callable[[Estimate, Estimate, Floats], Estimate]


@dataclass(frozen=True)
class Counts:
    """Sums that broadcast to the shape (layers, groups, cut-offs). Those of other people add up.

    A layer is one way to weigh the rows into the groups. Known groups have one.
    """

    weights: Floats
    # Of each subject's weight, so that a subject counts once.
    squares: Floats
    approvals: Floats
    # For guessed groups, which share their rows: the approved part of ``squares``, and the
    # products of every two groups' weights.
    approved_squares: Floats | None = None
    products: Floats | None = None
    # Of shape (any, groups, cut-offs): their products sum to the covariance that training adds.
    errors: Floats | None = None

    @classmethod
    def of(
        cls,
        layers: Sequence[sparse.csc_array],
        passed: Ints | Mask,
        cutoffs: int = 1,
        subjects: Ints | None = None,
        guessed: bool = False,
    ) -> Counts:
        """``layers`` hold weights, by row and group. A row has ``passed`` some rising cut-offs."""
        above = np.array([_above(each, passed, cutoffs) for each in layers])
        summed = [by_subject(each, subjects) for each in layers]
        squares = np.array([each.power(2).sum(axis=0) for each in summed])[..., None]
        counts = cls(above[..., :1], squares, above[..., 1:])
        if not guessed:
            return counts
        hits = np.array([_above(each.power(2), passed, cutoffs) for each in layers])
        approved = squares * share(hits[..., 1:], hits[..., :1])
        products = np.array([(each.T @ each).toarray() for each in summed])
        return replace(counts, approved_squares=approved, products=products)

    @cached_property
    def rates(self) -> Floats:
        """NaN where nobody counts. Rounded, lest a long sum's last digit tell equal rates apart."""
        rates = share(self.approvals, self.weights).clip(0, 1).round(13)
        return np.where(self.weights > 0, rates, np.nan)

    @cached_property
    def sizes(self) -> Floats:
        """The effective number of subjects behind each rate (Kish)."""
        return share(self.weights.clip(0) ** 2, self.squares)

    def moved(self, shifts: Floats, errors: Floats) -> Counts:
        return replace(self, approvals=self.approvals + shifts * self.weights, errors=errors)

    def correlations(self, first: Ints, second: Ints) -> Floats:
        """Known groups can only overlap positively, and no interval is narrowed for that."""
        if self.products is None:
            return np.zeros(1)
        scale = np.sqrt(self.squares[:, first] * self.squares[:, second])
        return share(self.products[:, first, second, None], scale).clip(-1, 0)

    def estimates(self, tests: int | None = None, growth: float = 1.0) -> Estimate:
        """The rates, as if there were ``growth`` times as many rows.

        Given ``tests``, so many share the chance of error (Bonferroni), and intervals are exact.
        """
        confidence, sizes = 1 - (1 - CONFIDENCE) / (tests or 1), growth * self.sizes
        z = intervals.critical_value(confidence)
        interval = intervals.clopper_pearson if tests else intervals.wilson
        rates, low, high = found = interval(self.rates, sizes, confidence)
        if self.approved_squares is not None:
            # A guessed rate also rests on other groups' rows, whose decisions stray further.
            hits = share(self.approved_squares, self.squares)
            reach = z * np.sqrt(share(hits * (1 - rates) ** 2 + (1 - hits) * rates**2, sizes))
            low, high = np.fmin(low, rates - reach).clip(0), np.fmax(high, rates + reach).clip(0, 1)
            found = Estimate(rates, low, high)
        return found if self.errors is None else found.widened(z**2 * (self.errors**2).sum(axis=0))

    def compare(
        self,
        how: Comparison,
        first: Ints,
        second: Ints,
        tests: int | None = None,
        growth: float = 1.0,
    ) -> Estimate:
        """Of shape (layers, pairs, cut-offs). The options are those of ``estimates``."""
        each, correlations = self.estimates(tests, growth), self.correlations(first, second)
        if self.errors is not None:
            sampled = replace(self, errors=None).estimates(None, growth)
            own = (sampled.high - sampled.low) / (2 * intervals.critical_value())
            total = np.sqrt(own**2 + (self.errors**2).sum(axis=0))
            shared = (self.errors[:, first] * self.errors[:, second]).sum(axis=0)
            shared = shared + correlations * own[:, first] * own[:, second]
            correlations = share(shared, total[:, first] * total[:, second])
        return how(each.at(np.s_[:, first]), each.at(np.s_[:, second]), correlations)


def passed_by(scores: Scores) -> tuple[Ints | Mask, int]:
    """How many of the cut-offs that a limit applies to approve each row, and how many there are."""
    if not scores.cutoffs:
        return scores.decisions, 1
    return np.searchsorted(np.sort(scores.cutoffs), scores.values), len(scores.cutoffs)


def share(part: Floats, whole: Floats) -> Floats:
    """Zero of a whole that is not positive."""
    return np.asarray(part * (whole > 0) / np.where(whole > 0, whole, 1))


def weighted(members: sparse.csc_array, weights: Floats) -> sparse.csc_array:
    """Each row of ``members`` times its weight."""
    entries = members.data * weights[members.indices], members.indices, members.indptr
    return sparse.csc_array(entries, members.shape)


def by_subject(weights: sparse.csc_array, subjects: Ints | None) -> sparse.csc_array:
    """Sum the rows of each subject."""
    if subjects is None:
        return weights
    rows = np.arange(len(subjects))
    return sparse.csc_array((np.ones(len(rows)), (subjects, rows))) @ weights


def _above(weights: sparse.csc_array, passed: Ints | Mask, cutoffs: int) -> Floats:
    """Each group's whole weight, then that above each cut-off, in one pass for all of them."""
    bands = [
        np.bincount(passed[weights.indices[start:end]], weights.data[start:end], cutoffs + 1)
        for start, end in itertools.pairwise(weights.indptr)
    ]
    return np.cumsum(np.array(bands, float)[:, ::-1], axis=1)[:, ::-1]
