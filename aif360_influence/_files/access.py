"""Read a file of any format, and write it again in that format or another."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from .contract import Changes, Layout, TableFile, check_bytes
from .formats import format_of
from .text import read_text, text_content


def read_file(path: Path, layout: Layout, needed: Sequence[str]) -> TableFile:
    """``needed`` names columns that must be there; they help to tell why a header is not found."""
    found = format_of(path)
    check_bytes(path, path.stat().st_size)
    if found == "parquet":
        from .parquet import read_parquet

        return read_parquet(path, layout)
    if found == "excel":
        from .workbook import read_workbook

        return read_workbook(path, layout, needed)
    return read_text(path, layout, needed)


def edited(file: TableFile, changes: Changes, path: Path) -> bytes:
    """What to write under the name ``path``, whose ending decides the format."""
    if file.holds(path):
        return file.edited(changes, path)
    return table_content(changes.applied_to(file.values()), path)


def check_output(file: TableFile, path: Path) -> None:
    """Fail before a long search if the format of ``path`` cannot hold the file's cells."""
    if format_of(path) == "excel" and not file.holds(path):
        from .workbook_cells import check_fits

        check_fits(file.cells)


def table_content(values: pd.DataFrame, path: Path) -> bytes:
    """A new file that holds these columns."""
    found = format_of(path)
    if found == "parquet":
        from .parquet import parquet_content

        return parquet_content(values)
    if found == "excel":
        from .workbook_cells import workbook_content

        return workbook_content(values)
    return text_content(values, path)
