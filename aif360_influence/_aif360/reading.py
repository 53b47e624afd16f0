"""Read an AIF360 dataset once, into a :class:`Problem`, and write edits back into a dataset."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._tables import frames
from .._tables.alignment import as_mask, column_beside
from .._tables.grouping import Attribute, combined, read_attributes
from .._tables.labels import read_checked
from .._tables.problem import Edits, Labels, Problem
from .._tables.reading import completed, probability_columns
from .._tables.table import Table
from .._types import Membership
from .._utils.arrays import Floats
from .._utils.checks import check_choice, listing
from .datasets import BinaryLabelDataset, derived, row_index, take
from .doubts import warn_of_doubts, warn_of_replaced_numbers
from .groups import GroupList, Groups
from .metadata import label_words, protected_words, schema_of
from .protected import ProtectedColumns
from .validation import check_dataset, check_trainable, features_of
from .wording import group_in_words


def read_dataset(
    dataset: BinaryLabelDataset,
    unprivileged_groups: GroupList | None = None,
    privileged_groups: GroupList | None = None,
    *,
    twins: bool = True,
    blind: bool = False,
    editable: Any = None,
    mask_name: str = "editable",
    subjects: Any = None,
    combine: str = "intersections",
    group_probabilities: Any = None,
    checked: Any = None,
) -> Problem:
    """``blind`` keeps every protected attribute from the model.

    With ``twins`` the attributes that the groups name must be among the features, and each
    combination of their values is a group. Otherwise there are just the two groups, and twins
    are made only if the features happen to allow it.
    """
    check_trainable(dataset, multiclass=True)
    check_choice("combine", combine, ["intersections", "each"])
    groups = Groups.resolve(dataset, unprivileged_groups, privileged_groups)
    mask = as_mask(editable, mask_name, len(dataset.labels))
    if blind and twins:
        raise ValueError(
            "blind=True leaves no protected column to flip. Choose a target other than 'flips'."
        )
    seen = without_protected(dataset) if blind else dataset
    flipped = groups.attributes if twins else _flippable(seen, groups.attributes)
    protected = ProtectedColumns.learn(seen, flipped)
    warn_of_doubts(seen, protected, groups.attributes)
    warn_of_replaced_numbers(seen, flipped)
    X = frames.snapshot(features_of(seen))
    labels, rows = _labels(dataset), len(X)
    if checked is not None:
        checked = read_checked(column_beside(checked, "checked", rows, None), labels)
    attributes = (
        read_attributes([], probability_columns(group_probabilities, rows, None), None)
        if group_probabilities is not None
        else []
    )
    if attributes or (combine == "each" and not twins):
        membership = combined(attributes or _attributes(dataset, groups), combine)
    elif twins:
        membership = _intersections(dataset, groups, protected, X)
    else:
        membership = _two_groups(dataset, groups)
    problem = Problem(
        Table.of_numbers(X, seen.feature_names, row_index(dataset, np.arange(rows)), protected),
        labels,
        membership,
        np.array(dataset.instance_weights, np.float64),
        mask,
        protected.space if flipped else None,
        checked=checked,
    )
    return completed(problem, attributes, subjects, None)


def features_named(dataset: BinaryLabelDataset, names: Sequence[str]) -> Floats:
    """A new dataset's features under the fitted ``names``, in that order."""
    check_dataset(dataset, multiclass=True)
    own = list(dataset.feature_names)
    if own == list(names):
        return features_of(dataset)
    # A fitted model may be blind, but any other column that it lacks means another encoding.
    hidden = set(own) - set(without_protected(dataset).feature_names)
    if odd := sorted((set(names) ^ set(own)) - hidden):
        raise ValueError(
            f"The dataset's features and the fitted ones differ in {listing(odd, 6)}. Give the "
            'same columns: from_dataframe(rows, schema=train.metadata["schema"]) makes them.'
        )
    return features_of(dataset)[:, [own.index(name) for name in names]]


