"""Look inside a model, and give it the columns that it takes in the form that it takes them."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from .._tables import frames
from .._tables.table import Table
from .._utils.arrays import Floats


def parameters_of(model: Any) -> dict[str, Any]:
    return dict(model.get_params()) if hasattr(model, "get_params") else {}


def parameters_named(model: Any, name: str) -> dict[str, Any]:
    """The parameters of this name, at any depth, under the keys that ``set_params`` takes."""
    return {key: each for key, each in parameters_of(model).items() if key.split("__")[-1] == name}


def layers_of(model: Any) -> list[Any]:
    """The model, then what each Pipeline or scikit-learn wrapper holds, down to the classifier."""
    if isinstance(model, Pipeline):
        return [model, *layers_of(model.steps[-1][1])]
    is_wrapper = type(model).__module__.startswith("sklearn.") and hasattr(model, "estimator")
    return [model, *layers_of(model.estimator)] if is_wrapper else [model]


def with_parts(model: Any, replacements: list[tuple[Any, Any]]) -> Any:
    """A copy of the model in which each of these parts, at any depth, gives way to another."""
    return (
        copy.deepcopy(model, {id(old): new for old, new in replacements}) if replacements else model
    )


def with_our_wrappers(model: Any) -> Any:
    """Keras's wrappers print, give no probabilities, and forget how to train when cloned."""
    parts = model, *parameters_of(model).values()
    if not (
        theirs := [
            each
            for each in parts
            if type(each).__module__.startswith("keras.src.wrappers") and hasattr(each, "predict")
        ]
    ):
        return model
    from .keras.wrapped import wrapped

    return with_parts(model, [(each, wrapped(each)) for each in theirs])


def is_frozen(model: Any) -> bool:
    """Whether ``fit`` would leave the classifier as it is, whatever it does to a calibration."""
    *_, last = layers = layers_of(model)
    is_panel = isinstance(last, VotingClassifier | StackingClassifier)
    return (is_panel and all(is_frozen(each) for _, each in last.estimators)) or any(
        isinstance(each, FrozenEstimator) or str(getattr(each, "cv", None)) == "prefit"
        for each in layers
    )


def class_probabilities(model: Any, X: Any, **keywords: Any) -> Floats:
    """``predict_proba``, in which XGBoost's ``binary:logitraw`` puts log-odds instead."""
    columns = np.asarray(model.predict_proba(X, **keywords), np.float64)
    return np.asarray(expit(np.outer(columns[:, 1], [-1, 1]))) if gives_margins(model) else columns


def gives_margins(model: Any) -> bool:
    """Whether the classifier within states log-odds, and nothing around it calibrates them."""
    return getattr(unwrap(model)[0], "objective", None) == "binary:logitraw"


def transformed(pipeline: Pipeline, X: Any) -> Any:
    """What the last step is given. A sampler acts only in fit, and a step may be "passthrough"."""
    for _, step in pipeline.steps[:-1]:
        X = step.transform(X) if hasattr(step, "transform") else X
    return X


def unwrap(model: Any, X: Any = None) -> tuple[Any, Any]:
    """The innermost classifier of a fitted model, and what it is given for ``X``."""
    if isinstance(model, Pipeline):
        return unwrap(model.steps[-1][1], None if X is None else transformed(model, X))
    if hasattr(model, "best_estimator_"):
        return unwrap(model.best_estimator_, X)
    if isinstance(model, FrozenEstimator):
        return unwrap(model.estimator, X)
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return unwrap(getattr(model, "estimator_", model.estimator), X)
    if len(getattr(model, "named_estimators_", ())) == 1 and hasattr(model, "voting"):
        return unwrap(model.estimators_[0], X)
    return model, X


def input_for(model: Any, table: Table) -> Any:
    """The columns that a fitted model names, in its order. LightGBM would take them by position.

    Names are not forced on other models, as XGBoost and LightGBM refuse some that AIF360 makes.
    """
    own, names = table.schema.columns, fitted_names(model)
    if names is None or own == tuple(map(str, range(len(own)))):
        return table.named if _picks_by_name(model, own) else table.given
    wanted = spelt_as(names, own)
    if frames.has_names(table.given) or _frame_names(model) is not None:
        return frames.lined_up(table.named, wanted)
    return frames.lined_up(table.given, own, wanted)


def fitted_names(model: Any) -> list[str] | None:
    """The columns that it was fitted on. We note them on a model that was given a bare array."""
    return getattr(model, "fitted_columns_", None) or _frame_names(model)


def spelt_as(names: Sequence[str], own: Sequence[str]) -> list[str]:
    """LightGBM writes a space as an underscore."""
    spellings = {name.replace(" ", "_"): name for name in own} | {name: name for name in own}
    return [spellings.get(name, name) for name in names]


def attributes(model: Any, name: str) -> Iterator[Any]:
    """An attribute of a model and of those that it wraps, which get the same columns."""
    if (value := getattr(model, name, None)) is not None:
        yield value
    if isinstance(model, Pipeline):
        # It asks only its first step, which may be "passthrough".
        steps = (step for _, step in model.steps if step not in (None, "passthrough"))
        yield from attributes(next(steps, None), name)
    if type(model).__module__.startswith(("aif360.sklearn", "fairlearn")):
        for part in ("estimator_", "postprocessor_", "model_", "interpolated_thresholder_"):
            yield from attributes(getattr(model, part, None), name)
        for predictor in getattr(model, "predictors_", ()):
            yield from attributes(predictor, name)


def _frame_names(model: Any) -> list[str] | None:
    names = [str(name) for name in next(attributes(model, "feature_names_in_"), ())]
    # LightGBM makes names up for an array's columns.
    if names == [f"Column_{k}" for k in range(len(names))]:
        return None
    # AIF360's reductions take the protected columns, and hide them from the model inside.
    if getattr(model, "drop_prot_attr", False):
        names += [name for name in np.atleast_1d(model.prot_attr).tolist() if name not in names]
    return names


def _picks_by_name(model: Any, names: Sequence[str]) -> bool:
    settings = [each for each in parameters_of(model).values() if not isinstance(each, str)]
    return _mentions(settings, set(names))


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
