"""Multiply a row's weight by one minus its dose. A negative dose adds weight."""

from __future__ import annotations

import numpy as np

from .._tables.problem import Edits, Problem
from .._utils.arrays import Floats
from .remove import Remove

# Unbounded, a few rows would come to carry the model. No row is lost, so that none is removed
# under another name.
LEAST_FACTOR, GREATEST_FACTOR = 0.02, 4.0


class Reweight(Remove):
    done = "reweighted"
    doses = (1 - GREATEST_FACTOR, 1 - LEAST_FACTOR)
    divisible = True

    def dose_to_lower(self, chances: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        # Like rows would keep their whole weight without the root, and lose as much as by removal
        # with no gain at all. Halfway between, the weights stay most even.
        kept = 1 - super().dose_to_lower(chances, wanted)[0]
        raised = np.minimum(np.sqrt((1 - wanted) / (1 - chances)), GREATEST_FACTOR)
        return 1 - kept * raised, 1 - raised

    def apply(self, problem: Problem, doses: Floats) -> Edits:
        return super().apply(problem, np.clip(doses, *self.doses))
