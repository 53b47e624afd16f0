"""What both methods do besides choosing rows: retrain, measure, guard and record."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from ..._actions import edits_from, sparing_last_rows
from ..._models.protocols import Trained
from ..._tables.pairs import Decide, Pool, flip_rate
from ..._tables.problem import Edits, Problem
from ..._types import Membership
from ..._utils.arrays import Floats, blocks, rows_per_block
from ..stop_reason import StopReason
from ..task import Outcome, Progress, Task
from .twins import HELD_VALUES, MEASURED_PAIRS, Twins, draw_pools, made_up, space_of

# A model has collapsed when its rarer decision has shrunk to this share of what it was.
COLLAPSED_SHARE = 0.25

SPARED = "Guard: the last row of a group-and-label cell was kept."
WORSE = "Guard: a selection that measured worse than changing nothing, or no better, was refused."
RARE_LABEL = "If one label is rare, give model=MLP(class_weight='balanced')."


@dataclass(frozen=True)
class Round:
    """One retraining and its measurements. Flip rates are by protected attribute."""

    number: int
    edit_sizes: Floats
    changed: float
    model: Trained
    observed: dict[str, float]
    uniform: dict[str, float]
    accuracy: float
    selection_rate: float

    @property
    def observed_rate(self) -> float:
        return fmean(self.observed.values())

    @property
    def worst_rate(self) -> float:
        """What a tolerance bounds, so that harmless attributes cannot dilute a harmful one."""
        return max(self.observed.values())

    @property
    def uniform_rate(self) -> float:
        return fmean(self.uniform.values())

    def improves_on(self, other: Round) -> bool:
        """Whether one kind of flips is rarer, and the other no commoner."""
        changes = self.observed_rate - other.observed_rate, self.uniform_rate - other.uniform_rate
        return max(changes) <= 0 and min(changes) < 0

    @property
    def rarer_rate(self) -> float:
        return min(self.selection_rate, 1 - self.selection_rate)


class Search:
    """The rounds of one search. Round 0 is without edits.

    All rounds are measured on the same pairs, unless ``redraw`` gives a new uniform pool for each.
    """

    def __init__(
        self, task: Task, show: Progress, redraw: Callable[[Search], Pool] | None = None
    ) -> None:
        self.task, self.problem, self.options = task, task.problem, task.options
        self.rng = np.random.default_rng(task.seed)
        self.rounds: list[Round] = []
        self.sample, self.observed, self._uniform = draw_pools(
            self.problem, self.options.similarity, MEASURED_PAIRS, self.rng
        )
        confirmed = self.problem.confirmed
        # What a reviewer has settled, which every later round keeps.
        self.settled = np.zeros(len(self.problem))
        if confirmed is not None:
            self.settled = np.where(self.problem.candidates, 0.0, confirmed)
        # Rounded first, because 0.29 * 100 is a little under 29.
        self.budget = math.floor(round(task.max_changed * len(self.problem), 6))
        self._show, self._redraw = show, redraw
        self._by_intersection = replace(self.problem, groups=_intersections(self.problem))
        self._spared = False
        full = task.learner.fit(self.problem, Edits.none(self.problem), task.model_seed)
        # The round that the search sets out from, and falls back on.
        self.first = self._record(np.zeros(len(self.problem)), full)
        if self.settled.any():
            self.first = self.retrain(self.settled, task.model_seed)

    @cached_property
    def twins(self) -> Twins:
        return Twins.of(self.problem, self.rng)

    @property
    def rarer_sign(self) -> int:
        """1 if the first model approves fewer rows than it denies, and else -1."""
        return 1 if self.first.selection_rate < 0.5 else -1

    def edits(self, edit_sizes: Floats) -> Edits:
        return edits_from(edit_sizes, self.task.action, self.problem)

    def share(self, edit_sizes: Floats) -> float:
        """How much these sizes change, as ``max_changed`` counts it."""
        return self.task.action.apply(self.problem, edit_sizes).share(self.problem)

    def decider(self, model: Trained) -> Decide:
        return lambda numbers, rows: model.decide(made_up(self.sample, numbers, rows))

    def retrain(self, edit_sizes: Floats, seed: int) -> Round:
        model = self.task.learner.fit(self.problem, self.edits(edit_sizes), seed)
        return self._record(edit_sizes, model)

    def _record(self, edit_sizes: Floats, model: Trained) -> Round:
        problem, table = self.problem, self.problem.table
        parts = blocks(len(table), rows_per_block(len(table.names), HELD_VALUES))
        decisions = np.concatenate([model.decide(table.take(rows)) for rows in parts])
        pools = self.observed, self._redraw(self) if self._redraw else self._uniform
        observed, uniform = (
            {each.name: flip_rate(self.decider(model), pool, each) for each in pool.space.protected}
            for pool in pools
        )
        latest = Round(
            len(self.rounds),
            edit_sizes,
            self.share(edit_sizes),
            model,
            observed,
            uniform,
            float(np.average(decisions == problem.labels.favorable, weights=problem.weights)),
            float(np.average(decisions, weights=problem.weights)),
        )
        self.rounds.append(latest)
        self._show(
            f"{self.task.action.done} {latest.changed:.1%}, flips: observed "
            f"{latest.observed_rate:.2%}, uniform {latest.uniform_rate:.2%}"
        )
        return latest

    def within_guards(self, edit_sizes: Floats, scores: Floats) -> Floats:
        """``edit_sizes`` within the budget, leaving each class in each combination of groups."""
        if self.task.action.divisible:
            return self._scaled_to_budget(edit_sizes)
        if not self.options.guards:
            return edit_sizes
        spared = sparing_last_rows(edit_sizes, self.task.action, self._by_intersection, scores)
        self._spared |= not np.array_equal(spared, edit_sizes)
        return spared

    def _scaled_to_budget(self, edit_sizes: Floats) -> Floats:
        def spare(factor: float) -> float:
            return self.task.max_changed - self.share(
                self.settled + factor * (edit_sizes - self.settled)
            )

        if spare(1) >= 0:
            return edit_sizes
        factor = brentq(spare, 0, 1, rtol=1e-6) * (1 - 1e-5) if spare(0) > 0 else 0
        return np.asarray(self.settled + factor * (edit_sizes - self.settled))

    def leaves_both_labels(self, edit_sizes: Floats) -> bool:
        edits = self.edits(edit_sizes)
        left = edits.codes[self.problem.weights * edits.factors > 0]
        return len(np.unique(self.problem.labels.favored[left])) == 2

    def why_not_start(self) -> StopReason | None:
        if self.options.guards and not self.first.rarer_rate:
            return StopReason.CONSTANT_MODEL
        if not self.first.observed_rate + self.first.uniform_rate:
            return StopReason.NO_PAIRS
        return StopReason.ALREADY_MET if self.satisfies_the_user(self.first) else None

    def satisfies_the_user(self, candidate: Round) -> bool:
        """Only a tolerance that the user gave ends a search. Without one, it goes on while
        edits pay."""
        tolerance = self.options.tolerance
        return tolerance is not None and candidate.worst_rate <= tolerance

    def collapsed(self, candidate: Round) -> bool:
        """A constant classifier scores a perfect zero, so it must never count as progress."""
        least = COLLAPSED_SHARE * self.first.rarer_rate
        return self.options.guards and candidate.rarer_rate < least

    def conclude(self, preferred: list[Round], scores: Floats, reason: StopReason) -> Outcome:
        """Choose the first of the ``preferred`` rounds that the guards allow."""
        first, guarded = self.first, self.options.guards
        ranked = [each for each in (*preferred, first) if not self.collapsed(each)]
        ranked.sort(key=lambda each: not self.satisfies_the_user(each))
        chosen = next(r for r in ranked if not guarded or r is first or r.improves_on(first))
        constant = reason is StopReason.CONSTANT_MODEL
        notes = {RARE_LABEL: constant, SPARED: self._spared, WORSE: chosen is not ranked[0]}
        return Outcome(
            chosen.edit_sizes,
            scores,
            self._history(chosen),
            [each.edit_sizes for each in self.rounds],
            reason,
            reached=not constant and chosen.worst_rate <= self.task.tolerance,
            notes=tuple(note for note, applies in notes.items() if applies),
            trained=chosen.model,
            full=self.rounds[0].model,
        )

    def _history(self, chosen: Round) -> pd.DataFrame:
        records = []
        for each in self.rounds:
            record = {
                "changed_rows": np.count_nonzero(each.edit_sizes),
                "changed": each.changed,
                "distance": each.observed_rate,
                "uniform": each.uniform_rate,
                "accuracy": each.accuracy,
                "accuracy_cost": self.rounds[0].accuracy - each.accuracy,
                "selection_rate": each.selection_rate,
                "chosen": each is chosen,
            }
            if len(each.observed) > 1:
                record |= {f"observed:{name}": rate for name, rate in each.observed.items()}
                record |= {f"uniform:{name}": rate for name, rate in each.uniform.items()}
            records.append(record)
        return pd.DataFrame(records).rename_axis("round")


def _intersections(problem: Problem) -> Membership:
    """A group for each combination of protected values; every other group is a union of these."""
    levels = [each.codes(problem.table.numbers) for each in space_of(problem).protected]
    codes, combinations = pd.MultiIndex.from_arrays(levels).factorize(sort=True)
    return Membership.of_codes(codes, tuple(map(str, combinations)))
