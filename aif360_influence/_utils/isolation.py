"""Keep other libraries' habits away from the process's global state."""

from __future__ import annotations

import functools
import logging
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

# The global generators are shared, so threads take turns with them.
_turn = threading.RLock()
_counting = threading.Lock()
_blas_limits: list[Any] = []


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Seed NumPy's and Python's global generators for the block, then put them back.

    Keras draws its default seeds from Python's generator; scikit-learn and AIF360 use NumPy's.
    """
    with _turn:
        numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
        try:
            np.random.seed(seed)  # noqa: NPY002
            random.seed(seed)
            yield
        finally:
            np.random.set_state(numpy_state)  # noqa: NPY002
            random.setstate(python_state)


@contextmanager
def root_logger_untouched() -> Iterator[None]:
    """Keep ``logging.warning()`` from installing a handler on a root logger that has none."""
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        yield
    finally:
        logging.root.removeHandler(placeholder)


@contextmanager
def single_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread until the last such block, on any thread, has ended.

    Idle BLAS threads spin and starve TensorFlow's, and their number changes rounding, which
    would make a worker's selection differ from a serial run's.
    """
    with _counting:
        _blas_limits.append(_thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _counting:
            _blas_limits.pop().restore_original_limits()


@functools.cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy brings its own BLAS, which must be loaded to be found)

    return ThreadpoolController()
