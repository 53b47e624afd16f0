"""Audit a model: as it is if it is fitted, and otherwise out of fold."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_predict

from .._explain.binning import sample_of_rows
from .._explain.record import make_record
from .._measures.amounts import Amounts
from .._measures.cautions import warn_if_nothing_learnt
from .._measures.measurement import Measurement
from .._models.adapter import FittedModel, is_fitted
from .._models.columns import is_frozen
from .._models.learners import EstimatorLearner
from .._models.scoring import folds_of, scores_of
from .._search.options import Options, for_amounts
from .._search.task import Task
from .._tables.problem import Edits, Problem
from .._types import Scores
from .._utils.checks import check_choice
from .._utils.intervals import auc
from .audit_result import Audit, summarise, summarise_amounts

_SETTINGS = ("target", "tolerance", "approval_rate", "model", "cv", "seed")
_SETTINGS_OF_ROWS = ("favorable", "privileged", "combine", "leave_out", "control_features")
_SETTINGS_OF_AMOUNTS = ("amount", "higher_is_better")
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
    of_amounts = problem.amounts is not None
    task = Task.of(problem, options := for_amounts(problem, options) if of_amounts else options)
    # The other targets check only the limit on the groups that a search can level.
    if task.target.needs_twins or of_amounts:
        task.target.check(problem)
    fitted = is_fitted(options.model, problem) if fitted is None else bool(fitted)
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
        rows, scores = (
            problem,
            scores_of(model, problem, options.approval_rate, twins=not of_amounts),
        )
    else:
        rows, scores = task.tested, task.out_of_fold(Edits.none(problem), twins=not of_amounts)

    record, kept = make_record(task), _SETTINGS + _SETTINGS_OF_ROWS + _SETTINGS_OF_AMOUNTS
    settings = {name: value for name, value in record["settings"].items() if name in kept}
    record |= {"settings": settings | {"fitted": fitted}} | (skipped or {})
    if of_amounts:
        amounts = Amounts.of(rows, scores, bool(options.approval_rate))
        return summarise_amounts(amounts, problem, record)
    warn_if_nothing_learnt(measured := Measurement.of(rows, scores))
    if fitted:
        return summarise(measured, problem, record, _memorised(problem, scores))
    return summarise(measured, problem, record, parts=task.tested_parts)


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
