"""Steer by a few networks from different seeds, and by two regressions.

Seeds land in different optima, and edits that suit one do not carry over to the next, so all have
a say. Each is trained once, and then follows the edits by short refits.
"""

from __future__ import annotations

import math
from statistics import fmean
from typing import TYPE_CHECKING, cast

import numpy as np

from ..._models.protocols import Trained
from ..._tables.table import Table
from ..._utils.arrays import Floats, draw_seed
from . import tuning
from .forecast import Forecast, Gaps
from .interactions import interactions
from .picking import pick
from .rarer_decision import RarerDecision
from .search import Round, Search
from .twins import Twins, space_of

if TYPE_CHECKING:
    from ..._models.keras.learner import TrainedNetwork


class Member:
    """A network that follows the doses, and the forecast of its gaps."""

    forecast: Forecast
    _linearised_at: Floats

    def __init__(self, search: Search, gaps: Gaps, directions: int) -> None:
        self._search, self._directions, self.gaps = search, directions, gaps
        self._linearise()

    @property
    def network(self) -> TrainedNetwork:
        return cast("TrainedNetwork", self.gaps.model)

    def follow(self, doses: Floats) -> None:
        """Refit. The rows' effects are costly, and are kept until the gaps have moved far."""
        refitted = self.network.refit(self._search.edits(doses), self.attributor)
        self.gaps = Gaps(refitted, self.gaps.twins)
        self.forecast = Forecast(self._gauge.read(refitted), self.forecast.effects)
        if np.linalg.norm(self.forecast.u - self._linearised_at) > tuning.LINEAR_RANGE:
            self._linearise()

    def _linearise(self) -> None:
        search, network = self._search, self.network
        damping = search.options.damping or tuning.NETWORK_DAMPING
        self.attributor = attributor = network.attributor(search.rng, damping)
        self.push = search.task.action.push(search.problem.labels.favorable, attributor.chances)

        def shifts(members: Table) -> Floats:
            return attributor.typical_shifts(members, self._directions, search.rng)

        self._gauge = gauge = self.gaps.gauge(search.rng, shifts if self._directions else None)
        effects = attributor.responses(gauge.members, gauge.slopes).astype(np.float32, copy=False)
        effects *= self.push
        self.forecast = Forecast(gauge.read(network), effects)
        self._linearised_at = self.forecast.u


class Committee:
    """The steering for a network."""

    patience = 1

    def __init__(self, search: Search, twins: Twins) -> None:
        self._search, self._twins, self._doses = search, twins, search.first.doses
        self._rarer = RarerDecision(search.problem, search.first)
        seeds = int(np.clip(tuning.SEEDED_ROWS // len(search.problem), 1, tuning.MOST_SEEDS))
        if not cast("TrainedNetwork", search.first.model).refits_quickly:
            seeds = 1
        self._late_seats = np.clip(seeds - 2, 0, tuning.LATE_NETWORKS)
        self._last_chance = True
        optima = _distinct_optima(search, twins, seeds)
        self._networks = [Member(search, gaps, tuning.DIRECTIONS) for gaps in optima]
        self._linear = _linear_member(search, twins)
        self._interactions = interactions(search, optima[0])
        self.scores = np.mean([each.forecast.gains() for each in self._networks], axis=0)

    @property
    def rate(self) -> float:
        rates = [each.gaps.soft_rate for each in (*self._networks, self._linear)]
        return float(np.linalg.norm(np.multiply(self._say, rates)))

    @property
    def _say(self) -> list[float]:
        """Each member's weight. Squares are added, so m optima count for 1/√m of a lone one:
        the more that seeds disagree, the less is their gaps' fine detail worth."""
        count = len(self._networks)
        return [*np.full(count, 1 / count), tuning.LINEAR_WEIGHT / math.sqrt(count)]

    def propose(self, share: float) -> Floats:
        search, doses, leader = self._search, self._doses, self._networks[0]
        forecasts = [each.forecast for each in (*self._networks, self._linear)]
        joint = Forecast.join(
            [*forecasts, self._interactions], [*self._say, tuning.INTERACTION_WEIGHT]
        )
        drifts = leader.push * self._rarer.responses(leader.network, leader.attributor)
        limits = search.limits(doses, self._rarer.headroom(leader.network), drifts)
        return pick(joint.aiming_at(share), doses, search.task.action, limits)

    def follow(self, doses: Floats) -> Trained:
        for each in (*self._networks, self._linear):
            each.follow(doses)
        self._interactions = self._interactions.moved_by(doses - self._doses)
        self._doses = doses
        return self._networks[0].network

    def confirm(self, best: Round) -> tuple[Round, bool]:
        """A refitted network flatters the edits that were chosen for it, so try a fresh one.

        If that has found an optimum that the others missed, or misses the tolerance, it joins them.
        """
        fresh = self._search.retrain(best.doses, draw_seed(self._search.rng))
        gaps = Gaps(fresh.model, self._twins)
        usual = (
            tuning.SURPRISE * fmean(each.gaps.soft_rate for each in self._networks)
            + tuning.NEGLIGIBLE_RATE
        )
        if self._late_seats and gaps.soft_rate > usual:
            self._late_seats -= 1
        elif self._last_chance and fresh.worst_rate > self._search.task.tolerance:
            self._last_chance = False
        else:
            return fresh, True
        if best.doses is not self._doses:
            self.follow(best.doses)
        self._networks.append(Member(self._search, gaps, tuning.DIRECTIONS))
        return fresh, False


def _distinct_optima(search: Search, twins: Twins, seeds: int) -> list[Gaps]:
    """One network from each optimum that the seeds find, starting with the first model."""
    optima, repeats = [Gaps(search.first.model, twins)], 0
    edits = search.edits(search.first.doses)
    for _ in range(seeds - 1):
        gaps = Gaps(search.task.learner.fit(search.problem, edits, draw_seed(search.rng)), twins)
        repeats = repeats + 1 if any(map(gaps.resembles, optima)) else 0
        if repeats == tuning.REPEATED_SEEDS:
            break
        if not repeats:
            optima.append(gaps)
    return optima


def _linear_member(search: Search, twins: Twins) -> Member:
    from ..._models.keras.learner import NetworkLearner
    from ..._models.keras.mlp import MLP

    problem, edits = search.problem, search.edits(search.first.doses)
    # The penalty of scikit-learn's LogisticRegression at its defaults.
    logistic = MLP(
        hidden_units=(), l2=1 / np.count_nonzero(problem.weights), steps=tuning.LINEAR_STEPS
    )
    rough = NetworkLearner(logistic).fit(problem, edits, search.task.model_seed)
    near = rough.attributor(search.rng, tuning.NETWORK_DAMPING)
    model = rough.refit(edits, near, tuning.LINEAR_PASSES)
    # A linear model has one gap for each protected value but one.
    gaps = sum(len(attribute) - 1 for attribute in space_of(problem).protected)
    return Member(search, Gaps(model, twins), min(gaps - 1, tuning.DIRECTIONS))
