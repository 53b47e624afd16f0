"""Train the model that the compared techniques share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.dummy import DummyClassifier

from .._aif360.datasets import BinaryLabelDataset, features_of, is_favorable
from .._models.learners import as_learner
from .._models.protocols import Trained
from .._tables.problem import Edits, Labels, Problem
from .._tables.table import Table
from .._types import Membership
from .._utils.arrays import Floats, Mask

# What must be done to an individual's features before a model sees them.
Rewrite = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Downstream:
    """The user's model, and the ``hidden`` columns that it may not see.

    It takes the first ``width`` features. Any others were added for the comparison's own use.
    """

    template: Any
    seed: int
    hidden: Sequence[int] = ()
    width: int | None = None

    def table(self, X: Floats, names: Sequence[str]) -> Table:
        return Table.of_numbers(blanked(X, self.hidden)[:, : self.width], names[: self.width])

    def problem(self, X: Floats, favorable: Mask, weights: Floats, names: Sequence[str]) -> Problem:
        """These rows as the model sees them, with labels 1/0 and no groups."""
        return Problem(
            self.table(X, names),
            Labels(favorable.astype(int), np.array([0.0, 1.0]), np.array([False, True])),
            Membership.of_codes(np.full(len(X), -1), ()),
            np.asarray(weights, np.float64),
            np.ones(len(X), bool),
        )

    def problem_of(self, dataset: BinaryLabelDataset) -> Problem:
        X, weights = features_of(dataset), dataset.instance_weights
        return self.problem(X, is_favorable(dataset), weights, dataset.feature_names)

    def fit(self, problem: Problem, rewrite: Rewrite | None = None) -> Deployed:
        template, present = self.template, problem.labels.codes[problem.weights > 0]
        if len(np.unique(present)) < 2:
            # A technique that leaves one label has collapsed, which is a result and not an error.
            template = DummyClassifier(strategy="constant", constant=int(present[0]))
            two, both = problem.table.numbers[[0, 0]], np.array([False, True])
            problem = replace(self, hidden=()).problem(two, both, np.ones(2), problem.table.names)
        learner = as_learner(template, len(problem.table.names))
        trained = learner.fit(problem, Edits.none(problem), self.seed)
        return Deployed(trained, problem.table.names, self, rewrite)


@dataclass(frozen=True)
class Deployed:
    """A trained model behind all that is done to its input. It gives labels 1/0."""

    trained: Trained
    names: Sequence[str]
    downstream: Downstream
    rewrite: Rewrite | None

    def predict(self, X: Floats) -> Floats:
        return self.trained.decide(self._table(X)) * 1.0

    def predict_proba(self, X: Floats) -> Floats:
        return np.asarray(expit(np.outer(self.logits(X), [-1, 1])))

    def logits(self, X: Floats) -> Floats:
        return self.trained.scores(self._table(X))

    def _table(self, X: Floats) -> Table:
        X = np.asarray(X, np.float64)
        X = X if self.rewrite is None else self.rewrite(X)
        return self.downstream.table(X, self.names)


def blanked(X: Floats, columns: Sequence[int]) -> Floats:
    """``X`` with these columns held constant.

    That removes them for any model, yet keeps the shape that a Keras model or a pipeline needs.
    """
    if not columns:
        return X
    X = X.copy()
    X[:, list(columns)] = 0.0
    return X
