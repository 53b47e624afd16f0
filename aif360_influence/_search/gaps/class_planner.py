"""Fit a policy for a classifier, and forecast the decisions of a model that follows it."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from ..._models.adapter import GREATEST_LOGIT
from ..._models.columns import unwrap
from ..._tables.frames import sample_rows
from ..._targets import EqualRates
from ..._types.scores import thresholds
from ..._utils.arrays import Floats
from ..evaluation import Evaluation
from ..task import Task
from .planner import FORECAST_ROWS, Planner
from .policy import BROAD_FADING, FADING, ClassPolicy
from .predictors import Predictions, Predictors, influence_on_rates
from .prices import Constraints
from .regression import Regression

# Forecast decisions are softened over so many log-odds, as a model follows a policy only roughly.
SOFTNESS = 0.1
# The first guess of the gain for broad edits, which a model follows further than local weights.
BROAD_GAIN = 0.75


class ClassPlanner(Planner[ClassPolicy]):
    """``shares`` are those that each cut-off approved before, the lowest cut-off first."""

    lighter = (0.15, 0.3, 0.5, 0.75)

    def __init__(self, task: Task, before: Evaluation, shares: Floats) -> None:
        super().__init__(task)
        self.shares = shares
        self._predictors = _predictors(task, before, Regression.on(self.X, self.columns))
        self.predicted = self._predictors[-1].predict(task.problem.table.numbers)
        self._sample = Predictions(*(part[self.rows] for part in self.predicted))
        cutoffs = thresholds(self._sample.blind, self.weights, shares)
        self._softness = SOFTNESS * (cutoffs * (1 - cutoffs)).clip(1e-4)

        low_capacity = task.learner.differentiable or _is_linear(before.folds.models[0].model)
        self.gain = BROAD_GAIN if low_capacity or len(shares) > 1 else task.action.gain
        prices = np.zeros((len(shares), self._sample.contrasts.shape[1]))
        parts = task.options.action, self._predictors[-1], shares, shares, prices, task.model_seed
        blank = ClassPolicy(*parts, fading=BROAD_FADING if low_capacity else FADING)
        self.unpriced = self._priced(blank, prices)

    def for_each_set(self, policy: ClassPolicy) -> tuple[ClassPolicy, ...]:
        return tuple(replace(policy, predictors=each) for each in self._predictors)

    def rates(self, policy: ClassPolicy) -> Floats:
        own = policy.thresholds + self._sample.contrasts @ policy.prices.T
        margins = policy.unpriced(self._sample)[:, None] - own
        approved = self.weights * expit(margins / self._softness).T
        return np.column_stack([approved @ self._sample.contrasts, approved.sum(axis=1)])

    def solve(
        self, policy: ClassPolicy, constraints: Constraints, measured: Floats, gain: Floats
    ) -> ClassPolicy:
        start, prices = measured - gain[:, None] * self.rates(policy), []
        for k, softness in enumerate(self._softness):
            margins = (policy.unpriced(self._sample) - policy.cutoffs[k]) / softness
            rows = self._sample.contrasts, self.weights, margins
            prices.append(
                softness * constraints.prices(k, start[k], gain[k], rows, 1 / softness)[0]
            )
        return self._priced(policy, np.array(prices))

    def weakened(self, policy: ClassPolicy, factor: float) -> ClassPolicy:
        """The highest prices give way first, as they buy the least."""
        blinding, intercept = factor * policy.blinding, factor * policy.intercept
        weaker = replace(policy, blinding=blinding, intercept=intercept)
        heights = np.abs(policy.prices).sum(axis=1, keepdims=True) + 1e-12
        return self._priced(weaker, policy.prices * np.minimum(factor * heights.max() / heights, 1))

    def distortion(self, policy: ClassPolicy) -> float:
        moves = policy.wanted(self.X, self._sample) - self._sample.probabilities
        return float(self.weights @ moves**2)

    def corrected(self, policy: ClassPolicy, found: Evaluation) -> ClassPolicy:
        """Undo any move in the share approved, and any use of a protected column."""
        if self.task.options.approval_rate is None:
            policy = replace(policy, intercept=policy.intercept + self._shortfall(found))
        if found.effects is None:
            return policy
        rows = sample_rows(len(found.effects), FORECAST_ROWS)
        tested, effects = self.task.tested.take(rows), found.effects[rows]
        X, weights = tested.table.numbers, tested.weights
        offsets = (effects - np.average(effects, weights=weights))[:, None]
        if terms := policy.offset:
            offsets += policy.blinding * terms.predict(X)
        else:
            terms = Regression.on(X, np.arange(X.shape[1])).interacting(X, offsets, weights)
        return replace(policy, offset=terms.fit(X, offsets, weights), blinding=1.0)

    def blame(self, policy: ClassPolicy, edit_sizes: Floats) -> Floats:
        """The size, and among equal sizes, how hard the row's label pulls against the policy."""
        problem, probabilities = self.task.problem, self.predicted.probabilities
        moves = policy.wanted(problem.table.numbers, self.predicted) - probabilities
        return np.asarray(edit_sizes + moves * (probabilities - problem.labels.favorable) / 100)

    def _shortfall(self, found: Evaluation) -> float:
        """By how many log-odds a model's scores must rise, for it to approve as many as before."""
        shares = np.clip([found.approved, self.shares[0]], 0.01, 0.99)
        if not found.held_out.ranks_rows:
            return float(np.diff(logit(shares))[0])
        logits = found.held_out.values.clip(-GREATEST_LOGIT, GREATEST_LOGIT)
        return float(-np.diff(thresholds(logits, self.task.tested.weights, shares))[0])

    def _priced(self, policy: ClassPolicy, prices: Floats) -> ClassPolicy:
        """The policy with these prices, and the thresholds at which it approves the same shares."""
        values = policy.unpriced(self._sample)
        priced = values - prices @ self._sample.contrasts.T
        cutoffs = np.array([self._cut(values, k) for k in range(len(prices))])
        found = np.array([self._cut(each, k) for k, each in enumerate(priced)])
        return replace(policy, cutoffs=cutoffs, thresholds=found, prices=prices)

    def _cut(self, values: Floats, k: int) -> float:
        """The threshold at which the soft decisions of cut-off ``k`` approve its share."""
        softness, share = self._softness[k], self.shares[k]

        def excess(at: float) -> float:
            return float(self.weights @ expit((values - at) / softness) - share)

        ends = values.min() - 40 * softness, values.max() + 40 * softness
        return float(brentq(excess, *ends, xtol=1e-4 * softness))


def _is_linear(model: object) -> bool:
    inner = unwrap(model)[0]
    # A calibrator keeps the models that it fitted apart.
    parts = [each.estimator for each in getattr(inner, "calibrated_classifiers_", ())]
    return _is_linear(parts[0]) if parts else hasattr(inner, "coef_")


def _predictors(task: Task, before: Evaluation, terms: Regression) -> list[Predictors]:
    """For each training set."""
    logits = before.held_out.values.clip(-GREATEST_LOGIT, GREATEST_LOGIT)
    found = [Predictors.imitating(task.tested, logits, before.effects, terms)]
    models = zip([*before.folds.models, before.trained], task.training_sets, strict=False)
    # The last set is the largest, so it chooses the interactions for all.
    for model, rows in reversed(list(models)):
        contrasts, influence = cast(EqualRates, task.target).contrasts(rows), None
        if task.learner.differentiable and not task.holds_out:
            influence = influence_on_rates(model, rows, contrasts, task.model_seed)
        found.insert(0, found[0].with_contrasts(rows, contrasts, terms, influence))
    return found[:-1]
