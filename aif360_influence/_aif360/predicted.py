"""A model's predictions, as the dataset that AIF360's metrics expect."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._models.black_box import Coding, predict_labels, predict_probability
from .._utils.checks import listing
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
    X, predicted = features_named(dataset, names), copy_of(dataset)
    labels = predict_labels(model, X, names)
    if odd := set(pd.unique(labels)) - {*favorable, *unfavorable}:
        raise ValueError(
            f"{type(model).__name__} predicts {listing(odd, 6)}, but was trained on the labels "
            f"{listing([*favorable, *unfavorable])}. Use the dataset's coding."
        )
    approved = np.isin(labels, favorable)
    scores = approved.astype(np.float64)
    if hasattr(model, "predict_proba"):
        codings = (Coding(label, unfavorable[0]) for label in favorable)
        scores = np.sum([predict_probability(model, X, names, each) for each in codings], axis=0)
    is_binary = isinstance(dataset, BinaryLabelDataset)
    predicted.labels = as_labels(dataset, approved) if is_binary else labels[:, None].astype(float)
    predicted.scores = scores[:, None]
    return predicted
