"""The kinds of object that a pickle may hold, and the fields of each.

Moving a class changes only its home here. A new field needs a default on its class, so that
older pickles open. Any other change needs a new FORMAT, and an upgrade from the last.
tests/test_storage.py fails when a class and its entry disagree.
"""

from __future__ import annotations

from functools import cached_property
from importlib import import_module
from typing import Any

FORMAT = 2
PACKAGE = "aif360_influence"

# An estimator also stores its constructor's arguments.
PUBLIC: dict[str, str] = {}

# The home of each class, and its fields.
PRIVATE: dict[str, tuple[str, str]] = {
    "Blueprint": ("_models.keras.architecture", ""),
    "BlueprintRecipe": ("_models.keras.architecture", ""),
    "Case": ("_explain.case", "trained full before after"),
    "Measurement": ("_explain.measures", ""),
    "Category": ("_tables.categories", ""),
    "CategoryField": ("_tables.fields", ""),
    "CellFormat": ("_tables.columns", ""),
    "Decider": ("_estimators.classifiers", ""),
    "DenseRecipe": ("_models.keras.dense", ""),
    "Edits": ("_tables.problem", ""),
    "FeatureSpace": ("_tables.space", ""),
    "Fit": ("_models.keras.fitting", ""),
    "FittedRows": ("_aif360.fitted_rows", ""),
    "Grouping": ("_tables.problem", ""),
    "Groups": ("_aif360.groups", ""),
    "Inputs": ("_estimators.classifier_inputs", ""),
    "Labels": ("_tables.problem", ""),
    "NumberField": ("_tables.fields", ""),
    "ObservedPool": ("_tables.pairs", ""),
    "Options": ("_search.options", ""),
    "Outcome": ("_search.task", ""),
    "Predictions": ("_models.predictions", ""),
    "Problem": ("_tables.problem", ""),
    "ProtectedColumns": ("_aif360.protected", ""),
    "Rehearsal": ("_search.task", ""),
    "Scaling": ("_models.keras.scaling", ""),
    "SideField": ("_tables.sides", ""),
    "Table": ("_tables.table", "given"),
    "TablePart": ("_tables.table", ""),
    "Task": ("_search.task", ""),
    "TrainedEstimator": ("_models.estimator", ""),
    "TrainedNetwork": ("_models.keras.learner", ""),
    "UniformPool": ("_tables.pairs", ""),
}


def listed_fields(kind: str) -> list[str]:
    return (PRIVATE[kind][1] if kind in PRIVATE else PUBLIC.get(kind, "")).split()


def class_of(kind: str) -> Any:
    if kind not in PRIVATE:
        raise ValueError(
            f"This pickle holds a {kind}, of a later version. Upgrade {PACKAGE} to open it."
        )
    return getattr(import_module(f"{PACKAGE}.{PRIVATE[kind][0]}"), kind)


def private_kind(value: object) -> str | None:
    cls = type(value)
    is_ours = cls.__name__ in PRIVATE and cls.__module__ == f"{PACKAGE}.{PRIVATE[cls.__name__][0]}"
    return cls.__name__ if is_ours else None


def fields_of(owner: Any) -> dict[str, Any]:
    """All but the caches that the schema does not list. What a user has attached is kept too."""
    if isinstance(owner, tuple):
        return owner._asdict()  # type: ignore[attr-defined]
    cls = type(owner)
    listed = listed_fields(cls.__name__)
    return {
        name: value
        for name, value in vars(owner).items()
        if name in listed or not isinstance(getattr(cls, name, None), cached_property)
    }
