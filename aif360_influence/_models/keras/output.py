"""Check a user's Keras model, and get a logit from whatever it puts out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from .eager import eagerly

_PROBES = 6
# Keeps the logarithm of a probability finite.
_TINY = 1e-7


def check_backend() -> None:
    if (backend := keras.backend.backend()) != "tensorflow":
        raise ValueError(
            f"Keras is using its {backend!r} backend, but this package's networks run on "
            "TensorFlow. Set KERAS_BACKEND=tensorflow before Keras is imported."
        )


def check_keras_model(model: Any, n_features: int) -> None:
    check_backend()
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
    check_backend()
    if any(tf.is_symbolic_tensor(variable.value.handle) for variable in model.weights):
        raise ValueError(
            f"The Keras model {model.name!r} was built with eager execution off, where Keras 3 "
            "gives its weights no values. Build or load it before disable_eager_execution()."
        )


@dataclass(frozen=True)
class Output:
    """What a model puts out: logits or probabilities. Of several units, the last is positive."""

    units: int = 1
    is_probability: bool = False

    @classmethod
    @eagerly
    def of(cls, model: keras.Model, n_features: int) -> Output:
        """Probabilities stay within 0 and 1, even under large random weights."""
        rng, dtype = np.random.default_rng(0), model.trainable_variables[0].dtype
        X = tf.constant(np.outer([0, 1], np.ones(n_features)), dtype)
        fixed = [variable.value for variable in model.non_trainable_variables]
        add_up = True
        for _ in range(_PROBES):
            weights = [rng.normal(0, 10, v.shape).astype(dtype) for v in model.trainable_variables]
            output = np.asarray(model.stateless_call(weights, fixed, X, training=False)[0], float)
            if output.size != len(X) and (output.ndim != 2 or len(output) != len(X)):
                raise _unreadable(f"has shape {(None, *output.shape[1:])}")
            units = output.size // len(X)
            if (np.abs(output - 0.5) > 0.501).any():
                return cls(units, is_probability=False)
            add_up &= units == 1 or not (np.abs(output.sum(axis=1) - 1) > 0.02).any()
        if not add_up:
            raise _unreadable(f"holds {units} probabilities that do not add up to 1")
        return cls(units, is_probability=True)

    def check_suits(self, classes: int) -> None:
        if self.units not in (1, 2, classes):
            raise _unreadable(f"has {self.units} units, for {classes} classes")

    def logit(self, output: tf.Tensor) -> tf.Tensor:
        """One for each row, inside a trace."""
        scores = self._scores(output) if self.is_probability else output
        if self.units == 1:
            return tf.reshape(scores, [-1])
        return scores[:, -1] - tf.reduce_logsumexp(scores[:, :-1], axis=1)

    def last_layers(self) -> list[keras.Layer]:
        """The layers that turn the output into one column: the positive class's probability."""
        squash = "sigmoid" if self.units == 1 else "softmax"
        layers = [] if self.is_probability else [keras.layers.Activation(squash)]
        if self.units > 1:
            chances = keras.Input((self.units,))
            layers.append(keras.Model(chances, chances[:, -1:]))
        return layers

    def _scores(self, probability: tf.Tensor) -> tf.Tensor:
        """A last sigmoid or softmax is skipped: inverting a saturated one loses the gradient."""
        source = probability
        while source.op.type in ("Identity", "Reshape", "Squeeze"):
            source = source.op.inputs[0]
        if self.units > 1:
            if source.op.type == "Softmax":
                return tf.reshape(source.op.inputs[0], [-1, self.units])
            return tf.math.log(probability + _TINY)
        if source.op.type == "Sigmoid":
            return source.op.inputs[0]
        return tf.math.log(probability + _TINY) - tf.math.log(1 - probability + _TINY)


def _unreadable(fault: str) -> ValueError:
    return ValueError(
        f"The Keras model's output {fault}. End it in one logit or sigmoid unit, such as "
        "Dense(1, activation='sigmoid'), or in a softmax with a unit for each class."
    )
