"""Turn a favourable label into an unfavourable one, or the reverse."""

from __future__ import annotations

import numpy as np

from .._tables.problem import Edits, Problem
from .._utils.arrays import Floats, Mask


class Relabel:
    done = "relabelled"
    doses = (0.0, 1.0)
    divisible = False
    gain = 1.1

    def push(self, favorable: Mask, chances: Floats) -> Floats:
        return 1.0 - 2.0 * favorable

    def dose_to_lower(self, chances: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        return 1 - wanted / chances, np.zeros(len(chances))

    def apply(self, problem: Problem, doses: Floats) -> Edits:
        labels = problem.labels
        return Edits(np.where(doses > 0, labels.opposite, labels.codes), np.ones(len(problem)))


class Shift(Relabel):
    """Relabelling, where the outcome is an amount. A row's edit is what is added to it."""

    done = "given another amount"

    def apply(self, problem: Problem, doses: Floats) -> Edits:
        assert problem.amounts is not None
        new = problem.amounts + doses
        # A sum of cents is off in its last binary digit.
        is_round = (doses != 0) & (abs(new - new.round(4)) <= 1e-14 * (abs(new) + abs(doses)))
        new = np.where(is_round, new.round(4), new)
        return Edits(problem.labels.codes, np.ones(len(problem)), new)
