"""A dataset's rows as they stood in the user's table, for a model that was fitted on that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._tables import frames
from .._tables.fields import NumberField
from .._tables.schema import Schema
from .._tables.table import Table
from .._utils.checks import listing
from .datasets import BinaryLabelDataset
from .metadata import schema_of
from .validation import features_of

_GIVE_TABLE = "Pass table=, the table that from_dataframe was given."


def original_rows(dataset: BinaryLabelDataset, wanted: Sequence[str], table: Any = None) -> Table:
    """The rows with at least the ``wanted`` columns: from ``table``, or else decoded."""
    schema = schema_of(dataset)
    if schema is None or list(schema.feature_names) != list(dataset.feature_names):
        raise ValueError(
            f"The classifier takes the columns {listing(wanted, 12)}, but the dataset has "
            f"{listing(dataset.feature_names, 12)}. Give a dataset with its columns, or one that "
            "from_dataframe made of its table, with the features unchanged."
        )
    dummies = [name for name in wanted if name.partition("=")[0] in schema.blocks.keys() - {name}]
    if absent := [name for name in dummies if name not in schema.feature_names]:
        raise ValueError(
            f"The classifier takes the column(s) {listing(absent)}, which the dataset lacks. "
            'Encode it with from_dataframe(rows, schema=train.metadata["schema"]).'
        )
    rows = _decoded(dataset, schema, wanted) if table is None else _found(dataset, table)
    rows = frames.lined_up(rows, list(dict.fromkeys([*wanted, *schema.needed])))
    schema = replace(schema, columns=tuple(frames.names_of(rows)))
    originals = Table(frames.snapshot(rows), schema, frames.index_of(rows))
    if table is not None:
        _check_same(originals, dataset)
    return originals


def _decoded(dataset: BinaryLabelDataset, schema: Schema, wanted: Sequence[str]) -> pd.DataFrame:
    merged = dataset.metadata.get("merged_columns", ())
    if lost := [name for name in wanted if name in merged or name not in schema.needed]:
        raise ValueError(
            f"The classifier takes the column(s) {listing(lost)}, whose own values the dataset "
            f"does not hold. {_GIVE_TABLE}"
        )
    X, columns = features_of(dataset), {}
    for each, span in schema.spans():
        if isinstance(each, NumberField):
            unscaled = (
                len(X) < 20 or X[:, span.start].min() <= each.median <= X[:, span.start].max()
            )
        else:
            unscaled = np.isin(X[:, span], (0, 1)).all()
        if not unscaled:
            raise ValueError(
                f"The feature {each.name!r} seems to have been rescaled, but the classifier takes "
                f"the table's own values. Leave dataset.features as it was. {_GIVE_TABLE}"
            )
        columns[each.name] = each.decode(X[:, span], schema.cells)
    return pd.DataFrame(columns).infer_objects()


def _found(dataset: BinaryLabelDataset, table: Any) -> Any:
    """The table's rows that have the dataset's instance names."""
    table, names = frames.as_table(table), list(dataset.instance_names)
    labels = pd.Index([str(label) for label in frames.index_of(table)], dtype=object)
    if list(labels) == names:
        return table
    if not labels.is_unique or (rows := labels.get_indexer(pd.Index(names))).min() < 0:
        raise ValueError(
            "The index of table does not name each of the dataset's rows once. Give the table "
            "that from_dataframe was given, with an index that does not repeat."
        )
    return frames.take_rows(table, rows)


def _check_same(originals: Table, dataset: BinaryLabelDataset) -> None:
    differs = ~np.isclose(originals.numbers, features_of(dataset))
    for each, span in originals.schema.spans():
        if isinstance(each, NumberField) and each.flagged:
            # A split may have filled the blanks again.
            differs[originals.numbers[:, span.start + 1] == 1, span.start] = False
    if differs.any():
        row, column = np.argwhere(differs)[0]
        raise ValueError(
            f"table and dataset differ in {originals.names[column]!r} of row "
            f"{dataset.instance_names[row]!r}. Give the table that from_dataframe was given, and "
            "leave dataset.features as it was."
        )
