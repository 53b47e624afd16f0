"""Fit a policy for amounts, and find the prices that are forecast to bring rates to their aims.

Rates are as in ``gaps/prices.py``. A group's mean counts as the rate of a decision that rises from
0 to 1 over two standard deviations of the scores, so that one solver serves both targets.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import brentq

from ..._actions import edits_from
from ..._tables.doubts import tame_range
from ..._tables.problem import Edits
from ..._types.counts import LEAST_SHOWN
from ..._types.scores import thresholds
from ..._utils.arrays import Floats
from ..gaps.predictors import sample
from ..gaps.prices import Aims, logistic, multipliers
from ..gaps.regression import Regression
from ..task import Task
from .policy import AmountPolicy, Predictions

# Forecast decisions are softened over this share of the rows, as a model follows only roughly.
SOFTNESS = 0.05
# The aims bound each price as a probability, of which 1 is so many standard deviations of a score.
PRICE_UNIT = 3.0
_MOST_DECIMALS = 4


class Planner:
    """Each of ``task.training_sets`` has contrasts that were fitted to its rows alone."""

    def __init__(self, task: Task, held_out: Floats, shares: Floats, spread: float) -> None:
        self.task, self.shares, self.spread = task, shares, spread
        self.of_means, problem = task.options.approval_rate is None, task.problem
        tested = task.tested.take(rows := np.arange(len(task.tested))[sample(len(task.tested))])
        X, scores = tested.table.numbers, held_out.clip(*tame_range(held_out))[rows, None]
        columns = np.arange(X.shape[1])
        terms = Regression.on(X, columns)
        seeing, blind = terms.fit(X, scores, tested.weights), None
        if task.forbids_flips and (space := problem.space):
            hidden = [*np.hstack([each.columns for each in space.protected]), *space.copies]
            terms = Regression.on(X, np.delete(columns, hidden))
            blind = terms.fit(X, scores, tested.weights)

        target: Any = task.target
        self._contrasts = []
        for own in task.training_sets:
            part = np.arange(len(own))[sample(len(own))]
            weights, of_rates = own.weights[part], target.contrasts(own).shares.tocsr()[part]
            scale = own.weights.sum() / np.where(weights > 0, weights, 1)
            targets = of_rates.toarray() * scale[:, None]
            self._contrasts.append(terms.fit(own.table.take(part).numbers, targets, weights))

        assert problem.amounts is not None
        # A policy is shown to others, and the very highest amount is one person's.
        tame = np.sort(problem.amounts.clip(*tame_range(problem.amounts)))
        few = min(LEAST_SHOWN - 1, len(tame) // 4)
        domain = float(tame[few]), float(tame[-1 - few]), _decimals(problem.amounts)
        prices = np.zeros((len(shares), targets.shape[1]))
        policy = AmountPolicy(
            seeing, blind, self._contrasts[-1], shares, prices, *domain, task.model_seed, spread
        )
        each = zip(self.for_each_set(policy), task.training_sets[: len(task.splits)], strict=False)
        self._of_splits = [own.predict(rows.table.numbers) for own, rows in each]
        self._whole, self._draws = policy.predict(problem.table.numbers), policy.draws(problem)
        part = np.arange(len(problem))[sample(len(problem), 10_000)]
        self._sample = Predictions(*(each[part] for each in self._whole))
        self._weights = problem.weights[part] / problem.weights[part].sum()
        self.unpriced = replace(policy, thresholds=self._above(shares))
        self._softness = np.full(1, 2 * spread)
        self._decide = _linear if self.of_means else logistic
        if not self.of_means:
            widths = (self._above(shares - 0.08) - self._above(shares + 0.08)) / 0.16
            self._softness = SOFTNESS * np.maximum(widths, spread / 10)

    def for_each_set(self, policy: AmountPolicy) -> tuple[AmountPolicy, ...]:
        return tuple(replace(policy, contrasts=each) for each in self._contrasts)

    def edits(self, policy: AmountPolicy) -> list[Edits]:
        """For each split's training rows."""
        task = self.task
        each = zip(self._of_splits, task.training_sets, strict=False)
        return [
            edits_from(policy.edit_sizes(rows, known), task.action, rows) for known, rows in each
        ]

    def edit_sizes(self, policy: AmountPolicy) -> Floats:
        return policy.edit_sizes(self.task.problem, self._whole) * self.task.problem.candidates

    def direct_effects(self) -> Floats:
        """For the tested rows, the part of the score that a protected column accounts for."""
        return np.asarray((self._whole.scores - self._whole.blind)[self.task.tested_rows])

    def distortion(self, policy: AmountPolicy) -> float:
        """The variance of the moves, which is about what they add to the mean squared error."""
        moves = policy.moves(self._sample)
        return float(self._weights @ (moves - self._weights @ moves) ** 2)

    def keeping_total(self, policy: AmountPolicy) -> AmountPolicy:
        problem, predicted = self.task.problem, self._whole
        moves, weights = policy.moves(predicted), problem.weights * problem.candidates

        def gained(offset: float) -> float:
            own = replace(policy, offset=offset)
            return float(weights @ own.shifts(problem, predicted, moves, self._draws))

        reach = np.abs(moves).max() + 1e-9 * self.spread
        return replace(policy, offset=brentq(gained, -reach, reach, xtol=1e-12 * reach))

    def forecast(self, policy: AmountPolicy) -> Floats:
        """The rates of a model that followed the policy, as far as its ``strength`` goes."""

        def rates(own: AmountPolicy) -> Floats:
            contrasts = self._sample.contrasts
            margins = self._sample.blind[:, None] - contrasts @ own.prices.T - own.thresholds
            decided = self._decide(margins / self._softness)[1]
            return np.asarray(decided.T * self._weights @ contrasts)

        return policy.strength * rates(policy) + (1 - policy.strength) * rates(self.unpriced)

    def solve(self, aims: Aims, start: Floats, gain: float) -> AmountPolicy:
        """The least prices at which ``start``, plus ``gain`` times the forecast, meets the aims."""
        prices, cutoffs = [], self.unpriced.thresholds.copy()
        for k, softness in enumerate(self._softness):
            A, most = aims.A[k], aims.greatest_prices * PRICE_UNIT * self.spread / softness
            limits = np.append((aims.b[k] - A @ start[k]) / gain, self.shares[k])
            margins = (self._sample.blind - cutoffs[k]) / softness
            rows = self._sample.contrasts, self._weights, margins
            found = multipliers(*rows, A, limits, most, self._decide)
            prices.append(softness * found[:-1] @ A)
            cutoffs[k] += softness * found[-1]
        return replace(self.unpriced, thresholds=cutoffs, prices=np.array(prices))

    def _above(self, shares: Floats) -> Floats:
        return thresholds(self._sample.blind, self._weights, shares.clip(0, 1))


def _linear(margins: Floats) -> tuple[Floats, Floats]:
    return margins * (margins + 1) / 2, margins + 0.5


def _decimals(amounts: Floats) -> int | None:
    """Counts stay whole, and money keeps its cents."""
    fits = (k for k in range(_MOST_DECIMALS + 1) if np.array_equal(amounts.round(k), amounts))
    return next(fits, None)
