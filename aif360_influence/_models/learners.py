"""The one place that turns a user's model into a Learner."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from sklearn.base import clone

from .._utils.checks import listing
from .adapter import can_be_trained
from .estimator import EstimatorLearner
from .protocols import Learner


def as_learner(model: Any, n_features: int, fit_params: Mapping[str, Any] | None = None) -> Learner:
    """``model`` is checked here, before any training. Only a network loads TensorFlow."""
    # Whoever holds a network has loaded Keras.
    if model is None or "keras" in sys.modules:
        from .keras.learner import network_learner

        if learner := network_learner(model, n_features):
            if fit_params:
                raise ValueError(f"A network takes no {listing(fit_params)}. Leave that out.")
            return learner
    if not can_be_trained(model):
        raise TypeError(
            f"model={model!r} cannot be trained. Give None, an MLP, a Keras model, or a "
            "classifier object with fit(X, y) and predict(X)."
        )
    return EstimatorLearner(clone(model, safe=False), fit_params or {})
