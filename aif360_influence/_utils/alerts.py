"""Raise a warning at the user's own line."""

from __future__ import annotations

import inspect
import itertools
import warnings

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


def warn(warning: Warning) -> None:
    frame = inspect.currentframe()
    for level in itertools.count(1):
        if frame is None or frame.f_globals.get("__name__", "").split(".")[0] not in _PASSED_OVER:
            warnings.warn(warning, stacklevel=level)
            return
        frame = frame.f_back
