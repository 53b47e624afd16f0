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
