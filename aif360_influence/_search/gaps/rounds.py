"""Plan, retrain out of fold, and correct the plan, until the user's model meets the aim."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._actions import edits_from
from ..._models.protocols import Trained
from ..._tables.problem import Edits
from ..._utils.arrays import Floats
from ..stop_reason import StopReason
from ..task import Progress
from . import tuning
from .aims import Aims, Footing, gain_of
from .budget import Budget
from .chances import Chances, effects_by_level
from .plan import Plan, Rule
from .trial import Reading, Trial


@dataclass(frozen=True, eq=False)
class Round:
    """A rule's edits to all rows, and what the same rule gave out of fold."""

    rule: Rule | None
    doses: Floats
    reading: Reading
    distance: float


class Rounds:
    """The rounds of one search. Round 0 is without edits."""

    def __init__(self, trial: Trial, progress: Progress) -> None:
        self.trial, self._task, self._progress = trial, trial.task, progress
        nothing = np.zeros(len(trial.task.problem))
        self._contrasts = trial.contrasts(trial.tested)
        self.all: list[Round] = []
        self.plans: list[Plan] = []
        self.full: Trained | None = None
        self.budget = Budget(trial.task, trial.unedited[1], trial.hides_columns)
        self._record(None, nothing, trial.unedited[1])
        self.best_models, reading = trial.settled
        if trial.settled is not trial.unedited:
            self._record(None, nothing, reading)
        self.first = self.best = self.all[-1]

    @cached_property
    def aims(self) -> Aims:
        subjects, before = self.trial.tested.subjects, self.all[0].reading.rates
        return Aims(self._contrasts, subjects, self._task.tolerance, before)

    def reason_not_to_start(self) -> StopReason | None:
        if not self._contrasts.pairs.size:
            return StopReason.TOO_FEW_ROWS
        approvals = self.all[0].reading.scores.approvals
        if not (self.trial.tells_rows_apart and approvals.any() and not approvals.all()):
            return StopReason.CONSTANT_MODEL
        if self._meets(self.first):
            return StopReason.ALREADY_MET if self.first is self.all[0] else StopReason.REACHED
        # Confirmed edits were planned for all rows, so the more they do, the more the folds stray.
        done = 1 - self.first.distance / max(self.all[0].distance, self.first.distance, 1e-12)
        if self.aims.within_noise(self.first.reading.rates, tuning.ERRORS_INSIDE * done):
            return StopReason.NOISE
        return None if self._task.problem.candidates.any() else StopReason.NO_CANDIDATES

    def run(self, chances: Chances, most: int, sample: Rounds | None = None) -> StopReason:
        """At ``most`` so many rounds. They go on from those on a ``sample``, if one is given."""
        task, trial = self._task, self.trial
        if trial.uses_influence:
            self.full = task.train(Edits.none(task.problem))
        plan, *of_splits = self.plans = trial.plans(chances, self.aims.shares, self.full)
        self.footing = self._continued(sample) if sample else self.start
        steps = [self.footing]
        for _ in range(most):
            rule, doses = self._step(self.footing)
            if self._repeats(self.all[-1], rule, doses):
                break
            models, reading = trial.rehearse(of_splits, rule)
            latest = self._record(rule, doses, reading)
            if self._rank(latest) < self._rank(self.best):
                self.best, self.best_models = latest, models
            if self._is_final(latest):
                break
            offsets = rule.offsets + trial.offsets(reading)
            steps.append(Footing(plan.forecast(rule), reading.rates, offsets))
            self.footing = replace(steps[-1], gain=gain_of(steps))
            self.budget.observe(plan, rule, reading)
        return self._ending()

    def deliver(self, rule: Rule) -> tuple[Rule, Floats, Trained]:
        """With half as many rows again, a model follows a rule further than the splits' models did.

        So its rates on new rows are estimated as those on its own rows, plus what those models
        showed between their own rows and new ones. If that misses the aim, the rule is corrected.
        """
        task, trial, doses, tried = self._task, self.trial, self.best.doses, []
        on_new_rows = self.best.reading.rates - trial.on_own_rows(self.best_models)
        for fits in range(1, tuning.ROUNDS + 1):
            trained = task.train(edits_from(doses, task.action, task.problem))
            reading = trial.read(trained, task.problem)
            expected = reading.rates + on_new_rows
            # A rule that a budget holds back can come no nearer.
            gap = 0 if rule.held_back else self.aims.miss(expected)
            miss = max(gap, reading.flips.max() if trial.hides_columns else 0)
            tried.append(((self.budget.raises_flips(reading), miss), rule, doses, trained))
            keeps_flips = not all(raises for (raises, _), *_ in tried)
            if miss <= tuning.TRAINING_NOISE or (keeps_flips and fits >= tuning.DELIVERY_FITS):
                break
            offsets = rule.offsets
            if reading.effects is not None:
                offsets = offsets + effects_by_level(task.problem, reading.effects)
            footing = Footing(self.plans[0].forecast(rule), expected, offsets, self.footing.gain)
            rule, doses = self._step(footing)
        return min(tried, key=lambda each: each[0])[1:]

    @cached_property
    def start(self) -> Footing:
        plan, trial, reading = self.plans[0], self.trial, self.first.reading
        measured = reading.rates
        if trial.hides_columns:
            # No lean shows what an end to the direct effects will do, so that is measured.
            blind = replace(reading.scores, values=plan.chances.merit[self._task.tested_rows])
            rate = self._task.options.approval_rate or float(self.aims.shares[0])
            measured = trial.rates(trial.tested, blind.cut(rate, trial.tested.weights))
        return Footing(plan.forecast(plan.unpriced), measured, 0 * trial.offsets(reading))

    def _continued(self, sample: Rounds) -> Footing:
        """The sample's best round, as a change from where these rows start."""
        ours, theirs, best = self.start, sample.start, sample.best
        self.budget.ceiling = sample.budget.ceiling
        if best.rule is None:
            return ours
        forecast = ours.forecast + sample.plans[0].forecast(best.rule) - theirs.forecast
        measured = ours.measured + best.reading.rates - theirs.measured
        offsets = ours.offsets + best.rule.offsets.mean(axis=0)
        return Footing(forecast, measured, offsets, sample.footing.gain)

    def _step(self, footing: Footing) -> tuple[Rule, Floats]:
        plan, requests = self.plans[0], self.aims.requests(footing)
        prices = np.array([plan.prices(request) for request in requests])
        shares = np.array([request.share for request in requests])
        return self.budget.afford(plan, Rule(prices, shares, footing.offsets))

    def _repeats(self, last: Round, rule: Rule, doses: Floats) -> bool:
        """Whether the edits are the last again, or a budget leaves too short a step to try."""
        if last.rule and self.budget.held_by and not self.budget.is_passed(last.reading):
            step = self.plans[0].forecast(rule) - self.footing.forecast
            return bool(np.abs(step).max() <= tuning.TRAINING_NOISE)
        return np.array_equal(doses, last.doses)

    def _is_final(self, latest: Round) -> bool:
        # The share approved lags behind the gap, so the nearest round is often not yet the best.
        nearest = min(self.all, key=lambda each: self.aims.miss(each.reading.rates))
        if self.best.rule and not {self.best, nearest} & set(self.all[-tuning.PATIENCE :]):
            return True
        near = tuning.TRAINING_NOISE * (2 if self._meets(latest) else 1)
        return latest is self.best and self.aims.miss(latest.reading.rates) <= near

    def strays(self, each: Round) -> float:
        """How much further than is allowed the share approved has moved."""
        moved = np.abs(each.reading.rates[:, -1] - self.aims.shares).max()
        return float(max(moved - tuning.SHARE_DRIFT, 0)) if each.rule else 0.0

    def _meets(self, each: Round) -> bool:
        return each.distance <= self._task.tolerance and not self.strays(each)

    def _rank(self, each: Round) -> tuple[bool, bool, float]:
        """The best round is within budget, then within the tolerance, then nearest the aim."""
        overspends = each.rule is not None and self.budget.is_passed(each.reading)
        cost = tuning.COST_OF_DRIFT * self.strays(each) - tuning.WORTH_OF_AUC * each.reading.auc
        return overspends, not self._meets(each), self.aims.miss(each.reading.rates) + cost

    def _ending(self) -> StopReason:
        if self._meets(self.best):
            return StopReason.REACHED
        if self.aims.within_noise(self.best.reading.rates) and not self.strays(self.best):
            return StopReason.NOISE
        if not self._task.problem.candidates.all() and self.budget.held_by != StopReason.BUDGET:
            return StopReason.NO_CANDIDATES
        return self.budget.held_by or StopReason.STALLED

    def _record(self, rule: Rule | None, doses: Floats, reading: Reading) -> Round:
        self.all.append(Round(rule, doses, reading, self._contrasts.distance(reading.scores)))
        self._progress(f"gap {self.all[-1].distance:.1%}, AUC {reading.auc:.3f}")
        return self.all[-1]
