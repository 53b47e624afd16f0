"""Parquet files. Rows are written back from the Arrow table, so that every type is kept."""

from __future__ import annotations

import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .._tables.errors import TableError
from .table_file import Changes, Layout, TableFile, format_of, parts_of

# The RangeIndex of a frame that was given no index.
_ROW_NUMBERS = (None, 0, 1)


@dataclass(frozen=True)
class ParquetFile(TableFile):
    table: pa.Table
    # Whether times are stored in the old way, which some readers still need.
    int96: bool

    @property
    def index_columns(self) -> list[str]:
        return (_with_range_index(self.table).schema.pandas_metadata or {}).get("index_columns", [])

    def values(self) -> pd.DataFrame:
        table = _with_range_index(self.table).select(range(self.cells.shape[1]))
        frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
        for place in (k for k, kind in enumerate(table.schema.types) if pa.types.is_nested(kind)):
            # As text, NumPy would cut a long list short.
            frame.isetitem(place, pd.Series(table[place].to_pylist(), dtype=object))
        return frame.set_axis(self.cells.index).set_axis(self.cells.columns, axis=1)

    def edited(self, changes: Changes, path: Path) -> bytes | None:
        if format_of(path) != "parquet":
            return None
        table = _with_range_index(self.table) if len(changes.removed) else self.table
        rows = self.cells.index
        if changes.donors:
            donors, sources = pd.Series(changes.donors), np.arange(len(rows))
            own = np.where(donors < 0, len(rows) - 1 - donors, rows.get_indexer(pd.Index(donors)))
            sources[rows.get_indexer(donors.index)] = own
            field = table.field(place := list(self.cells).index(changes.label))
            spare = [pa.array(changes.spare).cast(field.type)] if changes.spare else []
            cells = pa.chunked_array([*table[place].chunks, *spare])
            table = table.set_column(place, field, cells.take(sources))
        if changes.amounts:
            place = list(self.cells).index(changes.label)
            new = pa.array([changes.amounts.get(row) for row in rows])
            new = pc.coalesce(new.cast(table.field(place).type, safe=False), table[place])
            table = table.set_column(place, table.field(place), new)
        if changes.weights is not None:
            weights = pa.array(changes.weights.loc[rows].to_numpy(float))
            table = table.append_column(str(changes.weights.name), weights)
        if len(changes.removed):
            table = table.take(np.flatnonzero(~rows.isin(changes.removed)))
        return _written(table, self.int96)


def read(path: Path, layout: Layout) -> ParquetFile:
    try:
        with pq.ParquetFile(path) as file:
            layout.check_size(file.metadata.num_rows, len(file.schema_arrow))
            table = file.read()
            old = [each.path for each in file.schema if each.physical_type == "INT96"]
        if old:
            table = _with_far_dates(table, path)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise TableError(
            f"{str(path)!r} cannot be read as Parquet ({error}). Give one whole Parquet file."
        ) from None
    shown = table if _range_index(table) == _ROW_NUMBERS else _with_range_index(table)
    cells = shown.rename_columns(layout.names(shown.column_names)).to_pandas(ignore_metadata=True)
    times = [kind for kind in table.schema.types if pa.types.is_timestamp(kind)]
    int96 = 0 < len(times) <= len(old)
    return ParquetFile(cells.set_axis(pd.RangeIndex(1, len(cells) + 1, name="row")), table, int96)


def parts_in(folder: Path) -> dict[Path, int]:
    """The parts that have rows, and how many."""
    rows = {}
    for path in parts_of(folder):
        if format_of(path) != "parquet":
            raise TableError(f"{str(path)!r} does not end in .parquet. Rename it, or move it away.")
        try:
            rows[path] = pq.read_metadata(path).num_rows
        except (pa.ArrowInvalid, OSError) as error:
            raise TableError(f"{str(path)!r} cannot be read as Parquet ({error}).") from None
    if not any(rows.values()):
        raise TableError(f"{str(folder)!r} has no Parquet part with rows. Give a folder of them.")
    return {path: count for path, count in rows.items() if count}


def content(values: pd.DataFrame, path: Path) -> bytes:
    return _written(pa.table({str(name): _array(values[name]) for name in values}))


def _with_far_dates(table: pa.Table, path: Path) -> pa.Table:
    """INT96 times are read in nanoseconds, which wrap around before 1678 and after 2262."""
    with pq.ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
        coarse = file.read()
    for place, field in enumerate(coarse.schema):
        fine, far = table[place], coarse[place]
        if fine.type != far.type and not _agree(fine, far):
            table = table.set_column(place, field, far)
    return table


def _agree(fine: pa.ChunkedArray, coarse: pa.ChunkedArray) -> bool:
    if not pa.types.is_timestamp(fine.type):
        return False
    return bool(pc.floor_temporal(fine, unit="microsecond").cast(coarse.type).equals(coarse))


def _range_index(table: pa.Table) -> tuple[str | None, int, int] | None:
    """The name, start and step of a RangeIndex, of which pandas stores only a description."""
    match (table.schema.pandas_metadata or {}).get("index_columns"):
        case [{"name": name, "start": start, "step": step}]:
            return name, start, step
    return None


def _with_range_index(table: pa.Table) -> pa.Table:
    """With a RangeIndex as a last column, since its description fits no other set of rows."""
    if (found := _range_index(table)) is None:
        return table
    name, start, step = found
    field = "__index_level_0__" if name in (None, *table.column_names) else str(name)
    described = table.schema.pandas_metadata | {"index_columns": [field]}
    types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    described["columns"].append({"name": name, "field_name": field, **types})
    table = table.append_column(field, pa.array(start + step * np.arange(len(table))))
    return table.replace_schema_metadata(table.schema.metadata | {b"pandas": json.dumps(described)})


def _array(column: pd.Series) -> pa.Array:
    """A Parquet column has one type, so one that mixes text and numbers becomes text."""
    if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer"):
        column = column.map(str, na_action="ignore")
    return pa.array(column, from_pandas=True)


def _written(table: pa.Table, int96: bool = False) -> bytes:
    buffer = io.BytesIO()
    pq.write_table(table, buffer, use_deprecated_int96_timestamps=int96)
    return buffer.getvalue()
