"""Describe a dataset's groups and labels in its own words."""

from __future__ import annotations

from collections.abc import Mapping

from .cells import phrase
from .datasets import BinaryLabelDataset
from .groups import GroupList, Groups
from .metadata import label_words, protected_words


def wording_of(dataset: BinaryLabelDataset, groups: Groups) -> dict[str, str]:
    """Words such as "sex: female" for each group and label that ``removal_summary`` names."""
    words = protected_words(dataset)
    labels = label_words(dataset)

    def describe(side: GroupList) -> str:
        return " or ".join(
            " and ".join(_phrase(name, value, words.get(name, {})) for name, value in group.items())
            for group in side
        )

    return {
        "unprivileged": describe(groups.unprivileged),
        "privileged": describe(groups.privileged),
        "neither": "neither group",
        "favorable": _phrase(dataset.label_names[0], dataset.favorable_label, labels),
        "unfavorable": _phrase(dataset.label_names[0], dataset.unfavorable_label, labels),
    }


def _phrase(name: str, value: float, words: Mapping[float, str]) -> str:
    return phrase(name, words.get(value, value))
