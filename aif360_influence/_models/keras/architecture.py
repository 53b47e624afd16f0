"""Retrain the architecture of a user's Keras model, without touching the model."""

from __future__ import annotations

import functools
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..._storage import stored
from ..._utils.arrays import Floats, draw_seed
from ..._utils.checks import check_seed
from ..._utils.isolation import global_seed
from .classifier import NetworkClassifier
from .fitting import Recipe
from .model_network import ModelNetwork, check_keras_model, flat_weights
from .network import CACHED_NETWORKS, Network
from .runtime import check_backend, check_eager, eagerly, full_precision, in_full_precision
from .scaling import Scaling

# Operations that only move values about, and those that weigh them by what is learnt.
_REARRANGING = {
    *("Identity", "Reshape", "ExpandDims", "Squeeze", "Transpose", "StridedSlice", "AddV2"),
    *("Split", "SplitV", "ConcatV2", "Pack", "Unpack"),
}
_WEIGHING = {"MatMul", "BatchMatMulV2", "Einsum", "Conv2D", "Shape"}
NORMALISING_LAYERS = (
    keras.layers.BatchNormalization,
    keras.layers.GroupNormalization,
    keras.layers.LayerNormalization,
)
# Marks a configuration whose custom layers are looked into. The weights of a network that was
# stored without it are laid out as if they were not.
_DEEP = "looks_into_layers"
# The positions of weights that were frozen one by one, which a configuration does not hold.
_FROZEN = "frozen_weights"


@dataclass(frozen=True)
class Blueprint:
    """What it takes to build a Keras model again, as plain values."""

    config: str
    n_features: int
    digest: str
    scales_itself: bool
    fixed_weights: list[Floats] = field(compare=False, repr=False)
    custom_objects: dict[str, Any] = field(compare=False, repr=False)

    def __repr__(self) -> str:
        return f"<Keras architecture for {self.n_features} features>"

    @eagerly
    def build(self, seed: int) -> keras.Model:
        """A model with fresh trainable weights, and the frozen ones of the original."""
        config = json.loads(self.config)
        deep, frozen = config.pop(_DEEP, False), config.pop(_FROZEN, ())
        with global_seed(seed), full_precision():
            # The configuration comes from an object that the user handed over, not from a file.
            model = keras.saving.deserialize_keras_object(
                config, custom_objects=self.custom_objects, safe_mode=False
            )
            model(np.zeros((1, self.n_features)))
        for position in frozen:
            model.weights[position].trainable = False
        # An original that was never built has no weights to pass on.
        for variable, value in zip(_fixed(model, deep), self.fixed_weights, strict=False):
            variable.assign(value)
        for layer in _layers(model, deep):
            if isinstance(layer, keras.layers.Normalization):
                layer.finalize_state()
            # Left free, its scale would grow and undo the penalty on the kernels.
            if isinstance(layer, NORMALISING_LAYERS):
                for variable in layer.trainable_variables:
                    variable.trainable = variable.name == "beta"
        return model


@eagerly
def blueprint_of(model: keras.Model, n_features: int) -> Blueprint:
    check_backend()
    config = in_full_precision(keras.saving.serialize_keras_object(model))
    config.pop("compile_config", None)
    layers = list(_layers(model))
    if len(layers) > len(list(_layers(model, deep=False))):
        config[_DEEP] = True
    singly = {id(v) for layer in layers if layer.trainable for v in layer._trainable_variables}  # noqa: SLF001
    if frozen := [k for k, v in enumerate(model.weights) if id(v) in singly and not v.trainable]:
        config[_FROZEN] = frozen
    if _fixed(model):
        check_eager(model)
    fixed = [variable.numpy() for variable in _fixed(model)]
    if model.built:
        check_keras_model(model, n_features)
    parts = [*map(type, layers), *(getattr(layer, "activation", None) for layer in layers)]
    blueprint = Blueprint(
        json.dumps(config),
        n_features,
        hashlib.sha256(b"".join(values.tobytes() for values in fixed)).hexdigest(),
        bool(fixed),
        fixed,
        {
            part.__name__: part
            for part in parts
            if part and hasattr(part, "__name__") and not part.__module__.startswith("keras.")
        },
    )
    try:
        copy = blueprint.build(seed=0)
    except (TypeError, NameError) as error:
        raise ValueError(
            f"Keras cannot build the model {model.name!r} again from its configuration "
            f"({type(error).__name__}, shown above). Let your own classes pass **kwargs to "
            "super().__init__, and write a Lambda that uses a module as a Layer subclass."
        ) from error
    return replace(blueprint, scales_itself=bool(fixed) or _reads_raw_values(copy, n_features))


