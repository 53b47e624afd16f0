"""The one place that copes with ``tf.compat.v1.disable_eager_execution()``."""

from __future__ import annotations

import functools
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from typing import ParamSpec, TypeVar

import tensorflow as tf

P = ParamSpec("P")
T = TypeVar("T")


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
