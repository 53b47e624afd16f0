"""State a rule only if the data shows a difference, and retraining shows an effect."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from .._measures.listing import group_words
from .._models.scoring import scores_of
from .._tables.problem import Edits, Problem
from .._targets import EqualRates
from .._types import Scores
from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import check_count, check_number
from .._utils.intervals import proportion
from .binning import Binned, other_columns, sample_of_rows
from .case import Case
from .scan import LEAST_ROWS, Concentration, Interaction, Scan

COLUMNS = {
    "rule": object,
    "rows": int,
    "support": float,
    "changed": int,
    "share_of_edits": float,
    "before": float,
    "after": float,
    "effect": float,
    "approval_change": float,
    "mostly": object,
    "pocket": bool,
    "positions": object,
}
# The search reads a sample of at most so many rows, and so many numbers.
MOST_ROWS, MOST_VALUES = 50_000, 10_000_000
# A rule's rows were picked from thousands of sets, so a test within them must be this much surer.
PICKED_FROM = 1_000
# Edits that remove a smaller share of the distance explain nothing.
LEAST_EFFECT = 0.02
# The standard errors by which a subgroup must exceed what bias that is the same for all would give.
LEAST_EXCESS = 4
# The largest groups are tested, each against all other rows.
MOST_GROUPS = 20
# Fewer rows in a group make the normal approximation poor.
LEAST_MEMBERS = 5
# A group's effect may vary with a row's probability of approval, along a line with so many pieces.
PIECES = 5


def find_rules(case: Case, max_rules: int, significance: float) -> pd.DataFrame:
    check_count("max_rules", max_rules)
    check_number("significance", significance, 0, 1, above=True)
    rules = list(_confirmed(case, max_rules, significance)) if case.changed.any() else []
    return pd.DataFrame(rules, columns=list(COLUMNS)).astype(COLUMNS)


def _confirmed(case: Case, max_rules: int, significance: float) -> Iterator[dict[str, Any]]:
    task, problem, edits = case.task, case.task.problem, case.edits
    most = min(MOST_ROWS, MOST_VALUES // max(len(problem.table.names), 1))
    sample = sample_of_rows(problem, most, task.seed)
    sizes = problem.weights * ((edits.codes != problem.labels.codes) + np.abs(edits.factors - 1))
    evidence = alike = Evidence.of(problem, sample, among_like_rows=True)
    # Rates count any difference between the groups, and not only one between like rows.
    if isinstance(task.target, EqualRates):
        evidence = Evidence.of(problem, sample, among_like_rows=False)
    differs_overall = evidence.p_value() <= significance
    candidates = itertools.islice(_candidates(problem, sizes, alike), max_rules)
    unedited = functools.cache(lambda: _predictions(case, None))
    for words, rows, stands_out, is_uneven in candidates:
        if not (
            differs_overall or stands_out or evidence.p_value(rows) <= significance / PICKED_FROM
        ):
            continue
        effects = _retrain(case, rows, unedited())
        if task.target.has_tolerance and not effects["effect"] > (
            0 if stands_out else LEAST_EFFECT
        ):
            continue
        yield effects | {
            "rule": words,
            "rows": rows.sum(),
            "support": rows.mean(),
            "changed": case.changed[rows].sum(),
            "share_of_edits": sizes[rows].sum() / sizes.sum(),
            "mostly": _most_edited(case, sizes * rows),
            "pocket": is_uneven,
            "positions": np.flatnonzero(rows),
        }


def _candidates(
    problem: Problem, sizes: Floats, alike: Evidence
) -> Iterator[tuple[str, Mask, bool, bool]]:
    """First where the group's effect stands out, and then where else edits are concentrated.

    Each has its words, its rows, whether it is of the first kind, and whether the effect in
    it is more than even bias would give.
    """
    frame, sample = other_columns(problem), alike.rows
    edits, weights = sizes[sample], alike.weights
    if frame.empty or not edits.any():
        return
    seen = [column for _, column in frame.iloc[sample].items()]
    columns = [Binned.of(column, least=LEAST_ROWS) for column in seen]
    scan = Scan(columns, [each.codes(c) for each, c in zip(columns, seen, strict=True)])
    # Of several groups, the one whose share of the edits most exceeds its share of the rows.
    group = int(np.argmax((edits / edits.sum() - weights / weights.sum()) @ alike.members))
    label, membership = alike.centred()[:, [0, 1 + group]].T
    effect = Interaction.of(label, membership, weights, edits)
    for signal in (effect, Concentration.of(edits, problem.groups.codes[sample], weights)):
        for rule in scan.rules(signal):
            named = [(columns[k], c, frame.iloc[:, k]) for k, c in sorted(rule.items())]
            rows = np.all([on.conditions[0][c][on.codes(cells)] for on, c, cells in named], axis=0)
            words, stands_out = " and ".join(on.words(c) for on, c, _ in named), signal is effect
            excess = alike.excess(rows, problem.labels.favorable, group) if stands_out else 0
            yield words, rows, stands_out, excess >= LEAST_EXCESS


def _predictions(case: Case, edits: Edits | None) -> Scores:
    """Twins need no labels, so one model on all rows will do, as it does in their search."""
    task = case.task
    if task.target.needs_twins:
        # Not case.full: the search trains on a reordered table, where a network can end elsewhere.
        trained = task.train(edits or Edits.none(task.problem))
        return scores_of(trained, case.tested, twins=True)
    return task.out_of_fold(edits) if edits else case.before.scores


def _retrain(case: Case, rows: Mask, old: Scores) -> dict[str, float]:
    task, tested = case.task, case.tested
    new = _predictions(case, case.edits.only(rows, task.problem))
    before, after = (task.target.distance(tested, each) for each in (old, new))
    inside = tested.weights * rows[case.measured_rows]
    approved = [proportion(each.decisions, inside).value for each in (old, new)]
    # A share of a gap means nothing where the repair did not aim at one, and there is none.
    has_gap = task.target.has_tolerance or case.before.overall["statistical_parity"].low > 0
    return {
        "before": before,
        "after": after,
        "effect": 1 - after / before if has_gap and before > 0 else np.nan,
        "approval_change": approved[1] - approved[0],
    }


def _most_edited(case: Case, sizes: Floats) -> str:
    problem = case.task.problem
    row = np.argmax(problem.cells == np.argmax(np.bincount(problem.cells, sizes)))
    group = group_words(problem)[problem.groups.codes[row]]
    return f"{group}, {problem.labels.names[problem.labels.codes[row]]}"


@dataclass(frozen=True)
class Evidence:
    """What is left of the label (column 0) and of each group's membership, once predicted."""

    rows: Ints
    residuals: Floats
    members: Mask
    weights: Floats

    @classmethod
    def of(cls, problem: Problem, rows: Ints, *, among_like_rows: bool) -> Evidence:
        """Among like rows, what the other columns explain by least squares does not count."""
        codes, weights = problem.groups.codes[rows], problem.weights[rows]
        sizes = np.bincount(codes + 1)[1:]
        members = codes[:, None] == np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
        left = np.column_stack([problem.labels.favorable[rows], members]).astype(float)
        if among_like_rows:
            X = problem.table.take(rows).numbers.astype(float)
            for attribute in problem.space.protected if problem.space else ():
                X[:, attribute.columns] = 0
            X = (X - np.average(X, axis=0, weights=weights)) / np.maximum(X.std(axis=0), 1e-9)
            weighted = X.T * (weights / weights.sum())
            left -= X @ np.linalg.solve(weighted @ X + 1e-6 * np.eye(X.shape[1]), weighted @ left)
        return cls(rows, left, members, weights)

    def centred(self, inside: Mask | slice = slice(None)) -> Floats:
        left = self.residuals[inside]
        return np.asarray(left - np.average(left, axis=0, weights=self.weights[inside]))

    def excess(self, within: Mask, favorable: Mask, group: int) -> float:
        """By how many standard errors a group's effect on the marked rows exceeds that on other
        rows with a like probability of approval.

        Bias that is the same for all still shows most in some rows: a flat rate of denial
        takes the most approvals from those who were likeliest to get them.
        """
        inside, (label, membership) = within[self.rows], self.centred()[:, [0, 1 + group]].T
        fitted = favorable[self.rows] - self.residuals[:, 0]
        knots = np.quantile(fitted, np.arange(PIECES) / PIECES)
        curve = np.c_[np.ones(len(fitted)), np.maximum(fitted[:, None] - knots, 0)]
        root = np.sqrt(self.weights)[:, None]
        allowed = root * np.c_[curve, inside, curve * membership[:, None]]
        both = root * np.c_[label, inside * membership]
        y, x = (both - allowed @ np.linalg.lstsq(allowed, both, rcond=None)[0]).T
        # If the probability alone marks these rows, there are no like rows outside them.
        if x @ x <= 1e-9 * (both[:, 1] @ both[:, 1]):
            return 0.0
        errors = x * (y - x * (x @ y) / (x @ x))
        direction = np.sign(both[:, 0] @ both[:, 1])
        return float(direction * (x @ y) / np.sqrt(errors @ errors + 1e-300))

    def p_value(self, within: Mask | None = None) -> float:
        """For no covariance between label and group, in all rows or in those marked."""
        inside = slice(None) if within is None else within[self.rows]
        members, weights = self.members[inside], self.weights[inside]
        tested = np.minimum(members.sum(axis=0), (~members).sum(axis=0)) >= LEAST_MEMBERS
        if not tested.any():
            return 1.0
        left = self.centred(inside)
        products = (weights * left[:, 0])[:, None] * left[:, 1:][:, tested]
        z = np.abs(products.sum(axis=0)) / np.sqrt((products**2).sum(axis=0) + 1e-300)
        # With two groups, the two tests are one.
        tests = 1 if members.shape[1] == 2 else tested.sum()
        return float(min(1.0, 2 * tests * ndtr(-z.max())))
