"""Turn private objects and pandas tables into plain values, and back.

A flat value is a list, a dict, a pair (tag, content), or anything else, which pickles as itself.
The tag is a key of ``CODECS``, or the name of a private class. What was shared stays shared.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from importlib import import_module
from typing import Any

from .codecs import CODECS
from .upgrade import FROM_FORMAT_2

FORMAT = 3
PACKAGE = "aif360_influence"

# The private classes that a pickle may hold. Moving one changes only its home here.
_PRIVATE = {
    "_aif360.decider": ["Decider"],
    "_aif360.fitted_rows": ["FittedRows"],
    "_aif360.inputs": ["Inputs"],
    "_aif360.protected": ["ProtectedColumns"],
    "_explain.case": ["Case"],
    "_explain.measures": ["Adjustment", "Measurement"],
    "_explain.verdict": ["Verdict"],
    "_models.cutoff": ["TrainedWithCutoff"],
    "_models.learners": ["TrainedEstimator"],
    "_models.keras.architecture": ["Blueprint", "BlueprintRecipe"],
    "_models.keras.dense": ["DenseRecipe"],
    "_models.keras.fitting": ["Fit"],
    "_models.keras.learner": ["TrainedNetwork"],
    "_models.keras.scaling": ["Scaling"],
    "_search.options": ["Options"],
    "_search.task": ["Outcome", "Rehearsal", "Task"],
    "_tables.categories": ["Category"],
    "_tables.columns": ["CellFormat"],
    "_tables.fields": ["CategoryField", "NumberField", "SideField"],
    "_tables.pairs": ["ObservedPool", "UniformPool"],
    "_tables.problem": ["Edits", "GroupRules", "Labels", "Problem"],
    "_tables.space": ["FeatureSpace"],
    "_tables.table": ["Table"],
    "_types.membership": ["Guess", "Membership"],
    "_types.scores": ["Scores"],
}
_HOMES = {kind: f"{PACKAGE}.{home}" for home, kinds in _PRIVATE.items() for kind in kinds}

# The cached properties that are stored, as they took training or cannot be worked out again.
_KEPT = {
    "Case": ["after", "before", "full", "trained"],
    "InfluenceRepairer": ["_edits", "_labels", "feature_names_", "full_model_", "model_"],
    "Repair": ["_validations"],
    "TrainedNetwork": ["model"],
}


def fields_of(owner: Any) -> dict[str, Any]:
    """All but the other caches. What a user has attached is stored too."""
    cls = type(owner)
    kept = [name for base in cls.__mro__ for name in _KEPT.get(base.__name__, ())]
    return {
        name: value
        for name, value in vars(owner).items()
        if name in kept or not isinstance(getattr(cls, name, None), cached_property)
    }


class Flattener:
    def __init__(self, stand_ins: Iterable[tuple[Any, Any]] = ()) -> None:
        # Holding each original keeps its id from being given to another object.
        self._seen: dict[int, tuple[Any, Any]] = {}
        for original, stand_in in stand_ins:
            self._seen[id(original)] = original, self.flatten(stand_in)

    def flatten(self, value: Any) -> Any:
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._flat(value)
        return self._seen[id(value)][1]

    def _flat(self, value: Any) -> Any:
        cls = type(value)
        if cls is list:
            return [self.flatten(each) for each in value]
        if cls is dict:
            return {key: self.flatten(each) for key, each in value.items()}
        if _HOMES.get(cls.__name__) == cls.__module__:
            return cls.__name__, self.flatten(fields_of(value))
        for tag, codec in CODECS.items():
            if codec.takes(value):
                return tag, self.flatten(codec.parts(value))
        return value


class Restorer:
    def __init__(self, written_in: int = FORMAT) -> None:
        self._upgrades = FROM_FORMAT_2 if written_in < FORMAT else {}
        self._seen: dict[int, Any] = {}

    def restore(self, flat: Any) -> Any:
        if type(flat) not in (list, dict, tuple):
            return flat
        if id(flat) not in self._seen:
            self._seen[id(flat)] = self._whole(flat)
        return self._seen[id(flat)]

    def _whole(self, flat: Any) -> Any:
        if type(flat) is list:
            return [self.restore(each) for each in flat]
        if type(flat) is dict:
            return {key: self.restore(each) for key, each in flat.items()}
        tag, content = flat[0], self.restore(flat[1])
        if tag in CODECS:
            return CODECS[tag].build(*content)
        if tag in self._upgrades:
            tag, content = self._upgrades[tag](content)
        if tag not in _HOMES:
            raise ValueError(f"This pickle holds a {tag}, of a later version. Upgrade {PACKAGE}.")
        whole = object.__new__(getattr(import_module(_HOMES[tag]), tag))
        vars(whole).update(content)
        return whole
