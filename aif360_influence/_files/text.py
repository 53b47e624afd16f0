"""Read a delimited file as text, so that its rows can be written back exactly as typed."""

from __future__ import annotations

import gzip
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .._tables.errors import TableError
from .contract import Changes, Layout, column_names, no_rows
from .decoding import read_lines
from .formats import format_of, is_gzip, is_tab_separated
from .records import (
    cell_spans,
    cells_of_any_length,
    explain_header,
    has_columns,
    ragged,
    records,
    warn_of_swallowed_rows,
)

_MARK = "\ufeff"
# A float holds any number of this many digits exactly.
_EXACT_DIGITS = 15


@dataclass(frozen=True)
class TextFile:
    """``last_lines`` has the header and each row, by the number of the line that it starts on."""

    cells: pd.DataFrame
    lines: list[str]
    last_lines: dict[int, int]
    layout: Layout
    codec: str

    def values(self) -> pd.DataFrame:
        return pd.DataFrame({name: self._typed(self.cells[name]) for name in self.cells})

    def holds(self, path: Path) -> bool:
        needs_tabs = is_tab_separated(path) and self.layout.separator != "\t"
        return format_of(path) == "text" and not needs_tabs

    def edited(self, changes: Changes, path: Path) -> bytes:
        lines = self.lines.copy()
        replaced = dict.fromkeys(changes.removed, "")
        if changes.donors:
            column = list(self.cells).index(changes.label)
            for row, donor in changes.donors.items():
                record, source = self._record(row), self._record(donor)
                start, end = self._span(record, column)
                label = source[slice(*self._span(source, column))]
                replaced[row] = record[:start] + label + record[end:]
        if changes.weights is not None:
            for row, cell in self._new_column(changes.weights):
                if record := replaced.get(row, self._record(row)):
                    _, end = self._span(record, self.cells.shape[1] - 1)
                    replaced[row] = record[:end] + self.layout.separator + cell + record[end:]
        for row, record in replaced.items():
            last = self.last_lines[row]
            lines[row - 1 : last] = [record, *[""] * (last - row)]
        text = "".join(lines)
        if self.lines[0].startswith(_MARK):  # It would go with a first row that is removed.
            text = _MARK + text.removeprefix(_MARK)
        return _packed(text.encode(self.codec), path)

    def _record(self, row: int) -> str:
        return "".join(self.lines[row - 1 : self.last_lines[row]])

    def _span(self, record: str, column: int) -> tuple[int, int]:
        return cell_spans(record, self.layout.separator)[column]

    def _new_column(self, weights: pd.Series) -> Iterator[tuple[int, str]]:
        if self.layout.columns is None:
            yield min(self.last_lines), self._quoted(str(weights.name))
        for row, weight in zip(weights.index, weights.tolist(), strict=True):
            yield row, self._quoted(repr(weight).replace(".", self.layout.decimal))

    def _quoted(self, cell: str) -> str:
        if set(cell).isdisjoint(f'{self.layout.separator}"\r\n'):
            return cell
        return '"' + cell.replace('"', '""') + '"'

    def _typed(self, column: pd.Series) -> pd.Series:
        """Numbers only where nothing is lost by it: 007 and a 20-digit ID stay text."""
        column, mark = column.where(column != "", None), self.layout.decimal
        filled = column.dropna()
        plain = filled.str.fullmatch(rf"-?(?:0|[1-9][0-9]*)(?:{re.escape(mark)}[0-9]+)?")
        whole = not filled.str.contains(mark, regex=False).any()
        before_mark = filled.str.partition(mark, expand=False).map(lambda parts: len(parts[0]))
        if filled.empty or not plain.all() or before_mark.max() > _EXACT_DIGITS:
            return column
        numbers = column.str.replace(mark, ".", regex=False).astype(float)
        return numbers.astype("Int64") if whole else numbers


@cells_of_any_length()
def read_text(path: Path, layout: Layout, needed: Sequence[str]) -> TextFile:
    lines, codec = read_lines(path, layout)
    plain = [*(line.removeprefix(_MARK) for line in lines[:1]), *lines[1:]]
    if is_tab_separated(path) and layout.separator == "," and any("\t" in each for each in plain):
        layout = layout._replace(separator="\t")
    found, last_lines = records(plain, layout), {}
    header = layout.columns
    if header is None:
        first, last, header = next(found, (0, 0, []))
        last_lines[first] = last
        if not header:
            raise TableError(f"{str(path)!r} is empty. Give a file with a header and rows.")
        if not has_columns(header, needed):
            explain_header(plain, layout, header, needed)
    names = column_names(header)
    rows: dict[int, tuple[str, ...]] = {}
    for first, last, cells in found:
        if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
            raise ragged(first, cells, names, layout, is_first=not rows)
        if has_columns(cells, names):
            raise TableError(
                f"Line {first} repeats the column names. Delete that line"
                + (", or leave out --columns." if layout.columns else ".")
            )
        # Most cells repeat another, and sharing them saves most of the memory.
        rows[first] = tuple(map(sys.intern, cells[: len(names)]))
        last_lines[first] = last
    if not rows:
        raise no_rows(path)
    warn_of_swallowed_rows(lines, last_lines, layout.separator, len(names))
    index = pd.Index(list(rows), name="line")
    table = pd.DataFrame(list(rows.values()), index=index, columns=names, dtype=object)
    return TextFile(table, lines, last_lines, layout, codec)


def text_content(values: pd.DataFrame, path: Path, encoding: str = "utf-8") -> bytes:
    separator = "\t" if is_tab_separated(path) else ","
    # The csv module quotes a lone carriage return only if lines end in one.
    text = values.to_csv(index=False, sep=separator, lineterminator="\r\n")
    return _packed(text.encode(encoding), path)


def _packed(content: bytes, path: Path) -> bytes:
    return gzip.compress(content, mtime=0) if is_gzip(path) else content
