"""What a dataset's metadata says of it, as far as that can be trusted."""

from __future__ import annotations

import inspect
from typing import Any

from .._tables.matching import as_list
from .._tables.schema import Schema
from .datasets import BinaryLabelDataset

Words = dict[float, str]

# The default maps of AIF360's own datasets describe the default values of these arguments.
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
        # Whoever chose other columns also chose how they are coded, so the maps may not hold.
        defaults = as_list(_default(dataset, _ARGUMENTS[key], []))
        described = defaults if defaults == list(names) else []
    else:
        described = names
    if len(described) != len(maps):
        return {}
    return {name: words for name, words in zip(described, maps, strict=True) if name in names}


def _default(dataset: BinaryLabelDataset, argument: str, otherwise: Any) -> Any:
    found = inspect.signature(type(dataset).__init__).parameters.get(argument)
    return otherwise if found is None or found.default in (found.empty, None) else found.default
