"""What a search needs to know of an action."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from .._tables.problem import Edits, Problem
from .._utils.arrays import Floats, Mask


class Action(Protocol):
    """A kind of edit. A row's *edit size* says how much of it the row gets: 0 is none, and 1 all.

    To first order, a size ``d`` moves a model as raising the row's label by ``d * push`` would.
    """

    # As in "42 rows were removed".
    done: str
    # The least and the greatest size, and whether any between them may be given.
    edit_sizes: tuple[float, float]
    divisible: bool
    # A first guess of how far a model follows such edits at one cut-off, as a multiple of the aim.
    gain: float

    def push(self, favorable: Mask, probabilities: Floats) -> Floats:
        """How far a size of 1 raises each label, in effect, given the model's ``probabilities``."""

    def size_to_lower(self, probabilities: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        """The mean sizes that bring a label's share among like rows from ``probabilities`` down to
        ``wanted``: for the rows that have that label, and for those that have the other."""

    def apply(self, problem: Problem, edit_sizes: Floats) -> Edits: ...


def edits_from(edit_sizes: Floats, action: Action, problem: Problem) -> Edits:
    """The edits for these sizes. A row that may not change gets only what was confirmed.

    Whatever the action, the edit to a checked row is its true label.
    """
    settled = 0.0 if problem.confirmed is None else problem.confirmed
    edit_sizes = np.where(problem.candidates, edit_sizes, settled)
    if problem.checked is None:
        return action.apply(problem, edit_sizes)
    edits = action.apply(problem, edit_sizes * ~problem.is_checked)
    corrected = problem.is_checked & (edit_sizes != 0)
    return Edits(np.where(corrected, problem.checked, edits.codes), edits.factors)
