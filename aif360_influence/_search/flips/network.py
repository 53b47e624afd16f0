"""Steer a network by influence functions.

Networks from different seeds land in different optima, and edits that suit one need not suit the
next. So every round trains from a new seed, and the edits must close the gaps of the earlier
networks too, and those of a logistic regression.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, cast

import numpy as np
from scipy.linalg import orth

from ..._models.protocols import Trained
from ..._utils.arrays import Floats, draw_seed, systematic_sample
from . import tuning
from .forecast import Forecast, Gaps
from .picking import pick
from .rarer_decision import RarerDecision
from .search import Round, Search

if TYPE_CHECKING:
    from ..._models.keras.learner import TrainedNetwork


class Linearised:
    """A network that follows the doses by short refits, and the forecast of its gaps.

    The forecast has a component along the gaps themselves, and others along the ways in which the
    weights move them most, so that closing one gap does not open another unseen. It is scaled so
    that its length is the soft flip rate.
    """

    def __init__(self, search: Search, model: Trained, rarer: RarerDecision) -> None:
        self._search, self.network = search, cast("TrainedNetwork", model)
        gaps, rng = Gaps.of(model, search.twins), search.rng
        attributor = self.network.attributor(rng, search.options.damping or tuning.NETWORK_DAMPING)
        pairs, mass = systematic_sample(gaps.nearness, tuning.FORECAST_PAIRS, rng)
        self._people, roots = search.twins.members_of(pairs), np.sqrt(mass)

        now = np.subtract(*gaps.logits[:, pairs])
        mixtures = roots * rng.normal(size=(tuning.DIRECTIONS, len(pairs)))
        shifts = attributor.shifts(self._people, np.hstack([mixtures, -mixtures]))
        spanning = roots * np.vstack([now, np.subtract(*np.hsplit(shifts, 2))])
        lengths = np.linalg.norm(spanning, axis=1, keepdims=True) + 1e-30
        basis = orth((spanning / lengths).T, rcond=1e-4).T * roots * gaps.soft_rate / lengths[0]
        self._slopes, self._curvature = np.hstack([basis, -basis]), attributor.influence.curvature

        push = search.task.action.push(search.problem.labels.favorable, attributor.chances)
        watched = (self._people, self._slopes), rarer.queries(model)
        gradients = np.vstack([attributor.gradients(*each) for each in watched])
        effects = attributor.influence.responses(gradients).astype(np.float32, copy=False)
        effects *= push
        self._start = basis @ now
        self.forecast = Forecast(self._start, effects[:-1])
        self.drifts = effects[-1].astype(np.float64)

    def reaches(self, step: Floats) -> bool:
        """Whether the rows' effects still hold after these further doses."""
        return bool(np.linalg.norm(self.forecast.after(step) - self._start) < tuning.LINEAR_RANGE)

    def refit(self, doses: Floats) -> None:
        self.network = self.network.refit(self._search.edits(doses), self._curvature)
        gaps = self._slopes @ self.network.logits(self._people)
        self.forecast = Forecast(gaps, self.forecast.effects)


class NetworkSteering:
    luck = tuning.SEED_LUCK

    def __init__(self, search: Search) -> None:
        self._search, self._doses = search, search.first.doses
        self._rarer = RarerDecision(search.problem, search.first)
        self._networks = [Linearised(search, search.first.model, self._rarer)]
        self._logistic = Linearised(search, _logistic_regression(search), self._rarer)
        self.scores = self._networks[0].forecast.gains()
        self.patience = int(
            np.clip(tuning.PATIENCE_ROWS // len(search.problem), 1, tuning.PATIENCE)
        )

    def seed(self) -> int:
        return draw_seed(self._search.rng)

    def rate(self, latest: Round) -> float:
        return Gaps.of(latest.model, self._search.twins).soft_rate

    def propose(self, latest: Round, share: float) -> Floats:
        search, networks = self._search, self._networks
        if latest is not search.first:
            self._catch_up(latest)
        weights = [*np.full(len(networks), 1 / math.sqrt(len(networks))), tuning.LOGISTIC_WEIGHT]
        joint = Forecast.join([each.forecast for each in (*networks, self._logistic)], weights)
        limits = search.limits(
            latest.doses, self._rarer.headroom(latest.model), networks[-1].drifts
        )
        return pick(joint.aiming_at(share), latest.doses, search.task.action, limits)

    def _catch_up(self, latest: Round) -> None:
        step, self._doses = latest.doses - self._doses, latest.doses
        self._networks[:] = [n for n in self._networks[1 - tuning.REMEMBERED :] if n.reaches(step)]
        stale = not self._logistic.reaches(step)
        for each in (*self._networks, self._logistic):
            each.refit(latest.doses)
        if stale:
            self._logistic = Linearised(self._search, self._logistic.network, self._rarer)
        self._networks.append(Linearised(self._search, latest.model, self._rarer))


def _logistic_regression(search: Search) -> Trained:
    from ..._models.keras.learner import NetworkLearner
    from ..._models.keras.mlp import MLP

    # The penalty of scikit-learn's LogisticRegression at its defaults.
    l2 = 1 / np.count_nonzero(search.problem.weights)
    learner = NetworkLearner(MLP(hidden_units=(), l2=l2, steps=tuning.LOGISTIC_STEPS))
    return learner.fit(search.problem, search.edits(search.first.doses), search.task.model_seed)
