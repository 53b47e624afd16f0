"""How far each row lies from a model's decision boundary, in calibrated log-odds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from ..._tables.problem import Problem
from ..._types import Scores
from ..._utils.arrays import Floats, Ints
from ..tuning import FOLDS
from . import tuning


@dataclass(frozen=True)
class Margins:
    """A row's log-odds of a favourable label are ``boundary + values``; above 0 it is approved.

    The boundary is not at even odds if the model weights its classes, or has its own threshold.
    """

    values: Floats
    boundary: float

    @classmethod
    def calibrated(cls, problem: Problem, centred: Floats) -> Margins:
        """From the ``closeness`` of decisions on rows that their model did not train on."""
        some = slice(None, None, 1 + len(problem) // tuning.PLANNING_ROWS)
        fit = LogisticRegression().fit(
            centred[some, None], problem.labels.favorable[some], problem.weights[some]
        )
        slope = max(fit.coef_.item(), tuning.LEAST_CALIBRATION_SLOPE)
        return cls(slope * centred, fit.intercept_.item())

    @property
    def chances(self) -> Floats:
        return np.asarray(expit(self.boundary + self.values))

    def take(self, rows: Ints | slice) -> Margins:
        return Margins(self.values[rows], self.boundary)


def closeness(problem: Problem, predictions: Scores, seed: int) -> Floats:
    """The logits less the model's threshold. If it gives only decisions, small trees stand in."""
    if np.ptp(np.abs(predictions.values)) > 1e-6:
        return predictions.values - threshold(predictions)
    trees = HistGradientBoostingClassifier(**tuning.GROUP_TREES, random_state=seed)
    data = problem.table.numbers, problem.labels.favorable
    logits = cross_val_predict(trees, *data, cv=FOLDS, method="decision_function")
    return np.asarray(logits - np.quantile(logits, 1 - predictions.decisions.mean()))


def threshold(predictions: Scores) -> float:
    """The logit above which the model approves."""
    if np.mean(predictions.decisions != (predictions.values > 0)) < 0.01:
        return 0.0
    return float(np.quantile(predictions.values, 1 - predictions.decisions.mean()))
