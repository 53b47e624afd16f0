"""Delimited text. pandas reads the cells, and edits are made in the text as it was typed."""

from __future__ import annotations

import codecs
import csv
import gzip
import io
import itertools
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas as pd

from .._tables.errors import Remedy, TableError
from .table_file import (
    HEADER_REMEDIES,
    MAX_BYTES,
    Changes,
    Layout,
    TableFile,
    among,
    check_bytes,
    format_of,
    suffix,
)

# A spreadsheet runs a cell of a text file that starts so, unless an apostrophe comes first.
# Apostrophes that are there already get one more, so that taking one off always undoes it.
_FORMULA = re.compile(r"'*\s*(?![-+][\d.,]*\Z)[-+=@]")
_MARK = "\ufeff"
_SEPARATOR = Remedy("split lines at another mark, such as ';', tab or space", "separator", "MARK")


@dataclass(frozen=True)
class TextFile(TableFile):
    """``header`` is the number of its first line, if there is one."""

    text: str
    codec: str
    layout: Layout
    header: int | None

    @property
    def extras(self) -> list[str]:
        return ["the lines above it"] * bool(self.layout.skip_rows)

    def values(self) -> pd.DataFrame:
        return pd.DataFrame({name: self._typed(self.cells[name]) for name in self.cells})

    def as_pandas(self) -> pd.DataFrame:
        rows, layout = self._rows(), self.layout
        text = "".join(rows[row] for row in [self.header, *self.cells.index] if row)
        marks: Any = {"sep": layout.separator, "decimal": layout.decimal}
        frame = pd.read_csv(io.StringIO(text), names=layout.columns, index_col=False, **marks)
        return frame.set_axis(self.cells.index)

    def edited(self, changes: Changes, path: Path) -> bytes | None:
        separator = self.layout.separator
        if format_of(path) != "text" or _separator(path, separator) != separator:
            return None
        rows, names = self._rows(), list(self.cells.columns)

        def span(row: int, name: str) -> slice:
            return _span(rows[row], separator, names.index(name))

        label = changes.label
        labels = {row: rows[donor][span(donor, label)] for row, donor in changes.donors.items()}
        labels |= {row: self._quoted(self.spelt(each)) for row, each in changes.amounts.items()}
        for row, cell in labels.items():
            old = span(row, label)
            rows[row] = rows[row][: old.start] + cell + rows[row][old.stop :]
        if changes.weights is not None:
            column = changes.weights.map(self.spelt)
            heading = [(self.header, str(column.name))] if self.header else []
            for row, cell in [*heading, *zip(column.index, column, strict=True)]:
                end = span(row, names[-1]).stop
                rows[row] = rows[row][:end] + separator + self._quoted(cell) + rows[row][end:]
        for row in changes.removed:
            del rows[row]
        return _packed("".join(rows.values()).encode(self.codec), path)

    def spelt(self, number: float) -> str:
        return str(number).replace(".", self.layout.decimal)

    def _rows(self) -> dict[int, str]:
        """The text of each row by its first line. All that is above the table is row 0."""
        lines, start = _lines(self.text).readlines(), self.layout.skip_rows
        rows = {0: _MARK * self.text.startswith(_MARK) + "".join(lines[:start])}
        for first, last, _ in records(lines, self.layout.separator, start):
            rows[first] = "".join(lines[first - 1 : last])
        return rows

    def _quoted(self, cell: str) -> str:
        if set(cell).isdisjoint(f'{self.layout.separator}"\r\n'):
            return cell
        return '"' + cell.replace('"', '""') + '"'

    def _typed(self, column: pd.Series) -> pd.Series:
        """Numbers only where nothing is lost by it: not 007, 16 digits, or 1.1 beside 1.10."""
        whole, mark, filled = r"-?(?:0|[1-9][0-9]{0,14})", self.layout.decimal, column.dropna()
        if filled.empty or not filled.str.fullmatch(rf"{whole}(?:{re.escape(mark)}[0-9]+)?").all():
            return column
        written = column.str.replace(mark, ".", regex=False)
        numbers, distinct = written.astype(float), written.dropna().unique()
        is_exact = all(Decimal(each) == Decimal(repr(float(each))) for each in distinct)
        fractions = [each for each in distinct if float(each) % 1]
        if not is_exact or len(set(map(float, fractions))) < len(fractions):
            return column
        return numbers.astype("Int64") if filled.str.fullmatch(whole).all() else numbers


def read(path: Path, layout: Layout) -> TextFile:
    text, codec = _decoded(path, layout.encoding)
    if layout.separator == ",":
        layout = layout._replace(separator=_separator(path, ","))
    lines, header, start, names = _lines(text), None, layout.skip_rows, layout.columns
    if names is None:
        filled = (row for row in records(lines, layout.separator, start) if "".join(row[2]).strip())
        header, start, names = next(filled, (None, start, []))
    else:
        for _ in range(start):
            lines.readline()
    names = layout.names(names, _SEPARATOR, *HEADER_REMEDIES)
    count = text.count("\n") + (not text.endswith("\n")) - start
    layout.check_size(count, len(names))
    wanted = among(names, layout.needed) if layout.only_needed else names
    try:
        cells = _parsed(lines, layout.separator, names, wanted)
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        with warnings.catch_warnings(action="ignore"):
            last = max(first_lines(_lines(text), layout.separator, start, len(names)))
        raise TableError(
            f"The rows make no table ({str(error).strip()}). Close any quote left open on line "
            f"{last}, and give each row as many cells as the header."
        ) from None
    if len(cells) == count and cells[names[-1]].notna().all():  # Each line is a whole row.
        cells.index = pd.RangeIndex(start + 1, start + 1 + count, name="line")
    else:
        numbers = first_lines(_lines(text), layout.separator, start, len(names))
        cells = cells.set_axis(pd.Index(numbers, name="line")).drop(index=0, errors="ignore")
    _refuse_second_header(cells[wanted])
    return TextFile(cells, text, codec, layout, header)


