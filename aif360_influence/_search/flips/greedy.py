"""The greedy method: edit rows whose effects cancel the gaps, retrain, and repeat."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from ..._models.protocols import Trained
from ..._utils.arrays import Floats
from ..stop_reason import StopReason
from ..task import Outcome, Progress, Task
from . import tuning
from .black_box import BlackBoxSteering
from .committee import Committee
from .picking import cost
from .search import Round, Search
from .twins import Twins


class Steering(Protocol):
    """Chooses each round's doses, for one kind of model."""

    # For each row, the fall in the first model's soft flip rate that changing it would bring.
    scores: Floats
    # The search ends after this many rounds in a row that gain too little.
    patience: int

    @property
    def rate(self) -> float:
        """The soft flip rate at the doses that were last followed."""

    def propose(self, share: float) -> Floats:
        """The next doses, which aim to close this share of the gaps."""

    def follow(self, doses: Floats) -> Trained: ...

    def confirm(self, best: Round) -> tuple[Round, bool]:
        """A round with the same doses and a model trained afresh, and whether to stop there."""


def edit_greedily(task: Task, show: Progress) -> Outcome:
    rng = np.random.default_rng([task.seed, 3])
    uniform = Twins.uniform(task.problem, task.options.similarity, rng)
    search = Search(task, show, lambda model: uniform.flip_rates(model.decide(uniform.members)))
    latest = search.start(task.model_seed)
    if obstacle := search.why_not_start():
        return search.conclude([latest], np.zeros(len(task.problem)), obstacle)
    # Only the protected value changes here: any useful model splits some near neighbours.
    twins = Twins.of_both_kinds(task.problem, rng)
    steering: Steering = (Committee if task.learner.differentiable else BlackBoxSteering)(
        search, twins
    )
    confirmed, finished = [], False
    while not finished:
        best, reason = _descend(search, steering, latest)
        if best is latest:
            break
        latest, finished = steering.confirm(best)
        confirmed.append(latest)
    return search.conclude(confirmed[::-1], steering.scores, reason)


def _descend(search: Search, steering: Steering, latest: Round) -> tuple[Round, StopReason]:
    """Take rounds while they lower the rate by more than they cost, and return the best."""
    action = search.task.action
    best, least, stalls = latest, cost(steering.rate, latest.doses, action), 0
    while stalls < steering.patience:
        doses = search.within_guards(
            steering.propose(_share_to_close(search, latest)), steering.scores
        )
        if np.array_equal(doses, latest.doses) or not search.leaves_both_labels(doses):
            return best, _why_stuck(search, latest, StopReason.NOTHING_PAYS)
        latest = search.record(doses, steering.follow(doses))
        if search.collapsed(latest):
            return best, StopReason.COLLAPSE
        if search.satisfies_the_user(latest):
            return latest, StopReason.REACHED
        now = cost(steering.rate, doses, action)
        needed = np.clip(steering.rate / 10, *tuning.ROUND_GAINS)
        stalls = 0 if now < least - needed else stalls + 1
        if now < least:
            best, least = latest, now
        if steering.rate <= tuning.NEGLIGIBLE_RATE:
            return best, StopReason.NEGLIGIBLE
    return best, _why_stuck(search, latest, StopReason.STALLED)


def _share_to_close(search: Search, latest: Round) -> float:
    """All of the gaps, unless the user tolerates some flips."""
    left = tuning.TOLERANCE_AIM * (search.options.tolerance or 0)
    return 1 - left / latest.worst_rate if latest.worst_rate > left else 1.0


def _why_stuck(search: Search, latest: Round, otherwise: StopReason) -> StopReason:
    if latest.changed + 1 / len(search.problem) > search.task.max_changed + 1e-9:
        return StopReason.BUDGET
    if search.task.action.divisible and search.problem.candidates.any():
        return otherwise
    return StopReason.NO_CANDIDATES if latest.doses[search.problem.candidates].all() else otherwise
