"""Keep other libraries' habits away from the process's global state."""

from __future__ import annotations

import functools
import logging
import os
import random
import re
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

_LOG_LEVEL = "TF_CPP_MIN_LOG_LEVEL"
_NOTICE = re.compile(rb"absl::InitializeLog|^I\d{4} |: I tensorflow/")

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
def quiet_tensorflow() -> Iterator[None]:
    """Hush TensorFlow if the block loads it, unless the user has set its level of logging.

    It reads the level as it loads, so the environment can then be put back. A few notices come
    before that, straight from C++. Whatever else the block writes to stderr is passed on.
    """
    if "tensorflow" in sys.modules or _LOG_LEVEL in os.environ or sys.__stderr__ is None:
        yield
        return
    with tempfile.TemporaryFile() as written, os.fdopen(os.dup(2), "wb") as stderr:
        os.environ[_LOG_LEVEL] = "3"
        os.dup2(written.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), 2)
            del os.environ[_LOG_LEVEL]
            written.seek(0)
            stderr.writelines(line for line in written if not _NOTICE.search(line))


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
