"""Check a dataset as it is now: users change its arrays after AIF360 has validated them."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._utils.checks import as_weights, check_finite, check_size, listing
from .datasets import BinaryLabelDataset, MulticlassLabelDataset, check_coding, is_favorable


def check_dataset(dataset: Any, *, multiclass: bool = False) -> None:
    multiclass = multiclass and isinstance(dataset, MulticlassLabelDataset)
    if not multiclass and not isinstance(dataset, BinaryLabelDataset):
        raise TypeError(
            f"dataset is a {type(dataset).__name__}, not an AIF360 BinaryLabelDataset. "
            "from_dataframe() makes one from a table."
        )
    features = dataset.features
    if not isinstance(features, np.ndarray) or features.ndim != 2 or features.dtype.kind in "OU":
        raise TypeError(
            f"dataset.features is a {type(features).__name__} of shape {np.shape(features)}. "
            "Set it to a two-dimensional NumPy array of numbers."
        )
    rows, width = features.shape
    check_size(rows, width)
    if not rows:
        raise ValueError("The dataset has 0 rows. Give one with some.")
    if width != len(dataset.feature_names):
        raise ValueError(
            f"dataset.features has {width} columns but dataset.feature_names has "
            f"{len(dataset.feature_names)}. Update feature_names, and keep the protected columns "
            f"({listing(dataset.protected_attribute_names)}): otherwise there is nothing to flip."
        )
    for name in ("labels", "protected_attributes", "instance_names"):
        if len(getattr(dataset, name)) != rows:
            raise ValueError(
                f"dataset.{name} has {len(getattr(dataset, name))} rows but dataset.features has "
                f"{rows}. Select rows with dataset.subset(), which keeps the fields aligned."
            )
    check_finite(features, "dataset.features", dataset.feature_names)
    check_finite(dataset.protected_attributes, "dataset.protected_attributes")
    check_finite(dataset.labels, "dataset.labels")
    as_weights(dataset.instance_weights, rows, "dataset.instance_weights")
    if not multiclass:
        check_coding(dataset.labels, dataset, "dataset.labels holds")


def check_trainable(dataset: Any, *, multiclass: bool = False) -> None:
    check_dataset(dataset, multiclass=multiclass)
    favorable = is_favorable(dataset)[np.asarray(dataset.instance_weights) > 0]
    if favorable.all() or not favorable.any():
        side = "favourable" if favorable.all() else "unfavourable"
        raise ValueError(
            f"The dataset has one class: every row of non-zero weight is {side}. Give rows of both."
        )


def features_of(dataset: BinaryLabelDataset) -> np.ndarray:
    return np.ascontiguousarray(dataset.features, dtype=np.float64)
