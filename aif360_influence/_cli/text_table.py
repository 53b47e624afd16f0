"""Read a delimited file as text, so that its rows can be written back exactly as typed."""

from __future__ import annotations

import csv
import gzip
import io
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from .._tables.columns import fold
from .._tables.errors import Remedy, TableError
from .._utils.checks import listing

if TYPE_CHECKING:
    from _csv import Reader

MAX_BYTES = 2**30
_SEPARATORS = {",": ",", ";": ";", "\t": "tab", "|": "|", " ": "space"}
_HEADER_SEARCH_LINES = 30


class Layout(NamedTuple):
    separator: str = ","
    encoding: str = "utf-8"
    columns: list[str] | None = None
    skip_rows: int = 0


@dataclass(frozen=True)
class TextTable:
    """A file's lines, and its rows' cells by the number of the line that each starts on."""

    lines: list[str]
    cells: pd.DataFrame
    last_lines: dict[int, int]
    encoding: str

    def without(self, rows: Collection[int], path: Path) -> bytes:
        """The file as it was, minus these rows, compressed if ``path`` ends in .gz."""
        gone = {line for row in rows for line in range(row, self.last_lines[row] + 1)}
        text = "".join(line for number, line in enumerate(self.lines, 1) if number not in gone)
        content = text.encode(self.encoding)
        return gzip.compress(content, mtime=0) if _is_gzip(path) else content


def read_table(path: Path, layout: Layout, needed: list[str]) -> TextTable:
    """``needed`` names columns that must be there; they help to tell why a header is not found."""
    lines = list(io.StringIO(_read_text(path, layout.encoding), newline=""))
    plain = [*(line.removeprefix("\ufeff") for line in lines[:1]), *lines[1:]]
    records = _records(plain, layout)
    names = layout.columns or next(records, (0, 0, []))[2]
    if not names:
        raise TableError(f"{str(path)!r} is empty. Give a file with a header and rows.")
    if layout.columns is None and not _has_columns(names, needed):
        _explain_header(plain, layout, names, needed)
    names = [name.strip() or f"column {k}" for k, name in enumerate(names, 1)]
    rows: list[list[str]] = []
    last_lines = {}
    for first, last, cells in records:
        if len(cells) < len(names) or any(cell.strip() for cell in cells[len(names) :]):
            raise _ragged(first, cells, names, layout, is_first=not rows)
        if _has_columns(cells, names):
            raise TableError(
                f"Line {first} repeats the column names. Delete that line"
                + (", or leave out --columns." if layout.columns else ".")
            )
        rows.append(cells[: len(names)])
        last_lines[first] = last
    if not rows:
        raise TableError(f"{str(path)!r} has no rows under its header. Give a file with some.")
    index = pd.Index(list(last_lines), name="line")
    table = pd.DataFrame(rows, index=index, columns=names, dtype=object)
    return TextTable(lines, table, last_lines, layout.encoding)


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _read_text(path: Path, encoding: str) -> str:
    too_large = TableError(f"{str(path)!r} is over the limit of 1 GiB. Use a sample of its rows.")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    try:
        with gzip.open(path) if _is_gzip(path) else path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise too_large
        text = content.decode(encoding)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise TableError(
            f"{str(path)!r} is not a whole gzip file ({error}). Copy it again."
        ) from None
    except LookupError:
        raise TableError(f"The encoding {encoding!r} is not known. Try utf-8 or cp1252.") from None
    except UnicodeError as error:
        raise _not_text(path, encoding, str(error)) from None
    if "\0" in text:
        raise _not_text(path, encoding, "it holds zero bytes")
    return text


def _not_text(path: Path, encoding: str, cause: str) -> TableError:
    return TableError(
        f"{str(path)!r} is not text in the encoding {encoding} ({cause}). Save a workbook as CSV.",
        Remedy("read a Windows CSV", "encoding", "cp1252"),
        Remedy("read Excel's 'Unicode Text'", "encoding", "utf-16"),
    )


def _reader(lines: list[str], separator: str, strict: bool = False) -> Reader:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _records(lines: list[str], layout: Layout) -> Iterator[tuple[int, int, list[str]]]:
    """The first line, last line and cells of each row that is not empty."""
    reader = _reader(lines[layout.skip_rows :], layout.separator)
    last = layout.skip_rows
    try:
        for cells in reader:
            first, end = last + 1, layout.skip_rows + reader.line_num
            if end > first:  # a stray quote would swallow the rows after it
                list(_reader(lines[last:end], layout.separator, strict=True))
            last = end
            if any(cell.strip() for cell in cells):
                yield first, last, cells
    except csv.Error as error:
        raise TableError(
            f"Line {last + 1} has a quote that is not closed properly, or a very long cell "
            f"({error}). Mend that line."
        ) from None


def _has_columns(cells: list[str], names: list[str]) -> bool:
    # The first test is quick, and fails on nearly every row of data.
    return fold(names[0]) in fold(" ".join(cells)) and set(map(fold, names)) <= set(
        map(fold, cells)
    )


def _explain_header(lines: list[str], layout: Layout, names: list[str], needed: list[str]) -> None:
    """Raise if the needed columns appear with another separator or on another line, or nowhere."""
    for number, line in enumerate(lines[:_HEADER_SEARCH_LINES]):
        for separator, spelling in _SEPARATORS.items():
            if not _has_columns(next(_reader([line], separator), []), needed):
                continue
            remedies = []
            if separator != layout.separator:
                remedies.append(Remedy("split it so", "separator", spelling))
            if (
                any(above.strip() for above in lines[layout.skip_rows : number])
                or number < layout.skip_rows
            ):
                remedies.append(Remedy("start there", "skip-rows", str(number)))
            raise TableError(
                f"The header seems to be line {number + 1}, separated by {spelling!r}.", *remedies
            )
    if not set(map(fold, needed)) & set(map(fold, names)):
        raise TableError(
            f"The columns {listing(needed)} are not in the header, which has {listing(names, 60)}.",
            Remedy("name the columns of a file without a header", "columns", "A,B,C"),
            *_other_separator(names, layout),
        )


def _other_separator(cells: list[str], layout: Layout, least: int = 1) -> list[Remedy]:
    text = layout.separator.join(cells)
    likeliest = max(_SEPARATORS, key=text.count)
    if text.count(likeliest) < max(least, len(cells)) or likeliest == layout.separator:
        return []
    return [Remedy("split the line differently", "separator", _SEPARATORS[likeliest])]


def _ragged(
    line: int, cells: list[str], names: list[str], layout: Layout, is_first: bool
) -> TableError:
    remedies = _other_separator(cells, layout, least=len(names) - 1) if is_first else []
    if is_first and layout.columns:
        remedies.append(Remedy("pass over a title", "skip-rows", str(line)))
    advice = "Put quotes round a cell that holds the separator"
    if len(cells) < len(names):
        advice = "Complete the line, or delete it if it is a note"
    return TableError(
        f"Line {line} has {len(cells)} cell(s), but there are {len(names)} columns. {advice}.",
        *remedies,
    )
