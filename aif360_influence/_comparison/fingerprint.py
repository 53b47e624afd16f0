"""Tell whether a user's technique or model is still the one that made a stored result.

``joblib.hash`` knows a function or a class by its name alone, and an estimator by every default
of its library. So it is given the user's code instead, and the settings that the user chose.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
import pickle
import site
import sys
import sysconfig
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib

from .technique import Technique

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def fingerprint(value: Any, seen: tuple[Any, ...] = ()) -> str:
    """A digest of its settings, its code and the values that the code reads, but not of files."""
    try:
        return str(joblib.hash(_plain(value, seen)))
    except (pickle.PicklingError, TypeError) as error:
        if seen:  # such as a lock that a function reads, which has no value to compare
            return type(value).__name__
        raise ValueError(
            f"The model or a technique holds something that cannot be pickled ({error.args[0]}), "
            "so its results cannot be stored. Make that object in fit, or leave out results_dir."
        ) from error


def members(technique: Technique) -> dict[str, Any]:
    """Its own methods and attributes, except fitted ones such as ``model_``."""
    classes = [each for each in reversed(type(technique).__mro__) if each not in Technique.__mro__]
    found = {name: value for each in (*classes, technique) for name, value in vars(each).items()}
    return {k: v for k, v in found.items() if not k.endswith("_") and k != "_abc_impl"}


def _plain(value: Any, seen: tuple[Any, ...]) -> Any:
    if any(value is each for each in seen):
        return type(value).__name__
    kind, seen = type(value), (*seen, value)
    parts: Any
    if kind in (list, tuple):
        return kind(_plain(each, seen) for each in value)
    if kind is dict:
        return {key: _plain(each, seen) for key, each in value.items()}
    if kind is CodeType:
        return value.co_code, value.co_names, _plain(list(value.co_consts), seen)
    if kind is FunctionType and ("<" in value.__qualname__ or _is_users(value)):
        parts = _plain((value.__code__, value.__defaults__), seen)
        read = {name: fingerprint(each, seen) for name, each in _values_read(value).items()}
        return (*parts, read) if read else parts
    if kind in (frozenset, ModuleType):
        return set(value) if kind is frozenset else value.__name__
    name = kind if _is_users(kind) else kind.__name__
    if isinstance(value, type):
        own = vars(value).items() if _is_users(value) else ()
        kept = [(k, v) for k, v in own if callable(v) or not k.startswith(("__", "_abc_"))]
        parts = own and (
            value.__name__,
            (value.__bases__, {k: fingerprint(v, seen) for k, v in kept}),
        )
    elif hasattr(kind, "get_params") and not any(key.endswith("_") for key in vars(value)):
        parts = name, _chosen_settings(value)
    elif dataclasses.is_dataclass(kind):
        parts = (
            name,
            {f.name: getattr(value, f.name) for f in dataclasses.fields(kind) if f.compare},
        )
    elif isinstance(value, functools.partial):
        parts = value.func, value.args, value.keywords
    else:
        held = [getattr(value, key, None) for key in ("fget", "__func__", "__self__")]
        held += getattr(value, "__dict__", {}).values()
        parts = (name is kind or FunctionType in map(type, held)) and (name, held)
    return _plain(parts, seen) if parts else value


def _chosen_settings(estimator: Any) -> dict[str, Any]:
    defaults = inspect.signature(type(estimator).__init__).parameters
    return {
        key: value
        for key, value in estimator.get_params(deep=False).items()
        if key not in defaults or repr(value) != repr(defaults[key].default)
    }


def _values_read(function: FunctionType) -> dict[str, Any]:
    """Its keyword defaults, its closure and the globals that it names, imports aside."""
    codes, found = [function.__code__], {}
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
    names = {name for code in codes for name in code.co_names}
    spaces = [function.__globals__] if _is_users(function) else []
    for space in spaces:
        for name in sorted(names & space.keys()):
            value = space[name]
            if not isinstance(value, ModuleType):
                if getattr(value, "__name__", None) != name or _is_users(value):
                    found[f"{space['__name__']}.{name}" if name in found else name] = value
            elif _is_users(value) and all(vars(value) is not each for each in spaces):
                spaces.append(vars(value))
    found |= inspect.getclosurevars(function).nonlocals
    return {k: v for k, v in (found | (function.__kwdefaults__ or {})).items() if k != "__class__"}


def _is_users(thing: Any) -> bool:
    """Whether it was defined outside Python, this package and the installed libraries."""
    name = str(getattr(thing, "__module__", None) or thing.__name__)
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    known = name.split(".")[0] in (*sys.stdlib_module_names, __name__.split(".")[0])
    return not known and not any(map(Path(file).is_relative_to, _LIBRARIES))
