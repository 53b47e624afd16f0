"""Audit a model: as it is if it is fitted, and otherwise out of fold."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_predict

from .._explain.binning import sample_of_rows
from .._explain.record import make_record
from .._measures.measurement import Measurement
from .._measures.verdict import warn_if_nothing_learnt
from .._models.adapter import FittedModel, is_fitted
from .._models.columns import is_frozen
from .._models.learners import EstimatorLearner
from .._models.scoring import folds_of, scores_of
from .._search.options import Options
from .._search.task import Task
from .._tables.problem import Edits, Problem
from .._types import Scores
from .._utils.arrays import draw_seed
from .._utils.checks import check_choice
from .._utils.intervals import auc
from .audit_result import Audit, summarise

_SETTINGS = ("target", "tolerance", "approval_rate", "model", "cv", "seed")
_SETTINGS_OF_ROWS = ("favorable", "privileged", "combine", "leave_out", "control_features")
# A fitted model is suspected of knowing its rows from this AUC up. It is then compared with boosted
# trees that are tested out of fold, on at most so many rows.
SUSPECT_AUC, MOST_ROWS = 0.95, 5000
# It has memorised the rows if those trees surely misorder so many times as many pairs, and at
# least this share of all pairs. On easy rows a better model can be far ahead by right.
TIMES_WORSE, LEAST_MISORDERED = 3, 0.03


def audit_problem(
    problem: Problem,
    options: Options,
    fitted: bool | None = None,
    *,
    skipped: dict[str, Any] | None = None,
) -> Audit:
    """``skipped`` tells of a file's rows that took no part, and is recorded."""
    check_choice("fitted", fitted, (None, True, False))
    seed = draw_seed(np.random.default_rng()) if options.seed is None else options.seed
    task, doubt = Task(problem, options, seed), ""
    # The other targets check only the limit on the groups that a search can level.
    if task.target.needs_twins:
        task.target.check(problem)
    fitted = is_fitted(options.model, problem) if fitted is None else bool(fitted)
    parts: list[Any] = [slice(None)]
    if not (fitted or problem.labels.known.all()):
        raise ValueError(
            f"y is blank in {np.sum(~problem.labels.known):,} row(s), so no model can train on "
            "them. Drop those rows, or give a fitted model, scores or decisions."
        )
    model = options.model
    if not fitted and (fitted := is_frozen(model)):
        # Only what is around a frozen classifier can be trained, so no row is held out from it.
        model = EstimatorLearner(model).fit(problem, Edits.none(problem), task.model_seed).model
    if fitted:
        model = FittedModel.of(model, problem.labels, task.model_seed)
        scores = scores_of(model, problem, options.approval_rate, twins=True)
        measured, doubt = Measurement.of(problem, scores), _memorised(problem, scores)
    else:
        measured = Measurement.of(task.tested, task.out_of_fold(Edits.none(problem), twins=True))
        parts = [np.searchsorted(task.tested_rows, test) for _, test in task.splits]
    record = make_record(task) | (skipped or {})
    settings = {k: v for k, v in record["settings"].items() if k in _SETTINGS + _SETTINGS_OF_ROWS}
    warn_if_nothing_learnt(measured)
    record |= {"settings": settings | {"fitted": fitted}}
    return summarise(measured, problem, record, doubt, parts)


def _memorised(problem: Problem, scores: Scores) -> str:
    """Why the model seems to know these rows' labels by heart, if it plainly does."""
    labels = problem.labels
    own = auc(scores.values, labels.favorable, problem.weights * labels.known).value
    if not (own >= SUSPECT_AUC and problem.table.names):
        return ""
    labelled = problem.take(np.flatnonzero(problem.labels.known))
    sample = labelled.take(sample_of_rows(labelled, MOST_ROWS, seed=0))
    y, trees = sample.labels.favorable, HistGradientBoostingClassifier(max_depth=3, random_state=0)
    if min(y.sum(), (~y).sum()) < trees.min_samples_leaf:
        return ""
    folds = folds_of(sample, 3, np.random.default_rng(0))
    held_out = cross_val_predict(trees, sample.table.numbers, y, cv=folds, method="predict_proba")
    other = auc(held_out[:, 1], y, sample.weights, sample.subjects)
    if 1 - other.high < max(TIMES_WORSE * (1 - own), LEAST_MISORDERED):
        return ""
    return (
        f"the model seems to have memorised these rows, as its AUC is {own:.2f} where boosted "
        f"trees reach {other.value:.2f} out of fold. Audit it on other rows or, if it "
        "did not train on these, audit its scores"
    )
