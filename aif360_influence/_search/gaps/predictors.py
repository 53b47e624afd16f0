"""What a policy knows of a row: its probability of a favourable label, and its expected contrasts.

A row's expected contrast for the rate of group g is P(g | x) / P(g): how much that rate rises if
rows like it are approved. It is also the influence of a label at x on that rate, in a model that
is flexible enough to follow the label.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ..._models.protocols import Trained
from ..._tables.frames import sample_rows
from ..._tables.problem import Problem
from ..._types import Contrasts
from ..._utils.arrays import Floats, Ints
from .regression import Regression

# The regressions are fitted to at most so many rows. More would not change the edits.
SAMPLE_ROWS = 40_000
# A model that knows nothing must still have its rows in order.
_LEAST_SLOPE = 0.05


class Predictions(NamedTuple):
    """``blind`` is ``probabilities`` without the direct effect of any protected column."""

    probabilities: Floats
    blind: Floats
    contrasts: Floats


@dataclass(frozen=True)
class Predictors:
    """``log_odds`` imitates the model's scores out of fold, so it knows no row's own label, and
    treats old rows and new ones alike. ``blind`` is ``None`` for a model that is blind."""

    log_odds: Regression
    blind: Regression | None
    # For the rates among all rows (``None``), or among those of one label.
    contrasts: dict[bool | None, Regression]

    @classmethod
    def imitating(
        cls, problem: Problem, logits: Floats, effects: Floats | None, terms: Regression
    ) -> Predictors:
        """From out-of-fold ``logits``, and the direct ``effects`` that are part of them."""
        rows = sample_rows(len(problem), SAMPLE_ROWS)
        X, weights, logits = problem.table.take(rows).numbers, problem.weights[rows], logits[rows]
        seeing = terms if effects is None else Regression.on(X, np.arange(X.shape[1]))
        log_odds = fitted(seeing, X, logits[:, None], weights)
        blind = None
        if effects is not None:
            blind = fitted(terms, X, (logits - effects[rows])[:, None], weights)
        favorable = problem.labels.favorable[rows]
        platt = LogisticRegression().fit(log_odds.predict(X), favorable, weights / weights.mean())

        def calibrated(regression: Regression) -> Regression:
            coefficients = max(platt.coef_.item(), _LEAST_SLOPE) * regression.coefficients
            coefficients[0] += platt.intercept_
            return replace(regression, coefficients=coefficients)

        return cls(calibrated(log_odds), blind and calibrated(blind), {})

    def with_contrasts(
        self, problem: Problem, contrasts: Contrasts, terms: Regression, influence: Floats | None
    ) -> Predictors:
        """From each row's ``influence`` on the rates or, without that, from its own groups.

        Contrasts that are there already keep their terms, and are fitted again.
        """
        rows = sample_rows(len(problem), SAMPLE_ROWS)
        X, weights = problem.table.take(rows).numbers, problem.weights[rows]
        targets = contrast_targets(problem, contrasts, rows, influence)
        labels = contrasts.labels if influence is None else (None,) * len(contrasts)
        found, favorable = {}, problem.labels.favorable[rows]
        for label in dict.fromkeys(labels):
            among = weights * (label is None or favorable == label)
            data = (
                X,
                targets[:, [each == label for each in labels]],
                among if among.any() else weights,
            )
            known = self.contrasts.get(label)
            found[label] = known.fit(*data) if known else fitted(terms, *data)
        return replace(self, contrasts=found)

    def predict(self, X: Floats) -> Predictions:
        probabilities = expit(self.log_odds.predict(X))
        blind = expit(self.blind.predict(X)) if self.blind else probabilities
        # P(group and label | x) = P(label | x) P(group | x, label)
        of_label = {None: 1, True: blind, False: 1 - blind}
        contrasts = [of_label[label] * each.predict(X) for label, each in self.contrasts.items()]
        return Predictions(probabilities[:, 0], blind[:, 0], np.hstack(contrasts))


def contrast_targets(
    problem: Problem, contrasts: Contrasts, rows: Ints, influence: Floats | None = None
) -> Floats:
    """Some ``rows``' parts in each rate, scaled so that their weighted mean over all is 1.

    A rate of too few people to be shown gets none, as a regression on it would describe them.
    """
    shares = contrasts.shares.tocsr()[rows].toarray() if influence is None else influence[rows]
    weights = problem.weights[rows]
    scale = problem.weights.sum() / np.where(weights > 0, weights, 1)
    return np.asarray(shares * scale[:, None] * contrasts.shown(problem.subjects))


def fitted(terms: Regression, X: Floats, targets: Floats, weights: Floats) -> Regression:
    return terms.interacting(X, targets, weights).fit(X, targets, weights)


def influence_on_rates(
    trained: Trained, problem: Problem, contrasts: Contrasts, seed: int
) -> Floats:
    """By a network's gradients, how each rate moves as each training label rises: (rows, rates)."""
    probabilities = expit(trained.logits(problem.table))
    slopes = contrasts.shares.T.toarray() * probabilities * (1 - probabilities)
    return trained.attributor(np.random.default_rng(seed)).responses(problem.table, slopes).T
