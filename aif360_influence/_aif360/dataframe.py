"""Build an AIF360 dataset from a table."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._tables import frames
from .._tables.columns import CellFormat
from .._tables.doubts import warn_of_wild_values
from .._tables.fields import BLANK_LEVEL, SideField, blank_flag, learn_field
from .._tables.grouping import privileged_by_name
from .._tables.matching import as_list
from .._tables.roles import Roles, check_roles, complete_rows, read_weight_column, without_totals
from .._tables.schema import Schema
from .._utils.checks import listing

if TYPE_CHECKING:
    from .datasets import BinaryLabelDataset


def from_dataframe(
    df: Any,
    *,
    label: Hashable = None,
    favorable: Any = None,
    protected: Hashable | Collection[Hashable] = None,
    privileged: Any = None,
    ignore: Hashable | Collection[Hashable] = (),
    categorical: Hashable | Collection[Hashable] = (),
    weights: Hashable | None = None,
    missing: str | Collection[str] = (),
    decimal: str | None = None,
    thousands: str | None = None,
    not_missing: str | Collection[str] = (),
    keep_protected: bool = False,
    schema: Schema | None = None,
) -> BinaryLabelDataset:
    """Make a ``BinaryLabelDataset`` from a table of text, categories, booleans and numbers.

    The favourable label and the privileged values become 1, and all others 0. Text becomes
    one-hot columns, whatever its letter case and stray spaces. The index becomes the instance
    names.

    Parameters
    ----------
    df : pandas or polars DataFrame
        It is not changed. With ``schema``, a Series or a dict is one row.
    label : column name
    favorable : value, threshold, band, function, or a list of them
        For a numeric column, a threshold is text such as ``">=12"``, and a band is text such as
        ``"25..60"``, which includes both ends.
    protected : column name, or a list of them
    privileged : as ``favorable``, or a dict of those by protected column
    ignore : column names
        Columns to leave out, such as IDs and free text, which are refused otherwise.
    categorical : column names
        Columns of numbers that are really codes.
    weights : column name, optional
        A column of instance weights.
    missing : text values
        More ways of writing a blank, beside an empty cell, ``?``, ``NA``, ``N/A``, ``#N/A``,
        ``NaN`` and ``null``.
    decimal, thousands : str, optional
        The marks in numbers that are held as text.
    not_missing : text values
        Those of the ways of writing a blank that are real values here. Among the names of
        groups, ``NA`` always is.
    keep_protected : bool, default=False
        Keep a protected column's own values, such as years of age, among the features. Twins then
        take real values of the other group. By default the features hold just 1 or 0.
    schema : Schema, optional
        ``metadata["schema"]`` of an earlier dataset. The rows then get exactly its columns, and
        no other option is needed or allowed. Without a label column, every label is 0.

    Returns
    -------
    BinaryLabelDataset
        Rows with a blank label or protected value take no part, and are counted in
        ``metadata["skipped_rows"]``. A blank number becomes its column's median beside a flag
        column, and blank text is a category; ``metadata["blank_cells"]`` counts both by column.
        Each kind of blank also raises a warning.

    Examples
    --------
    >>> import pandas as pd
    >>> from aif360_influence import from_dataframe
    >>> df = pd.DataFrame({
    ...     "job": ["clerk", "cook", "Cook "],
    ...     "age": [22, 40, 57],
    ...     "deny": ["yes", "no", "no"],
    ... })
    >>> data = from_dataframe(
    ...     df, label="deny", favorable="no", protected="age", privileged=">=25",
    ...     keep_protected=True,
    ... )
    >>> data.feature_names, data.labels.ravel().tolist()
    (['job=clerk', 'job=cook', 'age'], [0.0, 1.0, 1.0])
    >>> from_dataframe({"age": 23, "job": "cook"}, schema=data.metadata["schema"]).features
    array([[ 0.,  1., 23.]])
    """
    df = df if schema is None else frames.as_rows(df)
    if not frames.has_names(df):
        raise TypeError(f"The table is a {type(df).__name__}. Give a pandas or polars DataFrame.")
    df = frames.as_pandas(frames.as_table(df))
    cells = CellFormat(decimal, thousands, as_list(missing), as_list(not_missing))
    needed = {"label": label, "favorable": favorable}
    needed |= {"protected": protected, "privileged": privileged}
    if schema is not None:
        options = [*needed.values(), weights, decimal, thousands, keep_protected or None]
        lists = [*as_list(ignore), *as_list(categorical), *cells.missing, *cells.not_missing]
        if lists or any(option is not None for option in options):
            raise TypeError("schema already says how the table is read. Give no other option.")
        return _later_rows(df, schema)
    if absent := [name for name, value in needed.items() if value is None or not as_list(value)]:
        raise TypeError(f"from_dataframe() needs {listing(absent)}, or else a schema.")
    label, weights = str(label), None if weights is None else str(weights)
    given = {"protected": protected, "ignore": ignore, "categorical": categorical}
    named = {role: [str(name) for name in as_list(names)] for role, names in given.items()}
    check_roles(named | {"label": [label], "weights": [weights] if weights else []}, list(df))
    wanted = {label: favorable} | privileged_by_name(named["protected"], privileged)
    roles = Roles(label, named["protected"], wanted, weights, named["categorical"], cells)
    names = [name for name in df if name not in (label, weights, *named["ignore"])]
    return dataset_of(without_totals(df, cells), roles, names, keep_protected)


def dataset_of(
    df: pd.DataFrame, roles: Roles, names: list[str], keep_protected: bool
) -> BinaryLabelDataset:
    """Fit a schema to the table, with the features ``names``, and encode it."""
    if absent := [name for name in roles.protected if name not in roles.wanted]:
        raise ValueError(f"Column {listing(absent)} has no privileged value. Give one for each.")
    columns, positions = roles.read(df, names, list(roles.wanted), own_model=False)
    rows, sides = df.iloc[positions], {}
    warn_of_wild_values(columns[name] for name in names)
    for name, wanted in roles.wanted.items():
        role = "favorable" if name == roles.label else "privileged"
        sides[name] = SideField.learn(rows[name], columns[name], wanted, role, roles.cells)
    recoded = {} if keep_protected else sides
    filled = [name for name in names if columns[name].notna().any()]
    fields = tuple(recoded.get(name) or learn_field(rows[name], columns[name]) for name in filled)
    label, protected = sides[str(roles.label)], tuple(sides[name] for name in roles.protected)
    schema = Schema(tuple(names), fields, {}, roles.cells, label, protected, roles.weights)
    return _encoded(rows, schema, len(df) - len(rows), new=False)


def _later_rows(df: pd.DataFrame, schema: Schema) -> BinaryLabelDataset:
    """They need no label and no weights."""
    if not isinstance(schema, Schema) or schema.label is None:
        raise TypeError(
            f"schema={schema!r} does not know a label and protected columns. Give the "
            'metadata["schema"] of a dataset that from_dataframe made.'
        )
    frames.lined_up(df, schema.needed)
    label = schema.label
    if label.name in df and label.read(df[label.name], schema.cells).isna().all():
        df = df.drop(columns=label.name)
    sides = [each for each in (*schema.protected, label) if each.name in df]
    required = {each.name: each.read(df[each.name], schema.cells) for each in sides}
    rows = df.iloc[complete_rows(len(df), required)]
    return _encoded(rows, schema, len(df) - len(rows), new=True)


def _encoded(rows: pd.DataFrame, schema: Schema, skipped: int, *, new: bool) -> BinaryLabelDataset:
    # AIF360 is slow to load, so a mistake in the table is reported first.
    from .datasets import BinaryLabelDataset

    assert schema.label is not None
    protected = [each.name for each in schema.protected]
    fields = tuple(each for each in (*schema.protected, schema.label) if each.name in rows)
    sides = Schema(tuple(each.name for each in fields), fields, cells=schema.cells)
    index = pd.Index([str(label) for label in rows.index], dtype=object)
    numbers = pd.DataFrame(sides.numbers(rows, rows.columns, new=new), index, list(sides.columns))
    features = schema.numbers(rows[list(schema.needed)], schema.needed, new=new)
    marks = {mark: n for n in schema.needed for mark in (blank_flag(n), f"{n}={BLANK_LEVEL}")}
    sums = zip(schema.feature_names, features.sum(axis=0), strict=True)
    metadata = {
        "schema": schema,
        "label_maps": [{0.0: schema.label.words[0], 1.0: schema.label.words[1]}],
        "protected_attribute_maps": [{0.0: f.words[0], 1.0: f.words[1]} for f in schema.protected],
        "blank_cells": {marks[name]: int(count) for name, count in sums if name in marks and count},
        "skipped_rows": skipped,
        "integer_index": pd.api.types.is_integer_dtype(rows.index),
    }
    # Instance names are text, from which only whole numbers can be told again.
    if not metadata["integer_index"] and rows.index.inferred_type != "string":
        metadata["index_labels"] = dict(zip(index, rows.index, strict=True))
    dataset = BinaryLabelDataset(
        df=numbers.reindex(columns=[*protected, schema.label.name], fill_value=0.0),
        label_names=[schema.label.name],
        protected_attribute_names=protected,
        # AIF360 would otherwise take the greatest value that occurs for the privileged one.
        unprivileged_protected_attributes=[np.zeros(1) for _ in protected],
        privileged_protected_attributes=[np.ones(1) for _ in protected],
        metadata=metadata,
    )
    dataset.features = np.require(features, requirements=["OWNDATA", "WRITEABLE"])
    dataset.feature_names = list(schema.feature_names)
    if schema.weights in rows:
        dataset.instance_weights = np.array(read_weight_column(rows[schema.weights], schema.cells))
    return dataset
