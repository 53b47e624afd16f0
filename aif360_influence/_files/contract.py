"""What the readers of all formats take and give."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import pandas as pd

from .._tables.errors import TableError
from .._utils.checks import check_size, listing

MAX_BYTES = 2**30


class Layout(NamedTuple):
    """How a file is written. ``unused`` of its columns do not count towards the limits."""

    separator: str = ","
    encoding: str = "utf-8"
    columns: list[str] | None = None
    skip_rows: int = 0
    decimal: str = "."
    sheet: str | None = None
    unused: int = 1

    def check_size(self, rows: int, columns: int) -> None:
        check_size(rows, max(columns - self.unused, 0))


@dataclass(frozen=True)
class Changes:
    """Edits to a file's rows, which are known by the index of its ``cells``.

    Each row in ``donors`` takes the cell in the column ``label`` from another row, so that the
    new label is spelt and typed as the file has it. ``weights`` is a new column, under its name.
    """

    removed: Collection[int] = ()
    label: str = ""
    donors: Mapping[int, int] = field(default_factory=dict)
    weights: pd.Series | None = None

    def applied_to(self, values: pd.DataFrame) -> pd.DataFrame:
        values = values.copy()
        if self.donors:
            sources = [self.donors.get(row, row) for row in values.index]
            values[self.label] = values[self.label].loc[sources].set_axis(values.index)
        if self.weights is not None:
            values[self.weights.name] = self.weights
        return values.drop(index=list(self.removed))


class TableFile(Protocol):
    """A table that was read from a file."""

    @property
    def cells(self) -> pd.DataFrame:
        """The rows, by the line or row number under which a person would find them."""

    def values(self) -> pd.DataFrame:
        """The cells, typed so that another format can hold them without loss."""

    def holds(self, path: Path) -> bool:
        """Whether a file of this name is of the same kind."""

    def edited(self, changes: Changes, path: Path) -> bytes:
        """The file with these changes and no others."""


def column_names(header: Iterable[object]) -> list[str]:
    names = ["" if name is None else str(name).strip() for name in header]
    index = pd.Index([name or f"column {k}" for k, name in enumerate(names, 1)])
    if index.has_duplicates:
        twice = index[index.duplicated()].unique()
        raise TableError(f"Two columns are named {listing(twice)}. Rename one of each pair.")
    return list(index)


def check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise TableError(f"{str(path)!r} is over the limit of 1 GiB. Use a sample of its rows.")


class NoRowsError(TableError):
    """A file has only a header."""


def no_rows(path: Path) -> TableError:
    return NoRowsError(f"{str(path)!r} has no rows under its header. Give a file with some.")
