"""Open the user's file, and find the columns that the options name."""

from __future__ import annotations

import hashlib
import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._aif360.dataframe import dataset_of
from .._files import Layout, TableFile, format_of, read_file
from .._files.table_file import as_spelt, parts_of
from .._tables.columns import CellFormat, is_text, read_column
from .._tables.errors import TableError
from .._tables.lazy import COUNTS, shares_above, summed
from .._tables.matching import edges_of, is_range, matching_any
from .._tables.problem import Problem, phrase
from .._tables.reading import read_problem
from .._tables.roles import SHARED, Roles, check_roles, without_totals
from .._types.scores import as_approval_rate
from .._utils.checks import TooLongError, listing
from .console import progress
from .options import COLUMN, OPTIONS, given, settings

if TYPE_CHECKING:
    from .._aif360.datasets import BinaryLabelDataset

_RECORDED = ("approve", "missing", "not_missing")
_TRUTH = {"true": True, "false": False}


class Summed(TableFile):
    """In place of a file's rows, their counts."""


@dataclass(frozen=True)
class Rows:
    """The rows of a file that take part. Each of the ``columns`` holds floats or categories."""

    columns: pd.DataFrame
    # The model's columns, in the types that it expects.
    features: pd.DataFrame
    # What the model learns. After a threshold, that is 1 for favourable and 0 otherwise.
    labels: pd.Series
    favorable: Any


