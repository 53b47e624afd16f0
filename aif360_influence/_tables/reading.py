"""Read the arguments of ``repair`` and ``audit`` into a :class:`Problem`."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from .._types import Membership
from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import check_choice, listing
from . import frames
from .alignment import (
    as_mask,
    column_beside,
    column_in,
    columns_in,
    read_weights,
    shared_index,
    spare_names,
)
from .amounts import labels_of, read_amounts, refuse_for_amounts, with_controls
from .columns import LITERAL, CellFormat, fold, read_numbers
from .doubts import warn_of_restated, warn_of_wild_values
from .errors import TableError, noting, refuse
from .grouping import Attribute, check_groups, combined, read_attributes, with_guesses
from .guesses import probability_columns
from .labels import read_labels, read_like_labels
from .matching import matching_any
from .problem import GroupRules, Problem
from .schema import Schema
from .space import FeatureSpace
from .strata import with_counts, with_strata
from .subjects import likely_subjects, numbered
from .table import Table
from .twins import holders, space_of


def read_problem(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any = None,
    favorable: Any = None,
    privileged: Any = None,
    sample_weight: Any = None,
    editable: Any = None,
    subjects: Any = None,
    combine: str = "intersections",
    group_probabilities: Any = None,
    leave_out: Any = None,
    checked: Any = None,
    outcomes: Any = None,
    control_features: Any = None,
    counts: Any = None,
    blank_labels: bool = False,
    amount: bool = False,
    higher_is_better: bool = True,
) -> Problem:
    """Check everything, and raise one error that names all that is wrong.

    An audit gives its scores or decisions as ``outcomes``. It may then leave out ``X`` and ``y``.
    If ``y`` is an ``amount``, ``higher_is_better`` takes the place of ``favorable``.
    """
    check_choice("combine", combine, ["intersections", "each"])
    X = X if X is None and outcomes is not None else frames.as_table(X)
    by_row = sensitive_features, group_probabilities, sample_weight, editable, subjects, checked
    index = shared_index(X, y, outcomes, *by_row, control_features, counts)
    if X is None:
        X = pd.DataFrame(index=pd.RangeIndex(len(outcomes)) if index is None else index)
    rows, estimate = X.shape[0], isinstance(group_probabilities, str)
    if estimate:
        check_choice("group_probabilities", group_probabilities, ["estimate"])
    if amount:
        refuse_for_amounts({"favorable": favorable})
    elif higher_is_better is not True:
        raise TableError("higher_is_better is for amounts. For classes, name the favorable one.")
    if y is None and outcomes is not None:
        if favorable is not None:
            raise TableError(
                "favorable names a label, and there are none. Give y, or leave it out."
            )
        y, blank_labels = np.full(rows, np.nan), True
    errors: list[TableError] = []
    weights: Floats = np.ones(rows)
    amounts = None
    with noting(errors):
        weights = read_weights(sample_weight, rows, index)
    with noting(errors):
        y = column_beside(y, "y", rows, index)
        if amount:
            labels = labels_of(amounts := read_amounts(y), y.name, higher_is_better)
        else:
            labels = read_labels(y, favorable, weights, blanks=blank_labels)
        if checked is not None:
            checked = read_like_labels(column_in(X, checked, "checked", index), labels)
    with noting(errors):
        mask = as_mask(editable, "editable", rows, index)
    with noting(errors):
        probabilities = [] if estimate else probability_columns(group_probabilities, rows, index)
        columns = _sensitive_columns(X, sensitive_features, index, optional=bool(probabilities))
        attributes = read_attributes(columns, probabilities, privileged)
        groups = combined(attributes, combine, leave_out)
    refuse(errors)

    if outcomes is None:
        table, space = _read_table(X, attributes, weights, labels.favorable)
    else:
        # No model will see the table, so nothing in it can mislead one.
        table, space = Table.read(X) if X.shape[1] else Table(X, Schema((), ()), X.index), None
        table.index = table.index if index is None else index
    cuts = {each.name: (each.cut, each.levels) for each in attributes if each.cut}
    rules = GroupRules(tuple(str(each.name) for each in columns), cuts, combine, estimate)
    problem = Problem(table, labels, groups, weights, mask, space, checked=checked, rules=rules)
    problem = replace(problem, amounts=amounts)
    return completed(problem, attributes, subjects, index, outcomes, control_features, counts)


def read_ungrouped(X: Any, y: Any, *, favorable: Any, sample_weight: Any, amount: bool) -> Problem:
    """Training rows for a job that compares no groups."""
    table, index = Table.read(X), shared_index(X, y, sample_weight)
    weights = read_weights(sample_weight, len(table), index)
    y = column_beside(y, "y", len(table), index)
    amounts = read_amounts(y) if amount else None
    labels = (
        read_labels(y, favorable, weights) if amounts is None else labels_of(amounts, y.name, True)
    )
    everyone = Membership.of_codes(np.zeros(len(table), int), ("everyone",))
    return Problem(table, labels, everyone, weights, np.ones(len(table), bool), amounts=amounts)


def completed(
    problem: Problem,
    attributes: list[Attribute],
    subjects: Any,
    index: pd.Index | None,
    outcomes: Any = None,
    control_features: Any = None,
    counts: Any = None,
) -> Problem:
    """With what only all the rest can tell: counts, subjects, guessed groups and strata."""
    if problem.amounts is not None:
        guessed = problem.rules.estimated or any(a.probabilities is not None for a in attributes)
        unused = {"counts": counts, "checked": problem.checked}
        refuse_for_amounts(unused | {"group_probabilities": guessed or None})
    if counts is not None:
        problem, subjects = with_counts(problem, counts, subjects, index), False
    found = _subjects(subjects, problem, index)
    problem = replace(problem, subjects=found, inferred=subjects is None and found is not None)
    problem = replace(problem, groups=_guessed(problem, attributes, outcomes))
    check_groups(problem.groups, problem.weights)
    if control_features is not None or problem.rules.controls:
        within = with_strata if problem.amounts is None else with_controls
        problem = within(problem, control_features, index)
    return problem


def read_like(
    problem: Problem,
    X: Any,
    y: Any,
    *,
    sensitive_features: Any = None,
    sample_weight: Any = None,
    subjects: Any = None,
    group_probabilities: Any = None,
    control_features: Any = None,
    counts: Any = None,
) -> Problem:
    """Other rows, with the columns, the classes and the kinds of group that ``problem`` has.

    Their labels may be blank, or ``None``.
    """
    X, rules = frames.as_table(X), problem.rules
    by_row = sensitive_features, group_probabilities, sample_weight, subjects
    rows, index = X.shape[0], shared_index(X, y, *by_row, control_features, counts)
    given = list(rules.columns) or None if sensitive_features is None else sensitive_features
    held = rules.columns and {*frames.names_of(X), *frames.index_of(X).names} >= {*rules.columns}
    if sensitive_features is None and group_probabilities is None and not held:
        raise TableError("X does not hold the groups. Give these rows' own, as sensitive_features.")
    columns = _sensitive_columns(X, given, index, optional=group_probabilities is not None)
    columns = named_like(columns, rules) if columns else []
    codes, amounts = np.full(rows, -1), None if problem.amounts is None else np.full(rows, np.nan)
    if y is not None:
        y = column_beside(y, "y", rows, index).rename("y")
        codes = read_like_labels(y, problem.labels)
        amounts = None if amounts is None else read_amounts(y)
    labels = replace(problem.labels, codes=codes)
    if isinstance(group_probabilities, str):
        rules, group_probabilities = replace(rules, estimated=True), None
    probabilities = probability_columns(group_probabilities, rows, index)
    attributes = read_attributes(columns, probabilities, None)
    groups = _marked_like(combined(attributes, rules.combine), problem.groups)
    weights, table = read_weights(sample_weight, rows, index), problem.table.like(X)
    new = Problem(table, labels, groups, weights, np.ones(rows, bool), problem.space, rules=rules)
    new = replace(new, amounts=amounts)
    return completed(new, attributes, subjects, index, None, control_features, counts)


def named_like(columns: list[pd.Series], rules: GroupRules) -> list[pd.Series]:
    """The same sensitive columns as before, in that order and cut alike.

    Where either side has no names, they go by position. Groups that were guessed take any.
    """
    own, wanted = [str(column.name) for column in columns], list(rules.columns)
    if not wanted:
        return columns
    if set(own) == set(wanted):
        columns = [columns[own.index(name)] for name in wanted]
    elif len(own) != len(wanted) or spare_names(len(own)) not in (own, wanted):
        raise TableError(
            f"The repair's groups came from {listing(wanted)}, and these come from "
            f"{listing(own)}. Give the same attributes, under the same names."
        )
    named = dict(zip(wanted, columns, strict=True))
    for name, (bands, words) in rules.cuts.items():
        numbers = read_numbers(named[name], LITERAL)
        sides = np.where(numbers.isna(), 2, matching_any(numbers, bands, LITERAL))
        named[name] = pd.Series(np.array([*words, None])[sides])
    return [column.rename(name) for name, column in named.items()]


def _sensitive_columns(
    X: Any, given: Any, index: pd.Index | None, *, optional: bool
) -> list[pd.Series]:
    return [] if given is None and optional else columns_in(X, given, "sensitive_features", index)


def _read_table(
    X: Any, attributes: list[Attribute], weights: Floats, favorable: Mask
) -> tuple[Table, FeatureSpace | None]:
    """The table, and its space if it holds any of the attributes."""
    rows = frames.sample_rows(X.shape[0])
    sample = frames.as_pandas(frames.take_rows(X, rows))
    held = (replace(a, columns=holders(sample, a.name, a.codes[rows])) for a in attributes)
    seen = [each for each in held if each.columns]
    named = [each.name for each in seen if each.columns == (each.name,) and not each.cut]
    text = [name for name in named if sample[name].dtype.kind == "O"]
    table = Table.read(X, Schema.of(X, CellFormat(), text, groups=True))
    warn_of_wild_values(frames.column_of(X, position) for position in range(X.shape[1]))
    # A column that is named for its attribute was surely meant to be seen.
    meant = {each.name: each.columns for each in seen if each.name in each.columns[0]}
    hidden = {each.name: each.codes[rows] for each in attributes if each.name not in meant}
    own = [column for columns in meant.values() for column in columns]
    warn_of_restated(sample.drop(columns=own), hidden, favorable[rows])
    return table, space_of(table, seen, weights) if seen else None


def _subjects(subjects: Any, problem: Problem, index: pd.Index | None) -> Ints | None:
    """The user's IDs; none for ``False``; and by default those that the rows themselves show."""
    X = problem.table.given
    if subjects is not None:
        return None if subjects is False else numbered(column_in(X, subjects, "subjects", index))
    # aif360.sklearn keeps the protected attributes in the index.
    index = problem.table.index
    if set(map(str, index.names)) <= set(problem.rules.columns):
        index = pd.RangeIndex(len(problem))
    features = [frames.column_of(X, position) for position in range(X.shape[1])]
    outcome = problem.labels.codes if problem.amounts is None else problem.amounts
    others = [pd.Series(problem.groups.codes), pd.Series(outcome)]
    return likely_subjects(index, features, others)


