"""Try a plan out of fold. A fold's edits are planned without it, so it cannot flatter them."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import delayed

from ..._actions import edits_from
from ..._models.protocols import Learner, Trained
from ..._models.scoring import pooled, scores_of
from ..._tables.problem import Edits, Problem
from ..._types import Scores
from ..._utils.arrays import Floats, Ints, Mask, blocks, rows_per_block
from ..._utils.workers import parallel
from ..task import Task
from . import leans
from .margins import Margins, threshold
from .plan import Planner, Request
from .rates import Rates


@dataclass(frozen=True)
class Fold:
    rest: Ints
    train: Problem
    test: Problem


class TrialRun:
    """Trains the user's model on all rows but a fold's, and pools its predictions for the folds."""

    def __init__(self, task: Task, rates: Rates, learner: Learner | None = None) -> None:
        self._learner = learner or task.learner
        self.task, self.rates, problem = task, rates, task.problem
        self.tested = problem.take(task.tested_rows)
        self._folds = [
            Fold(rest, problem.take(rest), problem.take(fold)) for rest, fold in task.splits
        ]
        self.models, self.before = self._train([Edits.none(fold.train) for fold in self._folds])

    def measure(self, problem: Problem, decisions: Mask) -> Floats:
        """Each rate, and last the overall rate of approval."""
        overall = np.average(decisions, weights=problem.weights)
        return np.append(self.rates.of(problem, decisions), overall)

    def planners(self, margins: Margins) -> tuple[Planner, list[Planner]]:
        """One for all rows, and one for each fold's training rows."""
        task, problem, queue = self.task, self.task.problem, _queue(self.task.problem)
        if len(self._folds) == 1:
            # The groups are learnt from a sample, of which the fold is too small a part to tell.
            whole = leans.by_regression(problem, margins, self.rates, task.model_seed)
            by_fold = [whole[self._folds[0].rest]]
        else:
            find = delayed(functools.partial(_leans, task, self.rates))
            by_fold = parallel(task.options.n_jobs)(
                find(fold.train, margins.take(fold.rest), model)
                for fold, model in zip(self._folds, self.models, strict=True)
            )
            whole = np.zeros((len(problem), len(self.rates)))
            for fold, found in zip(self._folds, by_fold, strict=True):
                whole[fold.rest] += found / (len(self._folds) - 1)
        plan = functools.partial(Planner, action=task.action, rates=self.rates)
        return plan(problem, margins=margins, leans=whole, queue=queue), [
            plan(fold.train, margins=margins.take(fold.rest), leans=found, queue=queue[fold.rest])
            for fold, found in zip(self._folds, by_fold, strict=True)
        ]

    def rehearse(
        self, planners: list[Planner], request: Request, scale: float
    ) -> tuple[list[Trained], Scores]:
        return self._retrain([each.doses(scale * each.prices(request)) for each in planners])

    def with_confirmed(self) -> tuple[list[Trained], Scores]:
        """With only the edits that a reviewer has confirmed."""
        return self._retrain([np.zeros(len(fold.train)) for fold in self._folds])

    def measure_on_own_rows(self, models: list[Trained]) -> Floats:
        """The mean of what each fold's model does on the rows that it was trained on."""
        pairs = zip(self._folds, models, strict=True)
        measured = [self.measure(f.train, model.decide(f.train.table)) for f, model in pairs]
        return np.asarray(np.mean(measured, axis=0))

    def predict_unseen(self, whole: Problem, sampled: Ints) -> Scores:
        """For the table that this trial's rows were ``sampled`` from, all out of fold."""
        logits = self.models[0].logits(whole.table)
        logits[sampled] = self.before.values
        return Scores(logits, logits > threshold(self.before))

    def _retrain(self, doses: list[Floats]) -> tuple[list[Trained], Scores]:
        pairs = zip(doses, self._folds, strict=True)
        return self._train([edits_from(each, self.task.action, fold.train) for each, fold in pairs])

    def _train(self, edits: list[Edits]) -> tuple[list[Trained], Scores]:
        task = self.task
        results = parallel(task.options.n_jobs)(
            delayed(_train_and_predict)(self._learner, fold, each, task.model_seed)
            for fold, each in zip(self._folds, edits, strict=True)
        )
        models, predictions = zip(*results, strict=True)
        return list(models), pooled(list(predictions), task.splits)


def _train_and_predict(
    learner: Learner, fold: Fold, edits: Edits, seed: int
) -> tuple[Trained, Scores]:
    trained = learner.fit(fold.train, edits, seed)
    return trained, scores_of(trained, fold.test)


def _leans(task: Task, rates: Rates, problem: Problem, margins: Margins, model: Trained) -> Floats:
    if task.learner.differentiable:
        return leans.by_influence(model, problem, rates, task.model_seed)
    return leans.by_regression(problem, margins, rates, task.model_seed)


def _queue(problem: Problem) -> Floats:
    """A place from 0 to 1 for each row. It follows from the row's content, whatever the seed.

    Rows that are the same are spread evenly, by steps of the golden ratio.
    """
    keys = pd.util.hash_array(problem.strata)
    for block in blocks(len(problem), rows_per_block(len(problem.table.names), 2**23)):
        numbers = problem.table.take(block).numbers
        salts = pd.util.hash_array(np.array(problem.table.names, object)) | np.uint64(1)
        bits = np.ascontiguousarray(numbers, np.float64).view(np.uint64)
        keys[block] += (bits ^ (bits >> np.uint64(32))) @ salts
    repeats = pd.Series(keys).groupby(keys).cumcount().to_numpy()
    return np.asarray((pd.util.hash_array(keys) / 2.0**64 + repeats * (5**0.5 - 1) / 2) % 1)
