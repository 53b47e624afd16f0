"""Close gaps between groups: solve for prices, apply them, cross-validate, and correct."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from ..._actions import edits_from
from ..._tables.doubts import winsorized
from ..._tables.problem import Edits, Problem
from ..._types import Contrasts, Scores
from ..._types.scores import rates_in
from ..._utils.alerts import argument
from ..._utils.arrays import Floats, Mask
from ..._utils.intervals import critical_value
from ..evaluation import Evaluation, Folds, evaluate
from ..stop_reason import StopReason
from ..task import Outcome, Progress, Task
from .amount_planner import AmountPlanner
from .budget import Budget
from .class_planner import ClassPlanner
from .planner import Planner
from .prices import TRAINING_NOISE, Constraints

# Two or three rounds usually do. Later ones mostly chase the noise of training.
ROUNDS, PATIENCE = 6, 2
# A model moves by some multiple of the forecast, its gain. That is held within this factor of 1.
GREATEST_GAIN = 3.0
# A rate that moves by so much says as much about the gain as all that came before.
TELLING_MOVE = 0.02
# A gap is chased if it passes the tolerance by so many standard errors.
WORTH_CHASING = 0.5
# A miss of up to so much is corrected by training the delivered model alone, and not the folds.
SMALL_CORRECTION = 0.05
# A round misses if it moves the share approved by more than this. Each further point must then
# buy so many points of gap, for the round to be better than none.
SHARE_DRIFT, COST_OF_DRIFT = 0.02, 3.0


@dataclass(frozen=True, eq=False)
class Round:
    """Edits, and the delivered model's expected ``rates`` (as in ``prices.py``) and widest gap."""

    policy: Any
    edit_sizes: Floats
    changed: float
    evaluation: Evaluation
    rates: Floats
    distance: float


def close_gaps(task: Task, progress: Progress) -> Outcome:
    search = _Search(task, progress)
    reason = search.reason_not_to_start()
    return search.outcome(reason or search.run())


class _Rates:
    """Takes scores to the rates that the search steers by, as ``prices.py`` lays them out.

    A group's mean amount counts as the rate of a decision that rises from 0 to 1 over two standard
    deviations of the scores ``before``, so that one search serves every target.
    """

    def __init__(self, task: Task, before: Scores) -> None:
        self._rate, self._target = task.options.approval_rate, cast(Any, task.target)
        self._known: dict[int, tuple[Problem, Contrasts]] = {}
        self.contrasts = self._contrasts_of(task.tested)
        self.of_means = task.problem.amounts is not None and self._rate is None
        # The distance from the target that a rate of 1 stands for.
        self.unit = 2 * float(winsorized(before.values).std()) or 1.0 if self.of_means else 1.0
        self._centre = np.median(before.values)
        self._reported: Mask = np.ones(self.contrasts.pairs.shape[1], bool)
        if self.of_means:  # The gap to the mean of one person would tell their amount.
            shown = self.contrasts.shown(task.tested.subjects)
            self._reported = np.asarray(shown[self.contrasts.pairs].all(axis=0))

    def __call__(self, problem: Problem, scores: Scores) -> Floats:
        decided: Any = scores.approvals
        shares: Any = [np.average(scores.decisions, weights=problem.weights)]
        if self.of_means:
            decided, shares = 0.5 + (scores.values[:, None] - self._centre) / self.unit, [0.5]
        elif self._rate is not None:
            shares = rates_in(self._rate)
        rates = self._contrasts_of(problem).rates(decided)
        return np.column_stack([np.where(np.isnan(rates), shares, rates).T, shares])[::-1]

    def widest_gap(self, rates: Floats) -> float:
        gaps = self.contrasts.gaps(rates[:, :-1].T)[self._reported]
        return self.unit * max(gaps.ravel().tolist(), default=np.nan)

    def _contrasts_of(self, problem: Problem) -> Contrasts:
        """Every round measures the same few sets of rows."""
        if id(problem) not in self._known:
            self._known[id(problem)] = problem, self._target.contrasts(problem)
        return self._known[id(problem)][1]