def with_edits(dataset: BinaryLabelDataset, labels: Labels, edits: Edits) -> BinaryLabelDataset:
    """A copy with the edits' labels and weights, and without the rows that they remove.

    A row whose class is -1 keeps its label.
    """
    rows = np.flatnonzero(edits.factors)
    edited = take(dataset, rows)
    codes = edits.codes[rows, None]
    new = np.where(codes < 0, edited.labels, labels.classes[codes].astype(np.float64))
    # Scores that are only a copy of the labels, as in a new dataset, stay one.
    if np.array_equal(edited.scores, edited.labels):
        edited.scores = new.copy()
    elif np.array_equal(edited.scores, np.isin(edited.labels, dataset.favorable_label)):
        edited.scores = np.isin(new, dataset.favorable_label).astype(np.float64)
    edited.labels = new
    edited.instance_weights = edited.instance_weights * edits.factors[rows]
    return edited


def without_protected(dataset: BinaryLabelDataset) -> BinaryLabelDataset:
    """The dataset without its protected attributes' columns, or their dummies, as features."""
    names, hidden = list(dataset.feature_names), set()
    for attribute in dataset.protected_attribute_names:
        block = attribute.partition("=")[0]
        hidden |= {name for name in names if name == attribute or name.startswith(f"{block}=")}
    if schema_of(dataset) is None:
        found = ProtectedColumns.learn(dataset, ()).categories.values()
        hidden |= {names[column] for category in found for column in category.columns}
    kept = [column for column, name in enumerate(names) if name not in hidden]
    if not kept:
        raise ValueError(f"The only features are {listing(names)}, so a blind model sees nothing.")
    features = np.ascontiguousarray(dataset.features[:, kept])
    return derived(dataset, features=features, feature_names=[names[column] for column in kept])


def _flippable(dataset: BinaryLabelDataset, attributes: Sequence[str]) -> Sequence[str]:
    """All the attributes if each has a column that varies, and otherwise none."""
    names = dataset.feature_names
    for attribute in attributes:
        columns = [
            k for k, n in enumerate(names) if n == attribute or n.startswith(f"{attribute}=")
        ]
        if not np.ptp(dataset.features[:, columns].astype(float), axis=0).any():
            return ()
    return attributes


def _labels(dataset: BinaryLabelDataset) -> Labels:
    classes, codes = np.unique(np.asarray(dataset.labels, np.float64).ravel(), return_inverse=True)
    words = label_words(dataset)
    named = tuple(str(words.get(each, f"{each:.10g}")) for each in classes.tolist())
    favored = np.isin(classes, dataset.favorable_label)
    return Labels(codes, classes, favored, str(dataset.label_names[0]), named)


def _two_groups(dataset: BinaryLabelDataset, groups: Groups) -> Membership:
    names = tuple(
        group_in_words(dataset, side) for side in (groups.unprivileged, groups.privileged)
    )
    codes = np.select(groups.masks(dataset), [0, 1], -1)
    return Membership.of_codes(codes, names, np.array([False, True]))


def _intersections(
    dataset: BinaryLabelDataset, groups: Groups, protected: ProtectedColumns, X: Floats
) -> Membership:
    attributes = [
        Attribute(each.name, each.codes(X), tuple(protected.level_names(each.name)))
        for each in protected.space.protected
    ]
    crossed = combined(attributes, "intersections")
    privileged = pd.Series(groups.masks(dataset)[1]).groupby(crossed.codes).mean() > 0.5
    return replace(crossed, privileged=privileged.to_numpy())


def _attributes(dataset: BinaryLabelDataset, groups: Groups) -> list[Attribute]:
    """Each protected attribute that the groups name, with its values in words."""
    attributes, words = [], protected_words(dataset)
    for name in groups.attributes:
        position = dataset.protected_attribute_names.index(name)
        values, codes = np.unique(dataset.protected_attributes[:, position], return_inverse=True)
        levels = tuple(words.get(name, {}).get(value, value) for value in values.tolist())
        named = [each[name] for each in groups.privileged if name in each]
        privileged = np.isin(values, named or dataset.privileged_protected_attributes[position])
        attributes.append(Attribute(name, codes, levels, privileged))
    return attributes
