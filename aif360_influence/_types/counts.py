"""Sums over rows, from which every rate, gap and ratio follows with its interval."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._utils import intervals
from .._utils.arrays import Floats, Ints, Mask
from .._utils.intervals import CONFIDENCE, Estimate
from .scores import Scores

Compare = Callable[[Estimate, Estimate, Floats], Estimate]

# A figure of fewer people would tell of single ones. It counts in a verdict, but is never shown.
LEAST_SHOWN = 5


@dataclass(frozen=True)
class Counts:
    """Sums that broadcast to the shape (layers, groups, cut-offs). Two of them can be added.

    A layer is a stratum or, where the groups are guessed, one way to weigh the rows into them.
    """

    weights: Floats
    # Of each subject's weight, so that a subject counts once.
    squares: Floats
    approvals: Floats
    # For guessed groups, which share their rows: the approved part of ``squares``, and the
    # products of every two groups' weights, of shape (layers, groups, groups, 1).
    approved_squares: Floats | None = None
    products: Floats | None = None
    # For a model that was not measured itself: what to add to each rate, and the variance of that.
    shifts: Any = None
    variances: Any = None

    @classmethod
    def of(
        cls,
        layers: Sequence[sparse.csc_array],
        passed: Ints | Mask,
        cutoffs: int = 1,
        subjects: Ints | None = None,
        frequencies: Floats | None = None,
        guessed: bool = False,
    ) -> Counts:
        """``layers`` hold weights, by row and group. A row has ``passed`` some rising cut-offs."""
        above = np.array([_above(each, passed, cutoffs) for each in layers])
        summed = [by_subject(each, subjects, frequencies) for each in layers]
        squares = np.array([[own @ own for _, own in by_column(each)] for each in summed])[
            ..., None
        ]
        counts = cls(above[..., :1], squares, above[..., 1:])
        if not guessed:
            return counts
        by_row = (by_subject(each, None, frequencies).power(2) for each in layers)
        hits = np.array([_above(each, passed, cutoffs) for each in by_row])
        approved = squares * share(hits[..., 1:], hits[..., :1])
        products = np.array([(each.T @ each).toarray() for each in summed])[..., None]
        return replace(counts, approved_squares=approved, products=products)

    @classmethod
    def joined(cls, parts: Sequence[Counts]) -> Counts:
        """With the cut-offs of all the parts, in order."""
        widths = [np.ones(part.approvals.shape[-1]) for part in parts]
        return _merged(parts, lambda sums: np.concatenate(list(map(np.multiply, sums, widths)), -1))

    def __add__(self, other: Counts) -> Counts:
        return _merged([self, other], lambda sums: sums[0] + sums[1])

    def split(self, layers: int) -> Counts:
        """Where the groups were those of several layers, one after another."""
        return _merged([self], lambda sums: sums[0].reshape(layers, -1, sums[0].shape[-1]))

    def all_decided(self, approved: bool) -> Counts:
        squares = None if self.approved_squares is None else approved * self.squares
        return replace(self, approvals=approved * self.weights, approved_squares=squares)

    @cached_property
    def rates(self) -> Floats:
        """NaN where nobody counts. Rounded, lest a long sum's last digit tell equal rates apart."""
        rates = share(self.approvals, self.weights) + (0 if self.shifts is None else self.shifts)
        return np.where(self.weights > 0, rates.clip(0, 1).round(13), np.nan)

    @cached_property
    def sizes(self) -> Floats:
        """The effective number of subjects behind each rate (Kish)."""
        return share(self.weights.clip(0) ** 2, self.squares)

    @property
    def few(self) -> Mask:
        """The rates that rest on some people, but on too few to be shown."""
        return np.broadcast_to((self.sizes > 0) & are_few(self.sizes), self.rates.shape)

    def adjusted(self, pairs: Ints, pooled: Counts) -> Counts:
        """Each pair's two rates over the strata, at the places that ``places_of`` gives.

        Strata count by Mantel and Haenszel's weights. The size is that of a simple sample whose
        rate would vary as much, so that the intervals of any other rate serve.
        """
        own, other = pairs.ravel(), pairs[::-1].ravel()
        rates, weights = share(self.approvals, self.weights), stratum_weights(self.weights, pairs)
        p, q, n, m = rates[:, own], rates[:, other], self.sizes[:, own], self.sizes[:, other]
        # One person shows no variance, but the distance from the other group's rate bounds it.
        spread = np.where(n >= 2, p * (1 - p) * share(n, n - 1), (p - q) ** 2 * m / (m + 1))
        # A subject may be in several strata.
        repeats = np.maximum(share(pooled.squares[0], self.squares.sum(axis=0))[own], 1)
        errors = repeats * share(weights**2, n)
        rate, size = (weights * p).sum(axis=0), share(np.ones(1), errors.sum(axis=0))
        # One more differing decision is allowed for, lest strata that show none seem certain.
        worth = share(size * (size * rate * (1 - rate) + 1), size**2 * (errors * spread).sum(0) + 1)
        size = np.where(are_few(size), size, worth)[None]
        moved = (
            each if each is None else each[..., own, :] for each in (self.shifts, self.variances)
        )
        return Counts(size, size, size * rate, None, None, *moved)

    def correlations(self, first: Ints, second: Ints) -> Floats:
        """Known groups can only overlap positively, and no interval is narrowed for that."""
        if self.products is None:
            return np.zeros(1)
        scale = np.sqrt(self.squares[:, first] * self.squares[:, second])
        return share(self.products[:, first, second], scale).clip(-1, 0)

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
        return found if self.variances is None else found.widened(z**2 * self.variances / growth)

    def compare(
        self,
        how: Compare,
        first: Ints,
        second: Ints,
        tests: int | None = None,
        growth: float = 1.0,
        other: Counts | None = None,
    ) -> Estimate:
        """Of shape (layers, pairs, cut-offs). The ``second`` rates are the ``other``'s, if any."""
        each, correlations = self.estimates(tests, growth), self.correlations(first, second)
        others = each if other is None else other.estimates(tests, growth)
        return how(each.at(np.s_[:, first]), others.at(np.s_[:, second]), correlations)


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


