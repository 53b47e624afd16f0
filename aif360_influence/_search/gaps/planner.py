"""Fit the parts of a policy that no round changes, and apply policies to the training rows."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np
from scipy.special import logit

from ..._actions import edits_from
from ..._models.adapter import GREATEST_LOGIT
from ..._models.scoring import direct_effects
from ..._tables.problem import Edits
from ..._targets.rates import EqualRates
from ..._types.scores import thresholds
from ..._utils.arrays import Floats
from ..evaluation import Evaluation
from ..task import Task
from .policy import Policy
from .predictors import Predictions, Predictors, fitted, influence_on_rates, sample
from .prices import Forecast
from .regression import Regression

# Prices are found on so many rows. The rounds correct what that leaves.
FORECAST_ROWS = 10_000


class Planner:
    """Each of ``task.training_sets`` has contrasts that were fitted to its rows alone, so that a
    fold's held-out rows cannot flatter its edits. All share the prices."""

    def __init__(self, task: Task, before: Evaluation, shares: Floats) -> None:
        self.task, problem = task, task.problem
        rows = sample(len(problem), FORECAST_ROWS)
        self._sample = problem.take(np.arange(len(problem))[rows])
        X, space = self._sample.table.numbers, problem.space
        columns = np.arange(X.shape[1])
        self.effects = None
        if task.forbids_flips and space:
            self._terms = Regression.on(X, columns)
            hidden = [*np.hstack([each.columns for each in space.protected]), *space.copies]
            columns, self.effects = (
                np.delete(columns, hidden),
                direct_effects(before.trained, task.tested),
            )
        terms = Regression.on(X, columns)
        logits = before.held_out.values.clip(-GREATEST_LOGIT, GREATEST_LOGIT)
        shared = Predictors.imitating(task.tested, logits, self.effects, terms)

        self._predictors: list[Predictors] = []
        models = [*before.folds.models, before.trained]
        for model, own in reversed(list(zip(models, task.training_sets, strict=False))):
            contrasts, influence = cast(EqualRates, task.target).contrasts(own), None
            if task.learner.differentiable and not task.forbids_flips and not task.holds_out:
                influence = influence_on_rates(model, own, contrasts, task.model_seed)
            shared = shared.with_contrasts(own, contrasts, terms, influence)
            self._predictors.insert(0, shared)
        each = zip(self._predictors, task.training_sets, strict=True)
        self._predicted = [predictors.predict(own.table.numbers) for predictors, own in each]
        self._whole = (
            self._predictors[-1].predict(problem.table.numbers)
            if task.holds_out
            else self._predicted[-1]
        )

        weights = self._sample.weights / self._sample.weights.sum()
        self.forecast = Forecast(
            Predictions(*(part[rows] for part in self._whole)), weights, shares
        )
        prices = np.zeros((len(shares), self._whole.contrasts.shape[1]))
        action, seed = task.options.action, task.model_seed
        blank = Policy(action, self._predictors[-1], shares, shares, prices, seed)
        self.unpriced = self.forecast.priced(blank, prices)

    def for_each_set(self, policy: Policy) -> tuple[Policy, ...]:
        return tuple(replace(policy, predictors=each) for each in self._predictors)

    def edits(self, policy: Policy) -> list[Edits]:
        task = self.task
        each = zip(self._predicted, task.training_sets, strict=True)
        return [edits_from(policy.doses(rows, known), task.action, rows) for known, rows in each]

    def doses(self, policy: Policy) -> Floats:
        """For all the rows. Those that may not change get none."""
        return policy.doses(self.task.problem, self._whole) * self.task.problem.candidates

    def changed(self, policy: Policy) -> float:
        task = self.task
        return edits_from(self.doses(policy), task.action, task.problem).share(task.problem)

    def distortion(self, policy: Policy) -> float:
        """The mean squared move of the probabilities. A loss of AUC grows with it."""
        predicted = self.forecast.predicted
        moves = policy.wanted(self._sample.table.numbers, predicted) - predicted.probabilities
        return float(self.forecast.weights @ moves**2)

    def corrected(self, policy: Policy, found: Evaluation) -> Policy:
        """Undo what else the last model did: move the share approved, or use a protected column."""
        if self.task.options.approval_rate is None:
            policy = replace(policy, intercept=policy.intercept + self._shortfall(found))
        if self.effects is None:
            return policy
        rows = self._sample
        X, effects = rows.table.numbers, direct_effects(found.trained, rows)[:, None]
        effects = effects - np.average(effects, axis=0, weights=rows.weights)
        effects += policy.blinding * policy.offset.predict(X) if policy.offset else 0
        return replace(policy, offset=fitted(self._terms, X, effects, rows.weights), blinding=1.0)

    def blame(self, policy: Policy, doses: Floats) -> Floats:
        """The dose, and among equal doses, how hard the row's label pulls against the policy."""
        problem, probabilities = self.task.problem, self._whole.probabilities
        moves = policy.wanted(problem.table.numbers, self._whole) - probabilities
        return np.asarray(doses + moves * (probabilities - problem.labels.favorable) / 100)

    def _shortfall(self, found: Evaluation) -> float:
        """By how many log-odds a model's scores must rise, for it to approve as many as before."""
        shares = np.clip([found.approved, self.forecast.shares[0]], 0.01, 0.99)
        if not found.held_out.ranks_rows:
            return float(np.diff(logit(shares))[0])
        logits = found.held_out.values.clip(-GREATEST_LOGIT, GREATEST_LOGIT)
        return float(-np.diff(thresholds(logits, self.task.tested.weights, shares))[0])
