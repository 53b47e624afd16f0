"""From a file's cells to the table that a model is given: numbers, text and blanks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._tables.columns import BLANKS, CellFormat, fold, is_text, read_column
from .._tables.errors import TableError, TableWarning, noting, refuse
from .._tables.features import read_feature, warn_of_row_numbers
from .._tables.matching import is_range, split_by
from .._tables.problem import Problem
from .._tables.reading import read_problem
from .._utils.alerts import warn
from .._utils.arrays import Mask
from .._utils.checks import as_weights, listing
from ..exceptions import DataWarning
from .source import Source

_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True)
class RawTable:
    """The rows that take part, under the file's index.

    ``outcome`` is the label column as it was read, and ``labels`` what the model learns. They
    differ after a threshold, which makes 1 of a favourable outcome and 0 of any other.
    In ``unlabelled`` rows, another row's outcome fills the blank.
    """

    features: pd.DataFrame
    outcome: pd.Series
    labels: pd.Series
    favorable: list[Any]
    groups: pd.DataFrame
    privileged: dict[str, list[str]]
    weights: pd.Series | None
    unlabelled: Mask | None

    def problem(self, **more: Any) -> Problem:
        return read_problem(
            self.features,
            self.labels,
            sensitive_features=self.groups,
            favorable=self.favorable,
            privileged=self.privileged or None,
            sample_weight=self.weights,
            **more,
        )


def read_raw_table(
    source: Source, names: Sequence[str], *, own_model: bool = False, trains: bool = True
) -> RawTable:
    """``names`` are the model's columns. One's own may know what to do with free text or dates.

    A row without a label is skipped only if a model ``trains`` on the table.
    """
    errors: list[TableError] = []
    wanted = {source.label: source.favorable} | source.privileged
    deciding = [source.label, *filter(None, [source.decisions])]
    read = {}
    for name in [*deciding, *source.protected]:
        with noting(errors):
            read[name] = _read_role(source, name, wanted.get(name, []))
    rows = source.file.cells.index
    needed = deciding if trains else deciding[1:]
    for name in set(needed) & set(read):
        rows = rows[read[name].loc[rows].notna()]
    if rows.empty or (source.label in read and read[source.label].loc[rows].isna().all()):
        raise TableError(f"No row has a value in {listing(deciding)}. Fill some in.")
    read = {name: column.loc[rows] for name, column in read.items()}
    for name in [*names, *filter(None, [source.weights])]:
        if name not in (*deciding, *source.protected):
            with noting(errors):
                read[name] = _read_feature(source, source.file.cells.loc[rows, name], own_model)
    refuse(errors)

    if skipped := len(source.file.cells) - len(rows):
        blank_in = " or ".join(map(repr, needed))
        warn(DataWarning(f"{skipped:,} row(s) with a blank {blank_in} take no part."))
    blank = read[source.label].isna().to_numpy()
    read[source.label] = read[source.label].ffill().bfill()
    _warn_of_features(read, [name for name in names if name not in source.protected])
    plain = {name: _plain(column, source) for name, column in read.items()}
    labels, favorable = plain[source.label], list[Any](source.favorable)
    if not is_text(outcome := read[source.label]) and any(map(is_range, favorable)):
        matches = split_by(outcome, favorable, "favorable", source.cells).matches
        labels, favorable = pd.Series(matches.astype(int), rows, name=source.label), [1]
    return RawTable(
        pd.DataFrame({name: plain[name] for name in names}),
        outcome,
        labels,
        favorable,
        pd.DataFrame({name: plain[name] for name in source.protected}),
        {name: _with_points(wanted[name], read[name], source.cells) for name in source.privileged},
        _weights(read[source.weights]) if source.weights else None,
        blank if blank.any() else None,
    )


def _read_role(source: Source, name: str, wanted: list[str]) -> pd.Series:
    """A value that the user names, such as the region NA, is no blank."""
    raw, cells = source.file.cells[name], source.cells
    cells = replace(cells, not_missing=[*cells.not_missing, *wanted])
    column = read_column(raw, cells, categorical=name in source.categorical)
    if is_text(column) and name in source.protected:
        names = BLANKS - {"", "?", *map(fold, cells.missing)}
        return read_column(raw, replace(cells, not_missing=[*names]), categorical=True)
    return column


def _read_feature(source: Source, raw: pd.Series, own_model: bool) -> pd.Series:
    try:
        return read_feature(raw, source.cells, categorical=raw.name in source.categorical)
    except TableError as error:
        if not own_model or [each.option for each in error.remedies] != ["ignore"]:
            raise
        warn(TableWarning(f"Column {raw.name!r} goes to your model as it is.", *error.remedies))
        return raw


def _plain(column: pd.Series, source: Source) -> pd.Series:
    """The type that pandas.read_csv gives the column, so that a saved model takes that too."""
    name = str(column.name)
    if not is_text(column):
        return _whole_if_possible(column)
    levels = pd.Series(column.cat.categories, dtype=object)
    if name in source.categorical:
        numbers = _whole_if_possible(source.cells.numbers(levels))
        if numbers.notna().all() and numbers.is_unique:
            return column.cat.rename_categories(numbers.tolist())
    if levels.str.casefold().isin(_TRUTH).all() and column.notna().all():
        return column.astype(object).str.casefold().map(_TRUTH)
    if name in source.categorical or is_text(source.file.cells[name]):
        return column
    return column.astype(object).infer_objects()


def _whole_if_possible(column: pd.Series) -> pd.Series:
    whole = column.dtype.kind == "f" and ((column % 1 == 0) & (column.abs() < 2**53)).all()
    return column.astype(np.int64) if whole else column


def _with_points(values: list[str], column: pd.Series, cells: CellFormat) -> list[str]:
    """Thresholds may be written as the file writes its numbers."""
    if is_text(column):
        return values
    grouping = rf"(?<=\d){re.escape(cells.thousands)}(?=\d{{3}})" if cells.thousands else "^"
    return [re.sub(grouping, "", value).replace(cells.point, ".") for value in values]


def _weights(column: pd.Series) -> pd.Series:
    what = f"the weights column {column.name!r}"
    if column.dtype.kind != "f" or column.isna().any():
        raise TableError(f"There is text or a blank in {what}. Give it a number in every row.")
    return pd.Series(as_weights(column, len(column), what), column.index)


def _warn_of_features(read: dict[str, pd.Series], names: list[str]) -> None:
    columns = pd.DataFrame({name: read[name] for name in names})
    warn_of_row_numbers(columns.loc[:, [dtype == np.float64 for dtype in columns.dtypes]])
    blanks = columns.isna().sum()
    if counts := ", ".join(f"{count:,} in {name!r}" for name, count in blanks[blanks > 0].items()):
        warn(DataWarning(f"Blank cells: {counts}. The model is given them as missing values."))