@dataclass(frozen=True)
class Source:
    """A file. ``roles`` has the columns that each option names, in the file's own spelling."""

    options: Namespace
    file: TableFile
    cells: CellFormat
    roles: dict[str, list[str]]
    # The file's cells, but for a row of totals.
    table: pd.DataFrame

    @property
    def label(self) -> str:
        return self.roles["label"][0]

    def features(self, *, blind: bool) -> list[str]:
        """The columns that have no other role."""
        roles = (names for role, names in self.roles.items() if role not in SHARED)
        seen = set() if blind else set(self.roles["protected"])
        aside = set(self.file.index_columns).union(*roles) - seen
        if not (names := [name for name in self.file.cells.columns if name not in aside]):
            raise TableError("No column is left for the model to learn from. Ignore fewer.")
        return names

    def read(self, names: Sequence[str], *, own_model: bool = False, trains: bool = True) -> Rows:
        """``names`` are the model's columns. If it ``trains``, a row without a label is skipped."""
        check_roles({"features": names}, list(self.file.cells.columns))
        roles, favorable = self._roles(), self.options.favorable
        required = self.roles["label"] * (trains or bool(self.options.amount))
        columns, _ = roles.read(self.table, names, required, own_model)
        features = pd.DataFrame({name: self._plain(columns[name]) for name in names}, columns.index)
        outcome = columns.get(roles.label, pd.Series(np.nan, columns.index))
        if not is_text(outcome) and any(map(is_range, favorable)):
            outcome, favorable = self._cut(outcome), [1]
        return Rows(columns, features, self._plain(outcome), favorable)

    def arguments(self, rows: Rows) -> dict[str, Any]:
        """The rows as the arguments that ``repair`` and ``validate`` share."""
        groups = {name: self._plain(rows.columns[name]) for name in self.roles["protected"]}
        X = rows.features if rows.features.shape[1] else None
        found: dict[str, Any] = {"X": X, "y": rows.labels, "sensitive_features": groups or None}
        for name in self.roles["weights"]:
            found["sample_weight"] = rows.columns[name]
        for name in self.roles["subject"]:
            ids = self._text(rows, name).str.strip()
            found["subjects"] = ids.mask(ids.str.casefold().isin(self.cells.blanks))
        for name in self.roles["counts"]:
            found["counts"] = read_column(self.file.cells.loc[rows.columns.index, name], self.cells)
        if controls := self.roles["control"]:
            found["control_features"] = {name: self._control(rows, name) for name in controls}
        shares = (self._text(rows, name) for name in self.roles["group_probabilities"])
        table = {str(each.name): read_column(each.str.rstrip("% "), self.cells) for each in shares}
        if self.options.group_probabilities:
            found["group_probabilities"] = table or "estimate"
        return found

    def problem(self, rows: Rows, **more: Any) -> Problem:
        """``more`` are further arguments of ``read_problem``."""
        options, protected = self.options, self.roles["protected"]
        is_cut, wanted = rows.favorable != options.favorable, self._roles().wanted
        privileged = {n: self._with_points(rows, n, wanted[n]) for n in protected if n in wanted}
        named = (_named(value, protected) for value in options.leave_out)
        for name in self.roles["checked"]:
            truth = read_column(self.file.cells.loc[rows.columns.index, name], self.cells)
            more["checked"] = self._cut(truth) if is_cut and not is_text(truth) else truth
        problem = read_problem(
            **self.arguments(rows) | more,
            favorable=rows.favorable or None,
            privileged=privileged or options.privileged or None,
            leave_out=[phrase(name, value) if name else value for name, value in named] or None,
            combine=options.combine,
            blank_labels=True,
            amount=bool(options.amount),
            higher_is_better=not (options.amount and options.lower_is_better),
        )
        if not is_cut:
            return problem
        # The labels are 0 and 1, which would tell a reader nothing.
        rule = f"{self.label} {' or '.join(options.favorable)}"
        words = tuple(rule if good else f"not {rule}" for good in problem.labels.favored)
        return replace(
            problem, labels=replace(problem.labels, words=words, cut=tuple(options.favorable))
        )

    def dataset(self) -> BinaryLabelDataset:
        """The table of ``prune`` and ``compare``, in which each role has two sides."""
        roles, names = self._roles(), self.features(blind=False)
        data = dataset_of(self.table, roles, names, self.options.keep_protected)
        schema = data.metadata["schema"]
        for each in (schema.label, *schema.protected):
            role, (other, own) = "favorable" if each is schema.label else "privileged", each.words
            progress(self.options, f"  {each.name}: {role} is {own}; un{role} is {other}")
        return data

    def record(self) -> dict[str, str]:
        """What a result should remember of the file, so that it can be repeated."""
        path = Path(self.options.file)
        digest = _digest(path)
        lists = self.roles | {name: getattr(self.options, name) for name in _RECORDED}
        named = {
            name: ", ".join(values)
            for name, values in lists.items()
            if values not in (None, [], [COUNTS])
        }
        return {"name": path.name, "sha256": digest} | named

    def skipped(self, used: int, blank: str) -> dict[str, int | str]:
        """For a result's record: how many rows took no part, and what was ``blank`` in them."""
        rows = len(self.table) - used
        return {"skipped_rows": rows, "skipped_for": blank} if rows else {}

    def _roles(self) -> Roles:
        label, weights = (next(iter(self.roles[role]), None) for role in ("label", "weights"))
        protected, wanted = self.roles["protected"], {str(label): self.options.favorable}
        for given_value in (protected and self.options.privileged) or ():
            name, value = _named(given_value, protected)
            if not name and len(protected) > 1:
                raise ValueError(
                    f"--privileged {value!r} does not say which column it is for. Write "
                    f"COLUMN=VALUE, with one of {listing(protected)}."
                )
            wanted.setdefault(name or protected[0], []).append(value)
        return Roles(label, protected, wanted, weights, self.roles["categorical"], self.cells)

    def _text(self, rows: Rows, name: str) -> pd.Series:
        return self.file.cells.loc[rows.columns.index, name].astype("string")

    def _control(self, rows: Rows, name: str) -> pd.Series:
        column = self.file.cells.loc[rows.columns.index, name]
        is_code = name in self.roles["categorical"]
        if column.dtype.kind == "M" or (column.dtype.kind in "iuf" and not is_code):
            return column
        # Beside an amount, a number is a straight line and not a stratum for each value.
        column = read_column(column, self.cells, categorical=is_code or not self.options.amount)
        column = column if is_code else self._plain(column)
        is_number = (
            not is_code and column.dtype == "category" and column.cat.categories.dtype.kind in "iuf"
        )
        return self._plain(pd.to_numeric(column.astype(object))) if is_number else column

    def _cut(self, outcome: pd.Series) -> pd.Series:
        matches = matching_any(outcome, self.options.favorable, self.cells)
        return outcome.mask(outcome.notna(), 1.0 * matches)

    def _with_points(self, rows: Rows, name: str, values: list[str]) -> list[str]:
        """Thresholds may be written as the file's numbers are."""
        if is_text(rows.columns[name]):
            return values
        mark = self.cells.thousands
        grouping = rf"(?<=\d){re.escape(mark)}(?=\d{{3}})" if mark else "^"
        return [re.sub(grouping, "", value).replace(self.cells.point, ".") for value in values]

    def _plain(self, column: pd.Series) -> pd.Series:
        """As whole numbers, floats, booleans or text."""
        if not is_text(column):
            whole = column.dtype.kind == "f" and ((column % 1 == 0) & (column.abs() < 2**53)).all()
            return column.astype(np.int64) if whole else column
        levels = pd.Series(column.cat.categories, dtype=object)
        numbers = self._plain(self.cells.numbers(levels))
        if numbers.notna().all() and numbers.is_unique:
            return column.cat.rename_categories(numbers.tolist())
        if levels.str.casefold().isin(_TRUTH).all():
            return column.astype(object).str.casefold().map(_TRUTH)
        codes = column.name in self.roles["protected"] + self.roles["categorical"]
        no_model = self.options.scores or self.options.decisions
        return column if codes or no_model else column.astype(levels.infer_objects().dtype)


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
    )
    path = Path(options.file)
    if path.is_dir() and not layout.only_needed:
        raise TableError(
            f"{options.file!r} is a folder, which only an audit of --scores or --decisions takes. "
            "Give a file."
        )
    try:
        file = _summed(options, layout, cells, roles) if path.is_dir() else read_file(path, layout)
    except TooLongError:
        if not layout.only_needed:
            raise
        file = _summed(options, layout, cells, roles)
    if file.cells.empty:
        raise TableError(f"{options.file!r} has no rows under its header. Give a file with some.")
    _respell(roles, list(file.cells.columns))
    if isinstance(file, Summed):
        return Source(options, file, cells, roles, file.cells)
    progress(options, f"Read {len(file.cells):,} rows")
    # Programs write Parquet, and add no row of totals.
    is_parquet = format_of(options.file) == "parquet"
    table = file.cells if is_parquet else without_totals(file.cells, cells)
    return Source(options, file, cells, roles, table)


