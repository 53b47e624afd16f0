"""The ways to change a training row, and the limits on edits that hold for every target."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from ._tables.problem import Edits, Problem
from ._utils.arrays import Floats, Mask

# Unbounded, a few rows would come to carry the model. No row is lost, so that none is removed
# under another name.
LEAST_FACTOR, GREATEST_FACTOR = 0.001, 4.0
# This share of each group's rows of each class is never edited, so that none is emptied.
SPARED_SHARE = 0.1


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

    def size_to_lower(self, probabilities: Floats, wanted: Floats) -> Floats:
        """The mean size, for the rows that have a label, that brings its share among like rows
        from ``probabilities`` down to ``wanted``."""

    def apply(self, problem: Problem, edit_sizes: Floats) -> Edits: ...


class Remove:
    done = "removed"
    edit_sizes = (0.0, 1.0)
    divisible = False
    gain = 0.55

    def push(self, favorable: Mask, probabilities: Floats) -> Floats:
        return probabilities - favorable

    def size_to_lower(self, probabilities: Floats, wanted: Floats) -> Floats:
        # Keeping a share of one label's rows multiplies its odds by that share.
        return 1 - wanted * (1 - probabilities) / (probabilities * (1 - wanted))

    def apply(self, problem: Problem, edit_sizes: Floats) -> Edits:
        return Edits(problem.labels.codes, 1.0 - edit_sizes)


class Reweight(Remove):
    """A row's weight is multiplied by one minus its size. A negative size adds weight."""

    done = "reweighted"
    edit_sizes = (1 - GREATEST_FACTOR, 1 - LEAST_FACTOR)
    divisible = True

    def apply(self, problem: Problem, edit_sizes: Floats) -> Edits:
        return super().apply(problem, np.clip(edit_sizes, *self.edit_sizes))


class Relabel:
    done = "relabelled"
    edit_sizes = (0.0, 1.0)
    divisible = False
    gain = 1.1

    def push(self, favorable: Mask, probabilities: Floats) -> Floats:
        return 1.0 - 2.0 * favorable

    def size_to_lower(self, probabilities: Floats, wanted: Floats) -> Floats:
        return 1 - wanted / probabilities

    def apply(self, problem: Problem, edit_sizes: Floats) -> Edits:
        labels = problem.labels
        return Edits(np.where(edit_sizes > 0, labels.opposite, labels.codes), np.ones(len(problem)))


class Shift(Relabel):
    """Relabelling, where the outcome is an amount. A row's edit is what is added to it."""

    done = "given another amount"

    def apply(self, problem: Problem, edit_sizes: Floats) -> Edits:
        assert problem.amounts is not None
        new = problem.amounts + edit_sizes
        # A sum of cents is off in its last binary digit.
        is_round = (edit_sizes != 0) & (
            abs(new - new.round(4)) <= 1e-14 * (abs(new) + abs(edit_sizes))
        )
        new = np.where(is_round, new.round(4), new)
        return Edits(problem.labels.codes, np.ones(len(problem)), new)


ACTIONS: dict[str, Action] = {"remove": Remove(), "relabel": Relabel(), "reweight": Reweight()}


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


def sparing_last_rows(
    edit_sizes: Floats, action: Action, problem: Problem, scores: Floats | None = None
) -> Floats:
    """Take back edits that would nearly empty a group of a class, those of least score first.

    A weight is bounded above zero, so an action that comes in parts empties nothing.
    """
    if action.divisible:
        return edit_sizes
    edited = (edit_sizes > 0) & problem.candidates
    sizes = np.bincount(problem.cells, problem.weights > 0)
    excess = np.bincount(problem.cells, edited) - sizes + np.ceil(SPARED_SHARE * sizes)
    edit_sizes = edit_sizes.copy()
    for cell in np.flatnonzero(excess > 0):
        rows = np.flatnonzero(edited & (problem.cells == cell))
        order = rows if scores is None else rows[np.argsort(scores[rows], kind="stable")]
        edit_sizes[order[: int(excess[cell])]] = 0
    return edit_sizes
