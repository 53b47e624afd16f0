"""Steer for a model that has no gradients, such as boosted trees, by its outputs alone.

Split a row's logit in two: its mean over the protected values, which a blind model could give,
and the rest, the row's *lean* ``l``. If the model could only scale its leans, to ``β l``, one
Newton step from the blind logits, with chances ``p`` and weights ``w``, would choose

    β = Σ w (y − p) l / Σ w p (1 − p) l².

That is linear in the labels and in the numerator's weights, so it says what each edit does to the
gaps. Trees that lose one use of the attribute find another, so the leans of earlier rounds are
remembered, and the rows are chosen afresh to take the support from all of them.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from ..._models.protocols import Trained
from ..._utils.arrays import Floats
from ..tuning import LARGE_TABLE
from . import tuning
from .forecast import Forecast, Gaps
from .leans import leans_of
from .picking import pick
from .rarer_decision import RarerDecision
from .search import Round, Search
from .twins import Twins, space_of


class BlackBoxSteering:
    """The steering for any classifier but a network."""

    def __init__(self, search: Search, twins: Twins) -> None:
        self._search, self._doses = search, search.first.doses
        self._weight = tuning.BLACK_BOX_WEIGHT
        self._rarer = RarerDecision(search.problem, search.first)
        self._gaps = Gaps(search.first.model, twins)
        # The latest first, each brought up to the present doses.
        self._forecasts: list[Forecast] = []
        self._read_leans()
        self.scores = self._forecasts[0].gains()
        large = len(search.problem) > LARGE_TABLE
        self.patience = 1 if large else tuning.BLACK_BOX_PATIENCE

    @property
    def rate(self) -> float:
        return self._weight * self._gaps.soft_rate

    def propose(self, share: float) -> Floats:
        search = self._search
        joint = Forecast.join(self._forecasts, [self._weight] * len(self._forecasts))
        drifts = self._push * self._rarer.rough_responses(search.problem)
        limits = search.limits(self._doses, self._rarer.headroom(self._gaps.model), drifts)
        while True:
            doses = pick(joint.aiming_at(share), self._doses, search.task.action, limits)
            # A lean may lose more support than was asked, so one that does has no say.
            short = joint.aiming_at(share).after(doses - self._doses) >= 0
            if short.all() or not short.any():
                return doses
            joint = Forecast(joint.u[short], joint.effects[short])

    def follow(self, doses: Floats) -> Trained:
        model = self._search.task.train(self._search.edits(doses))
        step, kept = doses - self._doses, self._forecasts[: tuning.REMEMBERED_ROUNDS - 1]
        self._forecasts = [each.moved_by(step) for each in kept]
        self._gaps, self._doses = Gaps(model, self._gaps.twins), doses
        self._read_leans()
        return model

    def confirm(self, best: Round) -> tuple[Round, bool]:
        """Every round's model was trained afresh. If the best misses, flips now count in full."""
        if best.worst_rate <= self._search.task.tolerance or self._weight == 1:
            return best, True
        self._weight = 1
        if best.doses is not self._doses:
            self.follow(best.doses)
        return best, False

    def _read_leans(self) -> None:
        """Forecast the cut in each attribute's ``β``, scaled so that 1 is its soft flip rate."""
        search, problem, model = self._search, self._search.problem, self._gaps.model
        edits, logits = search.edits(self._doses), model.logits(problem.table)
        labels, weights = problem.labels.favored[edits.codes], problem.weights * edits.factors
        self._push = search.task.action.push(problem.labels.favorable, expit(logits))
        gaps, effects = [], []
        for attribute, rate in zip(space_of(problem).protected, self._gaps.soft_rates, strict=True):
            leans = leans_of(model, logits, problem, attribute)
            p = expit(logits - leans)
            responses = leans / (weights @ (p * (1 - p) * leans**2) or np.inf)
            # A model that has learnt its rows by heart, or stopped short, has β over 1.
            support = max(1.0, float(weights @ ((labels - p) * responses)))
            gaps.append(rate * tuning.LEAN_CUT * support)
            push = search.task.action.push(problem.labels.favorable, p)
            # Trees wall off a new label that defies its neighbours, so it counts for less. This
            # leaves the push of a removal or a weight, which is p − y, as it is.
            push = np.sign(push) * np.sqrt(push * (p - problem.labels.favorable))
            effects.append(rate * problem.weights * push * responses)
        self._forecasts.insert(0, Forecast(np.array(gaps), np.array(effects, np.float32)))
