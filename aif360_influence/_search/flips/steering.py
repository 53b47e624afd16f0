"""Decide the next rows to remove, for a network and for a black box."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import deque
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..._models.keras.influence import Influence
from ..._models.keras.mlp import MLP
from ..._tables.pairs import MAX_TWINS, ObservedPool
from ..._utils.arrays import Floats, Ints
from .gaps import Forecast, Gaps, PairSample
from .learners import TrainedNetwork, train_network
from .picking import Terms, pick
from .rarer_decision import RarerDecision
from .search import Round, Search

# A further 1% of rows must lower the soft flip rate by PRICE_SLOPE points for each 1% that is
# already gone, up to PRICE_CAP points: the first rows are nearly free, and later ones dear.
PRICE_SLOPE = 0.05
PRICE_CAP = 0.3
# Forecasts are linear, so a round moves at most this share of the rows.
ROUND_SHARE = 0.02
# A round aims for this share of the gaps it starts with: the rest is partly one seed's noise.
ROUND_GOAL = 0.2
LINEAR_WEIGHT = 0.4
EARLIER_SEEDS = 6
# A black box's round removes this share of rows for each point of its soft flip rate.
BLACK_BOX_GAIN = 0.3
SAMPLE_PAIRS = 20_000
SAMPLE_VALUES = 4_000_000


def removal_cost(share: float) -> float:
    """What removing this share of the rows must gain, in soft flip rate."""
    rising = min(share, PRICE_CAP / PRICE_SLOPE / 100)
    return 100 * PRICE_SLOPE * rising**2 / 2 + PRICE_CAP * (share - rising)


class Steering(ABC):
    """Looks at each round in turn, and proposes the next round's removed rows."""

    damping: float
    wide: bool

    def __init__(self, search: Search) -> None:
        self.search = search
        self.damping = search.options.damping or self.damping
        space = search.problem.space
        pairs = min(SAMPLE_PAIRS, SAMPLE_VALUES // len(space.names))
        twins = sum(min(len(attribute) - 1, MAX_TWINS) for attribute in space.protected)
        # Only the protected value changes here: any useful model splits some near neighbours.
        self.sample = PairSample.of(
            search.observed_pool(math.ceil(pairs / twins), similarity=0),
            search.uniform_pool(math.ceil(pairs / len(space.protected)), similarity=0),
        )
        self.most_moves = math.ceil(ROUND_SHARE * len(search.problem))
        self.rarer = RarerDecision(search.rounds[0])

    def look(self, latest: Round) -> float:
        """Take in a round, and return its soft flip rate."""
        self.latest, self.gaps = latest, Gaps(latest.model, self.sample)
        # The last round's are never needed, so both wait until they are asked for.
        for stale in ("influence", "forecast"):
            vars(self).pop(stale, None)
        return self.gaps.soft_rate

    @cached_property
    def influence(self) -> Influence:
        return self.latest.model.differentiable.influence(self.damping, self.search.rng)

    @cached_property
    def forecast(self) -> Forecast:
        return self.gaps.forecast(self.influence, self.search.rng, wide=self.wide)

    @abstractmethod
    def propose(self) -> Ints: ...


class NetworkSteering(Steering):
    """Cancels the gaps of the latest network, of a few earlier seeds, and of a linear model.

    A selection fitted to one network's quirks does not carry over to the next one trained.
    """

    damping, wide = 1e-4, True

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self._linear: TrainedNetwork | None = None
        self._earlier: deque[Forecast] = deque(maxlen=EARLIER_SEEDS)

    def look(self, latest: Round) -> float:
        problem, kept = self.search.problem, latest.model.kept
        if self._linear is not None:
            before = self._linear.kept
            # A large step, as the first always is, leaves the earlier forecasts too stale.
            if latest.number == 1 or np.count_nonzero(before != kept) >= self.most_moves:
                self._earlier.clear()
            else:
                self._earlier.append(self.forecast)
            for index, earlier in enumerate(list(self._earlier)):
                self._earlier[index] = earlier.after(before, kept)
        # The penalty of scikit-learn's LogisticRegression at its defaults.
        logistic = MLP(hidden_units=(), l2=1 / np.count_nonzero(problem.weights))
        self._linear = train_network(logistic, problem, kept, seed=0)
        self._linear_gaps = Gaps(self._linear, self.sample)
        return super().look(latest) + LINEAR_WEIGHT * self._linear_gaps.soft_rate

    def propose(self) -> Ints:
        search, protected = self.search, self.search.problem.space.protected
        linear = self._linear_gaps.forecast(
            self._linear_gaps.model.differentiable.influence(self.damping, search.rng),
            search.rng,
            wide=len(protected) > 1 or len(protected[0]) > 2,
        )
        networks = [self.forecast, *self._earlier]
        # The norm adds squares, so this keeps the linear model's say as networks are added.
        linear = linear.scaled(LINEAR_WEIGHT * math.sqrt(len(networks)))
        joint = Forecast.join([*networks, linear])
        terms = Terms(
            search.problem.candidates,
            goal=ROUND_GOAL * float(np.linalg.norm(joint.u)),
            cost=lambda count: removal_cost(count / len(search.problem)),
            moves=self.most_moves,
            budget=search.budget,
            allowance=self.rarer.allowance(self.latest.model, self.influence),
        )
        return pick(joint, self.latest.removed, terms)


class BlackBoxSteering(Steering):
    """Removes rows on which the black box leans on the protected value, by the MLP's influence.

    The MLP's forecast says which rows push the black box's gaps, but not how far, so the size of
    each round follows the black box's own flip rate.
    """

    damping, wide = 1e-3, False

    def propose(self) -> Ints:
        search, removed = self.search, self.latest.removed
        gains = np.maximum(self.forecast.gains(), 0) * search.problem.candidates
        gains[removed] = 0
        if self.rarer.slack(self.latest.model) < 0:
            gains[search.problem.favorable == self.rarer.is_favorable] = 0
        # Influence alone orders the rows on which the black box does not lean.
        merit = gains * (np.maximum(self._leaning(), 0) + 1e-6)
        wanted = math.ceil(BLACK_BOX_GAIN * self.gaps.soft_rate * len(search.problem))
        count = min(wanted, self.most_moves, search.budget - len(removed), np.count_nonzero(merit))
        return np.concatenate([removed, np.argsort(-merit, kind="stable")[:count]])

    def _leaning(self) -> Floats:
        """How much likelier the black box finds each row's label than it would for its twins."""
        problem, model = self.search.problem, self.latest.model
        pool = ObservedPool(problem.space, 0.0, 0, problem.X, problem.weights)
        gaps = np.zeros(len(problem))
        for attribute in problem.space.protected:
            for pairs in pool.pairs(attribute):
                gap = expit(model.logits(pairs.first)) - expit(model.logits(pairs.second))
                gaps[pairs.individual] += gap / min(len(attribute) - 1, MAX_TWINS)
        return np.where(problem.favorable, gaps, -gaps)