def content(values: pd.DataFrame, path: Path, encoding: str = "utf-8") -> bytes:
    # The csv module quotes a lone carriage return only if lines end in one.
    text = values.to_csv(index=False, sep=_separator(path, ","), lineterminator="\r\n")
    return _packed(text.encode(encoding), path)


def _decoded(path: Path, encoding: str) -> tuple[str, str]:
    """The text with any byte-order mark, and the codec that makes the same bytes of it again."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        check_bytes(path, len(raw))
        codec = codecs.lookup(encoding).name.removesuffix("-sig")
        if codec in ("utf-16", "utf-32"):
            codec += "-be" if raw.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "-le"
        return raw.decode(codec), codec
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise TableError(
            f"{str(path)!r} is not a whole gzip file ({error}). Copy it again."
        ) from None
    except (LookupError, UnicodeDecodeError) as error:
        raise TableError(
            f"{str(path)!r} cannot be read as text ({error}).",
            Remedy("read a Windows CSV", "encoding", "cp1252"),
            Remedy("read Excel's 'Unicode Text'", "encoding", "utf-16"),
        ) from None


def _lines(text: str) -> io.TextIOWrapper:
    """A StringIO would take four bytes a character."""
    return io.TextIOWrapper(io.BytesIO(text.removeprefix(_MARK).encode()), "utf-8", newline="")


def _parsed(
    lines: io.TextIOWrapper, separator: str, names: list[str], as_text: list[str]
) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        warnings.simplefilter("error", pd.errors.ParserWarning)
        return pd.read_csv(
            lines,
            sep=separator,
            names=names,
            index_col=False,
            dtype=dict.fromkeys(as_text, object),
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            skip_blank_lines=False,
        )


def _refuse_second_header(cells: pd.DataFrame) -> None:
    for name in cells.columns:
        cells = cells[cells[name] == name]
    if len(cells):
        raise TableError(
            f"Line {cells.index[0]} repeats the column names. Delete that line, or leave out "
            "--columns if it is the file's header."
        )


def _separator(path: Path, otherwise: str) -> str:
    return "\t" if suffix(path) == ".tsv" else otherwise


def _packed(raw: bytes, path: Path) -> bytes:
    return gzip.compress(raw, mtime=0) if path.suffix.lower() == ".gz" else raw


def records(
    lines: Iterable[str], separator: str, start: int = 0
) -> Iterator[tuple[int, int, list[str]]]:
    """The first line, last line and cells of each row after line ``start``, empty ones too."""
    rest = itertools.islice(lines, start, None)
    rows = csv.reader(rest, delimiter=separator, skipinitialspace=True)
    limit, last = csv.field_size_limit(MAX_BYTES), start
    try:
        for cells in rows:
            first, last = last + 1, start + rows.line_num
            yield first, last, cells
    finally:  # The limit is global.
        csv.field_size_limit(limit)


def first_lines(lines: Iterable[str], separator: str, start: int, width: int) -> list[int]:
    """Where each row starts, or 0 if it is empty.

    pandas would silently pad a short row, and let stray quotes join several.
    """
    firsts = []
    for first, last, cells in records(lines, separator, start):
        firsts.append(first if "".join(cells).strip() else 0)
        if len(cells) != width and "".join(cells[width:] or cells).strip():
            raise TableError(
                f"Line {first} has {len(cells)} cell(s), but there are {width} columns. Complete "
                "it, close its quotes, quote a cell that holds the separator, or delete a note."
            )
        joined = [cell.splitlines() for cell in cells if last > first]
        if any(parts[1:] and _are_rows(parts, separator, len(cells)) for parts in joined):
            raise TableError(
                f"Lines {first} to {last} are rows, but a quote left open on line {first} joins "
                "them into one. Delete stray quotes, or close each in its own line."
            )
    return firsts


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether the lines of one cell are the end of a row, any whole rows, and the start of one."""
    rows = [lines[0] + lines[-1], *filter(None, lines[1:-1])]
    return all(row.count(separator) == width - 1 for row in rows)


def _span(record: str, separator: str, position: int) -> slice:
    """Where a cell stands in a row's text, with its quotes.

    A cell ends at the first separator after all those that it and the cells before it hold.
    """
    mark, start = re.compile(f"{re.escape(separator)} *"), len(record) - len(record.lstrip(" "))
    ((*_, cells),) = records([record], separator)
    marks = [(start, start), *(found.span() for found in mark.finditer(record, start))]
    marks.append((len(record.rstrip("\r\n")), 0))
    passed = [0, *itertools.accumulate(1 + len(mark.findall(cell)) for cell in cells)]
    return slice(marks[passed[position]][1], marks[passed[position + 1]][0])


def guarded(values: pd.DataFrame) -> pd.DataFrame:
    """With an apostrophe before any text that a spreadsheet would run."""

    def guard(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    values = values.rename(columns=guard)
    for name, column in values.items():
        if column.dtype.kind == "O" and any(guard(cell) is not cell for cell in column):
            values[name] = pd.Series(map(guard, column), column.index, object)
    return values


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
