"""The rule that turns a row into its edit.

At one cut-off, the most accurate decisions that keep linear limits on the groups' rates approve
the rows whose probability is over ``threshold + expected contrasts @ prices``. So each row has a
threshold of its own. A policy moves the row's probability so that its own threshold falls on the
common cut-off, and edits the row so that a model learns the moved probability.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ..._actions import ACTIONS
from ..._tables.problem import Problem
from ..._utils.arrays import Floats, Mask
from ..tilting import LEAST_PROBABILITY, mean_edit_sizes, rounded
from .predictors import Predictions, Predictors
from .regression import Regression

# A move fades over so many log-odds. A line, or a small network, follows only a broad one far.
FADING, BROAD_FADING = 3.0, 30.0


@dataclass(frozen=True)
class ClassPolicy:
    """It holds no row, and a row's edit depends on that row's columns and label alone.

    There is a threshold and a row of prices for each of the rising ``cutoffs``.
    """

    action: str
    predictors: Predictors
    cutoffs: Floats
    thresholds: Floats
    prices: Floats
    seed: int
    # The share of a protected column's direct effect that is taken off, if the model sees one.
    blinding: float = 1.0
    # Further log-odds to take off, as the model would otherwise learn to use that column again.
    offset: Regression | None = None
    # Log-odds added to the cut-offs, so that the model's own threshold approves as many as before.
    intercept: float = 0.0
    # Far from the cut-offs a move changes no decision and only costs AUC. It fades to nothing over
    # so many log-odds, beyond its own length.
    fading: float = FADING

    def predict(self, X: Floats) -> Predictions:
        return self.predictors.predict(X)

    def edit_sizes(self, problem: Problem, predicted: Predictions | None = None) -> Floats:
        """For each row, the share of its weight to take, or 1 if it is relabelled or removed."""
        X, favorable = problem.table.numbers, problem.labels.favorable
        predicted = predicted or self.predict(X)
        action, wanted = ACTIONS[self.action], self.wanted(X, predicted)
        edit_sizes = mean_edit_sizes(action, favorable, predicted.probabilities, wanted)
        return rounded(edit_sizes, action, lambda: uniform_hash(X, favorable, self.seed))

    def wanted(self, X: Floats, predicted: Predictions) -> Floats:
        """The probabilities that a model should learn."""
        own = _logit(self.thresholds + predicted.contrasts @ self.prices.T)
        margins = _logit(self.unpriced(predicted))[:, None] - own
        cutoffs = _logit(self.cutoffs) + self.intercept
        wanted = between_cutoffs(margins, cutoffs)
        wanted += _faded(margins[:, -1], cutoffs[-1] - own[:, -1], self.fading)
        wanted -= _faded(-margins[:, 0], own[:, 0] - cutoffs[0], self.fading)
        if self.offset:
            wanted -= self.blinding * self.offset.predict(X)[:, 0]
        return np.asarray(expit(wanted))

    def unpriced(self, predicted: Predictions) -> Floats:
        """The probabilities that the prices apply to."""
        return predicted.probabilities + self.blinding * (predicted.blind - predicted.probabilities)


def between_cutoffs(margins: Floats, cutoffs: Floats) -> Floats:
    """Each row's score, from its ``margins`` over its own threshold at each rising cut-off.

    Between two cut-offs, a row rises as far as a straight line between its margins is over 0.
    """
    over, lengths = np.maximum(margins, 0), np.abs(margins) + np.finfo(float).tiny
    parts = (over[:, :-1] + over[:, 1:]) / (lengths[:, :-1] + lengths[:, 1:])
    return np.asarray(cutoffs[0] + parts @ np.diff(cutoffs))


def _faded(margins: Floats, moves: Floats, fading: float) -> Floats:
    """How far past an outer cut-off a row lands, if it would be so moved at the cut-off itself."""
    margins, widths = np.maximum(margins, 0), fading + np.abs(moves)
    return np.asarray(margins - moves * np.minimum(margins / widths, 1))


def _logit(probabilities: Floats) -> Floats:
    return np.asarray(logit(probabilities.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)))


def uniform_hash(X: Floats, favorable: Mask, seed: int) -> Floats:
    """A number from 0 to 1 for each row, by its cells alone (SplitMix64).

    Cells count to single precision, so a row that has been through a text file keeps its number.
    """
    state = favorable.astype(np.uint64) + np.uint64(2 * seed)
    for cells in (X.T.astype(np.float32, order="C") + np.float32(0)).view(np.uint32):
        state = (state ^ cells) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return np.asarray(state / 2**64)
