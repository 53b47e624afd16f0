"""Give a public class its name and its state in a pickle, and write and read such files."""

from __future__ import annotations

import inspect
import os
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from .._utils.files import check_writable, write_atomically
from .plain import PACKAGE, Fields, Flattener, Restorer, fields_of

FORMAT = 4
# Fixed, so that a newer Python writes what the oldest one that we support can read.
PROTOCOL = 5

Class = TypeVar("Class", bound=type)
Saved = TypeVar("Saved")


def public_name(cls: Class) -> Class:
    """Have pickle know ``cls`` by the name that users import, and not by its file."""
    parts = cls.__module__.split(".")
    cls.__module__ = ".".join(parts[:2]) if not parts[1].startswith("_") else PACKAGE
    return cls


def stored(cls: Class) -> Class:
    """Pickle a public class by its public name, in today's format, and open older ones.

    A class may define its own ``__getstate__``, which ends in :func:`state_of`, and an
    ``_upgraded``, which turns the stored fields into today's attributes.
    """

    def get_state(self: object) -> Fields:
        return state_of(fields_of(self))

    def set_state(self: object, state: Fields) -> None:
        upgraded = getattr(cls, "_upgraded", dict)
        vars(self).update(_defaults(cls) | upgraded(_fields_in(state, cls.__name__)))

    if not getattr(cls.__getstate__, "__module__", "").startswith(PACKAGE):
        cls.__getstate__ = get_state  # type: ignore[assignment]
    cls.__setstate__ = set_state  # type: ignore[attr-defined]
    return public_name(cls)


def state_of(fields: Fields, stand_ins: Iterable[tuple[Any, Any]] = ()) -> Fields:
    """What a pickle holds. Each pair is an object, and what to store in its place."""
    return {"format": FORMAT, "fields": Flattener(stand_ins).flatten(fields)}


def save(owner: object, path: str | os.PathLike[str]) -> None:
    check_writable(path)
    write_atomically(path, pickled(owner, path))


def pickled(owner: object, path: str | os.PathLike[str]) -> bytes:
    try:
        return pickle.dumps(owner, PROTOCOL)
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


def _fields_in(state: Fields, kind: str) -> Fields:
    written_in = state["format"] if {"fields", "format"} <= state.keys() else 1
    if written_in == FORMAT:
        return Restorer().restore(state["fields"])
    if written_in not in (1, 2, 3):
        raise ValueError(
            f"This {kind} was saved in format {written_in!r}, and this version reads formats "
            f"up to {FORMAT}. Upgrade aif360_influence to open it."
        )
    from . import format_1, formats_2_and_3

    return (format_1 if written_in == 1 else formats_2_and_3).fields_in(state, kind)


def _defaults(cls: type) -> Fields:
    """An estimator that was saved before one of its options existed gets the default."""
    if not hasattr(cls, "get_params"):
        return {}
    options = inspect.signature(cls).parameters.values()
    return {each.name: each.default for each in options if each.default is not each.empty}
