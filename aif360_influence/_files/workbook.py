"""Excel workbooks. One sheet holds the table; the other sheets and the formatting are kept."""

from __future__ import annotations

import bisect
import io
import itertools
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl import Workbook, load_workbook
from openpyxl.worksheet.cell_range import CellRange

from .._tables.errors import Remedy, TableError
from .._utils.alerts import warn
from .._utils.checks import listing
from ..exceptions import DataWarning
from .contract import Changes, Layout, check_bytes, column_names, no_rows
from .formats import format_of
from .records import HEADER_SEARCH_LINES, has_columns
from .workbook_cells import all_cells, put, saved

_Rows = dict[int, tuple[Any, ...]]


@dataclass(frozen=True)
class WorkbookFile:
    """``places`` gives each column's number in the sheet. ``header`` is a row's, if any."""

    cells: pd.DataFrame
    content: bytes
    sheet: str
    header: int | None
    places: dict[str, int]

    def values(self) -> pd.DataFrame:
        return self.cells

    def holds(self, path: Path) -> bool:
        return format_of(path) == "excel"

    def edited(self, changes: Changes, path: Path) -> bytes:
        book = _with_values_for_formulas(self.content)
        sheet = book[self.sheet]
        # A merged range would stay where it is, and hide the cells that move into it.
        for merged in list(sheet.merged_cells.ranges):
            if merged.max_row >= self.cells.index[0]:
                sheet.unmerge_cells(merged.coord)
        place = self.places.get(changes.label)
        labels = {row: sheet.cell(donor, place).value for row, donor in changes.donors.items()}
        for row, label in labels.items():
            put(sheet.cell(row, place), label)
        if changes.weights is not None:
            place = max(self.places.values()) + 1
            heading = [(self.header, changes.weights.name)] if self.header else []
            for number, value in [*heading, *changes.weights.items()]:
                put(sheet.cell(number, place), value)
        _delete_rows(sheet, sorted(changes.removed))
        for cell in all_cells(book):
            if cell.hyperlink:
                cell.hyperlink.ref = cell.coordinate
        return saved(book)


def read_workbook(path: Path, layout: Layout, needed: Sequence[str]) -> WorkbookFile:
    content = path.read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_bytes(path, sum(member.file_size for member in archive.infolist()))
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheet = _chosen_sheet(book, layout.sheet)
        rows = _filled_rows(sheet, layout)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise TableError(
            f"{str(path)!r} is not an .xlsx workbook ({error}). Save it as one, without a password."
        ) from None
    numbers = [number for number in rows if number > layout.skip_rows]
    header = numbers.pop(0) if numbers and layout.columns is None else None
    if layout.columns is None and not _names_all(rows.get(header or 0, ()), needed):
        _explain_header(book, sheet.title, rows, needed)
    if not numbers:
        raise no_rows(path)
    padded = list(zip(*itertools.zip_longest(*rows.values()), strict=True))
    grid = pd.DataFrame(padded, pd.Index(list(rows), name="row"), dtype=object)
    grid = grid.loc[layout.skip_rows + 1 :].dropna(axis=1, how="all")
    names = column_names(layout.columns or grid.iloc[0].where(grid.iloc[0].notna(), ""))
    if len(names) != grid.shape[1]:
        raise TableError(f"{len(names)} names were given for {grid.shape[1]} columns. Name each.")
    places = {name: int(place) + 1 for name, place in zip(names, grid.columns, strict=True)}
    cells = grid.loc[numbers].set_axis(names, axis=1).infer_objects()
    if cells.isna().any(axis=None):
        _warn_of_bare_formulas(content, sheet.title, layout, cells, places)
    return WorkbookFile(cells, content, sheet.title, header, places)


def _chosen_sheet(book: Workbook, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None and name not in sheets:
        raise TableError(f"The workbook has no sheet {name!r}. Its sheets: {listing(sheets)}.")
    shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    return sheets[name] if name else next(shown, book.worksheets[0])


def _filled_rows(sheet: Any, layout: Layout) -> _Rows:
    sheet.reset_dimensions()  # Some programs record a size that is too small.
    rows = {}
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(str(cell).strip() for cell in row if cell is not None):
            layout.check_size(0, len(row) - row.count(None))
            rows[number] = row
    return rows


def _names_all(row: Sequence[Any], needed: Sequence[str]) -> bool:
    return has_columns([str(cell) for cell in row], needed)


def _explain_header(book: Workbook, title: str, rows: _Rows, needed: Sequence[str]) -> None:
    """Raise if the needed columns are on another row, or if there are other sheets to try."""
    for number, row in itertools.islice(rows.items(), HEADER_SEARCH_LINES):
        if _names_all(row, needed):
            start = Remedy("start there", "skip-rows", str(number - 1))
            raise TableError(f"The header seems to be row {number}.", start)
    if others := [name for name in book.sheetnames if name != title]:
        raise TableError(
            f"The sheet {title!r} does not have all of the columns {listing(needed)}. The other "
            f"sheets: {listing(others)}.",
            Remedy("read another", "sheet", others[0]),
        )


def _warn_of_bare_formulas(
    content: bytes, title: str, layout: Layout, cells: pd.DataFrame, places: dict[str, int]
) -> None:
    """A formula has a stored value only if a spreadsheet program has saved the file."""
    written = _filled_rows(load_workbook(io.BytesIO(content), read_only=True)[title], layout)
    names = [
        name
        for name, place in places.items()
        if any(any(written[row][place - 1 : place]) for row in cells.index[cells[name].isna()])
    ]
    if names:
        warn(
            DataWarning(
                f"Formulas in {listing(names)} have no stored value, and count as blank. If they "
                "should have one, open the workbook in a spreadsheet program and save it."
            )
        )


def _with_values_for_formulas(content: bytes) -> Workbook:
    """openpyxl saves a formula or its value, never both. A repair was made for the values."""
    book = load_workbook(io.BytesIO(content))
    formulas = [cell for cell in all_cells(book) if cell.data_type == "f"]
    if not formulas:
        return book
    values, replaced = load_workbook(io.BytesIO(content), data_only=True), 0
    for cell in formulas:
        if (value := values[cell.parent.title][cell.coordinate].value) is not None:
            put(cell, value)
            replaced += 1
    if replaced:
        warn(DataWarning(f"{replaced:,} formula(s) in the workbook are written as their values."))
    return book


def _delete_rows(sheet: Any, rows: list[int]) -> None:
    """Move each run of kept rows once. ``delete_rows`` moves all the rest for each row."""
    if not rows:
        return
    height, width = sheet.max_row, sheet.max_column
    for gone, (above, below) in enumerate(itertools.pairwise([*rows, height + 1]), 1):
        if below > above + 1:
            run = CellRange(min_col=1, min_row=above + 1, max_col=width, max_row=below - 1)
            sheet.move_range(run, rows=-gone, translate=True)
    sheet.delete_rows(height - len(rows) + 1, len(rows))
    tables = list(sheet.tables.values())
    for area in (sheet.auto_filter, *tables, *(table.autoFilter for table in tables)):
        if area is not None and area.ref:
            cells = CellRange(area.ref)
            cells.min_row -= bisect.bisect_left(rows, cells.min_row)
            cells.max_row = max(cells.min_row, cells.max_row - bisect.bisect(rows, cells.max_row))
            area.ref = cells.coord
