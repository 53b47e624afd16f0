"""Each row's *lean* on each rate: how much approving rows like it would raise that rate.

For the rate among the members m of a group, lean(x) = P(m | x) / P(m). It is also the influence
of a label at x on that rate, in a model flexible enough to follow the label.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..._models.protocols import Trained
from ..._tables.problem import Problem
from ..._utils.arrays import Floats, Ints, blocks, rows_per_block
from . import tuning
from .margins import Margins
from .rates import Rates
from .resampling import repeated_rows


def by_influence(trained: Trained, problem: Problem, rates: Rates, seed: int) -> Floats:
    """From a network's own gradients, for the rows it was trained on: shape (rows, rates)."""
    attributor = trained.attributor(np.random.default_rng(seed))
    chances = expit(trained.logits(problem.table))
    members = rates.members(problem) * problem.weights
    # The slope of each rate of probabilities in each row's logit.
    slopes = members / members.sum(axis=1, keepdims=True) * chances * (1 - chances)
    shares = np.where(problem.weights > 0, problem.weights, 1) / problem.weights.sum()
    return np.asarray((attributor.responses(problem.table, slopes) / shares).T)


def by_regression(problem: Problem, margins: Margins, rates: Rates, seed: int) -> Floats:
    """From a model of who belongs to which group, for any classifier: shape (rows, rates)."""
    rng, by_label = np.random.default_rng(seed), rates.labels[0] is not None
    rows = np.flatnonzero(problem.weights)
    if len(rows) > tuning.SEARCH_ROWS:
        rows = np.sort(rng.choice(rows, tuning.SEARCH_ROWS, replace=False))
    sample, chances = problem.take(rows), margins.chances
    codes = np.where(np.isin(sample.groups.codes, rates.groups), sample.groups.codes, -1)
    inputs = [sample.table.numbers, chances[rows], *([sample.labels.favorable] if by_label else [])]
    model = _GroupModel(np.column_stack(inputs), codes, sample.weights, seed)
    columns = np.array(rates.groups)[:, None] == model.groups

    memberships = np.empty((len(problem), len(rates)))
    for block in blocks(len(problem), rows_per_block(len(problem.table.names), 2**23)):
        numbers, p = problem.table.take(block).numbers, chances[block]
        for label in set(rates.labels):
            # P(group and label | x) = P(label | x) P(group | x, label)
            given = [] if label is None else [np.full(len(p), float(label))]
            of_label = np.ones(len(p)) if label is None else p if label else 1 - p
            joint = of_label[:, None] * model.predict(np.column_stack([numbers, p, *given]))
            these = np.array([each == label for each in rates.labels])
            memberships[block, these] = joint @ columns[these].T
    overall = np.average(memberships, axis=0, weights=problem.weights)
    return memberships / np.maximum(overall, 1e-12)


class _GroupModel:
    """A linear model finds what many columns say faintly, and trees find the rest."""

    def __init__(self, X: Floats, codes: Ints, weights: Floats, seed: int) -> None:
        self.groups = np.unique(codes)
        weights = weights / weights.mean()
        scaler, members = StandardScaler().fit(X), 1.0 * (codes[:, None] == self.groups)
        ridge = Ridge(tuning.GROUP_RIDGE).fit(scaler.transform(X), members, weights)
        self._linear = make_pipeline(scaler, ridge)
        self._trees = HistGradientBoostingClassifier(**tuning.GROUP_TREES, random_state=seed)
        # A row of each group is kept, however light, so that both models know the same groups.
        rows = repeated_rows(weights)
        lost = np.unique(codes, return_index=True)[1][~np.isin(self.groups, codes[rows])]
        rows = np.append(rows, lost)
        self._trees.fit(np.column_stack([X, self._linear.predict(X)])[rows], codes[rows])

    def predict(self, X: Floats) -> Floats:
        linear = self._linear.predict(X)
        trees = self._trees.predict_proba(np.column_stack([X, linear]))
        return np.asarray(trees + tuning.GROUP_LINEAR_SHARE * (np.clip(linear, 0, 1) - trees))
