"""What a search needs to know of an action."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from .._tables.problem import Edits, Problem
from .._utils.arrays import Floats, Mask


class Action(Protocol):
    """A kind of edit. A row's *dose* says how much of it the row gets: 0 is none, and 1 all.

    To first order, a dose ``d`` moves a model as raising the row's label by ``d * push`` would.
    """

    # As in "42 rows were removed".
    done: str
    # The least and the greatest dose, and whether any between them may be given.
    doses: tuple[float, float]
    divisible: bool
    # A first guess of how far a model follows such edits at one cut-off, as a multiple of the aim.
    gain: float

    def push(self, favorable: Mask, chances: Floats) -> Floats:
        """How far a dose of 1 raises each label, in effect, given the model's ``chances``."""

    def dose_to_lower(self, chances: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        """The mean doses that bring a label's share among like rows from ``chances`` down to
        ``wanted``: for the rows that have that label, and for those that have the other."""

    def apply(self, problem: Problem, doses: Floats) -> Edits: ...


def edits_from(doses: Floats, action: Action, problem: Problem) -> Edits:
    """The edits for these doses. A row that may not change gets only what was confirmed.

    Whatever the action, the edit to a checked row is its true label.
    """
    settled = 0.0 if problem.confirmed is None else problem.confirmed
    doses = np.where(problem.candidates, doses, settled)
    if problem.checked is None:
        return action.apply(problem, doses)
    edits = action.apply(problem, doses * ~problem.is_checked)
    corrected = problem.is_checked & (doses != 0)
    return Edits(np.where(corrected, problem.checked, edits.codes), edits.factors)
