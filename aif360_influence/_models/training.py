"""Train a copy of any classifier on weighted rows, with what XGBoost and LightGBM need too."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    StratifiedKFold,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelEncoder, TargetEncoder
from sklearn.utils import Bunch
from sklearn.utils.validation import has_fit_parameter

from .._tables import frames
from .._tables.table import Table
from .._utils.arrays import Floats, Ints
from .._utils.checks import listing
from .._utils.isolation import global_seed
from .columns import (
    input_for,
    layers_of,
    parameters_named,
    parameters_of,
    transformed,
    with_our_wrappers,
    with_parts,
)

# How scikit-learn, XGBoost and LightGBM refuse text.
_REFUSES_TEXT = re.compile(r"could not convert string|dtypes (for data )?must be int")
# These replace a single random split, as one fold would leave no rows to train on.
_USUAL_FOLDS = 5
_PATIENCE = ("early_stopping", "early_stopping_round", "early_stopping_rounds", "n_iter_no_change")
# On more rows than this, scikit-learn's histogram trees stop early unless told not to.
_STOPS_BY_ITSELF = 10_000


def unfitted_copy(model: Any) -> Any:
    """``clone``, also where a part copies the lists that it is given, as CatBoost does.

    scikit-learn refuses such a part. A tuple means the same to it, and is its own copy.
    """
    model, mended = with_our_wrappers(model), []
    for part in (model, *parameters_of(model).values()):
        if isinstance(part, type) or not hasattr(part, "get_params"):
            continue
        first, second = part.get_params(deep=False), part.get_params(deep=False)
        lists = {k: tuple(v) for k, v in first.items() if type(v) is list and v is not second[k]}
        if lists and not isinstance(part, BaseEstimator):
            mended.append((part, type(part)(**first | lists)))
    return clone(with_parts(model, mended), safe=False)


def fit_copy(
    template: Any,
    table: Table,
    y: NDArray[Any],
    weights: Floats,
    seed: int,
    fit_params: Mapping[str, Any] | None = None,
    *,
    seeds: bool = True,
) -> Any:
    """A fresh copy of ``template``, trained. If it ``seeds``, it fills in each random_state."""
    model, params = unfitted_copy(template), dict(fit_params or {})
    # XGBoost and LightGBM do not draw from NumPy's global generator.
    unset = [k for k, v in parameters_named(model, "random_state").items() if v is None]
    if seeds and unset:
        model.set_params(**dict.fromkeys(unset, seed))
    rows: Ints = np.flatnonzero(weights)
    if np.any(weights[rows] != 1):
        if keyword := _weights_keyword(model):
            params[keyword] = weights[rows]
        else:
            rows = _kept_together(repeated_rows(weights, y), model, seed)
    whole = np.array_equal(rows, np.arange(len(table)))
    X = input_for(model, table if whole else table.take(rows))
    # Arguments name the step that takes them, which scikit-learn allows only without routing.
    routes = sklearn.get_config()["enable_metadata_routing"] and not params
    try:
        with global_seed(seed), sklearn.config_context(enable_metadata_routing=routes):
            return _fit(model, X, y[rows], params)
    except ValueError as error:
        if _REFUSES_TEXT.search(str(error)) and (text := _text_columns(X)):
            error.add_note(
                f"{type(template).__name__} is given the table as it is, with text in "
                f"{listing(text)}. Use a Pipeline with an encoder for those columns, such as "
                "OneHotEncoder in a ColumnTransformer."
            )
        raise


def relative(weights: Floats) -> Floats:
    """With a mean of 1 over the rows that have any. Equal weights become exactly 1."""
    weights = weights / weights.max()
    return np.asarray(weights / weights[weights > 0].mean())


def repeated_rows(weights: Floats, labels: NDArray[Any]) -> Ints:
    """As many rows as have weight, in order, each repeated in proportion to its own.

    Rounding errors are carried along rows of one label and of similar weight, where they cancel.
    """
    order, copies = np.lexsort((weights, labels)), np.zeros(len(weights), int)
    copies[order] = np.diff(np.round(np.cumsum(relative(weights)[order])), prepend=0)
    return np.repeat(np.arange(len(weights)), copies)


def _weights_keyword(model: Any) -> str | None:
    """The argument of ``fit`` that is sure to weight everything that learns the labels."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        changes_rows = any(hasattr(step, "fit_resample") for _, step in model.steps)
        keyword = None if changes_rows else _weights_keyword(last)
        return keyword and f"{name}__{keyword}"
    parts = [each for each in parameters_of(model).values() if hasattr(each, "fit")]
    named = all(has_fit_parameter(each, "sample_weight") for each in (model, *parts))
    return "sample_weight" if named else None


