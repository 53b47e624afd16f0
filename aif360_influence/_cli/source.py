"""Open the user's file, and find the columns that the options name."""

from __future__ import annotations

import hashlib
import re
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from .._files import Layout, TableFile, check_output, read_file
from .._tables.columns import CellFormat, fold
from .._tables.errors import TableError, refuse
from .._utils.checks import listing
from .console import progress


@dataclass(frozen=True)
class Source:
    """A file, and its columns' roles in its own spelling."""

    path: Path
    file: TableFile
    cells: CellFormat
    label: str
    favorable: list[str]
    protected: list[str]
    privileged: dict[str, list[str]]
    ignore: list[str]
    categorical: list[str]
    weights: str | None
    decisions: str | None

    def record(self) -> dict[str, str]:
        """What a result should remember of the file, so that it can be repeated."""
        with self.path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        lists = {
            "protected": self.protected,
            "ignore": self.ignore,
            "categorical": self.categorical,
            "missing": self.cells.missing,
            "not_missing": self.cells.not_missing,
        }
        given = {"label": self.label, "weights": self.weights, "decisions": self.decisions}
        given |= {name: ", ".join(values) for name, values in lists.items()}
        return {"name": self.path.name, "sha256": digest} | {k: v for k, v in given.items() if v}

    def skipped(self, used: int, blank: str) -> dict[str, int | str]:
        """For a result's record: how many rows took no part, and what was ``blank`` in them."""
        rows = len(self.file.cells) - used
        return {"skipped_rows": rows, "skipped_for": blank} if rows else {}


def open_source(options: Namespace) -> Source:
    cells = CellFormat(options.decimal, options.thousands, options.missing, options.not_missing)
    roles = {
        "label": [options.label],
        "protected": options.protected,
        "weights": _if_given(options, "weights"),
        "decisions": _if_given(options, "decisions"),
        "ignored": list(dict.fromkeys(options.ignore)),
    }
    layout = Layout(
        options.separator,
        options.encoding,
        options.columns,
        options.skip_rows,
        cells.point,
        options.sheet,
        needed=[name for names in roles.values() for name in names],
    )
    path = Path(options.file)
    file = read_file(path, layout)
    if file.cells.empty:
        raise TableError(f"{str(path)!r} has no rows under its header. Give a file with some.")
    roles = _as_spelt(roles | {"categorical": options.categorical}, list(file.cells.columns))
    if options.command in ("prune", "repair") and options.output:
        check_output(file, Path(options.output))
    privileged = _sort_by_column(roles["protected"], options.privileged or [])
    progress(options, f"Read {len(file.cells):,} rows")
    return Source(
        path,
        file,
        cells,
        roles["label"][0],
        options.favorable,
        roles["protected"],
        privileged,
        roles["ignored"],
        roles["categorical"],
        next(iter(roles["weights"]), None),
        next(iter(roles["decisions"]), None),
    )


def _if_given(options: Namespace, name: str) -> list[str]:
    return [value] if (value := getattr(options, name, None)) else []


def _as_spelt(roles: dict[str, list[str]], columns: list[str]) -> dict[str, list[str]]:
    """The names as the file spells them, where letter case is the only difference."""
    by_fold = {fold(column): column for column in columns}
    spelt = {
        role: [name if name in columns else by_fold.get(fold(name), name) for name in names]
        for role, names in roles.items()
    }
    absent = [
        f"The {role} column {name!r} is not in the table."
        for role, names in spelt.items()
        for name in names
        if name not in columns
    ]
    if absent:
        raise TableError(f"{' '.join(absent)} Its columns: {listing(columns, 60)}.")
    exclusive = [name for role, names in spelt.items() if role != "categorical" for name in names]
    refuse(
        [
            TableError(f"Column {name!r} is named twice. Give each role its own column.")
            for name in dict.fromkeys(exclusive)
            if exclusive.count(name) > 1
        ]
    )
    return spelt


def _sort_by_column(protected: list[str], values: list[str]) -> dict[str, list[str]]:
    by_column: dict[str, list[str]] = {}
    for value in values:
        for name in protected:
            if named := re.fullmatch(rf"{re.escape(name)}\s*(?:=|(?=[<>]))(.+)", value, re.I):
                by_column.setdefault(name, []).append(named[1])
                break
        else:
            if len(protected) > 1:
                raise ValueError(
                    f"--privileged {value!r} does not say which column it is for. Write "
                    f"COLUMN=VALUE, with one of {listing(protected)}."
                )
            by_column.setdefault(protected[0], []).append(value)
    return by_column
