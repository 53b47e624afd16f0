"""Give each column of a table its role, and encode the rows that can take part."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._utils.alerts import warn
from .._utils.arrays import Floats, Ints
from .._utils.checks import as_weights, check_size, listing
from ..exceptions import DataWarning
from . import frames
from .columns import BLANKS, CellFormat, fold, is_text, read_column
from .errors import Remedy, TableError, TableWarning, noting, refuse
from .features import read_features, warn_of_row_numbers
from .fields import NumberField, learn_field
from .grouping import privileged_by_name
from .matching import as_list, split_by, warn_of_merged
from .outliers import warn_of_wild_values
from .schema import Field, Schema, check_distinct
from .sides import SideField


@dataclass(frozen=True)
class EncodedTable:
    """The table's rows at ``positions``, as numbers.

    ``sides`` holds 1 or 0 for each protected column and then, unless it is absent, for the label.
    """

    schema: Schema
    features: Floats
    sides: pd.DataFrame
    positions: Ints
    weights: Floats | None
    metadata: dict[str, Any]

    @property
    def label(self) -> str:
        assert self.schema.label is not None
        return self.schema.label.name

    @property
    def protected(self) -> list[str]:
        return [each.name for each in self.schema.protected]


def encode_table(
    df: Any,
    *,
    label: Any,
    favorable: Any,
    protected: Any,
    privileged: Any,
    ignore: Any = (),
    categorical: Any = (),
    weights: Any = None,
    cells: CellFormat,
    keep_protected: bool = False,
) -> EncodedTable:
    """Fit a schema to ``df``, and encode it."""
    df = with_text_names(df)
    roles = {"label": [label], "protected": protected, "ignored": ignore}
    roles |= {"categorical": categorical, "weights": [] if weights is None else [weights]}
    (label,), protected, ignore, categorical, weighing = _column_names(df, roles)
    taken = pd.Index([label, *protected, *weighing, *dict.fromkeys(ignore)])
    if taken.has_duplicates or not protected:
        twice = f"Column {taken[taken.duplicated()][0]!r} is named twice." if protected else ""
        raise TableError(
            f"{twice or 'No protected column is named.'} Give each role its own column."
        )
    wanted = {label: favorable, **privileged_by_name(protected, privileged, every=True)}
    # A value that is named as favourable or privileged is not a blank.
    named = {fold(value) for values in wanted.values() for value in as_list(values)} & BLANKS
    cells = replace(cells, not_missing=(*cells.not_missing, *sorted(named - {""})))
    errors: list[TableError] = []
    sides, positions = _learn_sides(df, wanted, label, cells, categorical, errors)
    names = [name for name in df if name not in (label, *weighing, *ignore)]
    rows = df if len(positions) == len(df) else df.iloc[positions]
    with noting(errors):
        plain = [name for name in names if name not in wanted or (keep_protected and name in sides)]
        columns = read_features(rows[plain], cells, categorical)
    refuse(errors)
    warn_of_row_numbers(columns)
    warn_of_wild_values(column for _, column in columns.items())
    fields: list[Field] = [
        learn_field(rows[name], columns[name]) if name in columns else sides[name]
        for name in names
        if name not in columns or columns[name].notna().any()
    ]
    check_distinct(fields)
    check_size(len(rows), sum(len(each.names) for each in fields))
    schema = Schema(
        tuple(names),
        tuple(fields),
        cells=cells,
        label=sides[label],
        protected=tuple(sides[name] for name in protected),
        weights=weighing[0] if weighing else None,
    )
    blanks = {str(name): int(count) for name, count in columns.isna().sum().items() if count}
    _warn_of_blank_cells(blanks)
    return _encoded(df, schema, positions, blanks, new=False)


def encode_later_rows(df: Any, schema: Schema) -> EncodedTable:
    """Encode rows as a dataset's ``schema`` says. They need no label and no weights."""
    if not isinstance(schema, Schema) or schema.label is None:
        raise TypeError(
            f"schema={schema!r} does not know a label and protected columns. Give the "
            'metadata["schema"] of a dataset that from_dataframe made.'
        )
    df = with_text_names(frames.as_rows(df))
    frames.lined_up(df, schema.needed)
    sides = [*schema.protected, schema.label]
    deciding = {
        each.name: each.read(df[each.name], schema.cells) for each in sides if each.name in df
    }
    if schema.label.name in deciding and deciding[schema.label.name].isna().all():
        del deciding[schema.label.name]
        df = df.drop(columns=schema.label.name)
    positions = _complete_rows(df, deciding)
    table = _encoded(df, schema, positions, {}, new=True)
    for each, span in schema.spans():
        if isinstance(each, NumberField) and (count := int(table.features[:, span][:, 1:].sum())):
            table.metadata["blank_cells"][each.name] = count
    return table


