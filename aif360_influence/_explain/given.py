"""Read the scores or decisions that an auditor is given in place of a model."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from .._tables.alignment import column_beside
from .._tables.columns import LITERAL, read_column
from .._tables.errors import TableError
from .._tables.matching import split_by, warn_of_merged
from .._tables.problem import Labels, Problem
from .._types import ApprovalRate
from .._utils.alerts import argument
from .._utils.arrays import Floats
from .._utils.checks import check_number, listing


def read_scores(scores: Any, problem: Problem) -> Floats:
    """NaN for a blank. Log-odds may be infinite."""
    column = _beside(scores, "scores", problem)
    if column.dtype.kind not in "iufb":
        column = read_column(column, LITERAL)
    if column.dtype.kind not in "iufb":
        raise TableError(
            f"scores holds {listing(column.dropna().unique(), 6) or 'only blanks'}. Give numbers, "
            "or give these as decisions."
        )
    return column.to_numpy(float, na_value=np.nan)


def read_decisions(decisions: Any, approved: Any, problem: Problem) -> Floats:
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
        raise ValueError("approval_rate cuts scores, and there are only decisions. Leave it out.")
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
