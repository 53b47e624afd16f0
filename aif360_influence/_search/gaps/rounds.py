"""Plan, retrain out of fold, and correct the plan, until the user's model meets the target."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np

from ..._actions import edits_from
from ..._targets.rates import EqualRates
from ..._types import Scores
from ..._utils.arrays import Floats
from ..stop_reason import StopReason
from ..task import Progress
from ..tuning import COLLAPSED_SHARE
from . import tuning
from .controller import Controller
from .margins import Margins
from .plan import Planner
from .trial_run import TrialRun


@dataclass(frozen=True)
class Round:
    """Edits to all rows, and what the same plan gave out of fold."""

    prices: Floats
    doses: Floats
    changed: float
    predictions: Scores
    # Each rate, and last the overall rate.
    measured: Floats
    distance: float
    accuracy: float


class Rounds:
    """The rounds of one search. Round 0 is without edits."""

    def __init__(self, trial: TrialRun, progress: Progress) -> None:
        self.trial, self._progress, task = trial, progress, trial.task
        self._target, self._tolerance = cast(EqualRates, task.target), task.tolerance
        self.all: list[Round] = []
        self.planner: Planner | None = None
        self.best_models = trial.models
        nothing = np.zeros(len(trial.rates) + 1), np.zeros(len(task.problem))
        self._record(*nothing, 0.0, trial.before)
        if task.problem.confirmed is not None and task.problem.confirmed.any():
            self._record(*nothing, self._share(nothing[1]), trial.with_confirmed()[1])
        # A reviewer's confirmed edits stay, so the search starts from them.
        self._first = len(self.all) - 1
        self.controller = Controller(
            self._target, trial.rates, task.problem, self._tolerance, self.all[-1].measured
        )

    def reason_not_to_start(self) -> StopReason | None:
        if not len(self.trial.rates):
            return StopReason.TOO_FEW_ROWS
        if self.all[0].measured[-1] in (0, 1):
            return StopReason.CONSTANT_MODEL
        if self._meets(self.all[-1]):
            return StopReason.REACHED if self._first else StopReason.ALREADY_MET
        if self.controller.excess(self.all[-1].measured, tuning.ERRORS_TO_START) <= 0:
            return StopReason.NOISE
        return None if self.trial.task.problem.candidates.any() else StopReason.NO_CANDIDATES

    def run(self, margins: Margins, most: int) -> StopReason:
        self.planner, fold_planners = self.trial.planners(margins)
        was_cut, reason = False, StopReason.STALLED
        for _ in range(most):
            request = self.controller.request()
            prices = self.planner.prices(request)
            scale, doses, changed = self.afford(self.planner, prices)
            if scale < 1 and (was_cut or not doses.any()):
                reason = StopReason.BUDGET
                break
            if self._is_held_back(doses):
                reason = StopReason.NO_CANDIDATES
                break
            was_cut = scale < 1
            models, predictions = self.trial.rehearse(fold_planners, request, scale)
            latest = self._record(scale * prices, doses, changed, predictions)
            if self.all[self.best] is latest:
                self.best_models = models
            self.controller.observe(self.planner.forecast(latest.prices), latest.measured)
            if self._is_final(latest) or len(self.all) - 1 - self.best >= tuning.GAP_PATIENCE:
                break
        if self._meets(self.all[self.best]):
            return StopReason.REACHED
        errors = tuning.ERRORS_TO_START if reason is StopReason.STALLED else 0
        if self._within_noise(self.all[self.best], errors):
            return StopReason.NOISE
        return StopReason.COLLAPSE if self._collapsed(self.all[-1]) else reason

    @property
    def best(self) -> int:
        """The round that meets the target with the least change or, failing that, comes nearest."""

        def rank(number: int) -> tuple[bool, bool, float]:
            each = self.all[number]
            meets = self._meets(each)
            excess = max(0, self.controller.excess(each.measured))
            return self._spoilt(each), not meets, excess + tuning.WORTH_OF_CHANGE * each.changed

        return min(range(self._first, len(self.all)), key=rank)

    def _record(self, prices: Floats, doses: Floats, changed: float, predictions: Scores) -> Round:
        measured = self.trial.measure(self.trial.tested, predictions.decisions)
        distance = self.trial.rates.spread(measured[:-1])
        right = predictions.decisions == self.trial.tested.labels.favorable
        accuracy = float(np.average(right, weights=self.trial.tested.weights))
        self.all.append(Round(prices, doses, changed, predictions, measured, distance, accuracy))
        self._progress(f"gap {distance:.1%}, changed {changed:.1%}")
        return self.all[-1]

    def afford(self, planner: Planner, prices: Floats) -> tuple[float, Floats, float]:
        """The greatest share of the prices that the budget allows, its doses, and their cost."""
        task = self.trial.task
        low, scale, high = 0.0, 1.0, 1.0
        best = 0.0, self.all[self._first].doses, self.all[self._first].changed
        while high - low > 1e-3 * high and high > 1e-5:
            doses = planner.doses(scale * prices)
            if (changed := self._share(doses)) <= task.max_changed:
                low, best = scale, (scale, doses, changed)
            else:
                high = scale
            scale = (low + high) / 2
        return best

    def _share(self, doses: Floats) -> float:
        task = self.trial.task
        return edits_from(doses, task.action, task.problem).share(task.problem)

    def _meets(self, each: Round) -> bool:
        return each.distance <= self._tolerance and not self._spoilt(each)

    def _within_noise(self, each: Round, errors: float = 0) -> bool:
        return self.controller.excess(each.measured, errors) <= 0 and not self._spoilt(each)

    def _is_held_back(self, doses: Floats) -> bool:
        """Whether asking for more changed nothing, because the rows it needs may not be edited."""
        restricted = not self.trial.task.problem.candidates.all()
        tried = len(self.all) - 1 > self._first
        return restricted and tried and np.array_equal(doses, self.all[-1].doses)

    def _is_final(self, each: Round) -> bool:
        needless = self.controller.excess(each.measured) < -tuning.NEEDLESS_GAIN
        return self._within_noise(each) and not (needless and self._meets(each))

    def _spoilt(self, each: Round) -> bool:
        start = self.all[self._first]
        worth = tuning.ACCURACY_BY_GAP * max(0, start.distance - each.distance)
        too_dear = start.accuracy - each.accuracy > tuning.ACCURACY_FOR_FREE + worth
        return too_dear or self._collapsed(each)

    def _collapsed(self, each: Round) -> bool:
        before, now = self.all[0].measured[-1], each.measured[-1]
        least = COLLAPSED_SHARE
        return bool(now in (0, 1) or now < least * before or 1 - now < least * (1 - before))
