"""Leave a row out."""

from __future__ import annotations

import numpy as np

from .._tables.problem import Edits, Problem
from .._utils.arrays import Floats, Mask


class Remove:
    done = "removed"
    edit_sizes = (0.0, 1.0)
    divisible = False
    gain = 0.55

    def push(self, favorable: Mask, probabilities: Floats) -> Floats:
        return probabilities - favorable

    def size_to_lower(self, probabilities: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        # Keeping a share of one label's rows multiplies its odds by that share.
        return 1 - wanted * (1 - probabilities) / (probabilities * (1 - wanted)), np.zeros(
            len(probabilities)
        )

    def apply(self, problem: Problem, edit_sizes: Floats) -> Edits:
        return Edits(problem.labels.codes, 1.0 - edit_sizes)