def _reads_raw_values(copy: keras.Model, n_features: int) -> bool:
    """Whether anything, such as a logarithm or a bin's edge, meets the inputs before a kernel does.

    Such a model was designed for the features as they are. This spoils the ``copy``.
    """
    for layer in _layers(copy):
        if isinstance(layer, NORMALISING_LAYERS):
            layer.call = lambda inputs, **_: inputs
    inputs = tf.TensorSpec((None, n_features), keras.config.floatx())
    traced = tf.function(lambda X: copy(X, training=False)).get_concrete_function(inputs)
    reached = traced.inputs[:1]
    for tensor in reached:
        for operation in tensor.consumers():
            is_recast = operation.type == "Cast" and operation.outputs[0].dtype.is_floating
            if is_recast or operation.type in _REARRANGING:
                reached += operation.outputs
            elif operation.type not in _WEIGHING:
                return True
    return False


@stored
class KerasClassifier(NetworkClassifier):
    """A Keras architecture, trained as :class:`MLP` trains its own."""

    def __init__(
        self, blueprint: Blueprint, *, pos_label: Any = None, seed: int | None = None
    ) -> None:
        self.blueprint = blueprint
        self.pos_label = pos_label
        self.seed = seed

    def _recipe(self) -> BlueprintRecipe:
        check_seed(self.seed)
        return BlueprintRecipe(self.blueprint)


class BlueprintRecipe(Recipe):
    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self.scaling = None if blueprint.scales_itself else "standard"

    def network(self, n_features: int) -> Network:
        return _blueprint_network(self.blueprint)

    def initial_weights(self, n_features: int, rng: np.random.Generator) -> Floats:
        return flat_weights(self.blueprint.build(draw_seed(rng)))

    @eagerly
    @full_precision()
    def export(self, scaling: Scaling, theta: Floats) -> keras.Model:
        network, trained = _blueprint_network(self.blueprint), self.blueprint.build(seed=0)
        values = network.unflatten(theta)
        for variable, value in zip(trained.trainable_variables, values, strict=True):
            variable.assign(value)
        inputs = keras.Input((network.n_features,))
        return keras.Sequential([inputs, *scaling.layers(), trained, *network.last_layers()])


def _layers(layer: keras.Layer, deep: bool = True) -> Iterator[keras.Layer]:
    """Only a model lists its layers in public. Keras notes a custom layer's in ``_layers``."""
    yield layer
    for inner in getattr(layer, "layers", vars(layer).get("_layers", ()) if deep else ()):
        yield from _layers(inner, deep)


def _fixed(model: keras.Model, deep: bool = True) -> list[keras.Variable]:
    """The weights that retraining keeps. Batch statistics are not: they suit the old weights."""
    statistics = {
        id(variable)
        for layer in _layers(model, deep)
        if isinstance(layer, keras.layers.BatchNormalization) and layer.trainable and layer.built
        for variable in (layer.moving_mean, layer.moving_variance)
    }
    return [variable for variable in model.non_trainable_weights if id(variable) not in statistics]


@functools.lru_cache(maxsize=CACHED_NETWORKS)
def _blueprint_network(blueprint: Blueprint) -> ModelNetwork:
    return ModelNetwork(blueprint.build(seed=0), blueprint.n_features)
