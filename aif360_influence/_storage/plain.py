"""Turn pandas tables and a few small objects into plain values, and back.

A flat value is a list, a dict, a pair (tag, content), or anything else, which pickles as itself.
The tag is a key of ``CODECS`` or of ``KINDS``. What was shared stays shared.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from .codecs import CODECS

PACKAGE = "aif360_influence"
Fields = dict[str, Any]

# The format's word for each small part of a public object, and the class that stands for it today.
KINDS = {
    "blueprint": "_models.keras.architecture:Blueprint",
    "category": "_tables.categories:Category",
    "category field": "_tables.fields:CategoryField",
    "cell format": "_tables.columns:CellFormat",
    "decider": "_aif360.decider:Decider",
    "edits": "_tables.problem:Edits",
    "feature space": "_tables.space:FeatureSpace",
    "fitted rows": "_aif360.fitted_rows:FittedRows",
    "inputs": "_aif360.inputs:Inputs",
    "labels": "_tables.problem:Labels",
    "number field": "_tables.fields:NumberField",
    "observed pool": "_tables.pairs:ObservedPool",
    "amount_policy": "_search.gaps.amount_policy:AmountPolicy",
    "policy": "_search.gaps.policy:ClassPolicy",
    "predictors": "_search.gaps.predictors:Predictors",
    "protected columns": "_aif360.protected:ProtectedColumns",
    "regression": "_search.gaps.regression:Regression",
    "side field": "_tables.fields:SideField",
    "uniform pool": "_tables.pairs:UniformPool",
    "verdict": "_measures.verdict:Verdict",
}
_TAGS = {f"{PACKAGE}.{home}": kind for kind, home in KINDS.items()}


def fields_of(owner: Any) -> Fields:
    """All but the caches. What a user has attached is stored too."""
    return {
        name: value
        for name, value in vars(owner).items()
        if not isinstance(getattr(type(owner), name, None), cached_property)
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
        if kind := _TAGS.get(f"{cls.__module__}:{cls.__name__}"):
            return kind, self.flatten(fields_of(value))
        for tag, codec in CODECS.items():
            if codec.takes(value):
                return tag, self.flatten(codec.parts(value))
        return value


class Restorer:
    def __init__(self) -> None:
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
        return CODECS[tag].build(*content) if tag in CODECS else self._object(tag, content)

    def _object(self, tag: str, fields: Fields) -> Any:
        if tag not in KINDS:
            raise ValueError(f"This pickle holds a {tag}, of a later version. Upgrade {PACKAGE}.")
        whole = object.__new__(resolve_name(f"{PACKAGE}.{KINDS[tag]}"))
        vars(whole).update(fields)
        return whole
