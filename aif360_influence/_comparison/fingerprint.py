"""Tell whether a user's technique or model is still the one that made a stored result."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from joblib.hashing import NumpyHasher

from .technique import Technique

_OURS = Path(__file__).parents[1]
_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_CACHED_FUNCTION: Any = type(functools.cache(len))
_UNPICKLABLE = (pickle.PicklingError, TypeError, ValueError, RuntimeError)


def fingerprint(technique: Technique) -> str:
    """A digest of its code, of the values that the code reads, and of its attributes.

    Fitted attributes, such as ``model_``, do not count. Nor do files that it opens.
    """
    hasher = _Hasher({type(technique)})
    holders = [*reversed(type(technique).__mro__), technique]
    members = {
        name: hasher.plain(value)
        for holder in holders
        if holder not in Technique.__mro__
        for name, value in vars(holder).items()
        if not name.endswith("_") and name != "_abc_impl"
    }
    try:
        return str(hasher.hash(members))
    except _UNPICKLABLE as error:
        raise ValueError(
            f"The technique {technique.name!r} has an attribute that cannot be pickled, so its "
            "results cannot be stored. Make that object inside fit, or leave out results_dir."
        ) from error


def model_fingerprint(template: Any) -> str:
    """A digest of a model's class names and settings, wherever those classes are defined."""
    try:
        return str(_ModelHasher(set()).hash(template))
    except _UNPICKLABLE as error:
        raise ValueError(
            f"model={template!r} has a setting that cannot be pickled, so its results cannot be "
            "stored. Leave out that setting, or results_dir."
        ) from error


class _Hasher(NumpyHasher):
    """Knows the user's functions and classes by what they do, where pickle knows only names."""

    def __init__(self, seen: set[Any]) -> None:
        super().__init__()
        self.seen = seen

    def save(self, obj: Any) -> None:
        if isinstance(obj, FunctionType) and (_is_users(obj) or "<" in obj.__qualname__):
            obj = self.plain(obj)
        elif isinstance(obj, type) and _is_users(obj):
            obj = obj.__name__, self._members(obj)
        elif isinstance(obj, ModuleType):
            obj = obj.__name__
        elif isinstance(obj, _CACHED_FUNCTION):
            obj = self.plain(obj.__wrapped__)
        super().save(obj)

    def plain(self, value: Any) -> Any:
        value = getattr(value, "fget", getattr(value, "__func__", value))
        if isinstance(value, functools.cached_property):
            value = value.func
        if isinstance(value, FunctionType):
            if value in self.seen:
                return self.plain(value.__code__)
            self.seen.add(value)
            code = self.plain(value.__code__), value.__defaults__
            read = {name: self._digest(each) for name, each in _values_read(value)}
            return (*code, read) if read else code
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, [self.plain(each) for each in value.co_consts]
        return set(value) if isinstance(value, frozenset) else value

    def _members(self, cls: type) -> Any:
        if cls in self.seen:
            return None
        self.seen.add(cls)
        return cls.__bases__, {
            name: self._digest(self.plain(value))
            for name, value in vars(cls).items()
            if isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))
        }

    def _digest(self, value: Any) -> str:
        """A lock or an open file has no value to compare, so it is known by its type."""
        try:
            return str(type(self)(self.seen).hash(value))
        except _UNPICKLABLE:
            return type(value).__name__


class _ModelHasher(_Hasher):
    """Settings at their defaults do not count, so a library may add more."""

    def save(self, obj: Any) -> None:
        cls = type(obj)
        name = cls if _is_users(cls) else cls.__name__
        if hasattr(cls, "get_params"):
            defaults = inspect.signature(cls.__init__).parameters
            settings = {
                key: value
                for key, value in obj.get_params(deep=False).items()
                if key not in defaults or not _is_default(value, defaults[key].default)
            }
            obj = name, settings
        elif dataclasses.is_dataclass(cls):
            obj = name, {f.name: getattr(obj, f.name) for f in dataclasses.fields(cls) if f.compare}
        super().save(obj)


def _is_default(value: Any, default: Any) -> bool:
    comparable = type(value) is type(default) and isinstance(value, str | int | float | tuple)
    return value is default or (comparable and repr(value) == repr(default))


def _values_read(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """Its closure, its keyword defaults and the globals that it names, imports aside."""
    names = sorted(set(_names(function.__code__)))
    found = dict(function.__kwdefaults__ or {})
    for name, slot in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            found[name] = slot.cell_contents
    found.pop("__class__", None)
    if _is_users(function):
        found = _named(function.__globals__, names, set()) | found
    for name, value in found.items():
        if isinstance(value, ModuleType) and _is_users(value):
            value = _named(vars(value), names, {value})
        yield name, value


def _named(namespace: dict[str, Any], names: list[str], inside: set[ModuleType]) -> dict[str, Any]:
    found = {}
    for name in filter(namespace.__contains__, names):
        value = namespace[name]
        if isinstance(value, ModuleType):
            if _is_users(value) and value not in inside:
                found[name] = _named(vars(value), names, inside | {value})
        elif getattr(value, "__name__", None) != name or _is_users(value):
            found[name] = value
    return found


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_users(thing: Any) -> bool:
    """Whether it was defined outside Python, this package and the installed libraries."""
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    file = getattr(sys.modules.get(name or ""), "__file__", None)
    if file is None:
        return str(name).split(".")[0] not in (*sys.stdlib_module_names, _OURS.name, "None")
    return not any(Path(file).is_relative_to(folder) for folder in (str(_OURS), *_LIBRARIES))