def _kept_together(rows: Ints, model: Any, seed: int) -> Ints:
    """Keep a row's copies in one of the model's own folds, or it would be tested on what it saw.

    Folds that do not shuffle keep neighbours together. So where the model's do, they give way to
    as many that do not, and the rows are shuffled here instead.
    """
    splitters = parameters_named(model, "cv").items()
    counts = {
        key: cv.get_n_splits()
        for key, cv in splitters
        if getattr(cv, "shuffle", hasattr(cv, "random_state"))
    }
    encoders = [each for each in parameters_of(model).values() if isinstance(each, TargetEncoder)]
    if not counts and not encoders:
        return rows
    model.set_params(**{key: count if count > 1 else _USUAL_FOLDS for key, count in counts.items()})
    for encoder in encoders:
        # It shuffles by itself. From scikit-learn 1.9 it takes a splitter in place of the switch.
        if isinstance(getattr(encoder, "shuffle", None), bool):
            encoder.set_params(shuffle=False, random_state=None)
        elif isinstance(encoder.cv, int):
            encoder.set_params(cv=StratifiedKFold(encoder.cv))
    places = np.random.default_rng(seed).permutation(rows[-1] + 1)
    return rows[np.argsort(places[rows])]


def _text_columns(X: Any) -> list[str]:
    columns = (frames.column_of(X, position) for position in range(X.shape[1]))
    return [
        str(column.name)
        for column in columns
        if column.dtype.kind == "O" and any(isinstance(cell, str) for cell in column)
    ]


def stops_early(model: Any, fit_params: Mapping[str, Any]) -> bool:
    """Whether it is set to stop on an ``eval_set``, by any of the libraries' names for that."""
    last = layers_of(model)[-1]
    settings = parameters_of(last) | {key.split("__")[-1]: v for key, v in fit_params.items()}
    by_callback = any("EarlyStopping" in type(c).__name__ for c in settings.get("callbacks") or ())
    patience = by_callback or any(settings.get(name) for name in _PATIENCE)
    return patience and has_fit_parameter(last, "eval_set")


def splits_at_random(model: Any, rows: int) -> bool:
    """Whether it draws its own rows to stop on, whoever's they are, but could be given them."""
    last = layers_of(model)[-1]
    asked = getattr(last, "early_stopping", False)
    stops = rows > _STOPS_BY_ITSELF if asked == "auto" else asked
    only_pipelines = all(isinstance(each, Pipeline) for each in layers_of(model)[:-1])
    return bool(stops and only_pipelines and has_fit_parameter(last, "X_val"))


def _fit(model: Any, X: Any, y: NDArray[Any], params: dict[str, Any]) -> Any:
    """Fit ``model``. An ``eval_set`` is in the form of ``X`` and ``y``, whatever steps follow."""
    last, checks = layers_of(model)[-1], params.pop("eval_set", [])
    is_xgboost = any(each.__name__ == "XGBClassifier" for each in type(last).__mro__)
    # XGBoost takes only the labels 0, 1, 2 and so on.
    classes = np.unique(y).tolist() if is_xgboost else []
    coder = None if classes == list(range(len(classes))) else LabelEncoder().fit(y)
    if coder:
        y, checks = coder.transform(y), [(rows, coder.transform(each)) for rows, each in checks]
        for key, label in parameters_named(model, "pos_label").items():
            model.set_params(**{key: None if label is None else coder.transform([label]).item()})
    model.fit(X, y, **(_checking(model, X, y, checks) if checks else {}) | params)
    return _answering_in(coder, model) if coder else model


def _checking(model: Any, X: Any, y: Any, checks: list[tuple[Any, Any]]) -> dict[str, Any]:
    """The arguments that take an ``eval_set`` to the last step, as the steps before it leave it."""
    layers, path = layers_of(model), ""
    for pipeline in (each for each in layers if isinstance(each, Pipeline)):
        path += f"{pipeline.steps[-1][0]}__"
        steps = clone(pipeline).set_params(**{pipeline.steps[-1][0]: "passthrough"}).fit(X, y)
        X, checks = transformed(steps, X), [(transformed(steps, a), b) for a, b in checks]
    if has_fit_parameter(layers[-1], "X_val"):
        layers[-1].set_params(early_stopping=True)
        return {f"{path}X_val": checks[0][0], f"{path}y_val": checks[0][1]}
    quiet = {f"{path}verbose": False} if has_fit_parameter(layers[-1], "verbose") else {}
    return {f"{path}eval_set": checks} | quiet


def _answering_in(coder: LabelEncoder, model: Any) -> Any:
    """A vote of one turns counts into labels, and needs only scikit-learn to deploy.

    It picks the likeliest class, so it goes beneath anything that may cut the scores elsewhere.
    """
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        model.steps[-1] = name, _answering_in(coder, last)
    elif hasattr(model, "best_estimator_"):
        model.best_estimator_ = _answering_in(coder, model.best_estimator_)
    elif isinstance(model, FixedThresholdClassifier):
        model.estimator_ = _answering_in(coder, model.estimator_)
        model.pos_label = coder.classes_[1 if model.pos_label is None else model.pos_label]
    elif isinstance(model, TunedThresholdClassifierCV):
        # It would go on asking its scorer for the positive label, which is a count.
        fixed = FixedThresholdClassifier(model.estimator, threshold=model.best_threshold_)
        fixed.estimator_ = model.estimator_
        return _answering_in(coder, fixed)
    else:
        vote = VotingClassifier([("model", clone(model))], voting="soft")
        vote.estimators_, vote.named_estimators_ = [model], Bunch(model=model)
        vote.le_, vote.classes_ = coder, coder.classes_
        if hasattr(model, "feature_names_in_"):
            vote.feature_names_in_ = model.feature_names_in_
        return vote
    return model
