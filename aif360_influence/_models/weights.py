"""Hand row weights to a classifier, however deep in Pipelines and searches it lies."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
import sklearn
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline

from .._utils.arrays import Floats
from .parts import final_step, parts_of, predictors_in


def check_takes_weights(model: Any, remedy: str) -> None:
    if refusing := _refusing(model):
        raise ValueError(f"{type(refusing[0]).__name__}.fit takes no sample_weight. {remedy}")


def fit_with_weights(model: Any, X: Any, y: Any, weights: Floats) -> None:
    """As in scikit-learn, the weights reach the classifier and not the steps before it."""
    if np.all(weights == 1) or (np.ptp(weights) == 0 and _refusing(model)):
        model.fit(X, y)
        return
    check_takes_weights(
        model, "The rows have unequal weights, so choose a model that does, or set them to 1."
    )
    routed = _needs_routing(model)
    with sklearn.config_context(enable_metadata_routing=routed):
        if routed:
            _request_weights(model)
        model.fit(X, y, **{"sample_weight" if routed else _argument(model): weights})


def _needs_routing(model: Any) -> bool:
    """Whether only metadata routing reaches its members. AdaBoost, for one, cannot route."""
    last = final_step(model)
    members = predictors_in(last)
    names_weights = "sample_weight" in inspect.signature(last.fit).parameters
    return bool(members) and (not names_weights or any(isinstance(m, Pipeline) for m in members))


def _refusing(model: Any) -> list[Any]:
    last = final_step(model)
    trained = [last, *predictors_in(last)] if _needs_routing(model) else [last]
    return [each for each in trained if not _accepts_weights(each.fit)]


def _accepts_weights(method: Any) -> bool:
    parameters = inspect.signature(method).parameters.values()
    return any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters)


def _argument(model: Any) -> str:
    if not isinstance(model, Pipeline):
        return "sample_weight"
    name, last = model.steps[-1]
    return f"{name}__{_argument(last)}"


def _request_weights(model: Any) -> None:
    """Routing wants every part to say whether it takes weights. Those that predict do."""
    for part in (model, *parts_of(model)):
        for method in ("fit", "score"):
            request = getattr(part, f"set_{method}_request", None)
            if request and "sample_weight" in inspect.signature(request).parameters:
                request(sample_weight=hasattr(part, "predict") and not hasattr(part, "fit_predict"))
        if getattr(part, "scoring", None) and hasattr(part, "cv"):
            part.scoring = _weighted(part.scoring)


def _weighted(scoring: Any) -> Any:
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        return {name: _weighted(each) for name, each in scoring.items()}
    scorer = get_scorer(scoring)
    request = getattr(scorer, "set_score_request", None)
    return request(sample_weight=True) if request else scorer
