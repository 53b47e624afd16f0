"""Open the user's file, and find the columns that the options name."""

from __future__ import annotations

import hashlib
import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .._aif360.dataframe import dataset_of
from .._files import Layout, TableFile, read_file
from .._tables.columns import CellFormat, fold
from .._tables.errors import TableError
from .._tables.roles import Roles, RoleTable, check_roles, read_roles
from .._utils.checks import listing
from .console import progress
from .options import COLUMN, OPTIONS, given, settings

if TYPE_CHECKING:
    from .._aif360.datasets import BinaryLabelDataset


@dataclass(frozen=True)
class Source:
    """A file, and what the options of the same names say of it, in its own spelling."""

    path: Path
    file: TableFile
    cells: CellFormat
    roles: dict[str, list[str]]
    favorable: list[str]
    privileged: dict[str, list[str]]

    label = property(lambda self: self.one("label"))
    weights = property(lambda self: self.one("weights"))
    decisions = property(lambda self: self.one("decisions"))
    protected = property(lambda self: self.roles["protected"])
    ignore = property(lambda self: self.roles["ignore"])
    categorical = property(lambda self: self.roles["categorical"])

    def one(self, role: str) -> str | None:
        return next(iter(self.roles[role]), None)

    def features(self, *, blind: bool) -> list[str]:
        """The columns that have no other role."""
        roles = (names for role, names in self.roles.items() if role != "categorical")
        aside = set(self.file.index_columns).union(*roles) - set(() if blind else self.protected)
        if not (names := [name for name in self.file.cells if name not in aside]):
            raise TableError("No column is left for the model to learn from. Ignore fewer.")
        return names

    def read(
        self, names: Sequence[str], *, own_model: bool = False, trains: bool = True
    ) -> RoleTable:
        """``names`` are the model's columns. If it ``trains``, a row without a label is skipped."""
        required = [self.label] * trains + self.roles["decisions"] + self.roles["scores"]
        return read_roles(self.file.cells, self._roles, names, required, own_model=own_model)

    def dataset(self, options: Namespace) -> BinaryLabelDataset:
        """The table of ``prune`` and ``compare``, in which each role has two sides."""
        if absent := [name for name in self.protected if name not in self.privileged]:
            raise ValueError(
                f"Column {absent[0]!r} has no privileged value. Add --privileged COLUMN=VALUE."
            )
        names = self.features(blind=False)
        data = dataset_of(self.file.cells, self._roles, names, options.keep_protected)
        schema = data.metadata["schema"]
        for each in (schema.label, *schema.protected):
            role = "favorable" if each is schema.label else "privileged"
            progress(
                options, f"  {each.name}: {role} is {each.words[1]}; un{role} is {each.words[0]}"
            )
        return data

    @property
    def _roles(self) -> Roles:
        return Roles(
            self.label,
            self.favorable,
            self.protected,
            self.privileged,
            self.weights,
            self.categorical,
            self.cells,
        )

    def record(self) -> dict[str, str]:
        """What a result should remember of the file, so that it can be repeated."""
        with self.path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        lists = self.roles | {"missing": self.cells.missing, "not_missing": self.cells.not_missing}
        named = {name: ", ".join(values) for name, values in lists.items() if values}
        return {"name": self.path.name, "sha256": digest} | named

    def skipped(self, used: int, blank: str) -> dict[str, int | str]:
        """For a result's record: how many rows took no part, and what was ``blank`` in them."""
        rows = len(self.file.cells) - used
        return {"skipped_rows": rows, "skipped_for": blank} if rows else {}


def open_source(options: Namespace, path: str | None = None) -> Source:
    """The command's file, or another that is written in the same way."""
    path = path or options.file
    cells = CellFormat(**settings(options, CellFormat))
    roles: dict[str, list[str]] = {each.name: [] for each in OPTIONS if each.kind is COLUMN}
    for option, name in given(options, COLUMN):
        if (option.name, name) != ("group_probabilities", "estimate"):
            roles[option.name] = list(dict.fromkeys([*roles[option.name], name]))
    layout = Layout(
        **settings(options, Layout, decimal=cells.point),
        needed=[name for names in roles.values() for name in names],
        only_needed=bool(options.scores or options.decisions),
    )
    file = read_file(Path(path), layout)
    if file.cells.empty:
        raise TableError(f"{path!r} has no rows under its header. Give a file with some.")
    roles = _as_spelt(roles, list(file.cells))
    privileged = by_column("--privileged", options.privileged, roles["protected"])
    progress(options, f"Read {len(file.cells):,} rows")
    return Source(Path(path), file, cells, roles, options.favorable, privileged)


def by_column(flag: str, values: list[str], protected: list[str]) -> dict[str, list[str]]:
    """Values such as ``sex=male`` and ``age>=25``, under the protected column that they are of."""
    found: dict[str, list[str]] = {}
    for value in values:
        for name in protected:
            if named := re.fullmatch(rf"{re.escape(name)}\s*(?:=|(?=[<>]))(.+)", value, re.I):
                found.setdefault(name, []).append(named[1])
                break
        else:
            if len(protected) > 1:
                raise ValueError(
                    f"{flag} {value!r} does not say which column it is for. Write COLUMN=VALUE, "
                    f"with one of {listing(protected)}."
                )
            found.setdefault("".join(protected), []).append(value)
    return found


def _as_spelt(roles: dict[str, list[str]], columns: list[str]) -> dict[str, list[str]]:
    """The names as the file spells them, where letter case is the only difference."""
    by_fold = {fold(column): column for column in columns}
    spelt = {
        role: [name if name in columns else by_fold.get(fold(name), name) for name in names]
        for role, names in roles.items()
    }
    check_roles(spelt, columns)
    return spelt
