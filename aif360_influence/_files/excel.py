"""Excel workbooks. No library keeps one whole, so an edited table is written as a new one."""

from __future__ import annotations

import datetime as dt
import io
import math
import zipfile
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell

from .._tables.errors import Remedy, TableError
from .._utils.checks import listing
from .table_file import HEADER_REMEDIES, Layout, TableFile, check_bytes

_MAX_SHEET_ROWS = 2**20
_MAX_CELL_LENGTH = 32_767
# Excel shows a longer whole number with zeros for its last digits.
_LONG_NUMBER = 10**15
_FIRST_YEAR = 1900


class _Error(str):
    """A stored error such as #N/A, as against that text."""


class WorkbookFile(TableFile):
    def as_pandas(self) -> pd.DataFrame:
        """pandas parses a sheet's cells as it does those of a text file."""
        text = io.StringIO(self.cells.to_csv(index=False))
        return pd.read_csv(text).set_axis(self.cells.index)


def read(path: Path, layout: Layout) -> WorkbookFile:
    raw = io.BytesIO(path.read_bytes())
    try:
        check_bytes(path, sum(member.file_size for member in zipfile.ZipFile(raw).infolist()))
        stored, typed = (load_workbook(raw, read_only=True, data_only=way) for way in (True, False))
        title = _sheet_title(stored, layout.sheet)
        for book in (stored, typed):
            book[title].reset_dimensions()  # Some programs record a size that is too small.
        rows = [list(map(_value, *pair)) for pair in zip(stored[title], typed[title], strict=True)]
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise TableError(
            f"{str(path)!r} is not an .xlsx workbook ({error}). Save it as one, without a password."
        ) from None
    grid = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="row"), dtype=object)
    grid = grid.iloc[layout.skip_rows :].dropna(how="all").dropna(axis=1, how="all")
    header = layout.columns
    if header is None:
        header, grid = list(grid.head(1).to_numpy().ravel()), grid.iloc[1:]
    others = [Remedy("read another sheet", "sheet", n) for n in stored.sheetnames if n != title]
    names = layout.names(header, *others[:3], *HEADER_REMEDIES)
    if len(names) != grid.shape[1]:
        raise TableError(f"{len(names)} names were given for {grid.shape[1]} columns. Name each.")
    layout.check_size(*grid.shape)
    # pandas' own type for text would forget which cells are errors.
    columns = (
        cells if any(isinstance(cell, _Error) for cell in cells) else cells.infer_objects()
        for _, cells in grid.items()
    )
    return WorkbookFile(pd.DataFrame(dict(zip(names, columns, strict=True))))


def check_fits(values: pd.DataFrame) -> None:
    def unfit(cell: object) -> bool:
        return isinstance(cell, str) and bool(
            len(cell) > _MAX_CELL_LENGTH or ILLEGAL_CHARACTERS_RE.search(cell)
        )

    remedy = "Write .csv or .parquet instead."
    if len(values) >= _MAX_SHEET_ROWS:
        raise TableError(
            f"There are {len(values):,} rows; a workbook holds {_MAX_SHEET_ROWS - 1:,}. {remedy}"
        )
    if names := [name for name, cells in values.items() if any(map(unfit, [name, *cells]))]:
        raise TableError(
            f"A workbook cannot hold the text in {listing(names)}, which has a control character "
            f"or over {_MAX_CELL_LENGTH:,} characters in a cell. {remedy}"
        )


def content(values: pd.DataFrame, path: Path) -> bytes:
    check_fits(values)
    book, buffer = Workbook(), io.BytesIO()
    sheet = book.worksheets[0]
    sheet.freeze_panes = "A2"
    for row in [map(str, values.columns), *values.itertuples(index=False)]:
        sheet.append([_cell(sheet, _storable(value)) for value in row])
    book.save(buffer)
    return buffer.getvalue()


def _sheet_title(book: Workbook, name: str | None) -> str:
    titles = [sheet.title for sheet in book.worksheets]
    if name is not None and name not in titles:
        raise TableError(f"The workbook has no sheet {name!r}. Its sheets: {listing(titles)}.")
    return name or min(titles, key=lambda title: book[title].sheet_state != "visible")


def _value(stored: Any, typed: Any) -> Any:
    # A stored value that is empty text has the type "str".
    if typed.data_type == "f" and stored.value is None and stored.data_type != "str":
        raise TableError(
            f"The formula in {typed.coordinate} has no stored value. Open the workbook in a "
            "spreadsheet program and save it."
        )
    if stored.data_type == "e" and stored.value:
        return _Error(stored.value)
    return None if stored.value == "" else stored.value


def _cell(sheet: Any, value: Any) -> Cell:
    """Left alone, openpyxl makes formulas of some text, and drops a float's last digit."""
    is_number = type(value) in (int, float)
    cell = Cell(sheet, value=repr(value) if is_number else value)
    if is_number or type(value) is str:
        cell.data_type = "n" if is_number else "s"
    return cell


def _storable(value: Any) -> Any:
    """The value as a type that Excel has, or else as text."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        value = float(value)
    if isinstance(value, dt.date | dt.time):
        early = getattr(value, "year", _FIRST_YEAR) < _FIRST_YEAR
        return value.isoformat() if early or getattr(value, "tzinfo", None) else value
    if isinstance(value, int | float):
        fits = abs(value) < (_LONG_NUMBER if isinstance(value, int) else math.inf)
        return value if fits else str(value)
    return value if isinstance(value, _Error | dt.timedelta) else str(value)
