"""How a table's columns become numbers: learnt once, and applied to every later row."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from .._storage import stored
from .._utils.alerts import warn
from .._utils.arrays import Floats
from .._utils.checks import MAX_FEATURES, check_size, listing
from ..exceptions import DataWarning
from . import frames
from .columns import LITERAL, CellFormat, read_feature
from .errors import TableError, noting, refuse
from .fields import CategoryField, NumberField, SideField, learn_field
from .matching import as_list

Field = NumberField | CategoryField | SideField

_KINDS = {NumberField: "number", CategoryField: "category", SideField: "two sides"}


@stored
@dataclass(frozen=True, repr=False)
class Schema:
    """Which of a table's columns are numbers, categories and blanks, and how each is encoded.

    It is fitted once, and then gives every later row the same columns: a test set, or one
    unlabelled applicant. Get one from :meth:`learn`, from a :class:`Repair`, or from the
    ``metadata["schema"]`` of a dataset that :func:`from_dataframe` made. It can be pickled.

    Attributes
    ----------
    columns : tuple of str
        The fitted table's feature columns.
    feature_names : tuple of str
        The encoded columns. A category becomes ``column=level`` for each level, and a number
        that had blanks gains ``column is blank``.
    unused : dict of str to str
        The columns that are not encoded, such as IDs, free text and dates, each with the reason.

    Examples
    --------
    >>> import pandas as pd
    >>> from aif360_influence import Schema
    >>> schema = Schema.learn(pd.DataFrame({"job": ["cook", "clerk", "cook"], "age": [22, 40, 57]}))
    >>> schema.encode({"age": 31, "job": "Cook"})
       job=clerk  job=cook   age
    0        0.0       1.0  31.0
    """

    columns: tuple[str, ...]
    fields: tuple[Field, ...]
    unused: dict[str, str] = field(default_factory=dict)
    cells: CellFormat = field(default_factory=CellFormat)
    # Only a dataset's schema has these.
    label: SideField | None = None
    protected: tuple[SideField, ...] = ()
    weights: str | None = None

    @classmethod
    def learn(
        cls,
        table: Any,
        *,
        categorical: Hashable | Collection[Hashable] = (),
        missing: str | Collection[str] = (),
        not_missing: str | Collection[str] = (),
        decimal: str | None = None,
        thousands: str | None = None,
    ) -> Schema:
        """Fit a schema to a table of features.

        Parameters
        ----------
        table : pandas or polars DataFrame, or array of shape (rows, columns)
        categorical : column name or list of them, default=()
            Columns of numbers that are really codes.
        missing, not_missing : str or list of str, default=()
            Text to add to, and to take from, the ways of writing a blank: an empty cell, ``?``,
            ``NA``, ``N/A``, ``#N/A``, ``NaN`` and ``null``.
        decimal, thousands : str, optional
            The marks in numbers that are held as text.

        Returns
        -------
        Schema
        """
        table = frames.as_table(table)
        names, codes = frames.names_of(table), [str(name) for name in as_list(categorical)]
        if unknown := [name for name in codes if name not in names]:
            raise TableError(f"categorical names {listing(unknown)}. Choose from {listing(names)}.")
        cells = CellFormat(decimal, thousands, as_list(missing), as_list(not_missing))
        return cls.of(table, cells, codes)

    @classmethod
    def of(cls, table: Any, cells: CellFormat, codes: list[str], groups: bool = False) -> Schema:
        """If the columns of ``codes`` hold ``groups``, "NA" is a name there.

        :meta private:
        """
        names, fields, unused = frames.names_of(table), [], {}
        for position, name in enumerate(names):
            raw = frames.column_of(table, position)
            # Booleans count as 1 and 0, so that those of get_dummies are seen as dummies.
            given = raw.astype(float) if raw.dtype.kind == "b" and name not in codes else raw
            try:
                own = LITERAL if groups and name in codes else cells
                column = read_feature(given, own, categorical=name in codes)
            except TableError as error:
                unused[name] = error.problem
                continue
            if column.notna().any():
                fields.append(learn_field(raw, column))
        while sum(len(each.names) for each in fields) > MAX_FEATURES:
            fields.remove(widest := max(fields, key=lambda each: len(each.names)))
            unused[widest.name] = (
                f"Column {widest.name!r} would take the table past {MAX_FEATURES:,} features."
            )
        return cls(tuple(names), tuple(fields), unused, cells)

    def __post_init__(self) -> None:
        if (names := pd.Index(self.feature_names)).has_duplicates:
            twice = listing(names[names.duplicated()].unique())
            raise TableError(f"Two columns are both encoded as {twice}. Rename one.")

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for each in self.fields for name in each.names)

    def encode(self, rows: Any) -> pd.DataFrame:
        """New rows as numbers, under :attr:`feature_names` and with their own index.

        Columns are matched by name, and others, such as a label, are passed over. A level that
        the fitted rows did not have sets none of its column's dummies, with a warning.

        Parameters
        ----------
        rows : DataFrame, array, or a Series or dict for one row

        Returns
        -------
        DataFrame of float
        """
        rows = frames.lined_up(rows, self.columns, self.needed)
        numbers = self.numbers(rows, self.needed, new=True)
        return pd.DataFrame(numbers, frames.index_of(rows), list(self.feature_names))

    def numbers(
        self,
        table: Any,
        names: Collection[str],
        *,
        new: bool = False,
        order: Literal["C", "F"] = "C",
    ) -> Floats:
        """Encode a table whose columns are ``names``. Only ``new`` rows can hold surprises.

        :meta private:
        """
        check_size(table.shape[0], len(self.feature_names))
        if not new and tuple(names) == self.columns and self._is_plain(table):
            return np.ascontiguousarray(table, dtype=np.float64)
        numbers = np.empty((table.shape[0], len(self.feature_names)), order=order)
        position = {name: k for k, name in enumerate(names)}
        errors: list[TableError] = []
        surprises = []
        for each, span in self.spans():
            with noting(errors):
                raw = frames.column_of(table, position[each.name]).rename(each.name)
                surprises.append(each.encode(raw, self.cells, numbers[:, span]))
        refuse(errors)
        if new and (unseen := "; ".join(filter(None, surprises))):
            warn(DataWarning(f"These rows have values that the fitted ones did not: {unseen}."))
        return numbers

    def spans(self) -> Iterator[tuple[Field, slice]]:
        """Each field, with its place among the encoded columns.

        :meta private:
        """
        start = 0
        for each in self.fields:
            yield each, slice(start, start := start + len(each.names))

    @property
    def needed(self) -> tuple[str, ...]:
        """The columns that are encoded.

        :meta private:
        """
        return tuple(each.name for each in self.fields)

    @property
    def blocks(self) -> dict[str, set[str]]:
        """The encoded columns of each category.

        :meta private:
        """
        return {f.name: set(f.names) for f in self.fields if isinstance(f, CategoryField)}

    def _is_plain(self, table: Any) -> bool:
        """Whether the table is its own encoding, and so need not be read by column."""
        if self.feature_names != self.columns or not isinstance(table, pd.DataFrame | np.ndarray):
            return False
        dtypes = table.dtypes if isinstance(table, pd.DataFrame) else [table.dtype]
        numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes)
        recoded = self.cells.missing or any(isinstance(each, SideField) for each in self.fields)
        return numeric and not recoded

    def __repr__(self) -> str:
        kinds = {each.name: _KINDS[type(each)] for each in self.fields}
        described = [f"{name!r}: {kinds.get(name, 'unused')}" for name in self.columns]
        return f"Schema({', '.join(described[:40])}{', ...' if described[40:] else ''})"
