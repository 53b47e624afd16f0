"""A table for a person to open in a spreadsheet, fill in and hand back."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from .._tables.errors import TableError
from .._utils.files import check_writable, write_atomically
from . import text
from .formats import format_of, read_file, table_content
from .table_file import Layout

# A spreadsheet runs a cell of a text file that starts so, unless an apostrophe comes first.
# Apostrophes that are there already get one more, so that taking one off always undoes it.
_FORMULA = re.compile(r"'*\s*(?![-+]?[\d.,]+\Z)[-+=@]")


def write_sheet(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write the columns, and not the index, in the format that ``path`` names."""
    check_writable(path)
    write_atomically(path, sheet_content(frame, Path(path)))


def sheet_content(frame: pd.DataFrame, path: Path) -> bytes:
    if format_of(path) != "text":
        return table_content(frame, path)
    guarded = frame.astype(object).map(_guarded).rename(columns=_guarded)
    # Without the mark, Excel reads UTF-8 as the computer's own encoding.
    return text.content(guarded, path, "utf-8-sig")


def read_sheet(path: str | os.PathLike[str], needed: Sequence[str]) -> pd.DataFrame:
    """The sheet by line or row number, with "" for an empty cell. A text file gives only text."""
    path = Path(path)
    try:
        cells = read_file(path, Layout(needed=needed)).cells
    except TableError as error:  # Its remedies are options for a table of data.
        remedy = f"Save {str(path)!r} as .xlsx or as UTF-8 with commas, with its header on top."
        raise TableError(f"{error.problem} {remedy}") from None
    if format_of(path) == "text":
        cells = cells.map(_unguarded, na_action="ignore").rename(columns=_unguarded)
    if missing := [name for name in needed if name not in cells]:
        raise TableError(f"{str(path)!r} has no column {missing[0]!r}. Put it back.")
    return cells.astype(object).where(cells.notna(), "")


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
