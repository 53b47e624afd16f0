"""What a dataset's metadata says of it, as far as that can be trusted."""

from __future__ import annotations

import inspect
from typing import Any

from .._tables.schema import Schema
from .datasets import BinaryLabelDataset

Words = dict[float, str]

# The attributes that the default maps of AIF360's own datasets describe are the defaults of these.
_ARGUMENTS = {
    "protected_attribute_maps": "protected_attribute_names",
    "label_maps": "label_name",
}


def schema_of(dataset: BinaryLabelDataset) -> Schema | None:
    """The schema that encoded the dataset, unless the user has added columns since."""
    schema = dataset.metadata.get("schema")
    if isinstance(schema, Schema) and set(dataset.feature_names) <= set(schema.feature_names):
        return schema
    return None


def protected_words(dataset: BinaryLabelDataset) -> dict[str, Words]:
    """What each protected attribute's values are called, where that is known."""
    return _maps_by_name(dataset, "protected_attribute_maps", dataset.protected_attribute_names)


def label_words(dataset: BinaryLabelDataset) -> Words:
    return _maps_by_name(dataset, "label_maps", dataset.label_names).get(dataset.label_names[0], {})


def _maps_by_name(dataset: BinaryLabelDataset, key: str, names: list[str]) -> dict[str, Words]:
    """AIF360 lists maps without names, and its datasets keep the default maps whatever is asked."""
    maps = list(dataset.metadata.get(key, ()))
    schema = dataset.metadata.get("schema")
    if isinstance(schema, Schema) and schema.label is not None:
        fields = [schema.label] if key == "label_maps" else schema.protected
        described = [each.name for each in fields]
    elif maps and maps == _default(dataset, "metadata", {}).get(key):
        described = _described_by_default(dataset, key)
    else:
        described = names
    if len(described) != len(maps):
        return {}
    return {name: words for name, words in zip(described, maps, strict=True) if name in names}


def _described_by_default(dataset: BinaryLabelDataset, key: str) -> list[str]:
    """The names that the default maps are for, if the dataset codes them in the default way."""
    names = _default(dataset, _ARGUMENTS[key], [])
    return [names] if isinstance(names, str) else list(names)


def _default(dataset: BinaryLabelDataset, argument: str, otherwise: Any) -> Any:
    found = inspect.signature(type(dataset).__init__).parameters.get(argument)
    unset = found is None or found.default is found.empty or found.default is None
    return otherwise if found is None or unset else found.default
