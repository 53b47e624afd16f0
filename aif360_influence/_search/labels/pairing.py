"""Set a group beside the reference rows, as far as it has counterparts among them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..._utils.arrays import Floats, Ints, Mask
from ..._utils.intervals import effective_size
from .bins import Codes
from .contrast import Contrast
from .cross_fit import CrossFit
from .shapes import Posterior, Rows
from .tuning import (
    LEAST_AUDITED_ROWS,
    LEAST_MATCHED_SHARE,
    MISSING_COUNTERPARTS,
    RAREST_COUNTERPARTS,
)


@dataclass(frozen=True)
class Pairing:
    """``matched`` marks the group's rows that have counterparts, and ``compared`` lists the rows
    of both sides to test on. ``likeness`` is each one's chance of being in the group."""

    codes: Codes
    matched: Mask
    compared: Ints
    likeness: Floats

    @classmethod
    def of(cls, member: Mask, reference: Mask, weights: Floats, cross_fit: CrossFit) -> Pairing:
        weights = weights * (member | reference)
        likeness, used = expit(cross_fit.logits(1.0 * member, weights, member)), weights > 0
        within = likeness < _likeness_limit(likeness[used], member[used])
        within &= ~_unseen_in_reference(cross_fit.bins.codes, member & used, reference & used)
        if np.mean(within[member & used]) < LEAST_MATCHED_SHARE:
            within[:] = False
        return cls(cross_fit.bins.codes, member & within, np.flatnonzero(within & used), likeness)

    @property
    def is_testable(self) -> bool:
        member = self.matched[self.compared]
        return bool(min(member.sum(), (~member).sum()) >= LEAST_AUDITED_ROWS)

    def contrast(self, approved: Mask, weights: Floats, logits: Floats) -> Contrast:
        rows = self.compared
        return Contrast(
            self.codes[rows],
            self.matched[rows],
            approved[rows],
            weights[rows] / weights[rows].sum() * effective_size(weights[rows]),
            logits[rows],
            self.likeness[rows],
        )

    def rows_for(self, posterior: Posterior, logits: Floats, rows: Ints) -> Rows:
        codes, likeness = self.codes[rows], self.likeness[rows]
        return Rows.of(posterior.pockets, codes, logits[rows], likeness, self.matched[rows])


def _unseen_in_reference(codes: Codes, member: Mask, reference: Mask) -> Mask:
    """The rows with a value that is common in the group, and that no reference row has."""
    unseen, scale = np.zeros(len(codes), bool), reference.sum() / member.sum()
    for column in codes.T:
        own, others = (np.bincount(column[side], minlength=256) for side in (member, reference))
        absent = (others == 0) & (own >= max(LEAST_AUDITED_ROWS, MISSING_COUNTERPARTS / scale))
        if absent.any():
            unseen |= absent[column]
    return unseen


def _likeness_limit(likeness: Floats, member: Mask) -> float:
    """The likeness to the group from which on the reference has next to no rows.

    Of the tails of the likeness, this takes the widest in which the reference has almost none of
    the rows that it would have if both sides were alike. A short tail can be empty by chance.
    """
    levels, level = np.unique(-likeness, return_inverse=True)
    own, others = (np.bincount(level, side).cumsum() for side in (member, ~member))
    expected = own * others[-1] / own[-1]
    telling = (own >= LEAST_AUDITED_ROWS) & (expected >= min(MISSING_COUNTERPARTS, others[-1] / 2))
    empty = telling & (others <= RAREST_COUNTERPARTS * expected)
    return float(-levels[empty][-1]) if empty.any() else np.inf
