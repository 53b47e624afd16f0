"""Limits on edits that hold for every target."""

from __future__ import annotations

import numpy as np

from .._actions import Action
from .._tables.problem import Problem
from .._utils.arrays import Floats
from .tuning import SPARED_SHARE


def sparing_last_rows(
    edit_sizes: Floats, action: Action, problem: Problem, scores: Floats | None = None
) -> Floats:
    """Take back edits that would nearly empty a group of a class, those of least score first.

    A weight is bounded above zero, so an action that comes in parts empties nothing.
    """
    if action.divisible:
        return edit_sizes
    edited = (edit_sizes > 0) & problem.candidates
    sizes = np.bincount(problem.strata, problem.weights > 0)
    excess = np.bincount(problem.strata, edited) - sizes + np.ceil(SPARED_SHARE * sizes)
    edit_sizes = edit_sizes.copy()
    for stratum in np.flatnonzero(excess > 0):
        rows = np.flatnonzero(edited & (problem.strata == stratum))
        order = rows if scores is None else rows[np.argsort(scores[rows], kind="stable")]
        edit_sizes[order[: int(excess[stratum])]] = 0
    return edit_sizes
