"""Turn a favourable label into an unfavourable one, or the reverse."""

from __future__ import annotations

import numpy as np

from .._tables.problem import Edits, Problem
from .._utils.arrays import Floats, Mask


class Relabel:
    done = "relabelled"
    edit_sizes = (0.0, 1.0)
    divisible = False
    gain = 1.1

    def push(self, favorable: Mask, probabilities: Floats) -> Floats:
        return 1.0 - 2.0 * favorable

    def size_to_lower(self, probabilities: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        return 1 - wanted / probabilities, np.zeros(len(probabilities))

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
