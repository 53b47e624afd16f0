"""Search in an order that the values decide, and not the way that the table is laid out.

Training amplifies rounding, and random draws go by position, so any other order gives other rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from ..._actions import edits_from
from ..._models.protocols import Trained
from ..._tables.categories import Category
from ..._tables.problem import Edits, Problem
from ..._tables.space import FeatureSpace
from ..._tables.table import Table
from ..._utils.arrays import Floats, Ints, blocks, rows_per_block
from ..task import Outcome, Task
from .twins import space_of

if TYPE_CHECKING:
    from ..._models.keras.learner import NetworkLearner, TrainedNetwork


def in_canonical_order(task: Task, search: Callable[[Task], Outcome]) -> Outcome:
    """Run ``search`` on the sorted problem, and give its outcome in the user's order.

    Columns are sorted only for an MLP. Any other model may give their positions a meaning.
    """
    problem, table = task.problem, task.problem.table
    by_values = _column_order(problem)
    rows, columns = _row_order(problem, by_values), None
    ordered = problem.take(rows)
    if task.learner.differentiable and cast("NetworkLearner", task.learner).takes_any_order:
        table.check_all_encoded()
        columns, space = by_values, _with_columns(space_of(problem), by_values)
        numbers = table.numbers[np.ix_(rows, columns)]
        ordered = replace(ordered, table=Table.of_numbers(numbers, space.names), space=space)
    found, back = search(replace(task, problem=ordered)), np.argsort(rows)

    def moved(trained: Trained | None, edits: Edits) -> Trained | None:
        # Another model is trained again, as the user's order may matter to it.
        if not task.learner.differentiable:
            return None
        return cast("TrainedNetwork", trained).moved_to(problem, edits, columns)

    edit_sizes = found.edit_sizes[back]
    return replace(
        found,
        edit_sizes=edit_sizes,
        scores=found.scores[back],
        rounds=[each[back] for each in found.rounds],
        trained=moved(found.trained, edits_from(edit_sizes, task.action, problem)),
        full=moved(found.full, Edits.none(problem)),
    )


def _column_order(problem: Problem) -> Ints:
    """By how many rows of each label lie high in the column's range. Names only break ties.

    Counts, unlike sums, are the same in any order of the rows and in any unit.
    """
    X, space, favorable = problem.table.numbers, space_of(problem), problem.labels.favorable
    # An irrational share of the range, on which no value is likely to lie.
    high = np.greater(X, space.low + (math.sqrt(2) - 1) * (space.high - space.low))
    return np.lexsort([problem.table.names, high[favorable].sum(axis=0), high.sum(axis=0)])


def _row_order(problem: Problem, columns: Ints) -> Ints:
    """By a fixed mixture of the features, which shuffles the rows. Only duplicates can tie."""
    X, space = problem.table.numbers, space_of(problem)
    mixture = np.random.default_rng(0).random(len(columns))
    mixture /= np.where(space.high > space.low, space.high - space.low, 1)[columns]
    keys: Floats = np.empty(len(X))
    for rows in blocks(len(X), rows_per_block(len(columns), 2**15)):
        # Not a matrix product, whose rounding depends on a row's position.
        keys[rows] = np.multiply((X[rows] - space.low)[:, columns], mixture, order="C").sum(axis=1)
    scattered = np.modf(keys * 2**20)[0]
    settled = [] if problem.confirmed is None else [problem.confirmed]
    others = [problem.labels.codes, problem.labels.favorable, problem.weights, problem.editable]
    return np.lexsort([*settled, *others, keys, scattered])


def _with_columns(space: FeatureSpace, columns: Ints) -> FeatureSpace:
    """The space of ``X[:, columns]``, with categories and levels in the order of their columns."""
    place = np.argsort(columns)

    def moved(category: Category) -> Category:
        order, at = np.argsort(place[category.columns]), place[category.level_columns]
        # A dropped level sets no dummy, and stays last.
        dropped = np.zeros(len(category), dtype=bool)
        if len(order) > 1:
            dropped = category.level_values == space.low[category.level_columns]
        levels = np.lexsort([at, dropped])
        return replace(
            category,
            columns=place[category.columns][order],
            background=category.background[order],
            level_columns=at[levels],
            level_values=category.level_values[levels],
            level_names=category.level_names and tuple(category.level_names[k] for k in levels),
            chances=None if category.chances is None else category.chances[levels],
            copies=None if category.copies is None else place[category.copies],
            copied=None if category.copied is None else category.copied[levels],
        )

    return FeatureSpace(
        tuple(space.names[column] for column in columns),
        space.low[columns],
        space.high[columns],
        np.sort(place[space.numeric]),
        tuple(sorted(map(moved, space.categories), key=lambda each: each.columns[0])),
        tuple((place[flag], place[column], filler) for flag, column, filler in space.blanks),
        tuple(map(moved, space.protected)),
    )
