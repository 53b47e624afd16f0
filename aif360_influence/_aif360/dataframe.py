"""Build an AIF360 dataset from a table."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from .._tables.columns import CellFormat
from .._tables.encoding import EncodedTable, encode_table
from .._tables.matching import as_list
from .datasets import BinaryLabelDataset


def from_dataframe(
    df: pd.DataFrame,
    *,
    label: Hashable,
    favorable: Any,
    protected: Hashable | Collection[Hashable],
    privileged: Any,
    ignore: Hashable | Collection[Hashable] = (),
    categorical: Hashable | Collection[Hashable] = (),
    weights: Hashable | None = None,
    missing: str | Collection[str] = (),
    decimal: str | None = None,
    thousands: str | None = None,
) -> BinaryLabelDataset:
    """Make a ``BinaryLabelDataset`` from a table of text, categories, booleans and numbers.

    The favourable label and the privileged values become 1, and all others 0. Text becomes
    one-hot columns, whatever its letter case and stray spaces. The index becomes the instance
    names.

    Parameters
    ----------
    df : DataFrame
        It is not changed.
    label : column name
    favorable : value, threshold, function, or a list of them
        A threshold is text such as ``">=12"``, for a numeric column.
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
    >>> data = from_dataframe(df, label="deny", favorable="no", protected="age", privileged=">=25")
    >>> data.feature_names, data.labels.ravel().tolist()
    (['job=clerk', 'job=cook', 'age'], [0.0, 1.0, 1.0])
    """
    table = encode_table(
        df,
        label=label,
        favorable=favorable,
        protected=protected,
        privileged=privileged,
        ignore=ignore,
        categorical=categorical,
        weights=weights,
        cells=CellFormat(decimal, thousands, as_list(missing)),
    )
    return as_dataset(table)


def as_dataset(table: EncodedTable) -> BinaryLabelDataset:
    dataset = BinaryLabelDataset(
        df=table.numbers,
        label_names=[table.label],
        protected_attribute_names=table.protected,
        metadata=dict(table.metadata),
    )
    if table.weights is not None:
        dataset.instance_weights = np.array(table.weights)
    return dataset
