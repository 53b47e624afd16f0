"""Leave a row out."""

from __future__ import annotations

import numpy as np

from .._tables.problem import Edits, Problem
from .._utils.arrays import Floats, Mask

# Where a label is rarer than this, too few rows have it for a model to learn it from them alone.
RARE_LABEL = 0.1


class Remove:
    done = "removed"
    doses = (0.0, 1.0)
    divisible = False
    # Few rows are left where a decision is to turn, so they must all but agree.
    clearance = 4.0

    def push(self, favorable: Mask, chances: Floats) -> Floats:
        return chances - favorable

    def followed(self, chances: Floats) -> Floats:
        return np.minimum(1, chances / RARE_LABEL)

    def dose_to_lower(self, chances: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        # Keeping a share of one label's rows multiplies its odds by that share.
        return 1 - wanted * (1 - chances) / (chances * (1 - wanted)), np.zeros(len(chances))

    def apply(self, problem: Problem, doses: Floats) -> Edits:
        return Edits(problem.labels.codes, 1.0 - doses)
