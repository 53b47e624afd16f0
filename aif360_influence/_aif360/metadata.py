"""What a dataset's metadata says of it, as far as that can be trusted."""

from __future__ import annotations

import inspect

from .._tables.matching import as_list
from .._tables.schema import Schema
from .datasets import BinaryLabelDataset

Words = dict[float, str]


def schema_of(dataset: BinaryLabelDataset) -> Schema | None:
    """The schema that encoded the dataset, unless the user has added columns since."""
    schema = dataset.metadata.get("schema")
    if isinstance(schema, Schema) and set(dataset.feature_names) <= set(schema.feature_names):
        return schema
    return None


def protected_words(dataset: BinaryLabelDataset) -> dict[str, Words]:
    """What each protected attribute's values are called, where that is known."""
    names = dataset.protected_attribute_names
    if isinstance(schema := dataset.metadata.get("schema"), Schema):
        return {f.name: dict(enumerate(f.words)) for f in schema.protected if f.name in names}
    return _maps(dataset, "protected_attribute_maps", "protected_attribute_names", names)


def label_words(dataset: BinaryLabelDataset) -> Words:
    return next(iter(_maps(dataset, "label_maps", "label_name", dataset.label_names).values()), {})


def _maps(dataset: BinaryLabelDataset, key: str, option: str, names: list[str]) -> dict[str, Words]:
    """AIF360's own datasets keep their default maps, whichever columns ``option`` asks for."""
    maps = dataset.metadata.get(key, [])
    defaults = {p.name: p.default for p in inspect.signature(type(dataset)).parameters.values()}
    is_default = isinstance(own := defaults.get("metadata"), dict) and own.get(key) == maps
    is_stale = is_default and as_list(defaults.get(option)) != list(names)
    return {} if is_stale or len(maps) != len(names) else dict(zip(names, maps, strict=True))
