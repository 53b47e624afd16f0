"""A dataset's rows as they stood in the user's table, for a model that was fitted on that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._tables import frames
from .._tables.fields import NumberField, SideField
from .._tables.table import Table
from .._utils.checks import listing
from .datasets import BinaryLabelDataset
from .metadata import schema_of
from .validation import features_of

_GIVE_TABLE = "Pass table=, the table that from_dataframe was given"


def original_rows(dataset: BinaryLabelDataset, wanted: Sequence[str], table: Any = None) -> Table:
    """The rows with at least the ``wanted`` columns: from ``table``, or else decoded."""
    schema, X = schema_of(dataset), features_of(dataset)
    if schema is None or list(schema.feature_names) != list(dataset.feature_names):
        raise ValueError(
            f"The classifier takes the columns {listing(wanted, 12)}, but the dataset has "
            f"{listing(dataset.feature_names, 12)}. Give a dataset with its columns, or one that "
            "from_dataframe made of its table, with the features unchanged."
        )
    if table is None:
        whole = [f.name for f in schema.fields if not (isinstance(f, SideField) and f.merges)]
        if lost := [name for name in wanted if name not in whole]:
            raise ValueError(
                f"The classifier takes the column(s) {listing(lost)}, whose own values the dataset "
                f"does not hold. {_GIVE_TABLE}; or, for a model of another dataset's features, "
                'encode the rows with from_dataframe(rows, schema=train.metadata["schema"]).'
            )
        columns = {f.name: f.decode(X[:, span], schema.cells) for f, span in schema.spans()}
        table = pd.DataFrame(columns).infer_objects()
    else:
        table = _found(dataset, table)
    rows = frames.lined_up(table, list(dict.fromkeys([*wanted, *schema.needed])))
    originals = Table.read(rows, replace(schema, columns=tuple(frames.names_of(rows))))
    differs = ~np.isclose(originals.numbers, X)
    for each, span in schema.spans():
        if isinstance(each, NumberField) and each.flagged:
            # A split may have filled the blanks again.
            differs[originals.numbers[:, span.start + 1] == 1, span.start] = False
    if differs.any():
        row, column = np.argwhere(differs)[0]
        raise ValueError(
            f"The classifier takes the table's own values, but table and dataset differ in "
            f"{originals.names[column]!r} of row {dataset.instance_names[row]!r}. {_GIVE_TABLE}, "
            "and leave dataset.features as it was."
        )
    return originals


def _found(dataset: BinaryLabelDataset, table: Any) -> Any:
    """The table's rows that have the dataset's instance names."""
    table, names = frames.as_table(table), list(dataset.instance_names)
    labels = pd.Index([str(label) for label in frames.index_of(table)], dtype=object)
    if list(labels) == names:
        return table
    if not labels.is_unique or (rows := labels.get_indexer(pd.Index(names))).min() < 0:
        raise ValueError(
            f"The index of table does not name each of the dataset's rows once. {_GIVE_TABLE}, "
            "with an index that does not repeat."
        )
    return frames.take_rows(table, rows)
