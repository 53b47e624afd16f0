"""Delimited text. pandas reads the cells, and edits are made in the text as it was typed."""

from __future__ import annotations

import codecs
import gzip
import io
import itertools
import re
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from .._tables.columns import BLANKS, fold
from .._tables.errors import Remedy, TableError
from .formats import format_of
from .records import cell_spans, first_lines, records
from .table_file import (
    HEADER_REMEDIES,
    MAX_BYTES,
    Changes,
    Layout,
    TableFile,
    among,
    check_bytes,
    suffix,
)

# 1.169 is not among these, as its point may be a thousands mark.
_FRACTION = re.compile(r"-?(?:0\.\d+|\d+\.(?:\d\d?|\d{4,}))")
_NO_NUMBER = ["", "NA", "N/A", "NaN", "nan", "NULL", "null"]
_MARK = "\ufeff"
_SEPARATOR = Remedy("split lines at another mark, such as ';', tab or space", "separator", "MARK")


@dataclass(frozen=True)
class TextFile(TableFile):
    """``header`` is the number of its first line, if there is one."""

    text: str
    codec: str
    layout: Layout
    header: int | None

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
            return slice(*cell_spans(rows[row], separator)[names.index(name)])

        label = changes.label
        labels = {row: rows[donor][span(donor, label)] for row, donor in changes.donors.items()}
        for row, cell in labels.items():
            old = span(row, label)
            rows[row] = rows[row][: old.start] + cell + rows[row][old.stop :]
        if changes.weights is not None:
            column = changes.weights.map(lambda w: repr(float(w)).replace(".", self.layout.decimal))
            heading = [(self.header, str(column.name))] if self.header else []
            for row, cell in [*heading, *zip(column.index, column, strict=True)]:
                end = span(row, names[-1]).stop
                rows[row] = rows[row][:end] + separator + self._quoted(cell) + rows[row][end:]
        for row in changes.removed:
            del rows[row]
        return _packed("".join(rows.values()).encode(self.codec), path)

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
        """Numbers only where nothing is lost by it: 007 and an ID of over 15 digits stay text."""
        whole, mark, filled = r"-?(?:0|[1-9][0-9]{0,14})", self.layout.decimal, column.dropna()
        if filled.empty or not filled.str.fullmatch(rf"{whole}(?:{re.escape(mark)}[0-9]+)?").all():
            return column
        numbers = column.str.replace(mark, ".", regex=False).astype(float)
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
    wanted = _types(text, layout, start, names)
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
    _refuse_second_header(cells[list(wanted)])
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


def _types(text: str, layout: Layout, start: int, names: list[str]) -> dict[str, Any]:
    """The columns that stay text. pandas is quicker with fractions, and words as categories."""
    if not layout.only_needed:
        return dict.fromkeys(names, object)
    head = itertools.islice(records(_lines(text[: 2**16]), layout.separator, start), 100)
    cells = [pair for *_, row in head for pair in zip(names, row, strict=False)]
    plain = {name for name, cell in cells if layout.decimal == "." and _FRACTION.fullmatch(cell)}
    unsure = {name for name, cell in cells if not cell[:1].isalpha() or fold(cell) in BLANKS}
    kept = [n for n in among(names, layout.needed) if n not in among(plain, layout.numbers)]
    return {name: object if name in unsure else "category" for name in kept}


def _parsed(
    lines: io.TextIOWrapper, separator: str, names: list[str], as_text: dict[str, Any]
) -> pd.DataFrame:
    # One place more, for rows that end in a separator.
    blanks: Any = {k: [""] if n in as_text else _NO_NUMBER for k, n in enumerate([*names, ""])}
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        warnings.simplefilter("error", pd.errors.ParserWarning)
        return pd.read_csv(
            lines,
            sep=separator,
            names=names,
            index_col=False,
            dtype=as_text,
            keep_default_na=False,
            na_values=blanks,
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
