"""Put values into a workbook's cells so that they come out the same."""

from __future__ import annotations

import datetime as dt
import io
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from .._tables.errors import TableError
from .._utils.checks import listing

_MAX_SHEET_ROWS = 2**20
_MAX_CELL_LENGTH = 32_767
# Excel shows a longer whole number with zeros for its last digits.
_LONG_NUMBER = 10**15
_FIRST_YEAR = 1900


def put(cell: Any, value: Any) -> None:
    """Left alone, openpyxl makes formulas and errors of some text."""
    cell.value = value
    if isinstance(value, str):
        cell.data_type = "s"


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


def workbook_content(values: pd.DataFrame) -> bytes:
    check_fits(values)
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.freeze_panes = "A2"
    for column, (name, cells) in enumerate(values.items(), 1):
        for row, value in enumerate([str(name), *cells], 1):
            put(sheet.cell(row, column), _storable(value))
    return saved(book)


def all_cells(book: Workbook) -> Iterator[Any]:
    for sheet in book.worksheets:
        for row in sheet.iter_rows():
            yield from row


def saved(book: Workbook) -> bytes:
    # openpyxl rounds a number to 16 digits, one too few for a float, unless it is given as text.
    for cell in all_cells(book):
        if type(cell.value) in (int, float):
            cell.value = repr(cell.value)
            cell.data_type = "n"
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def _storable(value: Any) -> Any:
    """The value as a type that Excel has, or else as text."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        value = float(value)
    if isinstance(value, dt.date | dt.time):
        fits = (
            not getattr(value, "tzinfo", None) and getattr(value, "year", math.inf) >= _FIRST_YEAR
        )
        return value if fits else value.isoformat()
    if isinstance(value, int):
        return value if abs(value) < _LONG_NUMBER else str(value)
    return value if isinstance(value, float) and math.isfinite(value) else str(value)
