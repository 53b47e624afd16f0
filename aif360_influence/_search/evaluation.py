"""Train the model that is delivered, and find out what it will do on new rows.

Cross-validation describes the folds' models, and an unstable model lands elsewhere each time that
it is trained. So the delivered model is set beside each fold's, on that fold's training rows, and
a figure from held-out rows is moved by how far the two differ there.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from joblib import delayed
from scipy.special import expit

from .._models.cutoff import TrainedWithCutoff, calibration_of
from .._models.protocols import Trained
from .._models.scoring import flips_of, pooled, scores_of
from .._tables.problem import Edits, Problem
from .._types import Scores
from .._types.scores import rates_in, thresholds
from .._utils.arrays import Floats
from .._utils.intervals import Estimate, auc
from .._utils.workers import parallel

if TYPE_CHECKING:
    from .task import Task

Statistic = Callable[[Problem, Scores], Floats | float]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """``held_out`` has the folds' scores of the tested rows, and ``trained`` is delivered."""

    trained: Trained
    tested: Problem
    held_out: Scores
    # The models of ``Task.training_sets``, as they were trained.
    models: list[Trained]
    # For each split: its training rows, and their scores by ``trained`` and by its own model.
    own: list[tuple[Problem, Scores, Scores]]

    def shifts(self, statistic: Statistic) -> Floats:
        """For each split, how far a figure of the delivered model exceeds that of the split's."""
        found = [np.subtract(statistic(rows, a), statistic(rows, b)) for rows, a, b in self.own]
        return np.nan_to_num(found or [0 * statistic(self.tested, self.held_out)])

    def expected(self, statistic: Statistic) -> Floats:
        """A figure of the delivered model on new rows."""
        return np.asarray(
            statistic(self.tested, self.held_out) + self.shifts(statistic).mean(axis=0)
        )

    @cached_property
    def approved(self) -> float:
        return float(self.expected(lambda rows, scores: _mean(scores.decisions, rows)))

    @cached_property
    def flips(self) -> Floats:
        """The share for each protected attribute."""
        return self.expected(lambda rows, scores: _mean(scores.flips, rows))

    @cached_property
    def auc(self) -> float:
        return area(self.tested, self.held_out)

    def loss_from(self, before: Evaluation) -> Estimate:
        lost = before.auc - self.auc
        return Estimate(lost, lost, lost * 1.15)


def _mean(values: Any, rows: Problem) -> Floats:
    return np.asarray(np.average(values, axis=0, weights=rows.weights))


def area(rows: Problem, scores: Scores) -> float:
    return float(auc(scores.values, rows.labels.favorable, rows.weights).value)


def evaluate(
    task: Task,
    edits: Sequence[Edits],
    approved: float | None = None,
    trained: Trained | None = None,
) -> Evaluation:
    """Train on each of ``task.training_sets`` with its ``edits``, unless the last is ``trained``.

    For a repaired model, ``approved`` is the share that the unrepaired one approves.
    """
    sets, rate = task.training_sets, task.options.approval_rate
    jobs = list(zip(sets, edits, strict=True))[: -1 if trained else None]
    models = parallel(task.options.n_jobs)(
        delayed(task.learner.fit)(*job, task.model_seed) for job in jobs
    ) + [trained] * bool(trained)
    tests = zip(models, task.test_sets, strict=False)
    new = pooled([scores_of(model, rows) for model, rows in tests], task.splits)
    own = [] if task.holds_out else list(map(scores_of, models, sets))

    # The shares to approve: at each cut-off of a range, and last by the decisions.
    ranged = list(rates_in(rate)) if isinstance(rate, tuple) else []
    share = rate if isinstance(rate, float) else approved if ranged else None
    of_folds: Floats = np.zeros(0)
    of_whole = of_folds
    if rate is not None:
        shares = np.array(ranged + ([] if share is None else [share]))
        of_folds = thresholds(new.values, task.tested.weights, shares)
        of_whole = _for_new_rows(task, new, own, shares) if own else of_folds

    def cut(scores: Scores, at: Floats, flips: Floats | None) -> Scores:
        decisions = scores.decisions if share is None else scores.values > at[-1]
        return Scores(scores.values, decisions, tuple(at[: len(ranged)].tolist()), flips)

    def flips(model: Trained, rows: Problem, at: Floats) -> Floats | None:
        return flips_of(model, rows, None if share is None else at[-1])

    parts: list[Any] = [
        flips(*each, of_folds) for each in zip(models, task.test_sets, strict=False)
    ]
    held_out = cut(new, of_folds, None if parts[0] is None else task.splits.pool(parts))
    beside = []
    if own:
        whole = cut(own[-1], of_whole, flips(models[-1], sets[-1], of_whole))
        for model, rows, scores, (train, _) in zip(models, sets, own, task.splits, strict=False):
            beside.append(
                (rows, whole.take(train), cut(scores, of_folds, flips(model, rows, of_folds)))
            )
    delivered = models[-1]
    if share is not None:
        delivered = _with_cutoff(task, delivered, of_whole[-1], None if approved is None else new)
    return Evaluation(delivered, task.tested, held_out, models, beside)


def _for_new_rows(task: Task, new: Scores, own: list[Scores], shares: Floats) -> Floats:
    """The thresholds above which the delivered model approves these shares of new rows.

    A model is too sure of its own rows. So at any threshold, the share is that on its own rows,
    plus what the folds' models showed between their own rows and new ones.
    """
    *folds, whole = (rows.weights / rows.weights.sum() for rows in task.training_sets)
    tested = task.tested.weights / task.tested.weights.sum()
    weights = np.concatenate([tested, *(-each / len(folds) for each in folds), whole])
    found = thresholds(np.concatenate([each.values for each in (new, *own)]), weights, shares)
    # Equal scores get one decision, and that must still approve some and refuse some.
    return np.asarray(found.clip(*thresholds(own[-1].values, whole, np.array([1, 0]))))


def _with_cutoff(task: Task, plain: Trained, threshold: float, new: Scores | None) -> Trained:
    """Edits bend a model's probabilities, so the ``new`` scores of a repaired one calibrate it."""
    labels, tested = task.problem.labels, task.tested
    model = TrainedWithCutoff(plain, float(threshold), labels.classes[labels.favored].tolist())
    if not plain.gives_probabilities:
        return model
    model = replace(model, threshold=float(expit(threshold)))
    if new is None:
        return model
    calibration = calibration_of(expit(new.values), tested.labels.favorable, tested.weights)
    return replace(model, calibration=calibration)
