"""Tell whether other rows differ so much from a policy's own that it no longer closes the gap.

All that is compared are sums, so the parts of a large table add up.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._measures.text import amount, percent
from .._search.gaps.amount_policy import AmountPolicy
from .._search.gaps.policy import ClassPolicy
from .._tables.problem import Problem
from .._utils.arrays import Floats, Mask
from .._utils.checks import listing

# A gap has drifted if it moved by so much, and by so many standard errors.
MOST_MOVED, ERRORS = 0.02, 3
# Past this population stability index, lenders customarily rebuild a scorecard.
MOST_UNSTABLE = 0.25
# The shares of rows that may be in new groups, and outside the range that the rule knows.
MOST_NEW, MOST_OUTSIDE = 0.05, 0.2
# Fewer rows show no drift, and the sums of a smaller group are not kept.
LEAST_ROWS = 100
# The line of all groups that are small or new, of which only the size is kept.
OTHERS = "others"
_BANDS = 10
_GAPS = {
    "labels": "in labels, between the rows that are typical of each group,",
    "columns": "in the scores to be learnt, between the rows that are typical of each group,",
    "groups": "in the scores to be learnt, between the groups,",
    "groups' labels": "in labels, between like rows of different groups,",
}


def sums_of(
    rule: ClassPolicy | AmountPolicy, problem: Problem, groups: Mapping[str, Mask]
) -> pd.DataFrame:
    """For each ``kind`` and ``line``, the sums that a weighted mean and its error need."""
    X, weights = problem.table.numbers, problem.weights
    if isinstance(rule, AmountPolicy):
        terms, (scores, wanted, labels, contrasts) = rule.scores, rule.as_rates(problem)
    else:
        predicted, terms = rule.predictors.predict(X), rule.predictors.log_odds
        scores, wanted = predicted.probabilities, rule.wanted(X, predicted)
        labels, contrasts = 1.0 * problem.labels.favorable, predicted.contrasts
    bands, residuals, found = (_BANDS * scores).astype(int).clip(0, _BANDS - 1), labels - scores, []
    for k, contrast in enumerate(contrasts.T):
        # Less 1, a contrast leaves out whatever moves all groups alike.
        found.append(("labels", str(k), *_sums(weights, (contrast - 1) * residuals)))
        found.append(("columns", str(k), *_sums(weights * contrast.clip(0), wanted)))
    for name, rows in groups.items():
        for kind, values in ("groups", wanted), ("groups' labels", residuals):
            found.append((kind, name, *_sums(weights[rows], values[rows] * (name != OTHERS))))
    found += [("scores", str(k), *_sums(weights[bands == k], 0.0)) for k in range(_BANDS)]
    for column, whole in zip(*np.unique(terms.columns, return_index=True), strict=True):
        values = X[:, column]
        outside = (values < terms.low[whole]) | (values > terms.high[whole])
        found.append(("outside", problem.table.names[column], *_sums(weights[outside], 0.0)))
    if isinstance(rule, AmountPolicy) and problem.amounts is not None:
        outside = problem.amounts != problem.amounts.clip(rule.low, rule.high)
        found.append(("outside", problem.labels.name, *_sums(weights[outside], 0.0)))
    return pd.DataFrame(found, columns=["kind", "line", "rows", "w", "wv", "ww", "wwv", "wwvv"])


def drift_between(
    old: pd.DataFrame, new: pd.DataFrame, rule: ClassPolicy | AmountPolicy
) -> tuple[str, ...]:
    """A sentence for each way in which the ``new`` sums differ, beyond chance."""
    old, new = (each.groupby(["kind", "line"]).sum() for each in (old, new))
    said, rows = [], new["rows"].get("scores", pd.Series()).sum()
    if rows < LEAST_ROWS:
        return ()
    before, after = (each["w"]["scores"] / each["w"]["scores"].sum() + 1e-3 for each in (old, new))
    if (index := ((after - before) * np.log(after / before)).sum()) > MOST_UNSTABLE + _BANDS / rows:
        said.append(f"The scores have shifted, with a population stability index of {index:.2f}.")
    small = [
        each["w"].get(("groups", OTHERS), 0) / each["w"]["scores"].sum() for each in (old, new)
    ]
    if small[1] - small[0] > MOST_NEW:
        said.append(f"{percent(small[1])} of the rows are in groups that were small or absent.")
    outside = new["w"].get("outside", pd.Series()) / new["w"]["scores"].sum()
    if names := list(outside.index[outside > MOST_OUTSIDE]):
        said.append(f"Many values of {listing(names, 6)} are outside their earlier range.")
    (old_means, old_variances), (means, variances) = _means(old), _means(new)
    moves = pd.DataFrame({"move": means - old_means, "error": np.sqrt(variances + old_variances)})
    # Lines of which only the size is kept have no mean to move.
    for kind, lines in moves[moves["error"] > 0].groupby("kind"):
        move, error = lines.to_numpy().T
        # Lines share rows, and no correlation between two makes an error larger than this.
        gaps, errors = move[:, None] - move, error[:, None] + error
        if (moved := np.max(gaps * (gaps > ERRORS * errors))) > MOST_MOVED:
            size = (
                amount(2 * rule.spread * moved)
                if isinstance(rule, AmountPolicy)
                else f"{100 * moved:.0f} points"
            )
            said.append(f"The gap {_GAPS[str(kind)]} has moved by {size}.")
    return tuple(said)


def _sums(weights: Floats, values: Floats | float) -> tuple[Any, ...]:
    products = weights * values
    squares = weights @ weights, weights @ products, products @ products
    return np.count_nonzero(weights), weights.sum(), products.sum(), *squares


def _means(sums: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Each line's mean, and the variance of that."""
    sums = sums[sums["rows"] >= LEAST_ROWS]
    means = sums["wv"] / sums["w"]
    spread = sums["wwvv"] - 2 * means * sums["wwv"] + means**2 * sums["ww"]
    return means, spread.clip(lower=0) / sums["w"] ** 2
