"""Check a user's Keras model, and get a logit from whatever it puts out."""

from __future__ import annotations

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from .eager import eagerly

_PROBES = 6


def check_keras_model(model: Any, n_features: int) -> None:
    if not isinstance(model, keras.Model):
        remedy = "its keras_model" if hasattr(type(model), "keras_model") else "a Keras 3 model"
        raise TypeError(f"model is a {type(model).__name__}. Give {remedy}.")
    if not model.trainable_variables:
        raise ValueError(
            f"The Keras model {model.name!r} has no trainable weights. Start it with "
            f"keras.Input(({n_features},)) or call it once on the features."
        )
    shape = getattr(model, "input_shape", (None, n_features))
    if tuple(shape[1:]) != (n_features,):
        raise ValueError(
            f"The Keras model takes inputs of shape {shape}, but the data has {n_features} "
            f"features. Start it with keras.Input(({n_features},))."
        )


def check_eager(model: keras.Model) -> None:
    """Require weights that have values."""
    if any(tf.is_symbolic_tensor(variable.value.handle) for variable in model.weights):
        raise ValueError(
            f"The Keras model {model.name!r} was built with eager execution off, where Keras 3 "
            "gives its weights no values. Build or load it before disable_eager_execution()."
        )


@eagerly
def gives_probability(model: keras.Model, n_features: int) -> bool:
    """Whether the one output stays within 0 and 1, even under large random weights."""
    rng, dtype = np.random.default_rng(0), model.trainable_variables[0].dtype
    X = tf.constant(np.outer([0, 1], np.ones(n_features)), dtype)
    fixed = [variable.value for variable in model.non_trainable_variables]
    for _ in range(_PROBES):
        weights = [
            rng.normal(0, 10, each.shape).astype(dtype) for each in model.trainable_variables
        ]
        output = np.asarray(model.stateless_call(weights, fixed, X, training=False)[0])
        if output.size != len(X):
            raise ValueError(
                f"The Keras model's output has shape {(None, *output.shape[1:])}. End it in one "
                "logit or sigmoid unit, such as Dense(1, activation='sigmoid')."
            )
        if (np.abs(output - 0.5) > 0.501).any():
            return False
    return True


def as_logit(probability: tf.Tensor) -> tf.Tensor:
    """Inside a trace. A last sigmoid is skipped: inverting a saturated one loses the gradient."""
    source = probability
    while source.op.type in ("Identity", "Reshape", "Squeeze"):
        source = source.op.inputs[0]
    if source.op.type == "Sigmoid":
        return source.op.inputs[0]
    return tf.math.log(probability + 1e-7) - tf.math.log(1 - probability + 1e-7)
