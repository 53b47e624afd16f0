"""What XGBoost and LightGBM need beyond ``fit(X, y)``: rows to stop on, and labels that count."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelEncoder
from sklearn.utils import Bunch
from sklearn.utils.validation import has_fit_parameter

from .parts import layers_of, parameters_named, parameters_of, transformed


def stops_early(model: Any) -> bool:
    """Whether it cannot be fitted without an ``eval_set``."""
    last = layers_of(model)[-1]
    patience = (parameters_of(last).get(f"early_stopping_round{s}") for s in ("", "s"))
    return any(patience) and has_fit_parameter(last, "eval_set")


def fit(model: Any, X: Any, y: NDArray[Any], params: dict[str, Any]) -> Any:
    """Fit ``model``. An ``eval_set`` is in the form of ``X`` and ``y``, whatever steps follow."""
    classes, checks = np.unique(y), params.pop("eval_set", [])
    is_xgboost = any(c.__module__.startswith("xgboost") for c in type(layers_of(model)[-1]).__mro__)
    # XGBoost takes only the labels 0, 1, 2 and so on.
    counts = list(classes) == list(range(len(classes)))
    coder = LabelEncoder().fit(y) if is_xgboost and not counts else None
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
