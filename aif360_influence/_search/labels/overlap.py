"""Which rows of a group have counterparts in the reference group."""

from __future__ import annotations

import numpy as np

from ..._utils.arrays import Floats, Mask
from ..tuning import LEAST_AUDITED_ROWS, RAREST_COUNTERPARTS


def likeness_limit(likeness: Floats, member: Mask) -> float:
    """The likeness to the group from which on the reference has next to no rows.

    That is the widest such tail in which reference rows are ``RAREST_COUNTERPARTS`` times as
    rare as the group's, or rarer. A tail too small to show this is not cut off.
    """
    levels, level = np.unique(-likeness, return_inverse=True)
    own, others = (np.bincount(level, side).cumsum() for side in (member, ~member))
    expected = own * others[-1] / own[-1]
    shown = np.minimum(own, expected) >= LEAST_AUDITED_ROWS
    empty = shown & (others <= RAREST_COUNTERPARTS * expected)
    return float(-levels[empty][-1]) if empty.any() else np.inf
