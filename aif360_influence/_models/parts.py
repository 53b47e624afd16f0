"""Look inside a scikit-learn estimator."""

from __future__ import annotations

from typing import Any

from sklearn.pipeline import Pipeline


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


def transformed(pipeline: Pipeline, X: Any) -> Any:
    """What the last step is given. A sampler acts only in fit, and a step may be "passthrough"."""
    for _, step in pipeline.steps[:-1]:
        X = step.transform(X) if hasattr(step, "transform") else X
    return X


def unwrap(model: Any, X: Any) -> tuple[Any, Any]:
    """The innermost classifier of a fitted model, and what it is given for ``X``."""
    if isinstance(model, Pipeline):
        return unwrap(model.steps[-1][1], transformed(model, X))
    if hasattr(model, "best_estimator_"):
        return unwrap(model.best_estimator_, X)
    if len(getattr(model, "named_estimators_", ())) == 1 and hasattr(model, "voting"):
        return unwrap(model.estimators_[0], X)
    return model, X
