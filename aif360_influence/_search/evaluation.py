"""Train the model that is delivered, and find out what it will do on new rows.

Cross-validation describes the folds' models, and an unstable model lands elsewhere each time that
it is trained. So a figure of the delivered model is estimated as that on its own rows, less the
optimism that the folds' models showed between their own rows and new ones.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import expit
from sklearn.metrics import r2_score

from .._models.cutoff import TrainedWithCutoff, calibration_of
from .._models.protocols import Trained
from .._models.scoring import direct_effects, flips_of, pooled, scores_of
from .._tables.doubts import inlier_range, winsorized
from .._tables.problem import Edits, Problem
from .._types import Scores
from .._types.scores import rates_in, thresholds
from .._utils.arrays import Floats
from .._utils.intervals import auc, auc_difference_variance, critical_value

if TYPE_CHECKING:
    from .task import Task

Statistic = Callable[[Problem, Scores], Floats | float]

# The delivered model follows edits further than the folds' do, and loses so many times their AUC.
DELIVERED_LOSS = 1.15


@dataclass(frozen=True, eq=False)
class Folds:
    """Each split's model, with its scores of its ``own`` training rows and of the ``new`` ones."""

    models: list[Trained]
    own: list[Scores]
    new: Scores


@dataclass(frozen=True, eq=False)
class Evaluation:
    """``trained`` is delivered, and ``own`` are its scores of all rows. If it is a split's model,
    it was tested directly, and there are none."""

    task: Task
    folds: Folds
    trained: Trained
    own: Scores | None

    @property
    def held_out(self) -> Scores:
        return self.folds.new

    def expected(self, statistic: Statistic) -> Floats:
        """A figure of the delivered model on new rows."""
        return self._estimate(*self._figures(statistic))

    def _estimate(self, new: Floats, delivered: Floats, folds: Floats) -> Floats:
        shift = delivered - folds + self._less_optimism * (folds - new)
        return np.asarray(new + np.nan_to_num(shift))

    @cached_property
    def approved(self) -> float:
        return float(self.expected(lambda rows, scores: _mean(scores.decisions, rows)))

    @cached_property
    def flips(self) -> Floats:
        """The share for each protected attribute. A blind model, or a regressor, has none."""
        if self.held_out.flips is None:
            return np.zeros(1)
        return self.expected(lambda rows, scores: _mean(scores.flips, rows))

    @cached_property
    def effects(self) -> Floats | None:
        """The delivered model's ``direct_effects`` on the tested rows, if it is to have none."""
        return direct_effects(self.trained, self.task.tested) if self.task.forbids_flips else None

    @cached_property
    def auc(self) -> float:
        return float(self._estimate(*self._areas))

    @property
    def performance(self) -> dict[str, float]:
        if self.task.problem.amounts is not None:
            return {"r2": float(self.expected(_r_squared))}
        accuracy = float(self.expected(_accuracy))
        return {"accuracy": accuracy, "auc": self.auc, "selection_rate": self.approved}

    @cached_property
    def _less_optimism(self) -> float:
        """The share of the folds' optimism that the delivered model lacks, as it has more rows.

        If the folds' AUC is 0.96 on their own rows and 0.90 on new ones, and the delivered model's
        is 0.95 on its own, that is a sixth. It is at most the share of rows that a fold lacks.
        """
        new, delivered, folds = self._areas
        if not folds > new:
            return 0.0
        seen = np.mean([len(train) for train, _ in self.task.splits]) / len(self.task.problem)
        return float(np.clip((folds - delivered) / (folds - new), 0, 1 - seen))

    @cached_property
    def _areas(self) -> tuple[Floats, Floats, Floats]:
        return self._figures(
            lambda rows, its: auc(its.values, rows.labels.favorable, rows.weights)[0]
        )

    def _figures(self, statistic: Statistic) -> tuple[Floats, Floats, Floats]:
        """On held-out rows; then of the delivered model and of the folds', on the folds' own."""
        task, new = self.task, np.asarray(statistic(self.task.tested, self.held_out))
        if self.own is None:
            return new, new, new
        each = zip(task.training_sets, task.splits, self.folds.own, strict=False)
        figures = [
            (statistic(rows, self.own.take(train)), statistic(rows, scores))
            for rows, (train, _), scores in each
        ]
        delivered, folds = np.array(figures).mean(axis=0)
        return new, delivered, folds


