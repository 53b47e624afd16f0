"""Users' files: delimited text, Parquet and Excel workbooks, read and written with their edits."""

from __future__ import annotations

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pandas as pd

from .._tables.errors import TableError
from .._utils.alerts import warn
from .._utils.files import check_writable, write_atomically
from ..exceptions import DataWarning
from . import text
from .table_file import Changes, Layout, TableFile, check_bytes, format_of

__all__ = ["Changes", "Layout", "TableFile", "format_of"]


def read_file(path: Path, layout: Layout) -> TableFile:
    module = _module(path)
    check_bytes(path, path.stat().st_size)
    return module.read(path, layout)


def edited(file: TableFile, changes: Changes, path: Path) -> bytes:
    """The file with its edits, or the edited table alone if ``path`` cannot hold that."""
    if (content := file.edited(changes, path)) is not None:
        return content
    if file.extras:
        warn(
            DataWarning(f"{str(path)!r} holds the table alone, without {' or '.join(file.extras)}.")
        )
    if isinstance(file, text.TextFile) and format_of(path) == "text":
        weights = changes.weights
        spelt = None if weights is None else weights.map(file.spelt)
        amounts = {row: file.spelt(each) for row, each in changes.amounts.items()}
        changes = replace(changes, weights=spelt, amounts=amounts)
        return text.content(changes.applied_to(file.cells), path)
    return table_content(changes.applied_to(file.values()), path)


def table_content(values: pd.DataFrame, path: Path) -> bytes:
    """A new file that holds these columns."""
    if format_of(path) == "text" and not (guarded := text.guarded(values)).equals(values):
        message = f"In {str(path)!r}, text that a spreadsheet would run, such as =2+3,"
        warn(DataWarning(f"{message} has an apostrophe before it. Parquet and Excel need none."))
        values = guarded
    return _module(path).content(values, path)


def check_output(file: TableFile, path: Path) -> None:
    """Fail before a long search if the format of ``path`` cannot hold the file's cells."""
    if format_of(path) == "excel":
        _module(path).check_fits(file.cells)


def write_sheet(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """A table for a person to fill in, without its index, in the format that ``path`` names."""
    check_writable(path)
    write_atomically(path, sheet_content(frame, Path(path)))


def sheet_content(frame: pd.DataFrame, path: Path) -> bytes:
    if format_of(path) != "text":
        return table_content(frame, path)
    # Without the mark, Excel reads UTF-8 as the computer's own encoding.
    return text.content(text.guarded(frame), path, "utf-8-sig")


def read_sheet(path: str | os.PathLike[str]) -> pd.DataFrame:
    """The sheet by line or row number, with "" for an empty cell. A text file gives only text."""
    path = Path(path)
    try:
        cells = read_file(path, Layout()).cells
    except TableError as error:  # Its remedies are options for a table of data.
        remedy = f"Save {str(path)!r} as .xlsx or as UTF-8 with commas, with its header on top."
        raise TableError(f"{error.problem} {remedy}") from None
    if format_of(path) == "text":
        cells = cells.map(text.unguarded, na_action="ignore").rename(columns=text.unguarded)
    return cells.astype(object).where(cells.notna(), "")


def _module(path: Path) -> ModuleType:
    return import_module(f".{format_of(path)}", __package__)
