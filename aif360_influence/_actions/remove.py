"""Leave a row out."""

from __future__ import annotations

import numpy as np

from .._tables.problem import Edits, Problem
from .._utils.arrays import Floats, Mask


class Remove:
    done = "removed"
    doses = (0.0, 1.0)
    divisible = False
    gain = 0.55

    def push(self, favorable: Mask, chances: Floats) -> Floats:
        return chances - favorable

    def dose_to_lower(self, chances: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        # Keeping a share of one label's rows multiplies its odds by that share.
        return 1 - wanted * (1 - chances) / (chances * (1 - wanted)), np.zeros(len(chances))

    def apply(self, problem: Problem, doses: Floats) -> Edits:
        return Edits(problem.labels.codes, 1.0 - doses)
