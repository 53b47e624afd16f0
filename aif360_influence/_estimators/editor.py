"""The working side of a policy: what it keeps of a repair, and how it edits other rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._actions import ACTIONS, Shift, edits_from
from .._explain import drift
from .._explain.case import Case
from .._search.gaps.amount_policy import AmountPolicy
from .._search.gaps.policy import ClassPolicy
from .._tables import frames
from .._tables.alignment import as_mask, column_in, columns_in, read_weights, shared_index
from .._tables.amounts import read_amounts
from .._tables.columns import fold
from .._tables.errors import TableError
from .._tables.fields import CategoryField, NumberField
from .._tables.labels import read_like_labels
from .._tables.problem import Edits, GroupRules, Labels, Problem, phrase
from .._tables.reading import named_like
from .._tables.schema import Field, Schema
from .._tables.table import Table
from .._types import Membership
from .._utils.arrays import Floats, Ints, Mask, blocks, rows_per_block
from .._utils.checks import listing

# So many of a large table's rows are enough to see drift.
WATCHED_ROWS = 20_000


@dataclass(frozen=True)
class Editor:
    """Its fields are a policy's stored format. ``rule`` is ``None`` if no row needed an edit."""

    rule: ClassPolicy | AmountPolicy | None
    columns: tuple[str, ...]
    fields: tuple[Field, ...]
    # The classes alone, and the class that relabelling gives an unfavourable and a favourable row.
    labels: Labels
    opposites: Ints
    group_columns: tuple[str, ...]
    group_cuts: dict[str, Any]
    # The groups that have a line in ``reference``, which has the columns of ``drift.sums_of``.
    groups: tuple[str, ...]
    reference: dict[str, list[Any]]

    @classmethod
    def of(cls, case: Case) -> Editor:
        whole, policies = case.task.problem, case.outcome.policies
        problem, labels = _sample(whole, len(whole))[0], whole.labels
        editor = cls(
            policies[-1] if policies else None,
            problem.table.schema.columns,
            tuple(map(_without_cells, problem.table.schema.fields)),
            replace(labels, codes=np.zeros(0, int)),
            labels.opposite[[labels.favorable.argmin(), labels.favorable.argmax()]],
            problem.rules.columns,
            problem.rules.cuts,
            (),
            {},
        )
        if editor.rule is None:
            return editor
        groups = _large_groups(problem)
        sums = drift.sums_of(editor.rule, problem, groups)
        return replace(editor, groups=tuple(groups), reference=_as_lists(sums))

    def edits(self, problem: Problem) -> Edits:
        if self.rule is None:
            return Edits.none(problem)
        if isinstance(self.rule, AmountPolicy):
            return edits_from(self.rule.edit_sizes(problem), Shift(), problem)
        edits = edits_from(self.rule.edit_sizes(problem), ACTIONS[self.rule.action], problem)
        labels = problem.labels
        # The commonest class of the other side is that of the repair's rows, and not of these.
        kept, opposite = edits.codes == labels.codes, self.opposites[1 * labels.favorable]
        return Edits(np.where(kept, labels.codes, opposite), edits.factors)

    def run(
        self, X: Any, y: Any, groups: Any, sample_weight: Any, editable: Any, watch: bool
    ) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """The edits and, to ``watch`` for drift, the sums of the rows."""
        X = X if hasattr(X, "shape") else frames.as_table(X)
        self._check_columns(X, y, groups, sample_weight)
        if not X.shape[0]:
            return self.table(frames.index_of(X)), None
        rows, index = X.shape[0], shared_index(X, y, groups, sample_weight, editable)
        y = column_in(X, y, "y", index)
        codes = read_like_labels(y.rename(y.name or "y"), self.labels)
        if (codes < 0).any():
            raise TableError(f"y is blank in {np.sum(codes < 0):,} row(s). Drop those rows.")
        amounts = None if self.labels.median is None else read_amounts(y)
        if isinstance(sample_weight, str):
            sample_weight = column_in(X, sample_weight, "sample_weight", index)
        # A part of a table may well have no weight at all.
        is_zero = sample_weight is not None and np.array_equal(sample_weight, np.zeros(rows))
        weights = np.zeros(rows) if is_zero else read_weights(sample_weight, rows, index)
        members = {} if groups is None or not watch else self._members(X, groups, index)
        mask, edits, sums = as_mask(editable, "editable", rows, index), [], []
        for part, block in self._blocks(X, codes, weights, mask):
            problem = block if amounts is None else replace(block, amounts=amounts[part])
            made = self.edits(problem)
            edits.append((made.labels(problem), made.factors, made.changed(problem)))
            if watch and self.rule:
                sample, some = _sample(problem, rows)
                own = {name: each[part][some] for name, each in members.items()}
                sums.append(drift.sums_of(self.rule, sample, own))
        new, factors, changed = map(np.concatenate, zip(*edits, strict=True))
        table = self.table(frames.index_of(X), new, weights * factors, changed)
        return table, pd.concat(sums) if sums else None

    def table(
        self, index: pd.Index, new: Any = (), weights: Any = (), changed: Any = ()
    ) -> pd.DataFrame:
        """Edits as the user gets them. Without any rows, it still has their types."""
        kind = pd.Series(self.labels.classes).dtype if self.labels.median is None else float
        labels = pd.Series(new, dtype=kind).array
        others = {"weight": np.asarray(weights, float), "changed": np.asarray(changed, bool)}
        return pd.DataFrame({"label": labels} | others, index)

    def drift(self, sums: pd.DataFrame | None) -> tuple[str, ...]:
        if sums is None or self.rule is None:
            return ()
        return drift.drift_between(pd.DataFrame(self.reference), sums, self.rule)

    def _blocks(
        self, X: Any, codes: Ints, weights: Floats, editable: Mask
    ) -> Iterator[tuple[slice, Problem]]:
        """Encoded rows take far more memory than a table does, so a block is encoded at a time."""
        schema = Schema(self.columns, self.fields)
        for part in blocks(len(codes), rows_per_block(len(schema.feature_names), 2**21)):
            given = frames.lined_up(frames.take_rows(X, part), schema.columns, schema.needed)
            table = Table(given, schema, frames.index_of(given))
            table.numbers = schema.numbers(given, schema.needed, new=True, order="F")
            labels = replace(self.labels, codes=codes[part])
            nobody = Membership.of_codes(np.full(len(table), -1), ())
            yield part, Problem(table, labels, nobody, weights[part], editable[part])

    def _check_columns(self, X: Any, *roles: Any) -> None:
        """A model could learn the group again from a column that the policy does not allow for."""
        if not frames.has_names(X) or self.columns == tuple(map(str, range(len(self.columns)))):
            return
        own = frames.names_of(X)
        if absent := [each.name for each in self.fields if each.name not in own]:
            raise TableError(f"X lacks the column(s) {listing(absent)}. It has {listing(own)}.")
        lists = (each[: len(own)] if isinstance(each, list) else [each] for each in roles)
        named = {name for each in lists for name in each if isinstance(name, str)}
        if others := [name for name in own if name not in {*self.columns, *named}]:
            raise TableError(
                f"X has the column(s) {listing(others, 12)}, which the repair did not have. Give "
                f"{listing(self.columns, 12)} alone or, for a model that sees more, repair again."
            )

    def _members(self, X: Any, given: Any, index: pd.Index | None) -> dict[str, Mask]:
        """The rows of each group that the policy knows, and those of any other."""
        rules = GroupRules(self.group_columns, self.group_cuts)
        columns = named_like(columns_in(X, given, "sensitive_features", index), rules)
        found = {drift.OTHERS: np.zeros(X.shape[0], bool)}
        for column in columns if self.group_columns else ():
            codes, values = pd.factorize(column)
            for code, value in enumerate(values):
                name = fold(phrase(column.name, value.strip() if isinstance(value, str) else value))
                name = name if name in self.groups else drift.OTHERS
                found[name] = found.get(name, False) | (codes == code)
        return found


