"""Describe a dataset's groups and labels in its own words."""

from __future__ import annotations

from collections.abc import Mapping

from .._tables.problem import phrase
from .datasets import BinaryLabelDataset
from .groups import GroupList, Groups
from .metadata import label_words, protected_words


def wording_of(dataset: BinaryLabelDataset, groups: Groups) -> dict[str, str]:
    """Words such as "sex: female" for each group and label that ``removal_summary`` names."""
    labels = label_words(dataset)
    return {
        "unprivileged": group_in_words(dataset, groups.unprivileged),
        "privileged": group_in_words(dataset, groups.privileged),
        "neither": "neither group",
        "favorable": _phrase(dataset.label_names[0], dataset.favorable_label, labels),
        "unfavorable": _phrase(dataset.label_names[0], dataset.unfavorable_label, labels),
    }


def group_in_words(dataset: BinaryLabelDataset, group: GroupList) -> str:
    words = protected_words(dataset)
    return " or ".join(
        " and ".join(_phrase(name, value, words.get(name, {})) for name, value in part.items())
        for part in group
    )


def _phrase(name: str, value: float, words: Mapping[float, str]) -> str:
    return phrase(name, words.get(value, value))