def _learn_sides(
    df: pd.DataFrame,
    wanted: Mapping[str, Any],
    label: str,
    cells: CellFormat,
    categorical: list[str],
    errors: list[TableError],
) -> tuple[dict[str, SideField], Ints]:
    """How the label and each protected column divide, and the rows that have them all."""
    deciding, sides = {}, {}
    for name in wanted:
        try:
            deciding[name] = read_column(df[name], cells, categorical=name in categorical)
        except TableError as error:
            remedies = (each for each in error.remedies if each.option != "ignore")
            errors.append(TableError(error.problem, *remedies))
    positions = _complete_rows(df, deciding)
    for name, whole in deciding.items():
        role, column = "favorable" if name == label else "privileged", whole.iloc[positions]
        try:
            split = split_by(column, wanted[name], role, cells)
        except TableError as error:
            errors.append(TableError(error.problem, *_counting_as_values(df, {name: whole})))
            continue
        warn_of_merged(column, wanted[name], split.matches, role)
        sides[name] = SideField.learn(df[name].iloc[positions], column, wanted[name], split)
    return sides, positions


def _complete_rows(df: pd.DataFrame, deciding: Mapping[str, pd.Series]) -> Ints:
    filled = np.ones(len(df), dtype=bool)
    for column in deciding.values():
        filled &= column.notna().to_numpy()
    if not filled.any():
        raise TableError(
            f"No row has a value in all of {listing(deciding)}. Fill some in.",
            *_counting_as_values(df, deciding),
        )
    if not filled.all():
        blank_in = " or ".join(map(repr, deciding))
        message = f"{np.sum(~filled):,} row(s) with a blank {blank_in} take no part."
        warn(TableWarning(message, *_counting_as_values(df, deciding)))
    return np.flatnonzero(filled)


def _counting_as_values(df: pd.DataFrame, columns: Mapping[str, pd.Series]) -> list[Remedy]:
    """Text such as "NA" was read as a blank, but may be a name."""
    texts = {
        cell.strip()
        for name, column in columns.items()
        for cell in df[name][column.isna().to_numpy()].unique()
        if isinstance(cell, str) and is_text(column) and fold(cell) in BLANKS - {""}
    }
    return [Remedy(f"count {text!r} as a value", "not_missing", text) for text in sorted(texts)]


def _encoded(
    df: pd.DataFrame, schema: Schema, positions: Ints, blanks: dict[str, int], *, new: bool
) -> EncodedTable:
    assert schema.label is not None
    rows = df if len(positions) == len(df) else df.iloc[positions]
    fields = tuple(each for each in (*schema.protected, schema.label) if each.name in df)
    names = [each.name for each in fields]
    sides = Schema(tuple(names), fields, cells=schema.cells).numbers(
        rows, frames.names_of(rows), new=new
    )
    metadata = {
        "schema": schema,
        "label_maps": [dict(zip((0.0, 1.0), schema.label.words, strict=True))],
        "protected_attribute_maps": [
            dict(zip((0.0, 1.0), each.words, strict=True)) for each in schema.protected
        ],
        "blank_cells": blanks,
        "merged_columns": [f.name for f in schema.fields if not f.restores(rows[f.name])],
        "skipped_rows": len(df) - len(positions),
        "integer_index": pd.api.types.is_integer_dtype(df.index),
    }
    # Instance names are text, from which only whole numbers can be told again.
    if not metadata["integer_index"] and df.index.inferred_type != "string":
        metadata["index_labels"] = {str(label): label for label in rows.index}
    weights = None
    if schema.weights in df:
        weights = _weights(read_column(rows[schema.weights], schema.cells))
    index = pd.Index([str(label) for label in rows.index], dtype=object)
    features = schema.numbers(rows[list(schema.needed)], schema.needed, new=new)
    return EncodedTable(
        schema, features, pd.DataFrame(sides, index, names), positions, weights, metadata
    )


def with_text_names(df: Any) -> pd.DataFrame:
    if not frames.has_names(df):
        raise TypeError(f"The table is a {type(df).__name__}. Give a pandas or polars DataFrame.")
    return frames.as_pandas(frames.as_table(df))


def _column_names(df: pd.DataFrame, roles: Mapping[str, Any]) -> list[list[str]]:
    """The columns that each role names, all of which must be in the table."""
    named = {role: [str(name) for name in as_list(names)] for role, names in roles.items()}
    absent = [
        f"The {role} column {name!r} is not in the table."
        for role, names in named.items()
        for name in names
        if name not in df.columns
    ]
    if absent:
        raise TableError(f"{' '.join(absent)} Its columns: {listing(df, 60)}.")
    return list(named.values())


def _weights(column: pd.Series) -> Floats:
    if is_text(column):
        raise TableError(f"The weights column {column.name!r} holds text. Give it numbers.")
    return as_weights(column, len(column), f"the weights column {column.name!r}")


def _warn_of_blank_cells(blanks: Mapping[str, int]) -> None:
    if blanks:
        counts = ", ".join(f"{count:,} in {name!r}" for name, count in blanks.items())
        warn(
            DataWarning(
                f"Blank cells: {counts}. A blank number counts as its column's median and is "
                "flagged, blank text is a category of its own, and an empty column is left out."
            )
        )
