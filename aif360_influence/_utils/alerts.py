"""Speak to the user: warn at their own line, and name an argument as they would write it."""

from __future__ import annotations

import inspect
import itertools
import shlex
import warnings
from collections.abc import Mapping
from contextvars import ContextVar

# Calls reach us through these too, as in a Pipeline or by AIF360's metaclass.
_PASSED_OVER = {
    "aif360_influence",
    "aif360",
    "contextlib",
    "functools",
    "imblearn",
    "joblib",
    "sklearn",
}

# While the command runs: the flag that stands for each argument.
FLAGS: ContextVar[Mapping[str, str] | None] = ContextVar("flags", default=None)


def argument(name: str, value: object = None) -> str:
    """``max_loss=0.1`` in Python, and ``--max-loss 0.1`` in the command. Or just the name."""
    flag = (FLAGS.get() or {}).get(name)
    if value is None or (flag and value is True):
        return flag or name
    if flag is None:
        return f"{name}={value!r}"
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return flag + ("=" if text.startswith("-") else " ") + shlex.quote(text)


def warn(warning: Warning) -> None:
    frame = inspect.currentframe()
    for level in itertools.count(1):
        if frame is None or frame.f_globals.get("__name__", "").split(".")[0] not in _PASSED_OVER:
            warnings.warn(warning, stacklevel=level)
            return
        frame = frame.f_back
