"""Steer a model that has no gradients, such as boosted trees, by its outputs alone.

Split a row's logit in two: its mean over the protected values, which a blind model could give,
and the rest, the row's *group term* ``g``. If the model could only scale those terms, to ``β g``,
one Newton step from the blind logits, with chances ``p`` and weights ``w``, would choose

    β = Σ w (y − p) g / Σ w p (1 − p) g².

That is linear in the labels and in the numerator's weights, so it says what each edit does to the
gaps. Trees that lose one use of the attribute find another, so the terms of earlier rounds are
remembered, and the rows are chosen afresh to take the support from all of them.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import expit

from ..._models.protocols import Trained
from ..._tables.categories import Category
from ..._tables.pairs import MAX_TWINS, ObservedPool
from ..._tables.problem import Problem
from ..._utils.arrays import Floats
from ..tuning import LARGE_TABLE
from . import tuning
from .forecast import Forecast, Gaps
from .picking import pick
from .rarer_decision import RarerDecision
from .search import Round, Search
from .twins import space_of


class BlackBoxSteering:
    # Every round trains from the same seed, which is that of the model that is delivered.
    luck = 1.0

    def __init__(self, search: Search) -> None:
        self._search, self._doses = search, search.first.doses
        self._rarer = RarerDecision(search.problem, search.first)
        self._forecasts = [self._forecast(search.first)]
        self.scores = self._forecasts[0].gains()
        self.patience = 1 if len(search.problem) > LARGE_TABLE else tuning.PATIENCE

    def seed(self) -> int:
        return self._search.task.model_seed

    def rate(self, latest: Round) -> float:
        return self._weight(latest) * Gaps.of(latest.model, self._search.twins).soft_rate

    def propose(self, latest: Round, share: float) -> Floats:
        search, doses = self._search, latest.doses
        if latest is not search.first:
            step, self._doses = doses - self._doses, doses
            earlier = [each.moved_by(step) for each in self._forecasts]
            self._forecasts = [*earlier, self._forecast(latest)]
        weights = [self._weight(latest)] * len(self._forecasts)
        joint = Forecast.join(self._forecasts, weights).aiming_at(share)
        limits = search.limits(doses, self._rarer.headroom(latest.model), self._drifts)
        picked = doses
        for _ in range(tuning.SLACK_PASSES):
            # A term may lose more support than was asked, at no cost.
            slack = np.minimum(joint.after(picked - doses), 0)
            picked = pick(replace(joint, u=joint.u - slack), doses, search.task.action, limits)
        return picked

    def _weight(self, latest: Round) -> float:
        return 1.0 if latest.worst_rate > self._search.task.tolerance else tuning.BLACK_BOX_WEIGHT

    def _forecast(self, latest: Round) -> Forecast:
        """The cut in each attribute's ``β``, scaled so that 1 is its soft flip rate."""
        search, problem, model = self._search, self._search.problem, latest.model
        action, favorable = search.task.action, problem.labels.favorable
        edits, logits = search.edits(latest.doses), model.logits(problem.table)
        labels, weights = problem.labels.favored[edits.codes], problem.weights * edits.factors
        self._drifts = action.push(favorable, expit(logits)) * self._rarer.rough_responses(problem)
        rates, gaps, effects = Gaps.of(model, search.twins).soft_rates, [], []
        for attribute, rate in zip(space_of(problem).protected, rates, strict=True):
            terms = _group_terms(model, logits, problem, attribute)
            p = expit(logits - terms)
            responses = terms / (weights @ (p * (1 - p) * terms**2) or np.inf)
            # A model that has learnt its rows by heart, or stopped short, has β over 1.
            support = max(1.0, float(weights @ ((labels - p) * responses)))
            gaps.append(rate * tuning.SUPPORT_CUT * support)
            # Trees wall off a new label that defies its neighbours, so it counts for less. This
            # leaves the push of a removal or a weight, which is p − y, as it is.
            push = action.push(favorable, p)
            push = np.sign(push) * np.sqrt(push * (p - favorable))
            effects.append(rate * problem.weights * push * responses)
        return Forecast(np.array(gaps), np.array(effects, np.float32))


def _group_terms(model: Trained, logits: Floats, problem: Problem, attribute: Category) -> Floats:
    """Each row's logit, less its mean over the attribute's values, each as common as it is."""
    table, terms = problem.table, np.zeros(len(problem))
    totals = np.bincount(attribute.codes(table.numbers), problem.weights, len(attribute))
    # With many values, a row's twins are a sample of them.
    shares = totals / totals.sum() * max(1, (len(attribute) - 1) / MAX_TWINS)
    pool = ObservedPool(space_of(problem), 0.0, 0, table.numbers, problem.weights)
    for pairs in pool.pairs(attribute):
        rows = pairs.individual
        gaps = logits[rows] - model.logits(table.altered(rows, pairs.second))
        terms[rows] += shares[attribute.codes(pairs.second)] * gaps
    return terms
