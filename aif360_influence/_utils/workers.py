"""Run tasks through joblib, in workers that do not outlive their caller."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from joblib import Parallel, effective_n_jobs
from joblib.parallel import MultiprocessingBackend, get_active_backend

CHECK_EVERY_SECONDS = 0.5


def parallel(n_jobs: int | None, **options: Any) -> Parallel:
    """``joblib.Parallel``, on the backend that the user has configured."""
    backend, _ = get_active_backend()
    forks = isinstance(backend, MultiprocessingBackend)
    # Dask's backend ignores n_jobs, and would send even one job to the cluster.
    if n_jobs == 1 or (forks and effective_n_jobs(n_jobs) == 1):
        return Parallel(1, backend="sequential", **options)
    if forks:
        raise ValueError(
            "joblib's 'multiprocessing' backend forks this process, which can hang TensorFlow "
            "and OpenMP. Use joblib.parallel_config(backend='loky'), or n_jobs=1."
        )
    theirs = backend.backend_kwargs.get("initializer"), backend.backend_kwargs.get("initargs", ())
    return Parallel(n_jobs, initializer=_start_worker, initargs=(os.getpid(), *theirs), **options)


def _start_worker(
    parent: int, users_initializer: Callable[..., object] | None, arguments: Sequence[Any]
) -> None:
    # On Windows a launcher may stand between the two, and a parent's id never changes.
    if os.name == "posix":
        threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    if users_initializer is not None:
        users_initializer(*arguments)


def _exit_with(parent: int) -> None:
    """A killed caller cannot stop its workers, so each watches for being given a new parent."""
    while os.getppid() == parent:
        time.sleep(CHECK_EVERY_SECONDS)
    os._exit(1)
