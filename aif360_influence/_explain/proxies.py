"""How well the other columns give away the group."""

from __future__ import annotations

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold

from .._tables.problem import Problem
from .._utils.arrays import Floats, Ints
from .._utils.intervals import Estimate, auc
from .binning import Binned, other_columns, sample_of_rows

ALL_COLUMNS = "(all columns)"
MOST_ROWS, MOST_GROUPS, MOST_SHUFFLED, LEAST_MEMBERS = 10_000, 8, 30, 10
# The most that the trees can tell apart. A postcode gives a group away by its many levels.
MOST_LEVELS = 250
# A bin's shares of the groups are drawn towards the overall ones, as if by so many more rows.
SMOOTHING = 5
TREES = {"max_iter": 40, "learning_rate": 0.15, "max_leaf_nodes": 12, "early_stopping": False}


def find_proxies(problem: Problem, seed: int) -> pd.DataFrame:
    rows, groups = _rows_and_groups(problem, seed)
    weights, frame = problem.weights[rows], other_columns(problem, rows)
    if not frame.shape[1]:
        raise ValueError("X has no columns but the protected ones, so there are no proxies.")
    columns = [Binned.of(column, MOST_LEVELS) for _, column in frame.items()]
    codes = np.column_stack([each.codes(frame.iloc[:, k]) for k, each in enumerate(columns)])
    rng = np.random.default_rng(seed)
    state = int(rng.integers(2**31))
    halves = list(StratifiedKFold(2, shuffle=True, random_state=state).split(codes, groups))
    order = np.argsort(np.concatenate([test for _, test in halves]))

    def score(parts: list[Floats]) -> Estimate:
        return _mean_auc(np.concatenate(parts)[order], groups, weights)

    alone = [
        score([_shares(bins[fit], groups[fit], weights[fit])[bins[test]] for fit, test in halves])
        for bins in codes.T
    ]
    is_category = [each.levels is not None for each in columns]
    trees = [
        HistGradientBoostingClassifier(
            **TREES, categorical_features=is_category, random_state=state
        ).fit(codes[fit], groups[fit], weights[fit] if np.ptp(weights) else None)
        for fit, _ in halves
    ]

    def together(X: Ints) -> Estimate:
        return score([t.predict_proba(X[test]) for t, (_, test) in zip(trees, halves, strict=True)])

    overall, lost = together(codes), np.full(len(columns), np.nan)
    for k in np.argsort([-each.value for each in alone], kind="stable")[:MOST_SHUFFLED]:
        shuffled = codes.copy()
        shuffled[:, k] = rng.permutation(codes[:, k])
        lost[k] = overall.value - together(shuffled).value
    names = pd.Index([ALL_COLUMNS, *(each.name for each in columns)], name="column")
    table = pd.DataFrame([overall, *alone], names).set_axis(["auc", "low", "high"], axis=1)
    table["importance"] = [np.nan, *lost]
    return table.iloc[[0, *(1 + np.argsort(-table["auc"].to_numpy()[1:], kind="stable"))]]


def _rows_and_groups(problem: Problem, seed: int) -> tuple[Ints, Ints]:
    """A sample of the rows of the largest groups, which are numbered from 0."""
    rows = sample_of_rows(problem, MOST_ROWS, seed)
    codes = problem.groups.codes[rows]
    sizes = np.bincount(codes + 1)[1:]
    largest = np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
    kept = np.isin(codes, largest[sizes[largest] >= LEAST_MEMBERS])
    present, groups = np.unique(codes[kept], return_inverse=True)
    if len(present) < 2:
        raise ValueError(
            f"Proxies need two groups of at least {LEAST_MEMBERS} rows, and the largest have "
            f"{sizes[largest].tolist()}. Merge small groups, or add rows."
        )
    return rows[kept], groups


def _shares(bins: Ints, groups: Ints, weights: Floats) -> Floats:
    """Each group's share of each bin that a byte can number."""
    counts = np.zeros((256, groups.max() + 1))
    np.add.at(counts, (bins, groups), weights / weights.mean())
    counts += SMOOTHING * counts.sum(axis=0) / counts.sum()
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _mean_auc(scores: Floats, groups: Ints, weights: Floats) -> Estimate:
    """Of each group against the rest, weighted by its size."""
    each = [auc(column, groups == k, weights) for k, column in enumerate(scores.T)]
    return Estimate(*np.average(each, axis=0, weights=np.bincount(groups, weights)).tolist())
