"""Edit rows so that a model learns the chances that are wanted, in place of those it has."""

from __future__ import annotations

import numpy as np

from .._actions import Action
from .._tables.problem import Problem
from .._utils.arrays import Floats, Mask

# Nearer to 0 or 1 than this, a chance says no more, and its odds would swamp the arithmetic.
LEAST_CHANCE = 1e-4
# A weight that would move by less stays as it is, so that a changed row is worth reading.
LEAST_DOSE = 0.05
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def mean_doses(action: Action, favorable: Mask, chances: Floats, wanted: Floats) -> Floats:
    """The dose that each row needs on average, for the share of favourable labels among rows like
    it to go from its calibrated chance to the wanted one."""
    both = np.clip([chances, wanted], LEAST_CHANCE, 1 - LEAST_CHANCE)
    lowered = both[1] < both[0]
    # Seen from the label that is to become rarer, every chance is to fall.
    return np.where(favorable == lowered, *action.dose_to_lower(*np.where(lowered, both, 1 - both)))


def tilt(problem: Problem, action: Action, chances: Floats, wanted: Floats) -> Floats:
    """The doses for the rows that may change.

    Whole rows are picked evenly along the chances, which adds less noise than a draw would. A row
    keeps its place in that queue whatever is wanted, so a stronger tilt only adds rows.
    """
    favorable = problem.labels.favorable
    doses = mean_doses(action, favorable, chances, wanted) * problem.candidates
    if action.divisible:
        return np.where(np.abs(doses) < LEAST_DOSE, 0, doses)
    # Trees give many rows one chance, and NumPy's default sort orders those by processor.
    places, queue = np.empty(len(doses)), np.argsort(chances + favorable, kind="stable")
    places[queue] = (0.5 + np.arange(len(doses)) * _GOLDEN_RATIO) % 1
    return 1.0 * (doses > places)