def evaluate(
    task: Task,
    edits: Sequence[Edits],
    approved: float | None = None,
    trained: Trained | None = None,
    folds: Folds | None = None,
) -> Evaluation:
    """Train on each of ``task.training_sets`` with its ``edits``.

    For a repaired model, ``approved`` is the share that the unrepaired one approves. What is given
    is not trained again: the delivered model, or the ``folds`` of edits that were much the same.
    """
    rate = task.options.approval_rate
    # The shares to approve: at each cut-off of a range, and then by the decisions.
    ranged = rates_in(rate).tolist() if isinstance(rate, tuple) else []
    share = rate if isinstance(rate, float) else approved if ranged else None
    shares = np.array(ranged + ([] if share is None else [share]))

    def cut(scores: Scores, at: Floats) -> Scores:
        decisions = scores.decisions if share is None else scores.values > at[-1]
        return Scores(scores.values, decisions, tuple(at[: len(ranged)].tolist()))

    def flips(model: Trained, rows: Problem, at: Floats) -> Any:
        threshold = None if share is None else at[-1]
        return flips_of(model, rows, threshold) if rows.amounts is None else None

    if folds is None:
        sets = task.training_sets[: len(task.splits)]
        models = task.train_folds(edits)
        new = pooled(list(map(scores_of, models, task.test_sets)), task.splits)
        at = thresholds(new.values, task.tested.weights, shares)
        parts = list(map(flips, models, task.test_sets, repeat(at)))
        new = replace(cut(new, at), flips=None if parts[0] is None else task.splits.pool(parts))
        seen = [] if task.holds_out else zip(models, sets, strict=True)
        scores = [replace(cut(scores_of(*each), at), flips=flips(*each, at)) for each in seen]
        folds = Folds(models, scores, new)

    if task.holds_out:
        trained, own = folds.models[0], None
    else:
        trained = _without_cutoff(trained) if trained else task.train(edits[-1])
        own = scores_of(trained, task.problem)
        at = _for_new_rows(task, folds, own, shares) if rate else shares
        own = replace(cut(own, at), flips=flips(trained, task.problem, at))
    if share is not None and task.problem.amounts is None:
        known = np.concatenate([folds.new.values, own.values if own else []])
        trained = _with_cutoff(task, trained, at[-1], known)
        if approved is not None and trained.gives_probabilities:
            # Edits bend a model's probabilities.
            held_out = expit(folds.new.values), task.tested.labels.favorable, task.tested.weights
            trained = replace(trained, calibration=calibration_of(*held_out))
    return Evaluation(task, folds, trained, own)


def _without_cutoff(trained: Trained) -> Trained:
    return trained.plain if isinstance(trained, TrainedWithCutoff) else trained


def most_lost(rows: Problem, before: Scores, after: Scores, lost: float) -> float:
    """A loss of AUC that the delivered model stays under nine times in ten, if it is estimated
    to have ``lost`` so much, and the folds' models gave the held-out ``rows`` these scores."""
    known = rows.labels.favorable, rows.weights, rows.subjects, rows.frequencies
    error = auc_difference_variance(before.values, after.values, *known) ** 0.5
    return float(DELIVERED_LOSS * lost + critical_value(0.8) * error)


def explained_variance(rows: Problem, scores: Scores) -> float:
    """Of the amounts. A model that overfits may explain none, and its own variance then serves."""
    level = np.full(len(rows), _mean(scores.values, rows))
    explained = _mean(_squared_errors(rows, level) - _squared_errors(rows, scores.values), rows)
    return float(explained if explained > 0 else np.var(winsorized(scores.values)) or 1)


def variance_lost(rows: Problem, before: Scores, after: Scores) -> float:
    """The share of the explained variance that is given up, plus one standard error."""
    weights = rows.weights / rows.weights.sum()
    rises = _squared_errors(rows, after.values) - _squared_errors(rows, before.values)
    rise = weights @ rises + np.linalg.norm(weights * (rises - weights @ rises))
    return float(rise / explained_variance(rows, before))


def _squared_errors(rows: Problem, scores: Floats) -> Floats:
    """A few wild amounts must not decide a budget."""
    assert rows.amounts is not None
    ends = inlier_range(rows.amounts)
    return np.square((rows.labels.sign * scores).clip(*ends) - rows.amounts.clip(*ends))


def _r_squared(rows: Problem, scores: Scores) -> float:
    predicted = rows.labels.sign * scores.values
    return float(r2_score(rows.amounts, predicted, sample_weight=rows.weights))


def _accuracy(rows: Problem, scores: Scores) -> Floats:
    return _mean(scores.decisions == rows.labels.favorable, rows)


def _mean(values: Any, rows: Problem) -> Floats:
    return np.asarray(np.average(values, axis=0, weights=rows.weights))


def _for_new_rows(task: Task, folds: Folds, own: Scores, shares: Floats) -> Floats:
    """The thresholds above which the delivered model approves these shares of new rows.

    A model is too sure of its own rows. So at any threshold, the share is that on its own rows,
    plus what the folds' models showed between their own rows and new ones.
    """
    *of_splits, whole = (rows.weights / rows.weights.sum() for rows in task.training_sets)
    of_folds = np.concatenate(of_splits) / len(of_splits)
    # The delivered model is set beside the folds' on the same rows, so that their noise cancels.
    rows = np.concatenate([train for train, _ in task.splits])
    tested = task.tested.weights / task.tested.weights.sum()
    weights: Floats = np.hstack(
        [tested, -of_folds, np.bincount(rows, of_folds, len(whole))], dtype=float
    )
    values = np.concatenate([each.values for each in (folds.new, *folds.own, own)])
    found = thresholds(values, weights, shares)
    # Equal scores get one decision, and that must still approve some and refuse some.
    return np.asarray(found.clip(*thresholds(own.values, whole, np.array([1, 0]))))


def _with_cutoff(task: Task, plain: Trained, threshold: float, known: Floats) -> TrainedWithCutoff:
    """The model is cut on its own scale, midway between the two nearest ``known`` scores.

    Midway in log-odds would not do: next to a certain row, that is a probability of 1.
    """
    if plain.gives_probabilities:
        below, above = known[known <= threshold], known[known > threshold]
        low, high = expit([below.max(initial=-np.inf), above.min(initial=np.inf)])
        threshold = (low + high) / 2
    labels = task.problem.labels
    return TrainedWithCutoff(plain, float(threshold), labels.classes[labels.favored].tolist())
