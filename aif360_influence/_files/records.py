"""Where rows and cells stand in delimited text, which pandas does not tell."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterable, Iterator

from .._tables.errors import TableError
from .._utils.alerts import warn
from ..exceptions import DataWarning
from .table_file import MAX_BYTES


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
    firsts, joined = [], []
    for first, last, cells in records(lines, separator, start):
        firsts.append(first if "".join(cells).strip() else 0)
        if len(cells) != width and "".join(cells[width:] or cells).strip():
            raise TableError(
                f"Line {first} has {len(cells)} cell(s), but there are {width} columns. Complete "
                "it, close its quotes, quote a cell that holds the separator, or delete a note."
            )
        if last > first and any(cell.count(separator) >= width - 1 for cell in cells):
            joined.append(f"{first} to {last}")
    if joined:
        warn(
            DataWarning(
                f'Lines {", ".join(joined[:10])} look like several rows, but a quote (") in the '
                "first and the last joins them into one. If those are stray, delete them."
            )
        )
    return firsts


def cell_spans(record: str, separator: str) -> list[tuple[int, int]]:
    """Where each cell that ``records`` finds stands in a row's text, with its quotes."""
    cell = re.compile(rf' *+((?:"(?:[^"]++|"")*+")?[^{re.escape(separator)}\r\n]*+)')
    spans, start = [], 0
    while found := cell.match(record, start):
        spans.append(found.span(1))
        if not record.startswith(separator, found.end()):
            break
        start = found.end() + 1
    return spans