class _Search:
    """Round 0 is without edits. If a reviewer confirmed some, the next has only those."""

    def __init__(self, task: Task, progress: Progress) -> None:
        self.task, self.progress = task, progress
        self.rounds: list[Round] = []
        self._of_amounts = task.problem.amounts is not None
        nothing, sets = np.zeros(len(task.problem)), task.training_sets
        found = evaluate(task, list(map(Edits.none, sets)))
        self._rates = _Rates(task, found.held_out)
        self.first = self.before = self._record(None, nothing, 0.0, found)
        if not self._of_amounts:
            _check_scores(task, found.held_out)
        if task.problem.confirmed is not None and task.problem.confirmed.any():
            edits = (edits_from(np.zeros(len(rows)), task.action, rows) for rows in sets)
            self.first = self._measure(None, nothing, edits)
        self.best = self.first
        self.budget = Budget(task, self.before.evaluation)

    def reason_not_to_start(self) -> StopReason | None:
        task, rates, scores = self.task, self._rates, self.before.evaluation.held_out
        if not rates.contrasts.pairs.size:
            return StopReason.TOO_FEW_ROWS
        # Between splits, even a constant model's scores differ.
        varies = any(np.ptp(scores.values[rows]) for rows in task.tested_parts)
        if not (
            varies and np.ptp(winsorized(scores.values) if rates.of_means else 1 * scores.approvals)
        ):
            return StopReason.CONSTANT_MODEL
        tolerance = task.tolerance / rates.unit
        self.constraints = Constraints(
            rates.contrasts, task.tested.subjects, tolerance, self.before.rates
        )
        if self._meets(self.first):
            return StopReason.ALREADY_MET if self.first is self.before else StopReason.REACHED
        errors = WORTH_CHASING if self.first is self.before else critical_value()
        if self.constraints.within_noise(self.first.rates, errors):
            return StopReason.NOISE
        return None if task.problem.candidates.any() else StopReason.NO_CANDIDATES

    def run(self) -> StopReason:
        constraints, budget, latest = self.constraints, self.budget, self.first
        kind = AmountPlanner if self._of_amounts else ClassPlanner
        planner = self.planner = cast(
            Planner[Any], kind(self.task, self.before.evaluation, constraints.shares)
        )
        gain = np.full(len(constraints.shares), planner.gain)
        policy, measured = planner.unpriced, self._rates_if_blind(latest)
        for _ in range(ROUNDS):
            last, policy = policy, planner.solve(policy, constraints, measured, gain)
            policy = budget.afford(planner, policy)
            if np.array_equal(edit_sizes := planner.edit_sizes(policy), latest.edit_sizes):
                break
            latest = self._measure(policy, edit_sizes, planner.edits_of_splits(policy))
            self.best = min(self.best, latest, key=self._rank)
            is_spent = budget.observe(planner.distortion(policy), latest.evaluation)
            if self._is_final(latest, is_spent):
                break
            step = planner.rates(policy) - planner.rates(last)
            gain = _updated(gain, step, latest.rates - measured, constraints.sizes)
            policy, measured = planner.corrected(policy, latest.evaluation), latest.rates
        return self._ending()

    def outcome(self, reason: StopReason) -> Outcome:
        best = self.best
        outcome = Outcome(
            best.edit_sizes,
            best.edit_sizes,
            pd.DataFrame(map(self._row, self.rounds)).rename_axis("round"),
            [each.edit_sizes for each in self.rounds],
            reason,
            reached=reason in (StopReason.REACHED, StopReason.ALREADY_MET),
            notes=(_STRAYED,) if self._strays(best) else (),
            trained=best.evaluation.trained,
            full=self.before.evaluation.trained,
            evaluations=(self.before.evaluation, best.evaluation),
        )
        if best.policy is None:
            return outcome
        planner = self.planner
        lighter = [planner.weakened(best.policy, factor) for factor in planner.lighter]
        return replace(
            outcome,
            scores=planner.blame(best.policy, best.edit_sizes),
            policies=planner.for_each_set(best.policy),
            cross_fitted=True,
            path=tuple(map(planner.edit_sizes, lighter)),
            path_policies=tuple(map(planner.for_each_set, lighter)),
        )

    def _measure(self, policy: Any, edit_sizes: Floats, of_splits: Iterable[Edits]) -> Round:
        task, folds = self.task, self._folds_that_still_hold()
        whole = edits_from(edit_sizes, task.action, task.problem)
        edits = [whole] if folds else [*of_splits, whole]
        found = evaluate(task, edits, self.before.evaluation.approved, folds=folds)
        return self._record(policy, edit_sizes, whole.share(task.problem), found)

    def _record(self, policy: Any, edit_sizes: Floats, changed: float, found: Evaluation) -> Round:
        rates = found.expected(self._rates)
        distance = self._rates.widest_gap(rates)
        self.rounds.append(Round(policy, edit_sizes, changed, found, rates, distance))
        self.progress(f"gap {distance:.3g}")
        return self.rounds[-1]

    def _folds_that_still_hold(self) -> Folds | None:
        """The last folds, if the edits have changed so little that only the delivered model need
        be trained again. A budget, and a regressor's R², are read from the folds themselves."""
        task, is_repaired = self.task, self.rounds[-1].policy
        if not is_repaired or self.budget.held_by or task.holds_out or self._of_amounts:
            return None
        folds = self.rounds[-1].evaluation.folds
        origin = next(each for each in self.rounds if each.evaluation.folds is folds)
        return folds if self.constraints.miss(origin.rates) <= SMALL_CORRECTION else None

    def _rates_if_blind(self, each: Round) -> Floats:
        """The rates if the model made no use of a protected column, as a first policy asks."""
        if (effects := each.evaluation.effects) is None:
            return each.rates
        tested, scores = self.task.tested, each.evaluation.held_out
        rate = self.task.options.approval_rate or float(self.constraints.shares[0])
        seeing, blind = (
            self._rates(tested, replace(scores, values=values).cut(rate, tested.weights))
            for values in (scores.values, scores.values - effects)
        )
        return np.asarray(each.rates + blind - seeing)

    def _is_final(self, latest: Round, is_spent: bool) -> bool:
        # The nearest round may have raised flips or moved the share, which the next ones undo.
        nearest = min(self.rounds, key=lambda each: each.distance)
        if self.best.policy and not {self.best, nearest} & set(self.rounds[-PATIENCE:]):
            return True
        # The widest of several misses is wider by chance.
        near = TRAINING_NOISE * (2 if self._meets(latest) else 1) * len(latest.rates) ** 0.5
        return latest is self.best and (is_spent or self._miss(latest) <= near)

    def _strays(self, each: Round) -> float:
        """How much further than is allowed the share approved has moved."""
        moved = np.abs(each.rates[:, -1] - self.before.rates[:, -1]).max()
        return float(max(moved - SHARE_DRIFT, 0)) if each.policy else 0.0

    def _meets(self, each: Round) -> bool:
        return each.distance <= self.task.tolerance and not self._strays(each)

    def _rank(self, each: Round) -> tuple[bool, bool, float]:
        """The best round is within budget, then within the tolerance, then nearest the aim.

        Edits must gain more than training again could by luck.
        """
        if each.policy is None:
            return False, not self._meets(each), self._miss(each) - TRAINING_NOISE
        return self.budget.is_passed(each.evaluation), not self._meets(each), self._miss(each)

    def _miss(self, each: Round) -> float:
        flips = each.evaluation.flips.max() if self.task.forbids_flips else 0
        return float(self.constraints.miss(each.rates) + flips + COST_OF_DRIFT * self._strays(each))

    def _ending(self) -> StopReason:
        if self._meets(self.best):
            return StopReason.REACHED
        # Unless a budget is to blame, it takes a significant gap to call a search stalled.
        errors = WORTH_CHASING if self.budget.held_by else critical_value()
        if self.constraints.within_noise(self.best.rates, errors) and not self._strays(self.best):
            return StopReason.NOISE
        few_may_change = self.task.problem.candidates.mean() < 0.5
        return self.budget.held_by or (
            StopReason.NO_CANDIDATES if few_may_change else StopReason.STALLED
        )

    def _row(self, each: Round) -> dict[str, float]:
        row = {"changed": each.changed, "distance": each.distance}
        return row | each.evaluation.performance | {"chosen": each is self.best}


