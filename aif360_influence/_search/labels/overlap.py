"""Set a group beside the reference rows, as far as it has counterparts among them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..._utils.arrays import Floats, Ints, Mask
from .cross_fit import CrossFit
from .models import Codes
from .tuning import LEAST_MATCHED_SHARE, LEAST_ROWS, MISSING_COUNTERPARTS, RAREST_COUNTERPARTS


@dataclass(frozen=True)
class Overlap:
    """``matched`` dummies the group's rows that have counterparts, and ``compared`` lists the rows
    of both sides to test on. ``propensity`` is each one's chance of being in the group."""

    matched: Mask
    compared: Ints
    propensity: Floats

    @classmethod
    def of(cls, member: Mask, reference: Mask, cross_fit: CrossFit) -> Overlap:
        weights = cross_fit.weights * (member | reference)
        propensity, used = expit(cross_fit.logits(1.0 * member, weights, member)[0]), weights > 0
        within = propensity < _propensity_limit(propensity[used], member[used])
        within &= ~_unseen_in_reference(cross_fit.bins.codes, member & used, reference & used)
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
        own, others = (np.bincount(column[side], minlength=256) for side in (member, reference))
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
