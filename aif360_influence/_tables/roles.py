"""Read a whole table whose columns have roles: a label, protected columns, weights, features."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._utils.alerts import warn
from .._utils.arrays import Ints
from .._utils.checks import as_weights, listing
from ..exceptions import DataWarning
from .columns import BLANKS, CellFormat, fold, is_text, read_column, read_feature
from .doubts import warn_of_row_numbers
from .errors import Remedy, TableError, TableWarning, noting, refuse
from .matching import as_list, is_range, matching_any, split_by
from .problem import Problem
from .reading import read_problem

_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True)
class Roles:
    """What the user says of a table's columns."""

    label: str | None
    favorable: Any
    protected: Sequence[str]
    privileged: Mapping[str, Any]
    weights: str | None
    categorical: Collection[str]
    cells: CellFormat


@dataclass(frozen=True)
class RoleTable:
    """The table's rows at ``positions``. Each of the ``columns`` holds floats or categories."""

    roles: Roles
    columns: pd.DataFrame
    # The model's columns, in the types that it expects.
    features: pd.DataFrame
    positions: Ints
    # What the model learns. After a threshold, that is 1 for favourable and 0 otherwise.
    labels: pd.Series
    favorable: Any

    @property
    def outcome(self) -> pd.Series:
        """The label column as it was read."""
        return self.columns[self.roles.label]

    @property
    def groups(self) -> dict[str, pd.Series]:
        return {name: _plain(self.columns[name], self.roles) for name in self.roles.protected}

    @property
    def weights(self) -> pd.Series | None:
        return self.columns[self.roles.weights] if self.roles.weights else None

    def problem(self, **more: Any) -> Problem:
        """``more`` are further arguments of :func:`read_problem`."""
        privileged = {name: self._with_points(name) for name in self.roles.privileged}
        arguments: dict[str, Any] = {
            "sensitive_features": self.groups or None,
            "favorable": self.favorable or None,
            "privileged": privileged or None,
            "sample_weight": self.weights,
            "blank_labels": True,
        }
        X = self.features if self.features.shape[1] else None
        return read_problem(X, self.labels, **arguments | more)

    def _with_points(self, name: str) -> list[Any]:
        """A column's privileged values. Thresholds may be written as the table's numbers are."""
        values, cells = as_list(self.roles.privileged[name]), self.roles.cells
        if is_text(self.columns[name]):
            return values
        grouping = rf"(?<=\d){re.escape(cells.thousands)}(?=\d{{3}})" if cells.thousands else "^"
        return [re.sub(grouping, "", value).replace(cells.point, ".") for value in values]


def check_roles(named: Mapping[str, Sequence[str]], columns: Sequence[str]) -> None:
    """Each role's columns must be in the table, and have no other role but "categorical"."""
    if absent := [name for names in named.values() for name in names if name not in columns]:
        raise TableError(
            f"The table has no column {listing(absent)}. Its columns: {listing(columns, 60)}."
        )
    taken = pd.Index(
        [n for role, names in named.items() if role != "categorical" for n in {*names}]
    )
    if twice := listing(taken[taken.duplicated()].unique()):
        raise TableError(f"Column {twice} is named twice. Give each role its own column.")


def read_roles(
    table: pd.DataFrame,
    roles: Roles,
    names: Sequence[str],
    required: Sequence[str],
    *,
    own_model: bool = False,
) -> RoleTable:
    """Read the roles, and the features ``names``, of the rows that have all that is ``required``.

    A user's ``own_model`` may know what to do with free text or dates, so it gets them unread.
    """
    errors: list[TableError] = []
    wanted = {str(roles.label): roles.favorable, **roles.privileged}
    read = {}
    for name in filter(None, dict.fromkeys([roles.label, *roles.protected, *required])):
        with noting(errors):
            read[name] = _read_role(table[name], roles, wanted.get(name, ()), name in required)
    positions = complete_rows(table, {name: read[name] for name in required if name in read})
    read = {name: column.iloc[positions] for name, column in read.items()}
    for name, column in read.items():
        if as_list(wanted.get(name, ())):
            try:
                role = "favorable" if name == roles.label else "privileged"
                split_by(column.dropna().drop_duplicates(), wanted[name], role, roles.cells)
            except TableError as error:
                errors.append(TableError(error.problem, *_as_values(table[name], roles.cells)))
    rows = table if len(positions) == len(table) else table.iloc[positions]
    features = [name for name in names if name not in read]
    for name in features:
        with noting(errors):
            read[name] = _read_feature(rows[name], roles, own_model)
    if roles.weights:
        with noting(errors):
            read[roles.weights] = read_weight_column(rows[roles.weights], roles.cells)
    refuse(errors)
    columns = pd.DataFrame({name: column.array for name, column in read.items()}, rows.index)
    warn_of_row_numbers(columns[features])
    blanks = columns[features].isna().sum()
    if counts := ", ".join(f"{count:,} in {name!r}" for name, count in blanks[blanks > 0].items()):
        warn(DataWarning(f"Blank cells: {counts}. They count as missing values."))
    plain = pd.DataFrame({name: _plain(columns[name], roles) for name in names}, rows.index)
    return RoleTable(roles, columns, plain, positions, *_labels(columns, roles))


