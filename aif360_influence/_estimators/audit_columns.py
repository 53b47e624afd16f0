"""Audit what is on record: scores, decisions, or amounts as in a pay audit."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._explain.record import record_of
from .._measures.amounts import Amounts
from .._measures.cautions import warn_if_nothing_learnt
from .._measures.measurement import Measurement
from .._search.options import Options, for_amounts
from .._tables.alignment import column_beside
from .._tables.amounts import refuse_for_amounts
from .._tables.columns import LITERAL, read_column
from .._tables.errors import TableError
from .._tables.matching import split_by, warn_of_merged
from .._tables.problem import Labels, Problem
from .._targets import TARGETS
from .._types import ApprovalRate, Scores
from .._utils.alerts import argument
from .._utils.arrays import Floats
from .._utils.checks import check_number, listing
from .audit_result import Audit, summarise, summarise_amounts


def audit_amounts(
    problem: Problem,
    options: Options,
    fitted: bool | None = None,
    more: dict[str, Any] | None = None,
) -> Audit:
    """``more`` goes into the record."""
    refuse_for_amounts({"cv": options.cv, "fitted": fitted}, "recorded amounts")
    options, amounts = for_amounts(problem, options), np.asarray(problem.amounts)
    TARGETS[options.target].check(problem)
    rate = options.approval_rate
    scores = Scores(problem.labels.sign * amounts, problem.labels.favorable)
    measured = Amounts.of(problem, scores.cut(rate, problem.weights), bool(rate), predicted=False)
    record = record_of(problem, _settings(problem, options, "amount") | {"approval_rate": rate})
    return summarise_amounts(measured, problem, record | (more or {}))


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
    check_cut(scores, decisions, threshold, options.approval_rate)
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
    settings = _settings(whole, options, next(iter(columns)))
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


def check_cut(scores: Any, decisions: Any, threshold: Any, approval_rate: ApprovalRate) -> None:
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


def _settings(problem: Problem, options: Options, given: str) -> dict[str, Any]:
    default = TARGETS[options.target].given(problem).tolerance
    return {
        "target": options.target,
        "tolerance": default if options.tolerance is None else options.tolerance,
        "model": f"none: its {given}s were given",
        "seed": options.seed or 0,
        "fitted": True,
    }
