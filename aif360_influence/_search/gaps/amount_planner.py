"""Fit a policy for a regressor, and forecast the amounts of a model that follows it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import brentq

from ..._tables.doubts import winsorized
from ..._tables.frames import sample_rows
from ..._types.scores import thresholds
from ..._types.small_cells import hidden_extremes
from ..._utils.arrays import Floats
from ..evaluation import Evaluation, explained_variance
from ..task import Task
from .amount_policy import AmountPolicy, Predictions
from .planner import Planner
from .predictors import SAMPLE_ROWS, contrast_targets
from .prices import Constraints, logistic
from .regression import Regression

# Forecast decisions are softened over this share of the rows, as a model follows only roughly.
SOFTNESS = 0.05
# ``GREATEST_PRICE`` is in probabilities. For amounts, 1 stands for so many standard deviations.
PRICE_UNIT = 3.0
_MOST_DECIMALS = 4


class AmountPlanner(Planner[AmountPolicy]):
    """``shares`` are those above each cut-off, the lowest first. For means it is just 0.5."""

    def __init__(self, task: Task, before: Evaluation, shares: Floats) -> None:
        super().__init__(task)
        self.shares, problem, held_out = shares, task.problem, winsorized(before.held_out.values)
        self._explained, spread = explained_variance(task.tested, before.held_out), held_out.std()
        tested = task.tested.take(rows := sample_rows(len(held_out), SAMPLE_ROWS))
        X, scores = tested.table.numbers, held_out[rows, None]
        seeing = Regression.on(X, np.arange(X.shape[1])).fit(X, scores, tested.weights)
        terms, blind = Regression.on(X, self.columns), None
        if before.effects is not None:
            blind = terms.fit(X, scores - before.effects[rows, None], tested.weights)
        self._contrasts = _contrasts(task, terms)

        assert problem.amounts is not None
        # A policy is shown to others, and the very highest amount is one person's.
        ordered, few = np.sort(winsorized(problem.amounts)), hidden_extremes(len(problem))
        domain = float(ordered[few]), float(ordered[-1 - few]), _decimals(problem.amounts)
        prices = np.zeros((len(shares), self._contrasts[-1].coefficients.shape[1]))
        self.unpriced = AmountPolicy(
            seeing, blind, self._contrasts[-1], shares, prices, *domain, task.model_seed, spread
        )
        self._sample = Predictions(*(part[self.rows] for part in self.predicted))
        self.unpriced = replace(self.unpriced, thresholds=self._above(shares))
        self._draws = self.unpriced.draws(problem)

        if task.options.approval_rate is None:
            self._decide, self._softness = _linear, np.full(1, 2 * spread)
        else:
            widths = (self._above(shares - 0.08) - self._above(shares + 0.08)) / 0.16
            self._decide, self._softness = logistic, SOFTNESS * np.maximum(widths, spread / 10)

    def for_each_set(self, policy: AmountPolicy) -> tuple[AmountPolicy, ...]:
        return tuple(replace(policy, contrasts=each) for each in self._contrasts)

    def rates(self, policy: AmountPolicy) -> Floats:
        def in_full(own: AmountPolicy) -> Floats:
            contrasts = self._sample.contrasts
            margins = self._sample.blind[:, None] - contrasts @ own.prices.T - own.thresholds
            decided = self._decide(margins / self._softness)[1]
            return np.column_stack([decided.T * self.weights @ contrasts, self.shares])

        return policy.strength * in_full(policy) + (1 - policy.strength) * in_full(self.unpriced)

    def solve(
        self, policy: AmountPolicy, constraints: Constraints, measured: Floats, gain: Floats
    ) -> AmountPolicy:
        start, prices = measured - gain[:, None] * self.rates(policy), []
        cutoffs, unit = self.unpriced.thresholds.copy(), PRICE_UNIT * policy.spread
        for k, softness in enumerate(self._softness):
            margins = (self._sample.blind - cutoffs[k]) / softness
            rows = self._sample.contrasts, self.weights, margins
            own, move = constraints.prices(
                k, start[k], gain[k], rows, unit / softness, self._decide
            )
            prices.append(softness * own)
            cutoffs[k] += softness * move
        priced = replace(self.unpriced, thresholds=cutoffs, prices=np.array(prices))
        return self._keeping_total(priced)

    def weakened(self, policy: AmountPolicy, factor: float) -> AmountPolicy:
        return self._keeping_total(replace(policy, strength=factor * policy.strength))

    def distortion(self, policy: AmountPolicy) -> float:
        """The variance of the moves is about what they add to the mean squared error."""
        moves = policy.moves(self._sample)
        return float(self.weights @ (moves - self.weights @ moves) ** 2 / self._explained)

    def _keeping_total(self, policy: AmountPolicy) -> AmountPolicy:
        problem, predicted = self.task.problem, self.predicted
        moves, weights = policy.moves(predicted), problem.weights * problem.candidates

        def gained(offset: float) -> float:
            own = replace(policy, offset=offset)
            return float(weights @ own.shifts(problem, predicted, moves, self._draws))

        reach = np.abs(moves).max() + 1e-9 * policy.spread
        return replace(policy, offset=brentq(gained, -reach, reach, xtol=1e-12 * reach))

    def _above(self, shares: Floats) -> Floats:
        return thresholds(self._sample.blind, self.weights, shares.clip(0, 1))


def _contrasts(task: Task, terms: Regression) -> list[Regression]:
    """The expected contrasts, as fitted to each training set."""
    target: Any = task.target
    found = []
    for own in task.training_sets:
        rows = sample_rows(len(own), SAMPLE_ROWS)
        targets = contrast_targets(own, target.contrasts(own), rows)
        found.append(terms.fit(own.table.take(rows).numbers, targets, own.weights[rows]))
    return found


def _linear(margins: Floats) -> tuple[Floats, Floats]:
    return margins * (margins + 1) / 2, margins + 0.5


def _decimals(amounts: Floats) -> int | None:
    """Counts stay whole, and money keeps its cents."""
    fits = (k for k in range(_MOST_DECIMALS + 1) if np.array_equal(amounts.round(k), amounts))
    return next(fits, None)
