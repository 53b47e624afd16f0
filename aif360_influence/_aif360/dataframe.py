"""Build an AIF360 dataset from a table."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np

from .._tables.columns import CellFormat
from .._tables.encoding import EncodedTable, encode_later_rows, encode_table
from .._tables.matching import as_list
from .._tables.schema import Schema
from .._utils.alerts import warn
from .._utils.checks import listing
from ..exceptions import DataWarning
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
        Those of the ways of writing a blank that are real values here, as ``NA`` may be.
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
    roles = {"label": label, "favorable": favorable}
    roles |= {"protected": protected, "privileged": privileged}
    cells = CellFormat(decimal, thousands, as_list(missing), as_list(not_missing))
    if schema is not None:
        options = [*roles.values(), weights, decimal, thousands, keep_protected or None]
        lists = [*as_list(ignore), *as_list(categorical), *cells.missing, *cells.not_missing]
        if lists or any(option is not None for option in options):
            raise TypeError("schema already says how the table is read. Give no other option.")
        return as_dataset(encode_later_rows(df, schema))
    if absent := [name for name, value in roles.items() if value is None]:
        raise TypeError(f"from_dataframe() needs {listing(absent)}, or else a schema.")
    table = encode_table(
        df,
        **roles,
        ignore=ignore,
        categorical=categorical,
        weights=weights,
        cells=cells,
        keep_protected=keep_protected,
    )
    if not table.sides.index.is_unique:
        warn(
            DataWarning(
                "The table's index repeats some labels, so dropping rows by label would drop "
                "their namesakes too. Give table.reset_index(drop=True) instead."
            )
        )
    return as_dataset(table)


def as_dataset(table: EncodedTable) -> BinaryLabelDataset:
    dataset = BinaryLabelDataset(
        df=table.sides.reindex(columns=[*table.protected, table.label], fill_value=0.0),
        label_names=[table.label],
        protected_attribute_names=table.protected,
        # AIF360 would otherwise take the greatest value that occurs for the privileged one.
        unprivileged_protected_attributes=[np.zeros(1) for _ in table.protected],
        privileged_protected_attributes=[np.ones(1) for _ in table.protected],
        metadata=dict(table.metadata),
    )
    dataset.features = np.require(table.features, requirements=["OWNDATA", "WRITEABLE"])
    dataset.feature_names = list(table.schema.feature_names)
    if table.weights is not None:
        dataset.instance_weights = np.array(table.weights)
    return dataset
