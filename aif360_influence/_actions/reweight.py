"""Multiply a row's weight by one minus its size. A negative size adds weight."""

from __future__ import annotations

import numpy as np

from .._tables.problem import Edits, Problem
from .._utils.arrays import Floats
from .remove import Remove

# Unbounded, a few rows would come to carry the model. No row is lost, so that none is removed
# under another name.
LEAST_FACTOR, GREATEST_FACTOR = 0.001, 4.0


class Reweight(Remove):
    done = "reweighted"
    edit_sizes = (1 - GREATEST_FACTOR, 1 - LEAST_FACTOR)
    divisible = True

    def apply(self, problem: Problem, edit_sizes: Floats) -> Edits:
        return super().apply(problem, np.clip(edit_sizes, *self.edit_sizes))
