"""Excel workbooks. openpyxl keeps most of one, and a note names what it does not."""

from __future__ import annotations

import copy
import datetime as dt
import io
import itertools
import math
import zipfile
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
from openpyxl.worksheet.cell_range import CellRange

from .._tables.errors import Remedy, TableError
from .._utils.alerts import warn
from .._utils.checks import listing
from ..exceptions import DataWarning
from .table_file import HEADER_REMEDIES, Changes, Layout, TableFile, check_bytes, format_of

_MAX_SHEET_ROWS = 2**20
_MAX_CELL_LENGTH = 32_767
# Excel shows a longer whole number with zeros for its last digits.
_LONG_NUMBER = 10**15
_FIRST_YEAR = 1900


class _Error(str):
    """A stored error such as #N/A, as against that text."""


@dataclass(frozen=True)
class WorkbookFile(TableFile):
    """``places`` has each column's number in the sheet, and ``header`` that of the header's row."""

    raw: bytes
    title: str
    others: list[str]
    header: int | None
    places: list[int]
    has_title: bool

    @property
    def extras(self) -> list[str]:
        sheets = [f"the sheet(s) {listing(self.others)}"] * bool(self.others)
        return sheets + ["the rows above it"] * self.has_title

    def edited(self, changes: Changes, path: Path) -> bytes | None:
        if format_of(path) != "excel":
            return None
        book = load_workbook(io.BytesIO(self.raw), rich_text=True)
        sheet, lost = book[self.title], []
        # openpyxl stores no value beside a formula, so no program could read the table.
        if formulas := [cell for row in sheet for cell in row if cell.data_type == "f"]:
            stored = load_workbook(io.BytesIO(self.raw), data_only=True)[self.title]
            for cell in formulas:
                _copy(stored[cell.coordinate], cell)
            lost.append(f"the formulas in {self.title!r}, whose values stay")
        self._edit(sheet, changes)
        content = _saved(book)
        if len(changes.removed) and self.others:
            lost.append("any other sheet's references to rows that moved up")
        if parts := sorted(_folders(self.raw) - _folders(content)):
            lost.append(f"its parts {listing(parts)}")
        if lost:
            warn(DataWarning(f"{str(path)!r} does not keep {'; nor '.join(lost)}."))
        return content

    def _edit(self, sheet: Any, changes: Changes) -> None:
        label = dict(zip(self.cells, self.places, strict=True)).get(changes.label)
        donors = {row: copy.copy(sheet.cell(row, label)) for row in set(changes.donors.values())}
        for row, donor in changes.donors.items():
            _copy(donors[donor], sheet.cell(row, label))
        for row, amount in changes.amounts.items():
            sheet.cell(row, label, amount)
        if (weights := changes.weights) is not None:
            place, heading = (
                sheet.max_column + 1,
                {self.header: weights.name} if self.header else {},
            )
            for line, value in (heading | weights.to_dict()).items():
                _copy(_cell(sheet, value), sheet.cell(line, place))
        if removed := sorted(changes.removed):
            last, width = sheet.max_row, sheet.max_column
            for gone, (row, end) in enumerate(itertools.pairwise([*removed, last + 1]), 1):
                if end > row + 1:
                    sheet.move_range(CellRange(None, 1, row + 1, width, end - 1), rows=-gone)
            sheet.delete_rows(last - len(removed) + 1, len(removed))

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
    width = max(map(len, rows), default=0)
    rows = [row + [None] * (width - len(row)) for row in rows]
    grid = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="row"), dtype=object)
    grid = grid.iloc[layout.skip_rows :].dropna(how="all").dropna(axis=1, how="all")
    names, header = layout.columns, None
    if names is None:
        names, header = list(grid.head(1).to_numpy().ravel()), next(iter(grid.index), None)
        grid = grid.iloc[1:]
    others = [name for name in stored.sheetnames if name != title]
    remedies = (Remedy("read another sheet", "sheet", name) for name in others[:3])
    names = layout.names(names, *remedies, *HEADER_REMEDIES)
    if len(names) != grid.shape[1]:
        raise TableError(f"{len(names)} names were given for {grid.shape[1]} columns. Name each.")
    layout.check_size(*grid.shape)
    # pandas' own type for text would forget which cells are errors.
    columns = (
        cells if any(isinstance(cell, _Error) for cell in cells) else cells.infer_objects()
        for _, cells in grid.items()
    )
    table, places = (
        pd.DataFrame(dict(zip(names, columns, strict=True))),
        [int(k) + 1 for k in grid.columns],
    )
    return WorkbookFile(
        table, raw.getvalue(), title, others, header, places, bool(layout.skip_rows)
    )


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
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.freeze_panes = "A2"
    for row in [map(str, values.columns), *values.itertuples(index=False)]:
        sheet.append([_cell(sheet, _storable(value)) for value in row])
    return _saved(book)


def _saved(book: Workbook) -> bytes:
    for cell in (cell for sheet in book.worksheets for row in sheet for cell in row):
        if cell.data_type == "n" and isinstance(cell.value, int | float):
            # Left alone, openpyxl drops a float's last digit.
            cell.value, cell.data_type = repr(cell.value), "n"
        if cell.hyperlink:
            cell.hyperlink.ref = cell.coordinate
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _folders(raw: bytes) -> set[str]:
    """The kinds of part that a workbook has, such as "drawings" or "slicers"."""
    paths = (name.split("/") for name in zipfile.ZipFile(io.BytesIO(raw)).namelist())
    return {each[1] for each in paths if len(each) > 2} - {"_rels", "printerSettings"}


def _copy(source: Cell, target: Cell) -> None:
    target.value, target.data_type = source.value, source.data_type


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
    """Left alone, openpyxl makes formulas of some text."""
    cell = Cell(sheet, value=value)
    if type(value) is str:
        cell.data_type = "s"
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
        fine = getattr(value, "microsecond", 0) % 1000 or getattr(value, "nanosecond", 0)
        return value.isoformat() if early or fine or getattr(value, "tzinfo", None) else value
    if isinstance(value, int | float):
        fits = abs(value) < (_LONG_NUMBER if isinstance(value, int) else math.inf)
        return value if fits else str(value)
    return value if isinstance(value, _Error | dt.timedelta) else str(value)
