"""Set a group beside the reference rows, as far as it has counterparts among them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..._utils.arrays import Floats, Ints, Mask
from .comparison import LEAST_ROWS
from .cross_fit import BINS, Codes, CrossFit

# Rows lack counterparts where the reference's share of rows is this small beside the group's.
RAREST_COUNTERPARTS = 0.005
# That takes a region in which this many reference rows would be, if the groups were alike.
MISSING_COUNTERPARTS = 60
# If a smaller share of a group seems to have counterparts, none has: where the two sides only
# meet, the rows in the bin at the border look alike, however far apart they are.
LEAST_MATCHED_SHARE = 0.1


@dataclass(frozen=True)
class Overlap:
    """``matched`` marks the group's rows that have counterparts, and ``compared`` lists the rows
    of both sides to test on. ``propensity`` is each one's probability of being in the group."""

    matched: Mask
    compared: Ints
    propensity: Floats

    @classmethod
    def of(cls, member: Mask, reference: Mask, cross_fit: CrossFit) -> Overlap:
        used = (member | reference) & (cross_fit.weights > 0)
        propensity = expit(cross_fit.logits(member, used, member))
        within = propensity < _propensity_limit(propensity[used], member[used])
        within &= ~_unseen_in_reference(cross_fit.codes, member & used, reference & used)
        if np.mean(within[member & used]) < LEAST_MATCHED_SHARE:
            within[:] = False
        return cls(member & within, np.flatnonzero(within & used), propensity)

    @property
    def is_testable(self) -> bool:
        member = self.matched[self.compared]
        return bool(min(member.sum(), (~member).sum()) >= LEAST_ROWS)


def _unseen_in_reference(codes: Codes, member: Mask, reference: Mask) -> Mask:
    """The rows with a value that is common in the group, and that no reference row has."""
    unseen, scale = np.zeros(len(codes), bool), reference.sum() / member.sum()
    for column in codes.T:
        own, others = (np.bincount(column[side], minlength=BINS) for side in (member, reference))
        absent = (others == 0) & (own >= max(LEAST_ROWS, MISSING_COUNTERPARTS / scale))
        if absent.any():
            unseen |= absent[column]
    return unseen


def _propensity_limit(propensity: Floats, member: Mask) -> float:
    """The propensity from which on the reference has next to no rows.

    Of the tails of the propensity, this takes the widest in which the reference has almost none of
    the rows that it would have if both sides were alike. A short tail can be empty by chance.
    """
    levels, level = np.unique(-propensity, return_inverse=True)
    own, others = (np.bincount(level, side).cumsum() for side in (member, ~member))
    expected = own * others[-1] / own[-1]
    long_enough = (own >= LEAST_ROWS) & (expected >= min(MISSING_COUNTERPARTS, others[-1] / 2))
    empty = long_enough & (others <= RAREST_COUNTERPARTS * expected)
    return float(-levels[empty][-1]) if empty.any() else np.inf
