"""Open the user's file, and find the columns that the options name."""

from __future__ import annotations

import hashlib
import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._aif360.dataframe import dataset_of
from .._files import Layout, TableFile, read_file
from .._tables.columns import CellFormat, fold, is_text, read_column
from .._tables.errors import TableError
from .._tables.matching import matching_any
from .._tables.problem import Problem, phrase
from .._tables.roles import Roles, RoleTable, check_roles, read_roles
from .._utils.checks import listing
from .console import progress
from .options import COLUMN, OPTIONS, given, settings

if TYPE_CHECKING:
    from .._aif360.datasets import BinaryLabelDataset

_RECORDED = ("approve", "missing", "not_missing")


@dataclass(frozen=True)
class Source:
    """A file. ``roles`` has the columns that each option names, in the file's own spelling."""

    options: Namespace
    file: TableFile
    cells: CellFormat
    roles: dict[str, list[str]]

    @property
    def label(self) -> str:
        return self.roles["label"][0]

    def features(self, *, blind: bool) -> list[str]:
        """The columns that have no other role."""
        roles = (names for role, names in self.roles.items() if role != "categorical")
        seen = set() if blind else set(self.roles["protected"])
        aside = set(self.file.index_columns).union(*roles) - seen
        if not (names := [name for name in self.file.cells if name not in aside]):
            raise TableError("No column is left for the model to learn from. Ignore fewer.")
        return names

    def read(
        self, names: Sequence[str], *, own_model: bool = False, trains: bool = True
    ) -> RoleTable:
        """``names`` are the model's columns. If it ``trains``, a row without a label is skipped."""
        check_roles({"features": names}, list(self.file.cells))
        required = self.roles["label"] * trains + self.roles["decisions"] + self.roles["scores"]
        return read_roles(self.file.cells, self._roles(), names, required, own_model=own_model)

    def beside(self, table: RoleTable) -> dict[str, Any]:
        """The subjects and group probabilities of the table's rows, as arguments of the library."""
        rows, found = table.columns.index, dict[str, Any]()
        for name in self.roles["subject"]:
            ids = self.file.cells.loc[rows, name].astype("string").str.strip()
            found["subjects"] = ids.mask(ids.str.casefold().isin(self.cells.blanks))
        if names := self.roles["group_probabilities"]:
            shares = self.file.cells.loc[rows, names].astype("string")
            found["group_probabilities"] = shares.apply(
                lambda column: read_column(column.str.rstrip("% "), self.cells)
            )
        elif self.options.group_probabilities:
            found["group_probabilities"] = "estimate"
        return found

    def problem(self, table: RoleTable, **more: Any) -> Problem:
        """``more`` are further arguments of ``read_problem``."""
        options, is_cut = self.options, table.favorable != self.options.favorable
        more |= self.beside(table) | {"combine": options.combine}
        if not self.roles["protected"]:
            more["privileged"] = options.privileged or None
        if options.leave_out:
            named = (_named(value, self.roles["protected"]) for value in options.leave_out)
            more["leave_out"] = [phrase(name, value) if name else value for name, value in named]
        for name in self.roles["checked"]:
            truth = read_column(self.file.cells.loc[table.columns.index, name], self.cells)
            if is_cut and not is_text(truth):
                truth = truth.where(
                    truth.isna(), 1.0 * matching_any(truth, options.favorable, self.cells)
                )
            more["checked"] = truth
        problem = table.problem(**more)
        if not is_cut:
            return problem
        # The labels are 0 and 1, which would tell a reader nothing.
        rule = f"{self.label} {' or '.join(options.favorable)}"
        words = tuple(rule if good else f"not {rule}" for good in problem.labels.favored)
        return replace(problem, labels=replace(problem.labels, words=words))

    def dataset(self) -> BinaryLabelDataset:
        """The table of ``prune`` and ``compare``, in which each role has two sides."""
        roles, names = self._roles(), self.features(blind=False)
        if absent := [name for name in roles.protected if name not in roles.privileged]:
            raise ValueError(
                f"Column {absent[0]!r} has no privileged value. Add --privileged COLUMN=VALUE."
            )
        data = dataset_of(self.file.cells, roles, names, self.options.keep_protected)
        schema = data.metadata["schema"]
        for each in (schema.label, *schema.protected):
            role, (other, own) = "favorable" if each is schema.label else "privileged", each.words
            progress(self.options, f"  {each.name}: {role} is {own}; un{role} is {other}")
        return data

    def record(self) -> dict[str, str]:
        """What a result should remember of the file, so that it can be repeated."""
        path = Path(self.options.file)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        lists = self.roles | {name: getattr(self.options, name) for name in _RECORDED}
        named = {name: ", ".join(values) for name, values in lists.items() if values}
        return {"name": path.name, "sha256": digest} | named

    def skipped(self, used: int, blank: str) -> dict[str, int | str]:
        """For a result's record: how many rows took no part, and what was ``blank`` in them."""
        rows = len(self.file.cells) - used
        return {"skipped_rows": rows, "skipped_for": blank} if rows else {}

    def _roles(self) -> Roles:
        protected, privileged = self.roles["protected"], dict[str, list[str]]()
        for given_value in self.options.privileged if protected else ():
            name, value = _named(given_value, protected)
            if not name and len(protected) > 1:
                raise ValueError(
                    f"--privileged {value!r} does not say which column it is for. Write "
                    f"COLUMN=VALUE, with one of {listing(protected)}."
                )
            privileged.setdefault(name or protected[0], []).append(value)
        label, weights = (next(iter(self.roles[role]), None) for role in ("label", "weights"))
        favorable, categorical = self.options.favorable, self.roles["categorical"]
        return Roles(label, favorable, protected, privileged, weights, categorical, self.cells)


def open_source(options: Namespace) -> Source:
    cells = CellFormat(**settings(options, CellFormat))
    roles: dict[str, list[str]] = {each.name: [] for each in OPTIONS if each.kind is COLUMN}
    for option, name in given(options, COLUMN):
        if (option.name, name) != ("group_probabilities", "estimate"):
            roles[option.name].append(name)
    layout = Layout(
        **settings(options, Layout, decimal=cells.point),
        needed=[name for names in roles.values() for name in names],
        only_needed=bool(options.scores or options.decisions),
        numbers=roles["scores"] + roles["weights"],
    )
    file = read_file(Path(options.file), layout)
    if file.cells.empty:
        raise TableError(f"{options.file!r} has no rows under its header. Give a file with some.")
    # Letter case makes no difference, unless it tells two columns apart.
    spelt = {fold(name): name for name in file.cells.columns}
    for role, names in roles.items():
        own = (name if name in file.cells else spelt.get(fold(name), name) for name in names)
        roles[role] = list(dict.fromkeys(own))
    check_roles(roles, list(file.cells))
    progress(options, f"Read {len(file.cells):,} rows")
    return Source(options, file, cells, roles)


def _named(text: str, columns: list[str]) -> tuple[str | None, str]:
    """The column, if any, and the value in text such as ``sex=male``, ``age>=25`` or ``male``."""
    for name in columns:
        if found := re.fullmatch(rf"{re.escape(name)}\s*(?:=|(?=[<>]))(.+)", text, re.I):
            return name, found[1]
    return None, text
