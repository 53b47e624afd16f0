"""The one place that turns a user's model into a Learner."""

from __future__ import annotations

import sys
from typing import Any

from sklearn.base import clone

from .black_box import is_black_box
from .estimator import EstimatorLearner
from .protocols import Learner


def as_learner(model: Any, n_features: int) -> Learner:
    """``model`` is checked here, before any training. Only a network loads TensorFlow."""
    # Whoever holds a network has loaded Keras.
    if model is None or "keras" in sys.modules:
        from .keras.learner import network_learner

        if learner := network_learner(model, n_features):
            return learner
    if not is_black_box(model):
        raise TypeError(
            f"model={model!r} cannot be trained. Give None, an MLP, a Keras model, or a "
            "classifier object with fit(X, y) and predict(X)."
        )
    return EstimatorLearner(clone(model, safe=False))
