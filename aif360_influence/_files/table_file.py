"""What the readers of all formats take and give."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from .._tables.columns import fold
from .._tables.errors import Remedy, TableError
from .._utils.checks import BY_POLICY, TooLongError, check_size, listing

MAX_BYTES = 2**30
# Each format is a module here, with ``read`` and ``content``, and an extra to install.
_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".xlsx": "excel"}
_LIBRARIES = {"parquet": "pyarrow", "excel": "openpyxl"}
# Delimited text goes by too many names to list (.data, .txt, .dat), so the others are listed.
_OTHERS = """
    .xls .xlsb .xlsm .ods .numbers .json .jsonl .arrow .feather .avro .orc .arff .dta .rds .sav
    .sas7bdat .h5 .npy .npz .pickle .pkl .db .sqlite .html .pdf .xml .7z .bz2 .tar .xz .zip .zst
"""


class Layout(NamedTuple):
    """How a file is written, and what is wanted of it.

    ``needed`` columns tell a header from a title. With ``only_needed``, the others need not
    keep their spelling, which is quicker.
    """

    separator: str = ","
    encoding: str = "utf-8"
    columns: list[str] | None = None
    skip_rows: int = 0
    decimal: str = "."
    sheet: str | None = None
    needed: Sequence[str] = ()
    only_needed: bool = False

    def names(self, header: Iterable[object], *remedies: Remedy) -> list[str]:
        """The columns' names. The ``remedies`` are for a header without any needed one."""
        given = ["" if name is None else str(name).strip() for name in header]
        names = pd.Index([name or f"column {k}" for k, name in enumerate(given, 1)])
        if self.needed and not among(names, self.needed):
            raise TableError(
                f"The columns {listing(self.needed)} are not in the header, which has "
                f"{listing(names, 60) or 'nothing'}.",
                *remedies,
            )
        if names.has_duplicates:
            twice = names[names.duplicated()].unique()
            raise TableError(f"Two columns are named {listing(twice)}. Rename one of each pair.")
        return list(names)

    def check_size(self, rows: int, columns: int) -> None:
        check_size(rows, max(columns - len(self.needed), 0))


HEADER_REMEDIES = (
    Remedy("pass over lines above the header", "skip_rows", "N"),
    Remedy("name the columns of a file without a header", "columns", "A,B,C"),
)


@dataclass(frozen=True)
class Changes:
    """Edits to a file's rows, which are known by the index of its ``cells``.

    Each row in ``donors`` takes the cell in the column ``label`` from another row, so that the
    new label is spelt and typed as the file has it. Those in ``amounts`` get that number there.
    ``weights`` is a new column, under its name.
    """

    removed: Collection[int] = ()
    label: str = ""
    donors: Mapping[int, int] = field(default_factory=dict)
    weights: pd.Series | None = None
    # For Parquet: the labels of the donors -1, -2, ..., which are not in the file.
    spare: Sequence[object] = ()
    amounts: Mapping[Any, Any] = field(default_factory=dict)

    def applied_to(self, values: pd.DataFrame) -> pd.DataFrame:
        values = values.copy()
        if self.donors:
            sources = [self.donors.get(row, row) for row in values.index]
            values[self.label] = values[self.label].loc[sources].set_axis(values.index)
        if self.amounts:
            cells = [self.amounts.get(row, cell) for row, cell in values[self.label].items()]
            values[self.label] = pd.Series(cells, values.index, object)
        if self.weights is not None:
            values[self.weights.name] = self.weights
        return values.drop(index=list(self.removed))


@dataclass(frozen=True)
class TableFile:
    """``cells`` has the rows, by the line or row number under which a person would find them."""

    cells: pd.DataFrame

    @property
    def index_columns(self) -> list[str]:
        """The columns of ``cells`` that are a stored index, and so are no features."""
        return []

    @property
    def extras(self) -> list[str]:
        """In words, what the file holds beside the table, which no other format gets."""
        return []

    def values(self) -> pd.DataFrame:
        """The cells, typed so that another format can hold them without loss."""
        return self.cells

    def as_pandas(self) -> pd.DataFrame:
        """The rows and columns of ``cells``, with the names and values that pandas would read."""
        return self.cells

    def edited(self, changes: Changes, path: Path) -> bytes | None:
        """This very file with the changes and no others, if ``path`` can hold it."""
        return None


def among(names: Iterable[str], wanted: Sequence[str]) -> list[str]:
    return [name for name in names if fold(name) in map(fold, wanted)]


def as_spelt(wanted: Iterable[str], columns: Collection[str]) -> list[str]:
    """The file's spelling of each name. Case makes no difference, unless it tells two apart."""
    spelt = {fold(name): name for name in columns}
    return [name if name in columns else spelt.get(fold(name), name) for name in wanted]


def check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise TooLongError(f"{str(path)!r} is over the limit of 1 GiB. {BY_POLICY}.")


def parts_of(path: Path) -> list[Path]:
    """Spark and Hive keep their own files beside the parts, under names that start with . or _."""
    found = (each for each in sorted(path.rglob("*")) if each.is_file())
    parts = [p for p in found if not any(n[0] in "._" for n in p.relative_to(path).parts)]
    if others := [each.name for each in parts if suffix(each) not in (".parquet", ".pq", "")]:
        raise TableError(f"{str(path)!r} holds {others[0]!r}. Give a folder of Parquet parts only.")
    if not parts:
        raise TableError(f"{str(path)!r} is an empty folder. Give one of Parquet parts, or a file.")
    return parts


def suffix(path: Path) -> str:
    """The ending that names the format."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def format_of(path: str | os.PathLike[str]) -> str:
    """Raise if the format is not one of ours, or its library is not installed."""
    path = Path(path)
    found = _FORMATS.get(suffix(path), "text")
    if suffix(path) in _OTHERS.split() or (found != "text" and path.suffix.lower() == ".gz"):
        raise TableError(
            f"{str(path)!r} names a format that is neither read nor written. Use delimited text "
            "(.csv, .tsv, which may end in .gz), .parquet or .xlsx."
        )
    if found != "text" and find_spec(_LIBRARIES[found]) is None:
        raise ModuleNotFoundError(
            f"{str(path)!r} needs {_LIBRARIES[found]}. Run: pip install 'aif360_influence[{found}]'"
        )
    return found
