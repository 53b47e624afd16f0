"""Parquet files. Rows are written back from the Arrow table, so that every type is kept."""

from __future__ import annotations

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .._tables.errors import TableError
from .contract import Changes, Layout, column_names, no_rows
from .formats import format_of


@dataclass(frozen=True)
class ParquetFile:
    """``fields`` gives each column's place in ``table``."""

    cells: pd.DataFrame
    table: pa.Table
    fields: dict[str, int]

    def values(self) -> pd.DataFrame:
        return _frame(self.table, self.fields, integer_object_nulls=True)

    def holds(self, path: Path) -> bool:
        return format_of(path) == "parquet"

    def edited(self, changes: Changes, path: Path) -> bytes:
        table, rows = self.table, self.cells.index
        if changes.donors:
            sources = rows.get_indexer(pd.Index([changes.donors.get(row, row) for row in rows]))
            place = self.fields[changes.label]
            table = table.set_column(place, table.field(place), table[place].take(sources))
        if changes.weights is not None:
            weights = pa.array(changes.weights.loc[rows].to_numpy(float))
            table = table.append_column(str(changes.weights.name), weights)
        return _content(table.take(np.flatnonzero(~rows.isin(changes.removed))))


def read_parquet(path: Path, layout: Layout) -> ParquetFile:
    try:
        with pq.ParquetFile(path) as file:
            layout.check_size(file.metadata.num_rows, len(file.schema_arrow))
            table = file.read()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise TableError(
            f"{str(path)!r} cannot be read as Parquet ({error}). Give one whole Parquet file."
        ) from None
    if not table.num_rows:
        raise no_rows(path)
    # pandas stores an index without a name under this one. It is no part of the data.
    fields = {
        name: place
        for place, name in enumerate(column_names(table.column_names))
        if not name.startswith("__index_level_")
    }
    return ParquetFile(_frame(table, fields), table, fields)


def parquet_content(values: pd.DataFrame) -> bytes:
    return _content(pa.table({str(name): _array(values[name]) for name in values}))


def _array(column: pd.Series) -> pa.Array:
    """A Parquet column has one type, so one that mixes text and numbers becomes text."""
    if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer"):
        column = column.map(str, na_action="ignore")
    return pa.array(column, from_pandas=True)


def _frame(table: pa.Table, fields: dict[str, int], **options: Any) -> pd.DataFrame:
    table = table.select(list(fields.values())).rename_columns(list(fields))
    frame = table.to_pandas(ignore_metadata=True, **options)
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))


def _content(table: pa.Table) -> bytes:
    buffer = io.BytesIO()
    pq.write_table(table, buffer)
    return buffer.getvalue()
