"""A model's predictions, as the dataset that AIF360's metrics expect."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._models.adapter import FittedModel
from .._tables.problem import Labels
from .._tables.table import Table
from .datasets import BinaryLabelDataset, as_labels, copy_of
from .reading import features_named


def with_predictions(
    dataset: BinaryLabelDataset,
    model: Any,
    names: Sequence[str],
    favorable: Sequence[float],
    unfavorable: Sequence[float],
) -> BinaryLabelDataset:
    """A copy of ``dataset`` with the model's labels, and its probability of a favourable one.

    The model was trained on the features ``names``, and on the labels of the two lists.
    """
    table, predicted = Table.of_numbers(features_named(dataset, names), names), copy_of(dataset)
    classes = np.sort([*favorable, *unfavorable])
    fitted = FittedModel.of(model, Labels(np.arange(0), classes, np.isin(classes, favorable)), 0)
    if isinstance(dataset, BinaryLabelDataset):
        predicted.labels = as_labels(dataset, fitted.decide(table))
    else:
        predicted.labels = fitted.predict(table)[:, None].astype(float)
    predicted.scores = fitted.chances(table)[:, None]
    return predicted
