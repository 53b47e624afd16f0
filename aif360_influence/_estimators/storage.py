"""A pruner's pickled state: plain arrays and values under a format number.

Nothing in it names an internal class or a pandas type, so it outlives changes to either.
When the layout changes, raise FORMAT and have ``load`` upgrade the older ones.
"""

from __future__ import annotations

from typing import Any

import keras
import pandas as pd

from .._aif360.fitted_rows import FittedRows
from .._models.keras.architecture import Blueprint, KerasClassifier
from .._models.keras.mlp import MLP

FORMAT = 1

_OBJECTS: dict[str, Any] = {
    "mlp": MLP,
    "keras_classifier": KerasClassifier,
    "keras_architecture": Blueprint,
    "rows": FittedRows,
}


def dump(settings: dict[str, Any], fitted: dict[str, Any]) -> dict[str, Any]:
    if isinstance(settings["model"], keras.Model) and hasattr(fitted.get("model_"), "blueprint"):
        settings = {**settings, "model": fitted["model_"].blueprint}
    return {"format": FORMAT, "settings": _flatten(settings), "fitted": _flatten(fitted)}


def load(state: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    if state.get("format") != FORMAT:
        raise ValueError(
            f"This pruner was saved in format {state.get('format')!r}, and this version reads "
            f"format {FORMAT}. Upgrade aif360_influence to open it."
        )
    return _restore(state["settings"]), _restore(state["fitted"])


def _flatten(values: dict[str, Any]) -> dict[str, tuple[str, Any]]:
    kinds = {cls: kind for kind, cls in _OBJECTS.items()}
    flat: dict[str, tuple[str, Any]] = {}
    for name, value in values.items():
        if type(value) in kinds:
            flat[name] = kinds[type(value)], _flatten(vars(value))
        elif isinstance(value, pd.DataFrame):
            flat[name] = "table", value.to_dict(orient="tight")
        else:
            flat[name] = "value", value
    return flat


def _restore(flat: dict[str, tuple[str, Any]]) -> dict[str, Any]:
    values = {}
    for name, (kind, content) in flat.items():
        if kind in _OBJECTS:
            values[name] = object.__new__(_OBJECTS[kind])
            vars(values[name]).update(_restore(content))
        elif kind == "table":
            values[name] = pd.DataFrame.from_dict(content, orient="tight")
        else:
            values[name] = content
    return values
