"""Warn of whatever in a dataset would make a measure of it mislead."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._tables.frames import sample_rows
from .._tables.outliers import warn_of_wild_values
from .._tables.restated import warn_of_restated, warn_of_restated_label
from .._tables.sides import SideField
from .._tables.twins import warn_of_guesses
from .._utils.alerts import warn
from ..exceptions import DataWarning
from .datasets import BinaryLabelDataset
from .metadata import schema_of
from .protected import ProtectedColumns
from .validation import features_of


def warn_of_doubts(
    dataset: BinaryLabelDataset, protected: ProtectedColumns, attributes: Sequence[str]
) -> None:
    X, space, schema = features_of(dataset), protected.space, schema_of(dataset)
    warn_of_guesses(space)
    # from_dataframe has warned of these already.
    if schema is None:
        index = pd.Index(dataset.instance_names, dtype=object)
        warn_of_wild_values(pd.Series(X[:, k], index, name=space.names[k]) for k in space.numeric)
    flipped = [each.name for each in space.protected]
    rows = sample_rows(len(X))
    columns = dict(
        zip(dataset.protected_attribute_names, dataset.protected_attributes.T, strict=True)
    )
    own = [*attributes, *(block.name for block in map(space.block, attributes) if block)]
    sample = space.decode(X[rows])
    warn_of_restated(
        sample,
        {name: pd.factorize(columns[name][rows])[0] for name in attributes},
        own,
        flipped=attributes if flipped else (),
    )
    warn_of_restated_label(sample, np.isin(dataset.labels[rows, 0], dataset.favorable_label), own)


def warn_of_replaced_numbers(dataset: BinaryLabelDataset, flipped: Sequence[str]) -> None:
    schema = schema_of(dataset)
    for field in schema.fields if schema else ():
        if isinstance(field, SideField) and field.name in flipped and field.is_cut:
            warn(
                DataWarning(
                    f"The model sees {field.name!r} only as 1 ({field.words[1]}) or 0 "
                    f"({field.words[0]}), so its flips are not those of a model that sees the "
                    "number. from_dataframe(..., keep_protected=True) keeps the number."
                )
            )
