"""Fit and query a classifier that is known only by its ``fit`` and ``predict``."""

from __future__ import annotations

import inspect
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import VotingClassifier
from sklearn.pipeline import Pipeline

from .._tables import frames
from .._utils.arrays import Floats, Mask
from .._utils.checks import listing
from .._utils.isolation import global_seed
from .parts import parameters_of, parts_of
from .weights import fit_with_weights

# How scikit-learn, XGBoost and LightGBM refuse text.
_REFUSES_TEXT = re.compile(r"could not convert string|dtypes (for data )?must be int")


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


def fit_copy(template: Any, X: Any, y: NDArray[Any], weights: Floats, seed: int) -> Any:
    """A fresh copy of ``template``, trained. It is seeded wherever the user left that open."""
    model = clone(template, safe=False)
    # XGBoost and LightGBM do not draw from NumPy's global generator.
    settings = parameters_of(model).items()
    if seeds := {k: seed for k, v in settings if k.split("__")[-1] == "random_state" and v is None}:
        model.set_params(**seeds)
    classes = np.unique(y)
    if _wants_counted_labels(model) and classes.tolist() != list(range(len(classes))):
        model = _translating_labels(model)
    try:
        with global_seed(seed):
            fit_with_weights(model, X, y, weights)
    except ValueError as error:
        if _REFUSES_TEXT.search(str(error)) and (text := _text_columns(X)):
            error.add_note(
                f"{type(template).__name__} is given the table as it is, with text in "
                f"{listing(text)}. Use a Pipeline with an encoder for those columns, such as "
                "OneHotEncoder in a ColumnTransformer."
            )
        raise
    return model


def _text_columns(X: Any) -> list[str]:
    columns = (frames.column_of(X, position) for position in range(X.shape[1]))
    return [
        str(column.name)
        for column in columns
        if column.dtype.kind == "O" and any(isinstance(cell, str) for cell in column)
    ]


def _wants_counted_labels(model: Any) -> bool:
    """XGBoost takes only the labels 0, 1, 2 and so on."""
    kinds = (kind for part in (model, *parts_of(model)) for kind in type(part).__mro__)
    return any(kind.__module__.startswith("xgboost") for kind in kinds)


def _translating_labels(model: Any) -> Any:
    """A vote of one turns labels into counts and back, and needs only scikit-learn to deploy."""
    if not isinstance(model, Pipeline):
        return VotingClassifier([("model", model)], voting="soft")
    name, last = model.steps[-1]
    return model.set_params(**{name: _translating_labels(last)})


def fit_black_box(
    template: Any, X: Floats, y: NDArray[Any], weights: Floats, names: Sequence[str], seed: int
) -> Any:
    """``fit_copy`` on those rows of an AIF360 dataset that have weight."""
    rows = weights > 0
    return fit_copy(template, named_for(template, X[rows], names), y[rows], weights[rows], seed)


def class_scores(model: Any, X: Any, classes: NDArray[Any]) -> Floats | None:
    """Each class's log-probability, up to a constant; ``None`` if the model only decides."""
    if hasattr(model, "predict_proba"):
        return np.log(np.maximum(_probabilities(model, X, classes), 1e-12))
    if not hasattr(model, "decision_function"):
        return None
    scores = np.asarray(model.decision_function(X), np.float64)
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores


def predict_labels(model: Any, X: Floats, names: Sequence[str]) -> NDArray[Any]:
    return np.asarray(model.predict(named_for(model, X, names))).ravel()


def predict_favorable(model: Any, X: Floats, names: Sequence[str], coding: Coding) -> Mask:
    labels = predict_labels(model, X, names)
    check_coding(labels, coding, f"{type(model).__name__} predicts")
    return np.asarray(labels == coding.favorable)


def predict_probability(model: Any, X: Floats, names: Sequence[str], coding: Coding) -> Floats:
    """The probability of the favourable label; 0 or 1 from a model that gives only decisions."""
    if not hasattr(model, "predict_proba"):
        return predict_favorable(model, X, names, coding).astype(np.float64)
    classes = np.asarray(getattr(model, "classes_", sorted(coding)))
    probabilities = _probabilities(model, named_for(model, X, names), classes)
    return np.asarray(probabilities @ (classes == coding.favorable))


def _probabilities(model: Any, X: Any, classes: NDArray[Any]) -> Floats:
    probabilities = np.asarray(model.predict_proba(X), np.float64)
    if probabilities.shape[1:] != (len(classes),):
        raise ValueError(
            f"{type(model).__name__}.predict_proba returned shape {probabilities.shape}. "
            f"Return a column for each of {listing(classes)}, in that order."
        )
    return probabilities


def check_coding(labels: Any, coding: Coding, subject: str) -> None:
    """Require labels in the data's coding, which AIF360's metrics take on trust."""
    values = list(pd.unique(np.ravel(labels)))
    if any(value not in coding for value in values):
        favorable, unfavorable = (listing([label]) for label in coding)
        raise ValueError(
            f"{subject} {listing(values, 6)}, but the dataset codes favourable as {favorable} "
            f"and unfavourable as {unfavorable}. Use the dataset's coding."
        )


def named_for(model: Any, X: Floats, names: Sequence[str]) -> Any:
    return pd.DataFrame(X, columns=list(names), copy=False) if wants_names(model, names) else X


def wants_names(model: Any, names: Sequence[str]) -> bool:
    """Whether a model knows columns by name, and so needs an array made into a DataFrame.

    Names are not forced on others, as XGBoost and LightGBM refuse some that AIF360 makes.
    """
    settings = [each for each in parameters_of(model).values() if not isinstance(each, str)]
    return hasattr(model, "feature_names_in_") or _mentions(settings, set(names))


def _mentions(setting: Any, names: set[str]) -> bool:
    """Whether a setting such as ``monotonic_cst={"income": 1}`` picks a column by name."""
    if isinstance(setting, str):
        return setting in names
    if isinstance(setting, dict | list | set | pd.Index):
        return any(_mentions(each, names) for each in setting)
    if isinstance(setting, ColumnTransformer):
        picks = [columns for _, _, columns in setting.transformers]
        return any(callable(each) or _mentions(np.ravel(each).tolist(), names) for each in picks)
    return False
