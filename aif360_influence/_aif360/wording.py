"""Describe a dataset's groups in its own words."""

from __future__ import annotations

from collections.abc import Mapping

from .._tables.problem import phrase
from .datasets import BinaryLabelDataset
from .groups import GroupList
from .metadata import protected_words


def group_in_words(dataset: BinaryLabelDataset, group: GroupList) -> str:
    """Such as "sex: female and race: Black"."""
    words = protected_words(dataset)
    return " or ".join(
        " and ".join(_phrase(name, value, words.get(name, {})) for name, value in part.items())
        for part in group
    )


def _phrase(name: str, value: float, words: Mapping[float, str]) -> str:
    return phrase(name, words.get(value, value))
