"""Write a result to a file, and read it back."""

from __future__ import annotations

import os
import pickle
import sys
from pathlib import Path
from typing import Any, TypeVar

from .._search.task import Task
from .._utils.files import check_writable, write_atomically

Saved = TypeVar("Saved")

# Fixed, so that a newer Python writes what the oldest one that we support can read.
PROTOCOL = 5


def save(result: object, path: str | os.PathLike[str]) -> None:
    check_writable(path)
    write_atomically(path, pickled(result, path))


def pickled(result: object, path: str | os.PathLike[str]) -> bytes:
    try:
        return pickle.dumps(result, PROTOCOL)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise ValueError(
            f"Nothing was written to {str(path)!r}, as the model cannot be pickled: {error}. "
            "Define its functions and classes at the top level of a module, and use no lambda."
        ) from error


def load(cls: type[Saved], path: str | os.PathLike[str]) -> Saved:
    remedy = f"Give a file that {cls.__name__}.save wrote."
    with Path(path).open("rb") as file:
        # Text read as a pickle can fail in many ways, or ask for gigabytes.
        if file.read(1) != pickle.PROTO:
            raise ValueError(f"{str(path)!r} is not a pickle. {remedy}")
        file.seek(0)
        try:
            found = pickle.load(file)
        except (pickle.UnpicklingError, EOFError) as error:
            raise ValueError(f"{str(path)!r} is damaged or cut short. {remedy}") from error
    if not isinstance(found, cls):
        raise ValueError(f"{str(path)!r} holds the type {type(found).__name__}. {remedy}")
    return found


def model_stand_ins(task: Task) -> list[tuple[Any, Any]]:
    """A Keras model is stored as its architecture, as Keras cannot open unregistered layers."""
    model = task.options.model
    # Whoever holds a Keras model has loaded Keras.
    is_keras = "keras" in sys.modules and isinstance(model, sys.modules["keras"].Model)
    return [(model, task.learner.template)] if is_keras else []
