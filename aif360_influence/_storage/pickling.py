"""Give a public class its name and its state in a pickle."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from typing import Any, TypeVar

from .. import _format_1
from .plain import FORMAT, PACKAGE, Flattener, Restorer, fields_of

Class = TypeVar("Class", bound=type)


def public_name(cls: Class) -> Class:
    """Have pickle know ``cls`` by the name that users import, and not by its file."""
    parts = cls.__module__.split(".")
    cls.__module__ = ".".join(parts[:2]) if not parts[1].startswith("_") else PACKAGE
    return cls


def stored(cls: Class) -> Class:
    """Pickle a public class by its public name, in today's format, and open older ones.

    A class may define its own ``__getstate__``, which ends in :func:`state_of`, and an
    ``_upgraded``, which turns the fields of an older pickle into today's.
    """

    def set_state(self: object, state: dict[str, Any]) -> None:
        upgraded = getattr(cls, "_upgraded", dict)
        vars(self).update(_defaults(cls) | upgraded(_fields_in(state, cls.__name__)))

    if "__getstate__" not in vars(cls):
        cls.__getstate__ = state_of  # type: ignore[assignment]
    cls.__setstate__ = set_state  # type: ignore[attr-defined]
    return public_name(cls)


def state_of(owner: object, stand_ins: Iterable[tuple[Any, Any]] = ()) -> dict[str, Any]:
    """What a pickle holds of ``owner``. Each pair is an object, and what to store in its place."""
    return {"format": FORMAT, "fields": Flattener(stand_ins).flatten(fields_of(owner))}


def _fields_in(state: dict[str, Any], kind: str) -> dict[str, Any]:
    if "fields" not in state or "format" not in state:
        return _format_1.fields_in(state, kind)
    if state["format"] not in range(2, FORMAT + 1):
        raise ValueError(
            f"This {kind} was saved in format {state['format']!r}, and this version reads formats "
            f"up to {FORMAT}. Upgrade aif360_influence to open it."
        )
    return Restorer(state["format"]).restore(state["fields"])


def _defaults(cls: type) -> dict[str, Any]:
    """An estimator that was saved before one of its options existed gets the default."""
    if not hasattr(cls, "get_params"):
        return {}
    options = inspect.signature(cls).parameters.values()
    return {each.name: each.default for each in options if each.default is not each.empty}
