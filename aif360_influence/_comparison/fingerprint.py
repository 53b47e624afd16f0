"""Tell whether a user's technique is still the one that made a stored result."""

from __future__ import annotations

import pickle
from types import CodeType
from typing import Any

import joblib

from .technique import Technique


def fingerprint(technique: Technique) -> str:
    """A digest of its code and its attributes, apart from fitted ones such as ``model_``."""
    holders = [*reversed(type(technique).__mro__), technique]
    members = {
        name: _plain(value)
        for holder in holders
        if holder not in Technique.__mro__
        for name, value in vars(holder).items()
        if not name.endswith("_") and name != "_abc_impl"
    }
    try:
        return str(joblib.hash(members))
    except (pickle.PicklingError, TypeError) as error:
        raise ValueError(
            f"The technique {technique.name!r} has an attribute that cannot be pickled, so its "
            "results cannot be stored. Make that object inside fit, or leave out results_dir."
        ) from error


def _plain(value: Any) -> Any:
    """Functions by what they do: pickle would know them by name alone."""
    value = getattr(value, "fget", getattr(value, "__func__", value))
    if hasattr(value, "__code__"):
        return _plain(value.__code__), value.__defaults__
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, [_plain(each) for each in value.co_consts]
    return set(value) if isinstance(value, frozenset) else value
