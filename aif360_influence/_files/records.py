"""Split lines into rows and cells, and say why when they make no table."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .._tables.columns import fold
from .._tables.errors import Remedy, TableError
from .._utils.alerts import warn
from .._utils.checks import listing
from ..exceptions import DataWarning
from .contract import MAX_BYTES, Layout

if TYPE_CHECKING:
    from _csv import Reader

HEADER_SEARCH_LINES = 30
_SEPARATORS = {",": ",", ";": ";", "\t": "tab", "|": "|", " ": "space"}


@contextmanager
def cells_of_any_length() -> Iterator[None]:
    """The csv module's limit is global, so it is put back."""
    limit = csv.field_size_limit(MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def reader(lines: list[str], separator: str, strict: bool = False) -> Reader:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def cell_spans(record: str, separator: str) -> list[tuple[int, int]]:
    """Where each cell that ``reader`` finds stands in a row's text, with its quotes."""
    cell = re.compile(rf' *+((?:"(?:[^"]++|"")*+")?[^{re.escape(separator)}\r\n]*+)')
    spans, start = [], int(record.startswith("\ufeff"))
    while found := cell.match(record, start):
        spans.append(found.span(1))
        if not record.startswith(separator, found.end()):
            break
        start = found.end() + 1
    return spans


def records(lines: list[str], layout: Layout) -> Iterator[tuple[int, int, list[str]]]:
    """The first line, last line and cells of each row that is not empty."""
    # With one more line, a quote left open in the last row runs on, and is caught as others are.
    rows = reader([*lines[layout.skip_rows :], "\n"], layout.separator)
    last = layout.skip_rows
    try:
        for cells in rows:
            first, end = last + 1, layout.skip_rows + rows.line_num
            if end > first:  # a stray quote would swallow the rows after it
                list(reader(lines[last:end], layout.separator, strict=True))
            last = end
            if any(map(str.strip, cells)):
                yield first, last, cells
    except csv.Error as error:
        raise TableError(
            f"Line {last + 1} has a quote that is not closed properly ({error}). Mend that line."
        ) from None


def warn_of_swallowed_rows(
    lines: list[str], last_lines: dict[int, int], separator: str, width: int
) -> None:
    """Two stray quotes make one valid cell of all between them, whose lines look like rows."""
    suspects = [
        f"{first} to {last}"
        for first, last in last_lines.items()
        if last > first
        and sum(line.count(separator) >= width - 1 for line in lines[first - 1 : last]) > 1
    ]
    if suspects:
        more = f" and {len(suspects) - 10:,} more" if len(suspects) > 10 else ""
        warn(
            DataWarning(
                f'Lines {", ".join(suspects[:10])}{more} look like several rows, but a quote (") '
                "in the first and the last joins them into one. If those are stray, delete them."
            )
        )


def has_columns(cells: list[str], names: Sequence[str]) -> bool:
    # The first test is quick, and fails on nearly every row of data.
    return fold(names[0]) in fold(" ".join(cells)) and set(map(fold, names)) <= set(
        map(fold, cells)
    )


def explain_header(
    lines: list[str], layout: Layout, names: list[str], needed: Sequence[str]
) -> None:
    """Raise if the needed columns appear with another separator or on another line, or nowhere."""
    for number, line in enumerate(lines[:HEADER_SEARCH_LINES]):
        for separator, spelling in _SEPARATORS.items():
            if not has_columns(next(reader([line], separator), []), needed):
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


def ragged(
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
