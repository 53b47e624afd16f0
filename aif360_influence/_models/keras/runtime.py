"""Cope with how TensorFlow and Keras were set up: backend, eager mode and precision."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from typing import Any, ParamSpec, TypeVar

import keras
import tensorflow as tf

P = ParamSpec("P")
T = TypeVar("T")
HALF = ("float16", "bfloat16", "mixed_float16", "mixed_bfloat16")


def eagerly(function: Callable[P, T]) -> Callable[P, T]:
    """Run ``function`` in eager mode, even where that mode is switched off.

    AIF360 tells its users to switch it off, and it cannot be switched back on. The body of
    a ``tf.py_function`` still runs eagerly, so the call becomes one, on a private graph.
    """

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        if tf.executing_eagerly():
            return function(*args, **kwargs)
        # The graph lives until the next garbage collection, so it must not hold the arguments.
        calls = [functools.partial(function, *args, **kwargs)]
        outcomes: list[Future[T]] = [Future()]

        def body() -> None:
            try:
                outcomes[0].set_result(calls.pop()())
            except BaseException as error:  # the session would turn it into an OpError
                outcomes[0].set_exception(error)

        graph = tf.Graph()
        with graph.as_default():
            operation = tf.py_function(body, [], [])
        # -1 runs the body on this thread, where Ctrl-C reaches it.
        config = tf.compat.v1.ConfigProto(inter_op_parallelism_threads=-1)
        with closing(tf.compat.v1.Session(graph=graph, config=config)) as session:
            session.run(operation)
        return outcomes.pop().result()

    return wrapper


@contextmanager
def full_precision() -> Iterator[None]:
    """Layers made in the block ignore a global half-precision policy. Each thread has its own."""
    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32" if policy.name in HALF else policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(policy)


def in_full_precision(config: Any, is_dtype: bool = False) -> Any:
    """A model's configuration, with float32 wherever it asks for a half-precision type."""
    if isinstance(config, dict):
        return {k: in_full_precision(v, is_dtype or k == "dtype") for k, v in config.items()}
    if isinstance(config, list | tuple):
        return [in_full_precision(each) for each in config]
    return "float32" if is_dtype and config in HALF else config


def check_backend() -> None:
    if (backend := keras.backend.backend()) != "tensorflow":
        raise ValueError(
            f"Keras is using its {backend!r} backend, but this package's networks run on "
            "TensorFlow. Set KERAS_BACKEND=tensorflow before Keras is imported."
        )


def check_eager(model: keras.Model) -> None:
    """Require weights that have values."""
    check_backend()
    if any(tf.is_symbolic_tensor(variable.value.handle) for variable in model.weights):
        raise ValueError(
            f"The Keras model {model.name!r} was built with eager execution off, where Keras 3 "
            "gives its weights no values. Build or load it before disable_eager_execution()."
        )