def _sample(block: Problem, rows: int) -> tuple[Problem, Ints]:
    """A block's share of the rows that are watched, weighted to stand for it, and their places."""
    some = frames.sample_rows(len(block), 1 + WATCHED_ROWS * len(block) // rows)
    sample = block.take(some)
    return replace(sample, weights=sample.weights * len(block) / len(some)), some


def _without_cells(field: Field) -> Field:
    """A field keeps cells of the table in order to decode, which a policy never does."""
    if isinstance(field, NumberField):
        return replace(field, blank=None)
    return replace(field, values=()) if isinstance(field, CategoryField) else field


def _large_groups(problem: Problem) -> dict[str, Mask]:
    """Those of each attribute alone."""
    groups = problem.groups
    if len(problem.rules.columns) > len(groups.by_attribute) and groups.beside:
        groups = groups.beside
    found = {fold(name): (groups.known == k).any(axis=1) for k, name in enumerate(groups.names)}
    large = {name: rows for name, rows in found.items() if rows.sum() >= drift.LEAST_ROWS}
    others = [rows for name, rows in found.items() if name not in large]
    return large | {drift.OTHERS: np.any([np.zeros(len(problem), bool), *others], axis=0)}


def _as_lists(table: pd.DataFrame) -> dict[str, list[Any]]:
    return {str(name): column.tolist() for name, column in table.items()}
