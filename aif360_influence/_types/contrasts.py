"""Gaps between groups, as weights on the rows' decisions."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._utils.arrays import Floats, Ints, Mask
from .membership import Membership
from .scores import Scores


@dataclass(frozen=True)
class Contrasts:
    """Rate ``k`` is ``shares[:, k] @ decisions``, and a gap is the difference of two rates.

    It is the approval rate of group ``groups[k]`` among the rows whose recorded label is
    ``labels[k]``: favourable, unfavourable, or ``None`` for any. A column of ``shares`` sums to
    one, or is empty if no row counts in it. For guessed groups some shares are negative.
    """

    shares: sparse.csc_array
    groups: Ints
    labels: tuple[bool | None, ...]
    # The rates that are compared, both ways round: shape (2, gaps).
    pairs: Ints
    # Whether a gap is taken as a share of its first rate, which is one minus their ratio.
    as_ratio: bool = False

    @classmethod
    def of(
        cls, groups: Membership, among: Mapping[bool | None, Floats], as_ratio: bool = False
    ) -> Contrasts:
        """Compare the groups of each attribute. ``among`` has the rows' weights for each label."""
        compared = np.flatnonzero(groups.compared)
        members = groups.weights[:, compared]
        shares = sparse.hstack([as_shares(members, each) for each in among.values()], "csc")
        labels = tuple(label for label in among for _ in compared)
        of_rate = np.tile(compared, len(among))
        kinds = list(zip((groups.attributes[group] for group in of_rate), labels, strict=True))
        both_ways = itertools.permutations(np.flatnonzero(shares.sum(axis=0)), 2)
        pairs = np.array([(i, j) for i, j in both_ways if kinds[i] == kinds[j]], int)
        return cls(shares, of_rate, labels, pairs.reshape(-1, 2).T, as_ratio)

    def __len__(self) -> int:
        return len(self.groups)

    def rates(self, approvals: Mask | Floats) -> Floats:
        """Of shape (rates,), or (rates, cut-offs) for a column a cut-off. NaN if no row counts."""
        rates = np.asarray(self.shares.T @ np.asarray(approvals, float))
        rates[self.shares.sum(axis=0) == 0] = np.nan
        return rates

    def gaps(self, rates: Floats) -> Floats:
        """For each of the pairs, how far the first of these rates leads the second."""
        first, second = np.clip(rates, 0, 1)[self.pairs]
        return np.asarray((first - second) / (np.maximum(first, 1e-12) if self.as_ratio else 1))

    def distance(self, scores: Scores) -> float:
        """The widest gap at any cut-off. NaN if no two rates can be compared."""
        gaps = self.gaps(self.rates(scores.approvals))
        return float(gaps.max()) if gaps.size else float("nan")

    def limits(self, tolerance: float) -> tuple[Floats, Floats]:
        """``A`` and ``b``, such that every gap is within the tolerance if ``A @ rates <= b``."""
        first, second = np.eye(len(self))[self.pairs]
        if self.as_ratio:
            return (1 - tolerance) * first - second, np.zeros(len(first))
        return first - second, np.full(len(first), tolerance)

    def overlaps(self, subjects: Ints | None = None) -> Floats:
        """Of shape (rates, rates): their covariance, for decisions of unit variance.

        The rows of one subject are taken to be decided alike, so that they count once.
        """
        shares = by_subject(self.shares, subjects)
        return np.asarray((shares.T @ shares).toarray())

    def sizes(self, subjects: Ints | None = None) -> Floats:
        """The effective number of subjects behind each rate (Kish)."""
        variances = np.diag(self.overlaps(subjects))
        return np.divide(1, variances, np.zeros(len(self)), where=variances > 0)


def as_shares(members: sparse.csc_array, weights: Floats) -> sparse.csc_array:
    """Weigh the rows, and scale each column to sum to one. One that counts nobody is emptied."""
    totals = members.T @ weights
    scale = np.divide(1, totals, np.zeros(len(totals)), where=totals > 0)
    shares = members.copy()
    shares.data *= weights[shares.indices] * np.repeat(scale, np.diff(shares.indptr))
    shares.eliminate_zeros()
    return shares


def by_subject(shares: sparse.csc_array, subjects: Ints | None) -> sparse.csc_array:
    """Sum the rows of each subject."""
    if subjects is None:
        return shares
    rows = np.arange(len(subjects))
    return sparse.csc_array((np.ones(len(rows)), (subjects, rows))) @ shares