def _guessed(problem: Problem, attributes: list[Attribute], outcomes: Any) -> Membership:
    @cache
    def predictors() -> Floats:
        """All that is known of every row, but for the columns that hold its groups."""
        table, whole = problem.table, {a.name: a.codes for a in attributes if a.codes.min() >= 0}
        beside = pd.DataFrame({"label": problem.labels.codes} | whole).astype("category")
        if outcomes is not None:
            beside[" outcome"] = column_beside(outcomes, "scores", len(table), None).array
        parts = [Table.read(beside).numbers]
        for field, span in table.schema.spans():
            if field.name not in problem.rules.columns:
                parts.append(table.numbers[:, span])
        return np.hstack(parts)

    return with_guesses(problem.groups, attributes, problem, predictors)


def _marked_like(groups: Membership, model: Membership) -> Membership:
    """``groups``, privileged or left out where their namesakes in ``model`` are."""
    places = {fold(name): place for place, name in enumerate(model.names)}
    found = [places.get(fold(name), -1) for name in groups.names]
    privileged, left_out = (
        None if marks is None else np.append(marks, False)[found]
        for marks in (model.privileged, model.left_out)
    )
    if privileged is not None and not privileged.any():
        privileged = None
    beside = groups.beside and model.beside and _marked_like(groups.beside, model.beside)
    return replace(groups, privileged=privileged, left_out=left_out, beside=beside)
