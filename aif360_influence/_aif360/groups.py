"""AIF360's groups, and tables that list rows by group and label.

Groups are lists of dicts, with OR between the dicts and AND inside one.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._tables.problem import phrase
from .._types.membership import Membership, combinations_in
from .._types.small_cells import merged
from .._utils.arrays import Mask
from .._utils.checks import listing
from .datasets import BinaryLabelDataset, compute_boolean_conditioning_vector, protected_words

GroupList = list[dict[str, float]]


@dataclass(frozen=True)
class Groups:
    """The two groups that are compared, and the attributes that are flipped."""

    unprivileged: GroupList
    privileged: GroupList
    attributes: tuple[str, ...]
    given: bool = True

    @classmethod
    def resolve(
        cls,
        dataset: BinaryLabelDataset,
        unprivileged: GroupList | None,
        privileged: GroupList | None,
        *,
        every_dict_matches: bool = True,
    ) -> Groups:
        """Check the user's groups against the dataset, or take the dataset's own."""
        names = tuple(dataset.protected_attribute_names)
        if not names:
            raise ValueError("The dataset has no protected attribute. Name one when you build it.")
        if unprivileged is None and privileged is None:
            every_dict_matches = False
            low = [{names[0]: float(v)} for v in dataset.unprivileged_protected_attributes[0]]
            high = [{names[0]: float(v)} for v in dataset.privileged_protected_attributes[0]]
            groups = cls(low, high, names, given=False)
        else:
            low = _well_formed("unprivileged_groups", unprivileged, names)
            high = _well_formed("privileged_groups", privileged, names)
            named = {name for group in low + high for name in group}
            groups = cls(low, high, tuple(name for name in names if name in named))
        for side in (groups.unprivileged, groups.privileged):
            for part in [[group] for group in side] if every_dict_matches else [side]:
                if not _members(dataset, part).any():
                    seen = zip(names, map(np.unique, dataset.protected_attributes.T), strict=True)
                    raise ValueError(
                        f"The group {part} matches no row. Use the values of protected_attributes: "
                        + "; ".join(f"{name!r} has {listing(values, 12)}" for name, values in seen)
                    )
        if (shared := np.logical_and(*groups.masks(dataset))).any():
            raise ValueError(
                f"{shared.sum():,} rows are in both {groups.unprivileged} and {groups.privileged}. "
                "Make the unprivileged and the privileged groups disjoint."
            )
        return groups

    def as_given(self) -> tuple[GroupList | None, GroupList | None]:
        """The arguments that resolve to these groups."""
        return (self.unprivileged, self.privileged) if self.given else (None, None)

    def masks(self, dataset: BinaryLabelDataset) -> tuple[Mask, Mask]:
        """The unprivileged rows and the privileged rows. Some rows may be neither."""
        return _members(dataset, self.unprivileged), _members(dataset, self.privileged)

    def membership(self, dataset: BinaryLabelDataset, *, pooled: bool) -> Membership:
        """Each unprivileged group, or all of them ``pooled``, and last the privileged rows.

        Groups that overlap are split into their parts, so that what bounds those bounds each.
        """
        listed = [self.unprivileged] if pooled else [[each] for each in self.unprivileged]
        sides = {group_in_words(dataset, side): side for side in (*listed, self.privileged)}
        inside = np.column_stack([_members(dataset, side) for side in sides.values()])
        codes, parts = combinations_in(1 * ~inside, inside.sum(axis=1) > 0)
        words, parts = np.array(list(sides), object), parts == 0
        overlap = parts.T @ parts
        names = tuple(
            ", but not ".join(
                [" and ".join(words[part]), *words[overlap[part].any(axis=0) & ~part]]
            )
            for part in parts
        )
        return Membership.of_codes(codes, names, parts[:, -1])

    def names(self, dataset: BinaryLabelDataset) -> NDArray[Any]:
        words = np.array(["neither", "unprivileged", "privileged"], dtype=object)
        return words[np.select(self.masks(dataset), [1, 2])]


def group_in_words(dataset: BinaryLabelDataset, group: GroupList) -> str:
    """Such as "sex: female and race: Black"."""
    words = protected_words(dataset)
    return " or ".join(
        " and ".join(phrase(name, words.get(name, {}).get(v, v)) for name, v in part.items())
        for part in group
    )


def _members(dataset: BinaryLabelDataset, groups: GroupList) -> Mask:
    attributes, names = dataset.protected_attributes, dataset.protected_attribute_names
    return np.asarray(compute_boolean_conditioning_vector(attributes, names, groups))


def _well_formed(option: str, groups: Any, names: tuple[str, ...]) -> GroupList:
    is_list = isinstance(groups, list | tuple) and len(groups) > 0
    if not is_list or not all(isinstance(group, Mapping) and group for group in groups):
        raise ValueError(
            f"{option}={groups!r} is not a list of dicts. Give both groups in the form "
            f"[{{{names[0]!r}: 1}}], or neither."
        )
    for name, value in (item for group in groups for item in group.items()):
        if name not in names or not isinstance(value, Real | np.bool_):
            raise ValueError(
                f"{option} names {name!r}, with the value {value!r}. Choose from {listing(names)}, "
                "and give its number in dataset.protected_attributes."
            )
    return [dict(group) for group in groups]


def label_names(favorable: Mask) -> NDArray[Any]:
    return np.array(["unfavorable", "favorable"], dtype=object)[favorable.astype(int)]


def summarise_removal(groups: NDArray[Any], favorable: Mask, kept: Mask) -> pd.DataFrame:
    """What each group lost of each label. Cells too small to be shown are summed in a last row."""
    rows = {"group": groups, "label": label_names(favorable), "rows": 1, "removed": 1 * ~kept}
    cells = pd.DataFrame(rows).groupby(["group", "label"]).sum()
    cells = merged(cells, cells["rows"])
    return cells.assign(share=cells["removed"] / cells["rows"]).reset_index()


def with_columns(table: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """``table`` with our columns added; a feature of the same name gives way, and is kept."""
    renamed = table.rename(columns={name: f"{name} (feature)" for name in columns})
    return pd.concat([renamed, pd.DataFrame(dict(columns), index=table.index)], axis=1)
