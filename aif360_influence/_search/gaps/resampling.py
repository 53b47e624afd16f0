"""Stand repeated rows in for weights, where only a rough model is needed.

scikit-learn's histogram trees sort each weighted column once for every bin. On a sample that
takes twenty times as long as the rest of the fit.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._models.protocols import Learner, Trained
from ..._tables.problem import Edits, Problem
from ..._utils.arrays import Floats, Ints


def repeated_rows(weights: Floats) -> Ints:
    """As many rows as have weight, each repeated in proportion to its own."""
    ends = np.round(np.cumsum(weights) * np.count_nonzero(weights) / weights.sum())
    return np.repeat(np.arange(len(weights)), np.diff(ends, prepend=0).astype(int))


@dataclass(frozen=True)
class Resampling:
    """A learner that is given repeated rows, and no weights."""

    learner: Learner

    @property
    def template(self) -> Any:
        return self.learner.template

    @property
    def differentiable(self) -> bool:
        return self.learner.differentiable

    def fit(self, problem: Problem, edits: Edits, seed: int) -> Trained:
        rows = repeated_rows(problem.weights * edits.factors)
        ones = np.ones(len(rows))
        repeated = replace(problem.take(rows), weights=ones)
        return self.learner.fit(repeated, Edits(edits.codes[rows], ones), seed)