def complete_rows(table: pd.DataFrame, required: Mapping[str, pd.Series]) -> Ints:
    """The positions of the rows that have a value in each of these columns, as they were read."""
    filled, remedies = np.ones(len(table), bool), []
    for name, column in required.items():
        filled &= column.notna().to_numpy()
        if is_text(column):
            remedies += _as_values(table[name][column.isna().to_numpy()], CellFormat())
    if not filled.any():
        raise TableError(f"No row has a value in {listing(required)}. Fill some in.", *remedies)
    if not filled.all():
        blank_in = " or ".join(map(repr, required))
        message = f"{np.sum(~filled):,} row(s) with a blank {blank_in} take no part."
        warn(TableWarning(message, *dict.fromkeys(remedies)))
    return np.flatnonzero(filled)


def read_weight_column(raw: pd.Series, cells: CellFormat) -> pd.Series:
    column, what = read_column(raw, cells), f"the weights column {raw.name!r}"
    if is_text(column) or column.isna().any():
        raise TableError(f"There is text or a blank in {what}. Give it a number in every row.")
    return pd.Series(as_weights(column, len(column), what), column.index)


def _labels(columns: pd.DataFrame, roles: Roles) -> tuple[pd.Series, Any]:
    outcome = columns.get(roles.label, pd.Series(np.nan, columns.index))
    if is_text(outcome) or not any(map(is_range, as_list(roles.favorable))):
        return _plain(outcome, roles), roles.favorable
    matches = matching_any(outcome, roles.favorable, roles.cells)
    return _whole_if_possible(outcome.mask(outcome.notna(), 1.0 * matches)), [1]


def _read_role(raw: pd.Series, roles: Roles, wanted: Any, required: bool) -> pd.Series:
    """A value that the user names is no blank, and nor is a group called NA that can be shown."""
    cells, is_group = roles.cells, raw.name in roles.protected
    cells = replace(cells, not_missing=[*cells.not_missing, *as_list(wanted)])
    try:
        column = read_column(raw, cells, categorical=raw.name in roles.categorical, names=is_group)
    except TableError as error:
        remedies = (each for each in error.remedies if each.option != "ignore")
        raise TableError(error.problem, *remedies) from None
    names = BLANKS - {"", "?", *map(fold, cells.missing)}
    if is_group and not required and is_text(column) and column.hasnans:
        return read_column(raw, replace(cells, not_missing=sorted(names)), categorical=True)
    return column


def _read_feature(raw: pd.Series, roles: Roles, own_model: bool) -> pd.Series:
    try:
        return read_feature(raw, roles.cells, categorical=raw.name in roles.categorical)
    except TableError as error:
        if not own_model or [each.option for each in error.remedies] != ["ignore"]:
            raise
        warn(TableWarning(f"Column {raw.name!r} goes to your model as it is.", *error.remedies))
        return raw


def _as_values(raw: pd.Series, cells: CellFormat) -> list[Remedy]:
    """Text such as "NA" is read as a blank, but may be a name."""
    texts = {cell.strip() for cell in raw.unique() if isinstance(cell, str)}
    blanks = sorted(text for text in texts if fold(text) in cells.blanks - {""})
    return [Remedy(f"count {text!r} as a value", "not_missing", text) for text in blanks]


def _plain(column: pd.Series, roles: Roles) -> pd.Series:
    """As whole numbers, floats, booleans or text."""
    if not is_text(column):
        return _whole_if_possible(column)
    levels = pd.Series(column.cat.categories, dtype=object)
    numbers = _whole_if_possible(roles.cells.numbers(levels))
    if numbers.notna().all() and numbers.is_unique:
        return column.cat.rename_categories(numbers.tolist())
    if levels.str.casefold().isin(_TRUTH).all():
        return column.astype(object).str.casefold().map(_TRUTH)
    is_feature = column.name not in (*roles.protected, *roles.categorical)
    return column.astype(object).infer_objects() if is_feature else column


def _whole_if_possible(column: pd.Series) -> pd.Series:
    whole = column.dtype.kind == "f" and ((column % 1 == 0) & (column.abs() < 2**53)).all()
    return column.astype(np.int64) if whole else column
