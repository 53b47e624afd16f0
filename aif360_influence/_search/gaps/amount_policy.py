"""The rule that shifts a recorded amount.

The least change to a model's predictions that keeps linear limits on the groups' means is to take
``expected contrasts @ prices`` off each. For the shares above several cut-offs, each cut-off has
prices of its own. Each amount then moves as the prediction for its row should.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._tables.problem import Problem
from ..._utils.arrays import Floats
from .policy import between_cutoffs, uniform_hash
from .regression import Regression


class Predictions(NamedTuple):
    """As scores, of which more is better. ``blind`` makes no use of a protected column."""

    scores: Floats
    blind: Floats
    contrasts: Floats


@dataclass(frozen=True)
class AmountPolicy:
    """It holds no row, and a row's edit depends on that row's columns and amount alone."""

    # The first two imitate the model. ``blind`` is ``None`` if that is blind already.
    scores: Regression
    blind: Regression | None
    contrasts: Regression
    # A threshold and a row of prices for each rising cut-off. Means need just one.
    thresholds: Floats
    prices: Floats
    # The range that amounts stay in, and their decimal places, if those are few.
    low: float
    high: float
    decimals: int | None
    seed: int
    # The standard deviation of the model's scores.
    spread: float
    # The share of each move that is made, and what is added to each to keep the total.
    strength: float = 1.0
    offset: float = 0.0

    def predict(self, X: Floats) -> Predictions:
        scores = self.scores.predict(X)[:, 0]
        blind = self.blind.predict(X)[:, 0] if self.blind else scores
        return Predictions(scores, blind, self.contrasts.predict(X))

    def moves(self, predicted: Predictions) -> Floats:
        """How far a model's scores should move."""
        margins = predicted.blind[:, None] - predicted.contrasts @ self.prices.T - self.thresholds
        wanted = between_cutoffs(margins, np.sort(self.thresholds))
        wanted += np.maximum(margins[:, -1], 0) + np.minimum(margins[:, 0], 0)
        return np.asarray(self.strength * (wanted - predicted.scores))

    def edit_sizes(self, problem: Problem, predicted: Predictions | None = None) -> Floats:
        """What is added to each row's amount."""
        predicted = predicted or self.predict(problem.table.numbers)
        return self.shifts(problem, predicted, self.moves(predicted), self.draws(problem))

    def as_rates(self, problem: Problem) -> tuple[Floats, Floats, Floats, Floats]:
        """The scores, those to be learnt and the amounts, on the scale of a probability, and the
        expected contrasts. Drift is measured on these."""
        assert problem.amounts is not None
        predicted, amounts = self.predict(problem.table.numbers), problem.amounts
        values = predicted.scores, predicted.scores + self.moves(predicted)
        both = np.array([*values, problem.labels.sign * amounts.clip(self.low, self.high)])
        scores, wanted, labels = 0.5 + (both - np.median(self.thresholds)) / (2 * self.spread)
        return scores, wanted, labels, predicted.contrasts

    def draws(self, problem: Problem) -> Floats:
        return uniform_hash(problem.table.numbers, problem.labels.favorable, self.seed)

    def shifts(
        self, problem: Problem, predicted: Predictions, moves: Floats, draws: Floats
    ) -> Floats:
        """A rise is added. A fall is a share of the way down to ``low``, so that none passes it.

        Either way the mean of like rows moves by ``moves``. Rounding by ``draws`` keeps that so.
        """
        amounts, sign = problem.amounts, problem.labels.sign
        assert amounts is not None
        moves, inside = sign * moves + self.offset, amounts.clip(self.low, self.high)
        room = np.maximum(sign * predicted.scores - self.low, np.abs(moves) + np.finfo(float).tiny)
        falls = (inside - self.low) * (moves / room)
        shifts = np.where(moves > 0, np.minimum(moves, self.high - inside), falls)
        if self.decimals is None:
            return shifts
        unit = 10.0**-self.decimals
        steps = np.floor(shifts / unit + draws)
        return np.where(steps == 0, 0, (amounts + unit * steps).round(self.decimals) - amounts)
