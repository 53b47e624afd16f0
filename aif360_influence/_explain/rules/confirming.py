"""State a rule only if the data shows a difference, and retraining shows an effect."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..._targets.rates import EqualRates
from ..._utils.arrays import Floats, Ints, Mask
from ..._utils.checks import check_count, check_number
from ..._utils.intervals import proportion
from ..binning import Binned, other_columns, sample_of_rows
from ..case import Case
from ..listing import group_words
from .conditions import Conditions
from .evidence import Evidence
from .scan import Scan

COLUMNS = {
    "rule": object,
    "rows": int,
    "support": float,
    "share_of_edits": float,
    "before": float,
    "after": float,
    "effect": float,
    "approval_change": float,
    "mostly": object,
    "positions": object,
}
# The search reads a sample of at most so many rows, and so many numbers.
MOST_ROWS, MOST_VALUES = 50_000, 10_000_000
# A rule's rows were picked from thousands of sets, so a test within them must be this much surer.
PICKED_FROM = 1_000


def find_rules(case: Case, max_rules: int, significance: float) -> pd.DataFrame:
    check_count("max_rules", max_rules)
    check_number("significance", significance, 0, 1, above=True)
    rules = list(_confirmed(case, max_rules, significance)) if case.changed.any() else []
    return pd.DataFrame(rules, columns=list(COLUMNS)).astype(COLUMNS)


def _confirmed(case: Case, max_rules: int, significance: float) -> Iterator[dict[str, Any]]:
    task, problem, edits = case.task, case.task.problem, case.edits
    most = min(MOST_ROWS, MOST_VALUES // len(problem.table.names))
    sample = sample_of_rows(problem, most, task.seed)
    # Rates count any difference between the groups. The other targets count one between like rows.
    evidence = Evidence.of(problem, sample, among_like_rows=not isinstance(task.target, EqualRates))
    differs_overall = evidence.p_value() <= significance
    sizes = problem.weights * ((edits.codes != problem.labels.codes) + np.abs(edits.factors - 1))
    for words, rows in itertools.islice(_candidates(case, sizes, sample), max_rules):
        if not differs_overall and evidence.p_value(rows) > significance / PICKED_FROM:
            continue
        effects = _retrain(case, rows)
        if case.aims_at_distance and not effects["effect"] > 0:
            continue
        yield effects | {
            "rule": words,
            "rows": rows.sum(),
            "support": rows.mean(),
            "share_of_edits": sizes[rows].sum() / sizes.sum(),
            "mostly": _most_edited(case, sizes * rows),
            "positions": np.flatnonzero(rows),
        }


def _candidates(case: Case, sizes: Floats, sample: Ints) -> Iterator[tuple[str, Mask]]:
    problem = case.task.problem
    frame = other_columns(problem)
    if frame.empty or not sizes[sample].any():
        return
    seen = [column for _, column in frame.iloc[sample].items()]
    columns = [Conditions.on(Binned.of(column)) for column in seen]
    codes = [each.column.codes(column) for each, column in zip(columns, seen, strict=True)]
    # Edits are expected evenly within a group, or a rule would only name the group's proxies.
    groups, weights = problem.groups.codes[sample] + 1, problem.weights[sample]
    edits = sizes[sample] / sizes[sample].sum()
    expected = weights * np.bincount(groups, edits)[groups] / np.bincount(groups, weights)[groups]
    for rule in Scan(columns, codes, edits, expected).rules():
        named = sorted(rule.items())
        meets = [columns[k].holds[c][columns[k].column.codes(frame.iloc[:, k])] for k, c in named]
        yield " and ".join(columns[k].words(c) for k, c in named), np.all(meets, axis=0)


def _retrain(case: Case, rows: Mask) -> dict[str, float]:
    task, tested, old = case.task, case.tested, case.before.predictions
    new = task.out_of_fold(case.edits.only(rows, task.problem), twins=task.target.needs_twins)
    before, after = (task.target.distance(tested, each) for each in (old, new))
    inside = tested.weights * rows[case.measured_rows]
    approved = [proportion(each.decisions, inside).value for each in (old, new)]
    # A share of a gap means nothing where the repair did not aim at one, and there is none.
    has_gap = case.aims_at_distance or case.before.overall["statistical_parity"].low > 0
    return {
        "before": before,
        "after": after,
        "effect": 1 - after / before if has_gap and before > 0 else np.nan,
        "approval_change": approved[1] - approved[0],
    }


def _most_edited(case: Case, sizes: Floats) -> str:
    problem = case.task.problem
    row = np.argmax(problem.strata == np.argmax(np.bincount(problem.strata, sizes)))
    group = group_words(problem)[problem.groups.codes[row]]
    return f"{group}, {problem.labels.names[problem.labels.codes[row]]}"
