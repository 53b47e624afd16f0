"""Fit the parts of a policy that no round changes, and apply policies to the training rows."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np
from scipy.special import logit
from sklearn.pipeline import Pipeline

from ..._actions import edits_from
from ..._models.adapter import GREATEST_LOGIT
from ..._tables.problem import Edits
from ..._targets import EqualRates
from ..._types.scores import thresholds
from ..._utils.arrays import Floats
from ..evaluation import Evaluation
from ..task import Task
from .policy import BROAD_FADING, FADING, Policy
from .predictors import Predictions, Predictors, influence_on_rates, sample
from .prices import Forecast
from .regression import Regression

# Prices are found on so many rows. The rounds correct what that leaves.
FORECAST_ROWS = 10_000


class Planner:
    """Each of ``task.training_sets`` has contrasts that were fitted to its rows alone, so that a
    fold's held-out rows cannot flatter its edits. All share the prices."""

    def __init__(self, task: Task, before: Evaluation, shares: Floats) -> None:
        self.task, problem = task, task.problem
        rows = np.arange(len(problem))[sample(len(problem), FORECAST_ROWS)]
        self._sample = problem.table.take(rows).numbers
        self._predictors = _predictors(task, before, self._sample)
        self._whole = self._predictors[-1].predict(problem.table.numbers)
        each = zip(self._predictors, task.training_sets[: len(task.splits)], strict=False)
        self._of_splits = [predictors.predict(own.table.numbers) for predictors, own in each]

        predicted, weights = (
            Predictions(*(part[rows] for part in self._whole)),
            problem.weights[rows],
        )
        self.forecast = Forecast(predicted, weights / weights.sum(), shares)
        prices = np.zeros((len(shares), predicted.contrasts.shape[1]))
        action, seed = task.options.action, task.model_seed
        fading = BROAD_FADING if _is_stiff(task, before) else FADING
        blank = Policy(action, self._predictors[-1], shares, shares, prices, seed, fading=fading)
        self.unpriced = self.forecast.priced(blank, prices)

    def for_each_set(self, policy: Policy) -> tuple[Policy, ...]:
        return tuple(replace(policy, predictors=each) for each in self._predictors)

    def edits(self, policy: Policy) -> list[Edits]:
        task = self.task
        each = zip([*self._of_splits, self._whole], task.training_sets, strict=False)
        return [
            edits_from(policy.edit_sizes(rows, known), task.action, rows) for known, rows in each
        ]

    def edit_sizes(self, policy: Policy) -> Floats:
        """For all the rows. Those that may not change get none."""
        return policy.edit_sizes(self.task.problem, self._whole) * self.task.problem.candidates

    def changed(self, policy: Policy) -> float:
        task = self.task
        return edits_from(self.edit_sizes(policy), task.action, task.problem).share(task.problem)

    def distortion(self, policy: Policy) -> float:
        """The mean squared move of the probabilities. A loss of AUC grows with it."""
        predicted = self.forecast.predicted
        moves = policy.wanted(self._sample, predicted) - predicted.probabilities
        return float(self.forecast.weights @ moves**2)

    def corrected(self, policy: Policy, found: Evaluation) -> Policy:
        """Undo what else the last model did: move the share approved, or use a protected column."""
        if self.task.options.approval_rate is None:
            policy = replace(policy, intercept=policy.intercept + self._shortfall(found))
        if found.effects is None:
            return policy
        tested, rows = self.task.tested, sample(len(found.effects), FORECAST_ROWS)
        X, weights, effects = (
            tested.table.take(rows).numbers,
            tested.weights[rows],
            found.effects[rows],
        )
        offsets = (effects - np.average(effects, weights=weights))[:, None]
        if policy.offset:
            offsets += policy.blinding * policy.offset.predict(X)
        terms = policy.offset or Regression.on(X, np.arange(X.shape[1])).interacting(
            X, offsets, weights
        )
        return replace(policy, offset=terms.fit(X, offsets, weights), blinding=1.0)

    def blame(self, policy: Policy, edit_sizes: Floats) -> Floats:
        """The size, and among equal sizes, how hard the row's label pulls against the policy."""
        problem, probabilities = self.task.problem, self._whole.probabilities
        moves = policy.wanted(problem.table.numbers, self._whole) - probabilities
        return np.asarray(edit_sizes + moves * (probabilities - problem.labels.favorable) / 100)

    def _shortfall(self, found: Evaluation) -> float:
        """By how many log-odds a model's scores must rise, for it to approve as many as before."""
        shares = np.clip([found.approved, self.forecast.shares[0]], 0.01, 0.99)
        if not found.held_out.ranks_rows:
            return float(np.diff(logit(shares))[0])
        logits = found.held_out.values.clip(-GREATEST_LOGIT, GREATEST_LOGIT)
        return float(-np.diff(thresholds(logits, self.task.tested.weights, shares))[0])


def _is_stiff(task: Task, before: Evaluation) -> bool:
    model = before.folds.models[0].model
    last = model[-1] if isinstance(model, Pipeline) else model
    return task.learner.differentiable or hasattr(last, "coef_")


def _predictors(task: Task, before: Evaluation, X: Floats) -> list[Predictors]:
    """For each training set. ``X`` is a sample of the rows, from which the knots are taken."""
    columns, space = np.arange(X.shape[1]), task.problem.space
    if space and task.forbids_flips:
        protected = np.hstack([each.columns for each in space.protected])
        columns = np.delete(columns, [*protected, *space.copies])
    terms = Regression.on(X, columns)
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
