"""Try a rule out of fold. A fold's edits are planned without it, so it cannot flatter them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
from joblib import delayed

from ..._actions import edits_from
from ..._models.cutoff import score_samples
from ..._models.protocols import Trained
from ..._models.scoring import pooled, scores_of
from ..._models.training import repeated_rows
from ..._tables.problem import Edits, Problem
from ..._targets.rates import EqualRates
from ..._types import Contrasts, Scores
from ..._types.scores import rates_in
from ..._utils.arrays import Floats, Ints
from ..._utils.intervals import auc
from ..._utils.workers import parallel
from ..task import Task
from ..tuning import LARGE_TABLE
from . import leans
from .chances import Chances, direct_effects, effects_by_level
from .plan import Plan, Rule


@dataclass(frozen=True)
class Reading:
    """What models do on some rows. ``rates`` are as in ``Aims``, and ``flips`` is the share for
    each protected attribute. ``effects`` are the ``direct_effects``, if those are to be undone."""

    scores: Scores
    rates: Floats
    auc: float
    flips: Floats
    effects: Floats | None


@dataclass(frozen=True)
class Trial:
    """Trains the user's model on each split's training rows, and reads it on the others.

    A ``rough`` trial repeats rows in place of weights. scikit-learn's histogram trees sort each
    weighted column once for every bin, which on a sample takes twenty times as long as the fit.
    """

    task: Task
    rough: bool = False

    @property
    def is_large(self) -> bool:
        return len(self.task.problem) > LARGE_TABLE

    @property
    def hides_columns(self) -> bool:
        """Whether the model sees protected columns that it must not be taught to use."""
        return self.task.problem.space is not None and not self.task.options.allow_flips

    @property
    def uses_influence(self) -> bool:
        """A network's influence works through all its columns, and through every training row."""
        return self.task.learner.differentiable and not self.hides_columns and not self.is_large

    @property
    def tells_rows_apart(self) -> bool:
        """Whether the scores differ within a split. Between splits, even a constant model's do."""
        return any(np.ptp(self.unedited[1].scores.values[rows]) for rows in self._places)

    @cached_property
    def tested(self) -> Problem:
        return self.task.problem.take(self.task.tested_rows)

    @cached_property
    def unedited(self) -> tuple[list[Trained], Reading]:
        return self._train([Edits.none(train) for train, _ in self._splits])

    @cached_property
    def settled(self) -> tuple[list[Trained], Reading]:
        """With only the edits that a reviewer has confirmed. Plans start from those."""
        problem = self.task.problem
        if not self._confirmed(problem).changed(problem).any():
            return self.unedited
        return self._train([self._confirmed(train) for train, _ in self._splits])

    def contrasts(self, problem: Problem) -> Contrasts:
        return cast(EqualRates, self.task.target).contrasts(problem)

    def rehearse(self, plans: list[Plan], rule: Rule) -> tuple[list[Trained], Reading]:
        rules = (replace(rule, offsets=own[None]) for own in rule.offsets)
        each = zip(plans, rules, strict=True)
        return self._train([edits_from(p.doses(own), p.action, p.problem) for p, own in each])

    def read(self, trained: Trained, problem: Problem) -> Reading:
        return self._reading(problem, *self._ask(trained, problem))

    def on_own_rows(self, models: list[Trained]) -> Floats:
        """The mean of the rates that each split's model has on the rows that it was trained on."""
        rate = self.task.options.approval_rate
        own = zip(models, (train for train, _ in self._splits), strict=True)
        return np.asarray(np.mean([self.rates(t, scores_of(m, t, rate)) for m, t in own], axis=0))

    def score_samples(self, models: list[Trained]) -> Floats:
        pairs = zip(models, self._splits, strict=True)
        return np.hstack([score_samples(model, *split) for model, split in pairs])

    def rates(self, problem: Problem, scores: Scores) -> Floats:
        rate, rates = (
            self.task.options.approval_rate,
            self.contrasts(problem).rates(scores.approvals),
        )
        own = [np.average(scores.decisions, weights=problem.weights)]
        shares = own if rate is None else rates_in(rate)
        return np.column_stack([np.where(np.isnan(rates), shares, rates).T, shares])[::-1]

    def offsets(self, reading: Reading) -> Floats:
        """For each split, what to take from the protected levels to undo its model's effects."""
        if reading.effects is None:
            return np.zeros((len(self._splits), 0, 0))
        parts = zip(self._splits, self._places, strict=True)
        return np.array(
            [effects_by_level(test, reading.effects[rows]) for (_, test), rows in parts]
        )

    def chances(self, whole: Problem, places: Ints) -> Chances:
        """For a table that has this trial's rows at ``places``; out of fold wherever possible."""
        (models, before), tested = self.settled, places[self.task.tested_rows]
        values, effects = before.scores.values, before.effects
        if len(tested) < len(whole):
            values = models[-1].scores(whole.table).copy()
            values[tested] = before.scores.values
            if effects is not None:
                effects = direct_effects(models[-1], whole)
                effects[tested] = before.effects
        edits = self._confirmed(whole)
        labels = replace(whole.labels, codes=edits.codes)
        whole = replace(whole, labels=labels, weights=whole.weights * edits.factors)
        return Chances.of(whole, values, effects, self.task.model_seed)

    def plans(self, chances: Chances, shares: Floats, full: Trained | None) -> list[Plan]:
        """One for all rows, and then one for each split. ``full`` is trained on all, unedited."""
        task, rests = self.task, [train for train, _ in self.task.splits]
        problems = [task.problem, *(train for train, _ in self._splits)]
        parts = [chances, *(chances.take(rows) for rows in rests)]
        if self.is_large:
            # The groups are learnt from a sample, of which the held-out rows are too few to tell.
            whole = self._leans(task.problem, chances, None)
            found = [whole, *(whole[rows] for rows in rests)]
        else:
            each = zip(problems, parts, [full, *self.unedited[0]], strict=True)
            found = parallel(task.options.n_jobs)(delayed(self._leans)(*part) for part in each)
        each_plan = zip(problems, parts, found, strict=True)
        return [Plan(rows, task.action, known, lean, shares) for rows, known, lean in each_plan]

    def _confirmed(self, problem: Problem) -> Edits:
        return edits_from(np.zeros(len(problem)), self.task.action, problem)

    def _leans(self, problem: Problem, chances: Chances, trained: Trained | None) -> Floats:
        seed, contrasts = self.task.model_seed, self.contrasts(problem)
        if trained is not None and self.uses_influence:
            return leans.by_influence(trained, problem, contrasts, seed)
        columns = np.arange(len(problem.table.names))
        if self.hides_columns and problem.space is not None:
            columns = np.delete(
                columns,
                [*np.hstack([a.columns for a in problem.space.protected]), *problem.space.copies],
            )
        return leans.by_regression(
            problem, contrasts, chances.merit, columns, self._is_linear, seed
        )

    @cached_property
    def _is_linear(self) -> bool:
        return leans.is_linear(self.unedited[0][0], self._splits[0][0])

    @cached_property
    def _places(self) -> list[Ints]:
        """Where each split's held-out rows are among the tested ones."""
        return [np.searchsorted(self.task.tested_rows, test) for _, test in self.task.splits]

    @cached_property
    def _splits(self) -> list[tuple[Problem, Problem]]:
        problem = self.task.problem
        return [(problem.take(train), problem.take(test)) for train, test in self.task.splits]

    def _train(self, edits: list[Edits]) -> tuple[list[Trained], Reading]:
        splits, each = self.task.splits, zip(self._splits, edits, strict=True)
        results = parallel(self.task.options.n_jobs)(
            delayed(self._train_one)(*split, these) for split, these in each
        )
        models, scores, effects = map(list, zip(*results, strict=True))
        of_all = splits.pool(effects) if self.hides_columns else None
        return models, self._reading(self.tested, pooled(scores, splits), of_all)

    def _train_one(
        self, train: Problem, test: Problem, edits: Edits
    ) -> tuple[Trained, Scores, Floats | None]:
        if self.rough:
            rows = repeated_rows(train.weights * edits.factors, edits.codes)
            ones = np.ones(len(rows))
            train, edits = replace(train.take(rows), weights=ones), Edits(edits.codes[rows], ones)
        trained = self.task.learner.fit(train, edits, self.task.model_seed)
        return trained, *self._ask(trained, test)

    def _ask(self, trained: Trained, problem: Problem) -> tuple[Scores, Floats | None]:
        scores = scores_of(trained, problem, self.task.options.approval_rate, twins=True)
        return scores, direct_effects(trained, problem) if self.hides_columns else None

    def _reading(self, problem: Problem, scores: Scores, effects: Floats | None) -> Reading:
        flips = np.zeros((len(problem), 0)) if scores.flips is None else scores.flips
        shares = problem.weights @ flips / problem.weights.sum()
        area = auc(scores.values, problem.labels.favorable, problem.weights).value
        return Reading(scores, self.rates(problem, scores), area, shares, effects)
