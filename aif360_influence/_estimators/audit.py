"""Measure a model's unfairness, and change nothing."""

from __future__ import annotations

from typing import Any

from .._explain.cautions import warn_if_nothing_learnt
from .._explain.measures import Measurement
from .._explain.record import make_record
from .._models.adapter import FittedModel, favored, is_fitted
from .._models.scoring import scores_of
from .._search.options import Options
from .._search.run import prepare
from .._tables.alignment import column_beside
from .._tables.problem import Edits, Problem
from .._tables.reading import read_problem
from .._targets import TARGETS
from .._types import Scores
from .._utils.arrays import Mask
from .._utils.checks import check_choice
from .audit_result import Audit, summarise

_SETTINGS = ("target", "tolerance", "model", "seed", "favorable", "privileged")


def audit(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    model: Any = None,
    fitted: bool | None = None,
    decisions: Any = None,
    target: str = "statistical_parity",
    tolerance: float | None = None,
    favorable: Any = None,
    privileged: Any = None,
    sample_weight: Any = None,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> Audit:
    """Measure how a model treats each group, and hold it to a tolerance.

    Parameters
    ----------
    X : DataFrame or array of shape (rows, columns)
        What the model sees. For a fitted model, give rows that it did not train on.
    y : array of shape (rows,)
        The recorded labels.
    sensitive_features : array, DataFrame, str or list of str
        One column or several, whose combinations are the groups; or names of columns of ``X``.
    model : classifier, optional
        A fitted one is measured as it is. Of an unfitted one, copies are trained and measured
        out of fold. The default is a small network.
    fitted : bool, optional
        Which of the two ``model`` is. A scikit-learn estimator is asked by default.
    decisions : array of shape (rows,), optional
        In place of a model, the labels that one gave.
    target : str, default "statistical_parity"
        Or ``"disparate_impact"``, ``"equal_opportunity"``, ``"equalized_odds"`` or ``"flips"``.
    tolerance : float, optional
        The widest gap that passes, 0.01 by default. For ``"disparate_impact"``, one minus the
        least ratio, which must be under 0.5. The default, 0.2, is the four-fifths rule.
    favorable : label or list of labels, default 1 or True
    privileged : value or list of values, optional
        The reference for each group's ratio and difference; by default the most approved group.
    sample_weight : array of shape (rows,), optional
    seed : int, optional
        Fixes the folds and the training.
    n_jobs : int, optional
        How many folds are trained at once; -1 for all cores.

    Returns
    -------
    Audit

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(2000, 6, shuffle=False, random_state=0)
    >>> group = X[:, 1] + 4 * X[:, 5] > 0
    >>> found = audit(X, y, sensitive_features=group, model=LogisticRegression(), tolerance=0.05)
    >>> found.passed
    False
    """
    # An audit edits nothing. Removal is the action that asks nothing of the model.
    options = Options.among(locals(), action="remove")
    problem = read_problem(
        X,
        y,
        sensitive_features=sensitive_features,
        favorable=favorable,
        privileged=privileged,
        sample_weight=sample_weight,
    )
    return audit_problem(problem, options, fitted, decisions)


def audit_problem(
    problem: Problem,
    options: Options,
    fitted: bool | None = None,
    decisions: Any = None,
    *,
    unlabelled: Mask | None = None,
    skipped: dict[str, Any] | None = None,
) -> Audit:
    """Only an audit that trains nothing can have ``unlabelled`` rows. ``skipped`` is recorded."""
    check_choice("target", options.target, [name for name in TARGETS if name != "label_bias"])
    check_choice("fitted", fitted, (None, True, False))
    if decisions is not None and (options.model is not None or options.target == "flips"):
        raise ValueError(
            "decisions takes the place of a model, and cannot show flips. Give one of the two, "
            "and for target='flips' a model."
        )
    fitted = decisions is not None or bool(
        is_fitted(options.model, problem) if fitted is None else fitted
    )
    task, twins = prepare(problem, options), problem.space is not None
    if decisions is not None:
        column = column_beside(decisions, "decisions", len(problem), problem.table.index)
        approved = favored(column.to_numpy(), problem.labels, "decisions holds")
        measured = Measurement.of(problem, Scores(1.0 * approved, approved), unlabelled)
    elif fitted:
        model = FittedModel.of(options.model, problem.labels, task.model_seed)
        measured = Measurement.of(problem, scores_of(model, problem, twins=twins), unlabelled)
    else:
        tested = problem.take(task.tested_rows)
        measured = Measurement.of(tested, task.out_of_fold(Edits.none(problem), twins=twins))
    warn_if_nothing_learnt(measured)
    given = None if decisions is None else measured.scores.decisions
    record = make_record(task, decisions=given, unlabelled=unlabelled) | (skipped or {})
    if unlabelled is not None:
        record["unlabelled_rows"] = int(unlabelled.sum())
    settings = {name: value for name, value in record["settings"].items() if name in _SETTINGS}
    if decisions is not None:
        settings["model"] = "none: its decisions were given"
    return summarise(measured, problem, record | {"settings": settings | {"fitted": fitted}})
