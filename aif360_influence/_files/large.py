"""A file that is too large to read, or a folder of Parquet parts, as a lazy frame of Polars."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from narwhals.exceptions import NarwhalsError

from .._tables.columns import CellFormat, fold
from .._tables.errors import TableError
from .table_file import Layout, format_of, parts_of, suffix

try:
    import polars as pl
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        "A folder, or a file past the limits, needs Polars. Run: pip install "
        "'aif360_influence[large]'"
    ) from None


@contextmanager
def scanned(
    path: Path, layout: Layout, cells: CellFormat, numbers: Collection[str]
) -> Iterator[Any]:
    """The columns ``numbers`` are read as such. Within the block, Polars' errors become ours."""
    try:
        frame, wanted = _scan(path, layout), set(map(fold, numbers))
        types = frame.collect_schema().items()
        read = [_number(name, kind, cells) for name, kind in types if fold(name) in wanted]
        yield frame.with_columns(read)
    except (pl.exceptions.PolarsError, NarwhalsError) as error:
        raise TableError(
            f"{str(path)!r} cannot be summed: {str(error).splitlines()[0]}. Give Parquet parts "
            "that have the same columns, or UTF-8 text with a header and plain numbers."
        ) from None


def _scan(path: Path, layout: Layout) -> pl.LazyFrame:
    if path.is_dir():
        return pl.scan_parquet(parts_of(path), glob=False, hive_partitioning=True)
    if format_of(path) == "parquet":
        return pl.scan_parquet(path, glob=False)
    if format_of(path) != "text" or layout.encoding != Layout().encoding or layout.columns:
        raise TableError(
            f"{str(path)!r} is too large to read whole. Save it as Parquet, or as UTF-8 text with "
            "a header, which can be summed at any size."
        )
    separator = "\t" if suffix(path) == ".tsv" and layout.separator == "," else layout.separator
    options: dict[str, Any] = {"separator": separator, "skip_rows": layout.skip_rows}
    return pl.scan_csv(path, glob=False, infer_schema=False, **options).rename(str.strip)


def _number(name: str, kind: Any, cells: CellFormat) -> pl.Expr:
    column = pl.col(name)
    if kind == pl.String:
        text = column.str.strip_chars()
        text = pl.when(~text.str.to_lowercase().is_in(list(cells.blanks))).then(text)
        if cells.thousands:
            text = text.str.replace_all(cells.thousands, "", literal=True)
        return text.str.replace(cells.point, ".", literal=True).cast(pl.Float64)
    markers = pl.Series(list(cells.missing), dtype=pl.String).cast(kind, strict=False).drop_nulls()
    return pl.when(~column.is_in(markers.to_list())).then(column) if len(markers) else column
