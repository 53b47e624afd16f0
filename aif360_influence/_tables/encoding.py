"""Give each column of a table its role, and encode the rows that can take part."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import Floats, Ints
from .._utils.checks import as_weights, check_size, listing
from .columns import CellFormat, is_text, read_column
from .errors import TableError
from .features import check_feature, encode
from .matching import as_list, split_by


@dataclass(frozen=True)
class EncodedTable:
    """``numbers`` holds the features and then the label, for the table's rows at ``positions``."""

    numbers: pd.DataFrame
    positions: Ints
    label: str
    protected: list[str]
    weights: Floats | None
    metadata: dict[str, Any]


def encode_table(
    df: pd.DataFrame,
    *,
    label: Any,
    favorable: Any,
    protected: Any,
    privileged: Any,
    ignore: Any = (),
    categorical: Any = (),
    weights: Any = None,
    cells: CellFormat,
) -> EncodedTable:
    df = with_text_names(df)
    (label,) = check_columns(df, "label", [label])
    protected = check_columns(df, "protected", as_list(protected))
    ignore = check_columns(df, "ignored", as_list(ignore))
    categorical = check_columns(df, "categorical", as_list(categorical))
    weighing = check_columns(df, "weights", [] if weights is None else [weights])
    roles = pd.Index([label, *protected, *weighing, *dict.fromkeys(ignore)])
    if roles.has_duplicates or not protected:
        twice = f"Column {roles[roles.duplicated()][0]!r} is named twice." if protected else ""
        raise TableError(
            f"{twice or 'No protected column is named.'} Give each role its own column."
        )
    wanted = {label: favorable, **_privileged_by_column(protected, privileged)}

    def read(name: str, rows: Ints | slice = slice(None)) -> pd.Series:
        return read_column(df[name].iloc[rows], cells, categorical=name in categorical)

    deciding = {name: read(name) for name in wanted}
    positions = np.flatnonzero(np.all([column.notna() for column in deciding.values()], axis=0))
    if not len(positions):
        raise TableError(f"No row has a value in all of {listing(wanted)}. Fill some in.")
    splits = {}
    for name, values in wanted.items():
        role = "favorable" if name == label else "privileged"
        splits[name] = split_by(deciding[name].iloc[positions], values, role, cells)
    columns, blanks = [], {}
    for name in [*df.columns.difference([label, *weighing, *ignore], sort=False), label]:
        if name in splits:
            columns.append(pd.Series(splits[name].matches, name=name, dtype=float))
            continue
        columns.append(read(name, positions))
        check_feature(columns[-1])
        blanks[name] = int(columns[-1].isna().sum())
    numbers = encode(columns)
    numbers.index = pd.Index([str(name) for name in df.index[positions]], dtype=object)
    metadata = {
        "label_maps": [splits[label].words],
        "protected_attribute_maps": [splits[name].words for name in protected],
        "blank_cells": {name: count for name, count in blanks.items() if count},
        "skipped_rows": len(df) - len(positions),
        "integer_index": pd.api.types.is_integer_dtype(df.index),
    }
    _warn_of_blanks(metadata, list(wanted))
    row_weights = _weights(read(weighing[0], positions)) if weighing else None
    return EncodedTable(numbers, positions, label, protected, row_weights, metadata)


def with_text_names(df: Any) -> pd.DataFrame:
    if not isinstance(df, pd.DataFrame):
        raise TypeError(f"The table is a {type(df).__name__}. Give a pandas DataFrame.")
    check_size(len(df), 0)
    names = pd.Index([str(name) for name in df.columns])
    if names.has_duplicates:
        raise TableError(f"Two columns are named {names[names.duplicated()][0]!r}. Rename one.")
    return df.set_axis(names, axis=1)


def check_columns(df: pd.DataFrame, role: str, names: Iterable[Any]) -> list[str]:
    names = [str(name) for name in names]
    for name in names:
        if name not in df.columns:
            raise TableError(
                f"The {role} column {name!r} is not in the table. Its columns: {listing(df, 60)}."
            )
    return names


def _privileged_by_column(protected: list[str], privileged: Any) -> dict[str, Any]:
    if not isinstance(privileged, Mapping) and len(protected) == 1:
        return {protected[0]: privileged}
    if not isinstance(privileged, Mapping) or set(map(str, privileged)) != set(protected):
        raise TableError(
            f"privileged={privileged!r} does not say which values belong to which column. "
            f"Give a dict with the keys {listing(protected)}."
        )
    by_name = {str(name): values for name, values in privileged.items()}
    return {name: by_name[name] for name in protected}


def _weights(column: pd.Series) -> Floats:
    if is_text(column):
        raise TableError(f"The weights column {column.name!r} holds text. Give it numbers.")
    return as_weights(column, len(column), f"the weights column {column.name!r}")


def _warn_of_blanks(metadata: dict[str, Any], deciding: list[str]) -> None:
    if skipped := metadata["skipped_rows"]:
        blank_in = " or ".join(map(repr, deciding))
        warnings.warn(f"{skipped:,} row(s) with a blank {blank_in} take no part.", stacklevel=4)
    if blanks := metadata["blank_cells"]:
        counts = ", ".join(f"{count:,} in {name!r}" for name, count in blanks.items())
        warnings.warn(
            f"Blank cells: {counts}. A blank number counts as its column's median and is "
            "flagged, blank text is a category of its own, and an empty column is left out.",
            stacklevel=4,
        )
