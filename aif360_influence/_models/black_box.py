"""Fit and query a classifier that is known only by its ``fit`` and ``predict``."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from .._utils.arrays import Floats, Mask
from .._utils.checks import listing
from .._utils.isolation import global_seed


class Coding(NamedTuple):
    """The two labels."""

    favorable: Any
    unfavorable: Any


def is_black_box(model: Any) -> bool:
    methods = [getattr(model, name, None) for name in ("fit", "predict")]
    if isinstance(model, type) or not all(map(callable, methods)):
        return False
    # AIF360's algorithms have both methods too, but take a dataset.
    return "dataset" not in inspect.signature(model.fit).parameters


def fit_black_box(
    template: Any, X: Floats, y: NDArray[Any], weights: Floats, names: Sequence[str], seed: int
) -> Any:
    """A fresh copy of ``template``, trained on the rows that have weight."""
    model, rows = clone(template, safe=False), weights > 0
    options = {_weight_argument(model): weights[rows]} if np.ptp(weights[rows]) > 0 else {}
    with global_seed(seed):
        model.fit(_as_input(model, X[rows], names), y[rows], **options)
    return model


def predict_labels(model: Any, X: Floats, names: Sequence[str]) -> NDArray[Any]:
    return np.asarray(model.predict(_as_input(model, X, names))).ravel()


def predict_favorable(model: Any, X: Floats, names: Sequence[str], coding: Coding) -> Mask:
    labels = predict_labels(model, X, names)
    check_coding(labels, coding, f"{type(model).__name__} predicts")
    return np.asarray(labels == coding.favorable)


def predict_probability(model: Any, X: Floats, names: Sequence[str], coding: Coding) -> Floats:
    """The probability of the favourable label; 0 or 1 from a model that gives only decisions."""
    if not hasattr(model, "predict_proba"):
        return predict_favorable(model, X, names, coding).astype(np.float64)
    classes = np.asarray(getattr(model, "classes_", sorted(coding)))
    probabilities = np.asarray(model.predict_proba(_as_input(model, X, names)), np.float64)
    if probabilities.shape != (len(X), len(classes)):
        raise ValueError(
            f"{type(model).__name__}.predict_proba returned shape {probabilities.shape} for "
            f"{len(X)} rows. Return a column for each of {listing(classes)}, in that order."
        )
    return np.asarray(probabilities @ (classes == coding.favorable))


def check_coding(labels: Any, coding: Coding, subject: str) -> None:
    """Require labels in the data's coding, which AIF360's metrics take on trust."""
    values = list(pd.unique(np.ravel(labels)))
    if any(value not in coding for value in values):
        favorable, unfavorable = (listing([label]) for label in coding)
        raise ValueError(
            f"{subject} {listing(values, 6)}, but the dataset codes favourable as {favorable} "
            f"and unfavourable as {unfavorable}. Use the dataset's coding."
        )


def _as_input(model: Any, X: Floats, names: Sequence[str]) -> Any:
    """A DataFrame for a model that knows columns by name, and otherwise the array."""
    parts = model.get_params().values() if hasattr(model, "get_params") else ()
    if hasattr(model, "feature_names_in_") or any(isinstance(p, ColumnTransformer) for p in parts):
        return pd.DataFrame(X, columns=list(names), copy=False)
    return X


def _weight_argument(model: Any) -> str:
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    parameters = inspect.signature(model.fit).parameters.values()
    if not any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters):
        raise ValueError(
            f"The rows have unequal weights, but {type(model).__name__}.fit takes no "
            "sample_weight. Choose a model that does, or set the weights to 1."
        )
    return "sample_weight"
