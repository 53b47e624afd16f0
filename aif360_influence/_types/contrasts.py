"""Gaps between groups, as weights on the rows' decisions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._utils.arrays import Floats, Ints, Mask
from .counts import (
    Counts,
    are_few,
    by_stratum,
    by_subject,
    passed_by,
    places_of,
    share,
    stratum_weights,
    weighted,
)
from .membership import Membership
from .scores import Scores


@dataclass(frozen=True)
class Contrasts:
    """Rate ``k`` is ``shares[:, k] @ decisions``, and a gap is the difference of two rates.

    It is the approval rate of one group among the rows whose recorded label is
    ``labels[k]``: favourable, unfavourable, or ``None`` for any. A column of ``shares`` sums to
    one, or is empty if no row counts in it. For guessed groups some shares are negative.
    With strata, each pair of groups has two rates of its own, which weigh the strata alike.
    """

    shares: sparse.csc_array
    labels: tuple[bool | None, ...]
    # The rates that are compared, both ways round: shape (2, gaps).
    pairs: Ints
    # Whether a gap is taken as a share of its first rate, which is one minus their ratio.
    as_ratio: bool = False
    # How many people each row stands for, if not one.
    frequencies: Floats | None = None

    @classmethod
    def of(
        cls,
        groups: Membership,
        among: Mapping[bool | None, Floats],
        as_ratio: bool = False,
        frequencies: Floats | None = None,
    ) -> Contrasts:
        """Compare the groups of each attribute. ``among`` has the rows' weights for each label."""
        parts = [_shares(groups, weighted(groups.weights, each)) for each in among.values()]
        shares, count = sparse.hstack([own for own, _ in parts], "csc"), parts[0][0].shape[1]
        shares.eliminate_zeros()
        pairs = np.hstack([own + kind * count for kind, (_, own) in enumerate(parts)])
        pairs = pairs[:, (shares.sum(axis=0)[pairs] > 0).all(axis=0)]
        labels = tuple(label for label in among for _ in range(count))
        return cls(shares, labels, pairs, as_ratio, frequencies)

    def __len__(self) -> int:
        return len(self.labels)

    def rates(self, approvals: Mask | Floats) -> Floats:
        """Of shape (rates,), or (rates, cut-offs) for a column a cut-off. NaN if no row counts."""
        rates = np.asarray(self.shares.T @ np.asarray(approvals, float))
        rates[self.shares.sum(axis=0) == 0] = np.nan
        return rates

    def gaps(self, rates: Floats) -> Floats:
        """For each of the pairs, how far the first of these rates leads the second."""
        first, second = rates[self.pairs]
        return np.asarray(
            1 - second.clip(1e-12) / first.clip(1e-12) if self.as_ratio else first - second
        )

    def distance(self, scores: Scores) -> float:
        """The widest gap at any cut-off. NaN if no two rates can be compared."""
        gaps = self.gaps(Counts.of([self.shares], *passed_by(scores)).rates[0])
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
        shares = by_subject(self.shares, subjects, self.frequencies)
        return np.asarray((shares.T @ shares).toarray())

    def sizes(self, subjects: Ints | None = None) -> Floats:
        """The effective number of subjects behind each rate (Kish)."""
        nobody = np.zeros(self.shares.shape[0], bool)
        return Counts.of([self.shares], nobody, 1, subjects, self.frequencies).sizes[0, :, 0]

    def shown(self, subjects: Ints | None = None) -> Mask:
        """The rates that rest on enough people to be shown."""
        return ~are_few(self.sizes(subjects))


def _shares(groups: Membership, members: sparse.csc_array) -> tuple[sparse.csc_array, Ints]:
    """The columns of the rates among one label, and the pairs of them that are compared."""
    if groups.strata is None:
        shares = members[:, compared := np.flatnonzero(groups.compared)]
        shares.data *= np.repeat(share(np.ones(1), shares.sum(axis=0)), np.diff(shares.indptr))
        return shares, np.searchsorted(compared, groups.pairs)
    pairs, count = groups.pairs[:, np.less(*groups.pairs)], len(groups.stratum_names)
    totals = by_stratum(members, groups.strata, count).sum(axis=0).reshape(count, -1)
    factors = share(stratum_weights(totals, pairs), totals[:, pairs.ravel()])
    shares = members[:, pairs.ravel()].tocoo()
    shares.data *= factors[groups.strata[shares.row], shares.col]
    return shares.tocsc(), np.hstack([places_of(pairs), places_of(pairs)[::-1]])