_STRAYED = (
    "These edits move the share approved, as none were found that keep it and narrow the gap as "
    "much. To fix that share, give an approval rate."
)


def _updated(gain: Floats, forecast: Floats, seen: Floats, sizes: Floats) -> Floats:
    """A secant step, by least squares over the rates, shrunk to the last gain.

    A model cannot follow each cut-off apart, so the mean over all counts as much as its own.
    """
    weights = sizes / sizes.sum()
    products = (forecast * seen)[:, :-1] @ weights + TELLING_MOVE**2 / gain
    squares = seen[:, :-1] ** 2 @ weights + TELLING_MOVE**2
    inverse = (products + products.mean()) / (squares + squares.mean())
    return np.asarray(1 / inverse.clip(1 / GREATEST_GAIN, GREATEST_GAIN))


def _check_scores(task: Task, scores: Scores) -> None:
    options = task.options
    asked = [name for name in ("approval_rate", "max_loss") if getattr(options, name) is not None]
    if asked and not scores.ranks_rows and np.ptp(scores.values):
        raise ValueError(
            f"{argument(asked[0], getattr(options, asked[0]))} needs scores that put the rows in "
            f"order, and {type(task.learner.template).__name__} gives only two values. Use a model "
            "with graded predict_proba or decision_function, or leave that option out."
        )
