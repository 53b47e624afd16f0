"""Close gaps in amounts: solve for prices, shift the amounts, cross-validate, and correct."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._actions import edits_from
from ..._models.protocols import Trained
from ..._models.scoring import pooled, scores_of
from ..._tables.amounts import refuse_for_amounts
from ..._tables.doubts import tame_range
from ..._tables.problem import Edits, Problem
from ..._types import Contrasts, Scores
from ..._types.scores import rates_in
from ..._utils.alerts import argument
from ..._utils.arrays import Floats
from ..evaluation import Evaluation, evaluate, train_folds
from ..gaps.prices import TRAINING_NOISE, Aims
from ..options import Options
from ..stop_reason import StopReason
from ..task import Outcome, Progress, Task
from .planner import Planner
from .policy import AmountPolicy

# Means are linear in the prices, so one correction does. Shares past cut-offs gain from another.
ROUNDS = 2
# One amount for all would close any gap. By default, a model gives up at most this share of the
# variance that it explained.
MAX_LOSS = 0.5
# A linear model cannot bend to each cut-off, so only this share of how their misses differ is
# corrected. In full, its rounds diverge.
BENDING = 0.5


@dataclass(frozen=True, eq=False)
class Round:
    """``lost`` is the share of the explained variance that is given up, at the most."""

    policy: AmountPolicy | None
    edit_sizes: Floats
    models: list[Trained]
    held_out: Scores
    rates: Floats
    lost: float


def shift_amounts(task: Task, progress: Progress) -> Outcome:
    search = _Search(task, progress)
    reason = search.reason_not_to_start() or search.run()
    best, before = search.best, search.delivered(search.rounds[0])
    after = search.delivered(best) if best.policy else before
    history = pd.DataFrame(map(search.describe, search.rounds)).rename_axis("round")
    return Outcome(
        best.edit_sizes,
        np.abs(best.edit_sizes),
        history,
        [each.edit_sizes for each in search.rounds],
        reason,
        reached=reason in (StopReason.REACHED, StopReason.ALREADY_MET),
        trained=after.trained,
        full=before.trained,
        evaluations=(before, after),
        policies=search.planner.for_each_set(best.policy) if best.policy else (),
    )


class _Search:
    """Round 0 is without edits."""

    def __init__(self, task: Task, progress: Progress) -> None:
        self.task, self.progress, rate = task, progress, task.options.approval_rate
        self.max_loss = MAX_LOSS if task.options.max_loss is None else task.options.max_loss
        self.shares = np.full(1, 0.5) if rate is None else rates_in(rate)[::-1]
        models, self.before = self._cross_validated(list(map(Edits.none, task.training_sets)))
        scores = self.before.values
        self.centre, self.spread = np.median(scores), np.std(scores.clip(*tame_range(scores)))
        # The amount that counts as a rate of 1.
        self.unit = 2 * self.spread or 1.0 if rate is None else 1.0
        target: Any = task.target
        self.contrasts: Contrasts = target.contrasts(task.tested)
        self.rounds: list[Round] = []
        self.best = self._add(None, np.zeros(len(task.problem)), models, self.before)

    @cached_property
    def aims(self) -> Aims:
        tested, tolerance = self.task.tested, self.task.tolerance / self.unit
        return Aims(self.contrasts, tested.subjects, tolerance, self.rounds[0].rates)

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.task, self.before.values, self.shares, self.spread)

    def reason_not_to_start(self) -> StopReason | None:
        task, scores = self.task, self.before.values
        if not self.contrasts.pairs.size:
            return StopReason.TOO_FEW_ROWS
        # Between splits, even a constant model's scores differ.
        parts = (np.searchsorted(task.tested_rows, test) for _, test in task.splits)
        if not (self.spread and any(np.ptp(scores[rows]) for rows in parts)):
            return StopReason.CONSTANT_MODEL
        if self._distance(self.best) <= task.tolerance:
            return StopReason.ALREADY_MET
        if self.aims.within_noise(self.best.rates, 0.5):
            return StopReason.NOISE
        return None if task.problem.candidates.any() else StopReason.NO_CANDIDATES

    def run(self) -> StopReason:
        task, planner, aims = self.task, self.planner, self.aims
        measured, forecast = self._rates_if_blind()[:, :-1], planner.forecast(planner.unpriced)
        gain, ceiling, start = 1.0, self.max_loss * self._explained, measured
        for _ in range(ROUNDS + (not planner.of_means)):
            policy = planner.solve(aims, start - gain * forecast, gain)
            if is_held := (distortion := planner.distortion(policy)) > ceiling:
                policy = replace(policy, strength=np.sqrt(ceiling / distortion))
            policy = planner.keeping_total(policy)
            found = self._cross_validated(planner.edits(policy))
            latest = self._add(policy, planner.edit_sizes(policy), *found)
            self.best = min(self.best, latest, key=self._rank)
            if latest is self.best and aims.miss(latest.rates) <= TRAINING_NOISE:
                break
            if latest.lost > self.max_loss or (is_held and latest.lost > 0):
                ceiling = 0.9 * planner.distortion(policy) * self.max_loss / latest.lost
            # A secant step for how far the model follows a forecast.
            step, seen = planner.forecast(policy) - forecast, latest.rates[:, :-1] - measured
            weights, prior = aims.sizes / aims.sizes.sum(), TRAINING_NOISE**2
            moved, meant = (np.mean(step * each @ weights) for each in (seen, step))
            gain = float(np.clip((moved + prior * gain) / (meant + prior), 0.3, 3))
            measured, forecast = latest.rates[:, :-1], forecast + step
            misses = measured - self.shares[:, None]
            start = measured - (1 - BENDING) * (misses - misses.mean(axis=0))
        if self._distance(self.best) <= task.tolerance:
            return StopReason.REACHED
        if aims.within_noise(self.best.rates, 0.5):
            return StopReason.NOISE
        is_held = is_held or latest.lost > self.max_loss
        return StopReason.MAX_LOSS if is_held else StopReason.STALLED

    def delivered(self, chosen: Round) -> Evaluation:
        """Only the rounds that are kept train on all the rows."""
        task = self.task
        edits = edits_from(chosen.edit_sizes, task.action, task.problem)
        return evaluate(task, [edits], models=chosen.models)

    def _cross_validated(self, edits: list[Edits]) -> tuple[list[Trained], Scores]:
        task = self.task
        models = train_folds(task, edits)
        new = pooled(list(map(scores_of, models, task.test_sets)), task.splits)
        return models, new.cut(task.options.approval_rate, task.tested.weights)

    def describe(self, each: Round) -> dict[str, Any]:
        tested = self.task.tested
        return {
            "changed": float(np.mean(each.edit_sizes != 0)),
            "distance": self._distance(each),
            "r2": r_squared(tested, tested.labels.sign * each.held_out.values),
            "chosen": each is self.best,
        }

    def _add(
        self, policy: AmountPolicy | None, edit_sizes: Floats, models: list[Trained], new: Scores
    ) -> Round:
        weights = self.task.tested.weights / self.task.tested.weights.sum()
        rises = self._errors(new.values) - self._errors(self.before.values)
        # With the margin of one standard error, as the rows are only a sample.
        rise = weights @ rises + np.linalg.norm(weights * (rises - weights @ rises))
        lost = float(rise / (self._explained or 1))
        self.rounds.append(Round(policy, edit_sizes, models, new, self._rates(new), lost))
        self.progress(f"gap {self._distance(self.rounds[-1]):.3g}")
        return self.rounds[-1]

    def _errors(self, scores: Floats) -> Floats:
        """Each tested row's squared error. A few wild amounts must not decide the budget."""
        tested = self.task.tested
        assert tested.amounts is not None
        ends = tame_range(tested.amounts)
        return np.square((tested.labels.sign * scores).clip(*ends) - tested.amounts.clip(*ends))

    @cached_property
    def _explained(self) -> float:
        """The variance that the model explains. One that overfits explains less than it varies."""
        weights, scores = self.task.tested.weights, self.before.values
        level = np.full(len(scores), np.average(scores, weights=weights))
        explained = np.average(self._errors(level) - self._errors(scores), weights=weights)
        return float(explained if explained > 0 else self.spread**2)

    def _rates(self, scores: Scores) -> Floats:
        decided: Any = scores.approvals[:, ::-1]
        if self.task.options.approval_rate is None:
            decided = 0.5 + (scores.values[:, None] - self.centre) / self.unit
        rates = self.contrasts.rates(decided)
        return np.column_stack([np.where(np.isnan(rates), self.shares, rates).T, self.shares])

    def _rates_if_blind(self) -> Floats:
        """No forecast shows what an end to the direct effects will do, so that is measured."""
        tested, scores = self.task.tested, self.before
        if not self.task.forbids_flips:
            return self.rounds[0].rates
        blind = replace(scores, values=scores.values - self.planner.direct_effects())
        return self._rates(blind.cut(self.task.options.approval_rate, tested.weights))

    def _distance(self, each: Round) -> float:
        first, second = each.rates.T[self.contrasts.pairs]
        return float(self.unit * max((first - second).ravel(), default=np.nan))

    def _rank(self, each: Round) -> tuple[bool, bool, float]:
        """The best round is within budget, then within the tolerance, then nearest the aim."""
        misses = self._distance(each) > self.task.tolerance
        return each.lost > self.max_loss, misses, self.aims.miss(each.rates)


def r_squared(rows: Problem, predicted: Floats) -> float:
    assert rows.amounts is not None
    centred = rows.amounts - np.average(rows.amounts, weights=rows.weights)
    return float(1 - rows.weights @ (predicted - rows.amounts) ** 2 / (rows.weights @ centred**2))


def check_repairable(options: Options) -> None:
    refuse_for_amounts({"max_changed": options.max_changed})
    if options.model is None:
        raise ValueError("The default network predicts classes. Give a regressor as the model.")
    if options.action != "relabel":
        raise ValueError(
            f"{argument('action', options.action)} cannot serve amounts: where like rows have "
            f"like amounts, no weights move their mean. Give {argument('action', 'relabel')}."
        )
