"""Decide the next round's doses, for a network and for a model without gradients."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..._models.learners import as_learner
from ..._models.protocols import Attributor, Trained
from ..._tables.pairs import MAX_TWINS, ObservedPool
from ..._utils.arrays import Floats
from .. import tuning
from .forecast import Forecast, Gaps
from .picking import Limits, pick
from .rarer_decision import RarerDecision
from .search import Round, Search
from .twins import Twins, space_of


def price(share: float) -> float:
    """What changing this share of the rows must gain, in soft flip rate."""
    rising = min(share, tuning.PRICE_CAP / tuning.PRICE_SLOPE / 100)
    return 100 * tuning.PRICE_SLOPE * rising**2 / 2 + tuning.PRICE_CAP * (share - rising)


@dataclass(frozen=True)
class Reading:
    """One model's gaps. Its influence waits until it is asked for: the last round's never is."""

    search: Search
    gaps: Gaps
    damping: float
    directions: int
    stand_in: Trained | None = None

    @cached_property
    def attributor(self) -> Attributor:
        search = self.search
        return (self.stand_in or self.gaps.model).attributor(
            search.rng, search.options.damping or self.damping
        )

    @cached_property
    def push(self) -> Floats:
        """How far the action's greatest dose raises each label, in effect."""
        action, favorable = self.search.task.action, self.search.problem.labels.favorable
        return action.doses[1] * action.push(favorable, self.attributor.chances)

    @cached_property
    def forecast(self) -> Forecast:
        return self.gaps.forecast(self.attributor, self.push, self.directions, self.search.rng)


class NetworkSteering:
    """Cancels the gaps of the latest network, of a few earlier seeds, and of a linear model."""

    def __init__(self, search: Search, twins: Twins) -> None:
        from ..._models.keras.mlp import MLP

        self._search, self._twins, problem = search, twins, search.problem
        self._rarer = RarerDecision(problem, search.first)
        # The penalty of scikit-learn's LogisticRegression at its defaults.
        logistic = MLP(hidden_units=(), l2=1 / np.count_nonzero(problem.weights))
        self._logistic = as_learner(logistic, len(problem.table.names))
        self._earlier: deque[Forecast] = deque(maxlen=tuning.EARLIER_SEEDS)
        self._latest = search.first
        self.reading, self._linear = self._read(search.first)

    @property
    def rate(self) -> float:
        return self.reading.gaps.soft_rate + tuning.LINEAR_WEIGHT * self._linear.gaps.soft_rate

    def advance(self, latest: Round) -> None:
        step = np.sign(latest.doses) - np.sign(self._latest.doses)
        # A large step, as the first always is, leaves the earlier forecasts too stale.
        stale = self._latest is self._search.first or np.abs(step).sum() >= _moves(self._search)
        kept = [] if stale else [*self._earlier, self.reading.forecast]
        self._earlier.clear()
        self._earlier.extend(each.after(step) for each in kept)
        self._latest = latest
        self.reading, self._linear = self._read(latest)

    def _read(self, latest: Round) -> tuple[Reading, Reading]:
        search, protected = self._search, space_of(self._search.problem).protected
        linear = self._logistic.fit(search.problem, search.edits(latest.doses), 0)
        # One attribute with two values has just one gap in a linear model.
        several = len(protected) > 1 or len(protected[0]) > 2
        damping, directions = tuning.NETWORK_DAMPING, tuning.DIRECTIONS
        return (
            Reading(search, Gaps(latest.model, self._twins), damping, directions),
            Reading(search, Gaps(linear, self._twins), damping, directions if several else 0),
        )

    def propose(self) -> Floats:
        search, reading, model = self._search, self.reading, self._latest.model
        networks = [reading.forecast, *self._earlier]
        # The norm adds squares, so this keeps the linear model's say as networks are added.
        linear = self._linear.forecast.scaled(tuning.LINEAR_WEIGHT * math.sqrt(len(networks)))
        joint = Forecast.join([*networks, linear])
        limits = Limits(
            search.problem.candidates,
            goal=tuning.ROUND_GOAL * float(np.linalg.norm(joint.u)),
            price=lambda count: price(count / len(search.problem)),
            moves=_moves(search),
            budget=search.budget,
            headroom=self._rarer.headroom(model),
            drifts=reading.push * self._rarer.responses(model, reading.attributor),
        )
        doses = search.settled.copy()
        rows = pick(joint, np.flatnonzero(self._latest.doses), limits)
        doses[rows[search.problem.candidates[rows]]] = search.task.action.doses[1]
        return doses


class BlackBoxSteering:
    """Edits rows on which the model leans on the protected value, by a stand-in's influence.

    The forecast says which rows push the model's gaps, but not how far, so the size of each
    round follows the model's own flip rate.
    """

    def __init__(self, search: Search, twins: Twins) -> None:
        self._search, self._twins = search, twins
        self._rarer = RarerDecision(search.problem, search.first)
        self._latest, self.reading = search.first, self._read(search.first)

    @property
    def rate(self) -> float:
        return self.reading.gaps.soft_rate

    def advance(self, latest: Round) -> None:
        self._latest, self.reading = latest, self._read(latest)

    def _read(self, latest: Round) -> Reading:
        from ..._models.keras.learner import STAND_IN

        search, gaps = self._search, Gaps(latest.model, self._twins)
        network = STAND_IN.fit(search.problem, search.edits(latest.doses), search.task.model_seed)
        return Reading(search, gaps, tuning.BLACK_BOX_DAMPING, 0, network)

    def propose(self) -> Floats:
        search, model, doses = self._search, self._latest.model, self._latest.doses.copy()
        problem = search.problem
        gains = np.maximum(self.reading.forecast.gains(), 0) * (problem.candidates & (doses == 0))
        if self._rarer.headroom(model) < 0:
            gains[problem.labels.favorable == self._rarer.is_favorable] = 0
        # Influence alone orders the rows on which the model does not lean.
        merit = gains * (np.maximum(self._leaning(model), 0) + 1e-6)
        wanted = math.ceil(tuning.BLACK_BOX_GAIN * self.rate * len(problem))
        room = max(0, search.budget - np.count_nonzero(doses))
        count = min(wanted, _moves(search), room, np.count_nonzero(merit))
        doses[np.argsort(-merit, kind="stable")[:count]] = search.task.action.doses[1]
        return doses

    def _leaning(self, model: Trained) -> Floats:
        """How much likelier the model finds each row's label than it would for its twins."""
        problem = self._search.problem
        table, space = problem.table, space_of(problem)
        pool = ObservedPool(space, 0.0, 0, table.numbers, problem.weights)
        own, gaps = expit(model.logits(table)), np.zeros(len(problem))
        for attribute in space.protected:
            for pairs in pool.pairs(attribute):
                rows = pairs.individual
                gap = own[rows] - expit(model.logits(table.altered(rows, pairs.second)))
                gaps[rows] += gap / min(len(attribute) - 1, MAX_TWINS)
        return np.where(problem.labels.favorable, gaps, -gaps)


def _moves(search: Search) -> int:
    return math.ceil(tuning.ROUND_SHARE * len(search.problem))
