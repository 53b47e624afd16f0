"""What the estimators with a ``result_`` share."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

from .._search.options import Options
from .._storage import state_of
from .result import case_of
from .storage import state_with_task


def options_of(face: object, **settled: Any) -> Options:
    """The search's options: these, and those that the estimator has under the same names."""
    names = (each.name for each in fields(Options))
    return Options(**{name: getattr(face, name) for name in names if hasattr(face, name)} | settled)


def state_of_face(face: object) -> dict[str, Any]:
    result = vars(face).get("result_")
    return state_of(face) if result is None else state_with_task(face, case_of(result).task)