def by_subject(
    weights: sparse.csc_array, subjects: Ints | None, frequencies: Floats | None = None
) -> sparse.csc_array:
    """Rows whose squares sum to those of the people's weights.

    The rows of a subject are summed, and one that stands for many people is scaled down.
    """
    if frequencies is not None:
        return weighted(weights, share(np.ones(1), np.sqrt(frequencies)))
    if subjects is None:
        return weights
    rows = np.arange(len(subjects))
    return sparse.csc_array((np.ones(len(rows)), (subjects, rows))) @ weights


def by_stratum(weights: sparse.csc_array, strata: Ints, count: int) -> sparse.csc_array:
    """With a column for each group in each stratum."""
    cells, (rows, groups) = weights.tocsr(), weights.shape
    columns = cells.indices + np.repeat(strata * groups, np.diff(cells.indptr))
    return sparse.csr_array((cells.data, columns, cells.indptr), (rows, count * groups)).tocsc()


def stratum_weights(weights: Floats, pairs: Ints) -> Floats:
    """From groups' weights by stratum: n m / (n + m) for each side of each pair, summing to one."""
    own, other = weights[:, pairs.ravel()], weights[:, pairs[::-1].ravel()]
    found = share(own * other, own + other)
    return share(found, found.sum(axis=0))


def places_of(pairs: Ints) -> Ints:
    """Of the adjusted rates: all the pairs' first sides, and then their second."""
    return np.arange(pairs.size).reshape(2, -1)


def are_few(sizes: Floats) -> Mask:
    """Whether these numbers of people, which may be sums of fractions, are too few to show."""
    return sizes.round(6) < LEAST_SHOWN


def _merged(parts: Sequence[Counts], merge: Callable[[list[Floats]], Floats]) -> Counts:
    sums = {each.name: [getattr(part, each.name) for part in parts] for each in fields(Counts)}
    return Counts(**{name: merge(each) for name, each in sums.items() if each[0] is not None})


def _above(weights: sparse.csc_array, passed: Ints | Mask, cutoffs: int) -> Floats:
    """Each group's whole weight, then that above each cut-off, in one pass for all of them."""
    bands = [np.bincount(passed[rows], own, cutoffs + 1) for rows, own in by_column(weights)]
    return np.cumsum(np.array(bands, float)[:, ::-1], axis=1)[:, ::-1]


def by_column(weights: sparse.csc_array) -> Iterator[tuple[Ints, Floats]]:
    """Each group's rows, and their weights."""
    for start, end in itertools.pairwise(weights.indptr.tolist()):
        yield weights.indices[start:end], weights.data[start:end]