def _respell(roles: dict[str, list[str]], columns: list[str]) -> None:
    for role, names in roles.items():
        roles[role] = list(dict.fromkeys(as_spelt(names, columns)))
    check_roles(roles, columns)


def _summed(
    options: Namespace, layout: Layout, cells: CellFormat, roles: dict[str, list[str]]
) -> Summed:
    """The file as a table of counts. ``roles`` gains the column that holds them."""
    from .._files.large import scanned

    if options.subject or options.group_probabilities:
        raise TableError(
            f"{options.file!r} can only be summed, and --subject and --group-probabilities need "
            "single rows. Leave those out, or give a smaller file."
        )
    numbers = roles["scores"] + roles["weights"] + roles["counts"]
    with scanned(Path(options.file), layout, cells, numbers) as frame:
        _respell(roles, frame.collect_schema().names())
        named: Any = {
            role: next(iter(roles[role]), None) for role in ("scores", "weights", "counts")
        }
        keys = [n for role in ("protected", "label", "decisions", "control") for n in roles[role]]
        edges = [] if options.decisions else edges_of(options.approve, cells)
        rates = shares_above(as_approval_rate(options.approval_rate), not options.lower_is_better)
        table = summed(frame, keys, **named, edges=edges, rates=rates)
    progress(options, f"Summed {table[COUNTS].sum():,} rows")
    roles["counts"], roles["ignore"] = roles["counts"] or [COUNTS], []
    return Summed(table.rename(columns={COUNTS: roles["counts"][0]}))


def _digest(path: Path) -> str:
    """Of a folder: that of its parts' digests, in order of their names."""
    if path.is_dir():
        return hashlib.sha256("".join(map(_digest, parts_of(path))).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _named(text: str, columns: list[str]) -> tuple[str | None, str]:
    """The column, if any, and the value in text such as ``sex=male``, ``age>=25`` or ``male``."""
    for name in columns:
        if found := re.fullmatch(rf"{re.escape(name)}\s*(?:=|(?=[<>]))(.+)", text, re.I):
            return name, found[1]
    return None, text
