"""Look inside a scikit-learn estimator, through its parameters."""

from __future__ import annotations

from typing import Any

from sklearn.pipeline import Pipeline


def parameters_of(model: Any) -> dict[str, Any]:
    return dict(model.get_params()) if hasattr(model, "get_params") else {}


def parts_of(model: Any) -> list[Any]:
    """The estimators inside it, at any depth."""
    values = parameters_of(model).values()
    return [each for each in values if hasattr(each, "fit") and not isinstance(each, type)]


def predictors_in(model: Any) -> list[Any]:
    """The parts that learn the labels. A clusterer predicts too, but sees none."""
    parts = parts_of(model)
    return [p for p in parts if hasattr(p, "predict") and not hasattr(p, "fit_predict")]


def final_step(model: Any) -> Any:
    return final_step(model.steps[-1][1]) if isinstance(model, Pipeline) else model


def unwrap(model: Any, X: Any) -> tuple[Any, Any]:
    """The innermost classifier of a fitted model, and what it is given for ``X``."""
    if isinstance(model, Pipeline):
        for _, step in model.steps[:-1]:
            # A sampler acts only in fit, and a step may be "passthrough".
            X = step.transform(X) if hasattr(step, "transform") else X
        return unwrap(model.steps[-1][1], X)
    if hasattr(model, "best_estimator_"):
        return unwrap(model.best_estimator_, X)
    if len(getattr(model, "named_estimators_", ())) == 1 and hasattr(model, "voting"):
        return unwrap(model.estimators_[0], X)
    return model, X
