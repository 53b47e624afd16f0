"""Measure how scores, decisions or a model treat each group, and change nothing."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._explain.record import record_of
from .._measures.measurement import Measurement
from .._measures.verdict import warn_if_nothing_learnt
from .._search.amounts import is_amount
from .._search.options import Options
from .._tables import frames
from .._tables.alignment import column_beside, column_in
from .._tables.amounts import refuse_for_amounts
from .._tables.columns import LITERAL, read_column
from .._tables.errors import TableError
from .._tables.lazy import COUNTS, is_lazy, shares_above, summed
from .._tables.matching import as_list, split_by, warn_of_merged
from .._tables.problem import Labels, Problem
from .._tables.reading import read_problem
from .._targets import TARGETS
from .._types import ApprovalRate, Scores
from .._utils.alerts import argument
from .._utils.arrays import Floats
from .._utils.checks import check_choice, check_number, listing
from .audit_amounts import audit_amounts
from .audit_result import Audit, summarise


def audit(
    X: Any = None,
    y: Any = None,
    *,
    sensitive_features: Any = None,
    model: Any = None,
    fitted: bool | None = None,
    decisions: Any = None,
    approved: Any = None,
    scores: Any = None,
    threshold: float | None = None,
    approval_rate: float | tuple[float, float] | None = None,
    higher_is_better: bool = True,
    target: str = "statistical_parity",
    tolerance: float | None = None,
    favorable: Any = None,
    privileged: Any = None,
    combine: str = "intersections",
    group_probabilities: Any = None,
    leave_out: Any = None,
    sample_weight: Any = None,
    subjects: Any = None,
    control_features: Any = None,
    counts: Any = None,
    cv: Any = None,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> Audit:
    """Measure how scores, decisions or a model treat each group, and give a verdict.

    Parameters
    ----------
    X : DataFrame or array of shape (rows, columns), optional
        What a model sees. For a fitted model, give rows that it did not train on. Beside
        ``scores`` or ``decisions``, any argument that has a value for each row may name a column
        of ``X``. It may then be a lazy frame of Polars, DuckDB, Dask or Spark, which is summed
        where it lives.
    y : array of shape (rows,), optional
        The recorded labels, which a model needs. Unless it is to be trained, some may be blank.
    sensitive_features : array, DataFrame, str or list of str
        One column or several; or names of columns of ``X``.
    model : classifier, optional
        A fitted one is measured as it is. Of an unfitted one, copies are trained and measured
        out of fold. Without ``scores`` or ``decisions``, the default is a small network.
    fitted : bool, optional
        Which of the two ``model`` is. A scikit-learn estimator is asked by default.
    decisions : array of shape (rows,), optional
        In place of a model, what was decided. Rows with a blank take no part, but count against a
        pass as far as they could overturn it.
    approved : value or list of values, optional
        The ``decisions`` that are approvals. By default the favourable labels, or 1 and True.
    scores : array of shape (rows,), optional
        In place of a model, a number for each row. Blanks are as for ``decisions``.
    threshold : float, optional
        The worst of the ``scores`` that is approved.
    approval_rate : float or (float, float), optional
        The best-scored share that is approved. For a range, the verdict is on nine cut-offs in it.
    higher_is_better : bool, default True
        False for ``scores`` of risk, or an amount such as a price.
    target : str, default "statistical_parity"
        Or ``"disparate_impact"``, ``"equal_opportunity"``, ``"equalized_odds"``,
        ``"predictive_equality"``, ``"predictive_parity"`` (equal precision) or ``"flips"``.
        ``"equal_means"``, or a regressor, makes ``y`` an :doc:`amount <amounts>`. Without a
        model, the recorded amounts are then audited.
    tolerance : float, optional
        The widest gap that passes, 0.01 by default. For ``"disparate_impact"``, one minus the
        least ratio, which must be under 0.5. The default, 0.2, is the four-fifths rule.
    favorable : label or list of labels, default 1 or True
    privileged : value or list of values, optional
        The reference for each group's ratio and difference; by default the most approved group.
    combine : {"intersections", "each"}, default "intersections"
        Which groups of several columns the verdict compares. The tables list both kinds.
    group_probabilities, leave_out, subjects, control_features, counts, cv : optional
        As in :func:`repair`.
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
    >>> hired = ["yes"] * 120 + ["no"] * 80 + ["yes"] * 60 + ["no"] * 140
    >>> sex = ["male"] * 200 + ["female"] * 200
    >>> found = audit(
    ...     decisions=hired, approved="yes", sensitive_features=sex, target="disparate_impact"
    ... )
    >>> found.verdict, found.distance
    ('fail', 0.5)
    """
    check_choice("target", target, [name for name, aim in TARGETS.items() if aim.has_tolerance])
    check_choice("higher_is_better", higher_is_better, (True, False))
    options = Options(
        model=model,
        target=target,
        tolerance=tolerance,
        approval_rate=approval_rate,
        cv=cv,
        seed=seed,
        n_jobs=n_jobs,
    )
    if approved is not None and decisions is None:
        raise ValueError("approved names values of decisions. Give those too, or a threshold.")
    if amount := is_amount(options):
        refuse_for_amounts({"scores": scores, "decisions": decisions, "threshold": threshold})
        if X is not None:
            X, (y, sample_weight) = _apart(X, [y, sample_weight])
    elif scores is None and (threshold is not None or not higher_is_better):
        raise ValueError("threshold and higher_is_better are for scores. Give those, or neither.")
    of_model = scores is None and decisions is None
    recorded = y if amount and model is None else None
    if of_model and recorded is None and (X is None or y is None):
        raise ValueError("There is nothing to audit. Give scores, decisions, or X and y.")
    more: dict[str, Any] = {}
    if not of_model and X is not None:
        roles = [y, scores, decisions, sample_weight, counts]
        if is_lazy(X):
            _check_cut(scores, decisions, threshold, options.approval_rate)
            keys = [y, decisions, *as_list(sensitive_features), *as_list(control_features)]
            _check_lazy([*keys, *roles], sensitive_features, subjects, group_probabilities)
            X = summed(
                X,
                list(filter(None, keys)),
                scores=scores,
                weights=sample_weight,
                counts=counts,
                edges=[] if threshold is None else [threshold],
                rates=shares_above(options.approval_rate, higher_is_better),
            )
            roles[-1], more = COUNTS, {"banded": True} if scores else {}
        X, (y, scores, decisions, sample_weight, counts) = _apart(X, roles)
    if y is None and decisions is not None and approved is None:
        approved, favorable = favorable, None
    problem = read_problem(
        X,
        y,
        sensitive_features=sensitive_features,
        favorable=favorable,
        privileged=privileged,
        sample_weight=sample_weight,
        subjects=subjects,
        combine=combine,
        group_probabilities=group_probabilities,
        leave_out=leave_out,
        control_features=control_features,
        counts=counts,
        outcomes=recorded if of_model else decisions if scores is None else scores,
        blank_labels=True,
        amount=amount,
        higher_is_better=higher_is_better or not amount,
    )
    if amount:
        return audit_amounts(problem, options, fitted)
    if of_model:
        # An audit of a column needs no scikit-learn, which takes a second to load.
        from .audit_model import audit_problem

        return audit_problem(problem, options, fitted)
    cut = scores, decisions, approved, threshold, higher_is_better
    return audit_columns(problem, options, *cut, more)


def audit_columns(
    whole: Problem,
    options: Options,
    scores: Any = None,
    decisions: Any = None,
    approved: Any = None,
    threshold: float | None = None,
    higher_is_better: bool = True,
    more: dict[str, Any] | None = None,
) -> Audit:
    """Audit the rows of ``whole`` whose score and decision are not blank.

    ``more`` goes into the record.
    """
    sign, target = 1 if higher_is_better else -1, TARGETS[options.target]
    if options.model is not None or options.cv is not None or target.needs_twins:
        raise ValueError(
            "A column of scores or decisions takes the place of a model, and has no folds or "
            "flips. Give one of the two, and for cv or target='flips' a model."
        )
    _check_cut(scores, decisions, threshold, options.approval_rate)
    columns = {}
    if scores is not None:
        columns["score"], precision = _read_scores(scores, whole)
    if decisions is not None:
        columns["decision"] = _read_decisions(decisions, approved, whole)
    blank = " or ".join(columns)
    is_blank = np.isnan(list(columns.values())).any(axis=0)
    rows = np.flatnonzero(~is_blank)
    if not whole.weights[rows].any():
        raise ValueError(f"Every row that has weight has a blank {blank}. Give some that do not.")
    problem = whole if len(rows) == len(whole) else whole.take(rows)
    values, rate = sign * next(iter(columns.values()))[rows], options.approval_rate
    if decisions is not None:
        given = Scores(values, columns["decision"][rows] == 1)
    elif threshold is not None:
        given = Scores(values, values >= sign * float(precision(threshold)))
    else:
        assert rate is not None
        # The tables of a range are for its middle.
        given = Scores(values, values > 0).cut(float(np.mean(rate)), problem.weights)
    if isinstance(rate, tuple):
        given = given.cut(rate, problem.weights)
    measured = Measurement.of(problem, given)
    if given.cutoffs and (decisions is not None or threshold is not None):
        measured = replace(measured, also=(given.decisions,))
    if len(unscored := np.flatnonzero(is_blank)):
        nobody = Scores(np.zeros(len(unscored)), np.zeros(len(unscored), bool))
        measured = replace(measured, unscored=Measurement.of(whole.take(unscored), nobody))
    if not measured.can_measure(target):
        raise ValueError(f"target={options.target!r} compares errors, which need labels. Give y.")
    warn_if_nothing_learnt(measured)
    settings = {
        "target": options.target,
        "tolerance": target.tolerance if options.tolerance is None else options.tolerance,
        "model": f"none: its {next(iter(columns))}s were given",
        "seed": options.seed or 0,
        "fitted": True,
    }
    if "score" in columns:
        settings |= {"threshold": threshold, "approval_rate": rate}
        settings["higher_is_better"] = higher_is_better
    record = record_of(whole, settings, **{f"{name}s": each for name, each in columns.items()})
    if measured.unscored is not None:
        record |= {"skipped_rows": len(measured.unscored), "skipped_for": blank}
    return summarise(measured, problem, record | (more or {}))


def precision_of(column: pd.Series) -> Any:
    kind = getattr(column.dtype, "numpy_dtype", column.dtype)
    return kind.type if kind in (np.float16, np.float32) else float


def _check_lazy(names: list[Any], groups: Any, subjects: Any, probabilities: Any) -> None:
    if groups is None or not all(isinstance(name, str | None) for name in names):
        raise TypeError(
            "Beside a lazy frame, give the names of its columns, as in sensitive_features='sex'."
        )
    if not (subjects is None or subjects is False) or probabilities is not None:
        raise ValueError(
            "subjects and group_probabilities need single rows, and a lazy frame is only summed. "
            "Collect the columns that the audit needs, or leave those out."
        )


def _apart(X: Any, roles: list[Any]) -> tuple[Any, list[Any]]:
    """``X`` without the columns that ``roles`` name, and those columns in place of their names."""
    if not (named := [each for each in roles if isinstance(each, str)]):
        return X, roles
    X = frames.as_pandas(frames.as_table(X))
    own = [
        column_in(X, each, "An argument", None) if isinstance(each, str) else each for each in roles
    ]
    return X.drop(columns=named, errors="ignore"), own


def _read_scores(scores: Any, problem: Problem) -> tuple[Floats, Any]:
    """NaN for a blank; log-odds may be infinite. And the type in which to write a threshold, as
    0.7 in 32 bits is less than 0.7."""
    column = _beside(scores, "scores", problem)
    if column.dtype.kind not in "iufb":
        column = read_column(column, LITERAL)
    if column.dtype.kind not in "iufb":
        raise TableError(
            f"scores holds {listing(column.dropna().unique(), 6) or 'only blanks'}. Give numbers, "
            "or give these as decisions."
        )
    return column.to_numpy(float, na_value=np.nan), precision_of(column)


def _read_decisions(decisions: Any, approved: Any, problem: Problem) -> Floats:
    """1 for an approval, 0 for a refusal and NaN for a blank."""
    raw, labels = _beside(decisions, "decisions", problem), problem.labels
    column = read_column(raw, LITERAL, categorical=raw.dtype.kind not in "iuf")
    filled, found = column.notna().to_numpy(), np.full(len(raw), np.nan)
    if approved is None:
        found[filled] = _as_labels(raw[filled], labels)
    elif filled.any():
        found[filled] = matches = split_by(column[filled], approved, "approved", LITERAL).matches
        warn_of_merged(column[filled], approved, matches, "approved")
    return found


def _check_cut(scores: Any, decisions: Any, threshold: Any, approval_rate: ApprovalRate) -> None:
    """Exactly one thing says who is approved. A range of rates may stand beside it."""
    if threshold is not None:
        check_number("threshold", threshold, -math.inf)
    if scores is None and approval_rate is not None:
        raise ValueError(f"{argument('approval_rate')} cuts scores. Give some, or leave it out.")
    one_rate = approval_rate if isinstance(approval_rate, float) else None
    rules = {"decisions": decisions, "threshold": threshold, "approval_rate": one_rate}
    if len(given := [name for name, rule in rules.items() if rule is not None]) > 1:
        raise ValueError(f"{' and '.join(given)} each say who is approved. Give one of them.")
    if not given and approval_rate is None:
        raise ValueError(
            "Scores do not say who is approved. Give threshold, the worst score that is approved, "
            "or approval_rate, such as 0.7 for the best 70%."
        )


def _as_labels(decisions: pd.Series, labels: Labels) -> pd.Series:
    """Decisions in the values of the labels or, without any, as 0 and 1."""
    classes, good = [0, 1], [1]
    if labels.known.any():
        classes, good = labels.classes.tolist(), labels.classes[labels.favored].tolist()
    values = decisions.unique().tolist()
    if strange := [value for value in values if value not in classes]:
        raise TableError(
            f"decisions holds {listing(strange, 6)}, and not only {listing(classes, 6)}. Say "
            f"which are approvals, as in {argument('approved', 'VALUE')}."
        )
    return decisions.isin([value for value in values if value in good])


def _beside(values: Any, what: str, problem: Problem) -> pd.Series:
    column = column_beside(values, what, len(problem), problem.table.index)
    return column.rename(what if column.name is None else str(column.name))
