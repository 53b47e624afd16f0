"""Edit rows so that a model learns the probabilities that are wanted, in place of those it has."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .._actions import Action
from .._tables.problem import Problem
from .._utils.arrays import Floats, Mask

# Nearer to 0 or 1 than this, a probability says no more, and its odds would swamp the arithmetic.
LEAST_PROBABILITY = 1e-4
# A weight that would move by less stays as it is, so that a changed row is worth reading.
LEAST_EDIT_SIZE = 0.05
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def mean_edit_sizes(
    action: Action, favorable: Mask, probabilities: Floats, wanted: Floats
) -> Floats:
    """The size that each row needs on average, for the share of favourable labels among rows like
    it to go from its calibrated probability to the wanted one."""
    both = np.clip([probabilities, wanted], LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    lowered = both[1] < both[0]
    # Seen from the label that is to become rarer, every probability is to fall.
    return np.where(
        favorable == lowered, action.size_to_lower(*np.where(lowered, both, 1 - both)), 0
    )


def rounded(edit_sizes: Floats, action: Action, draws: Callable[[], Floats]) -> Floats:
    """Sizes that the action can give. Each whole row has a draw from 0 to 1, which stays the same
    whatever is wanted, so a stronger tilt only adds rows."""
    if action.divisible:
        return np.where(np.abs(edit_sizes) < LEAST_EDIT_SIZE, 0, edit_sizes).round(6)
    return 1.0 * (edit_sizes > draws())


def tilt(problem: Problem, action: Action, probabilities: Floats, wanted: Floats) -> Floats:
    """The sizes for the rows that may change.

    Whole rows are picked evenly along the probabilities, which adds less noise than a draw would.
    """
    favorable = problem.labels.favorable
    edit_sizes = mean_edit_sizes(action, favorable, probabilities, wanted) * problem.candidates
    # Trees give many rows one probability, and NumPy's default sort orders those by processor.
    places = np.argsort(np.argsort(probabilities + favorable, kind="stable"))
    return rounded(edit_sizes, action, lambda: (0.5 + places * _GOLDEN_RATIO) % 1)
