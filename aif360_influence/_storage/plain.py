"""Turn private objects and pandas tables into plain values, and back.

A flat value is a list, a dict, a pair (tag, content), or anything else, which pickles as itself.
The tag is a key of ``CODECS`` or of the schema. What was shared stays shared.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .codecs import CODECS
from .schema import FORMAT, class_of, fields_of, private_kind
from .upgrade import upgraded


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
        if type(value) is list:
            return [self.flatten(each) for each in value]
        if type(value) is dict:
            return {key: self.flatten(each) for key, each in value.items()}
        if kind := private_kind(value):
            return kind, self.flatten(fields_of(value))
        for tag, codec in CODECS.items():
            if codec.takes(value):
                return tag, self.flatten(codec.parts(value))
        return value


class Restorer:
    def __init__(self, written_in: int = FORMAT) -> None:
        self._is_old = written_in < FORMAT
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
        tag, content = flat
        if tag in CODECS:
            return CODECS[tag].build(*self.restore(content))
        fields = self.restore(content)
        if self._is_old:
            tag, fields = upgraded(tag, fields)
        whole = object.__new__(class_of(tag))
        vars(whole).update(fields)
        return whole
