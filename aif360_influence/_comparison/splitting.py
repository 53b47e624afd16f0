"""Split a dataset so that nothing about its test rows reaches the training side."""

from __future__ import annotations

import math

import numpy as np

from .._aif360.datasets import BinaryLabelDataset, derived, is_favorable, take
from .._aif360.groups import Groups
from .._tables.fields import blank_flag
from .._utils.arrays import Ints


def recoded(dataset: BinaryLabelDataset) -> BinaryLabelDataset:
    """The dataset with labels 1/0 and its positions as names, without its history."""
    labels = is_favorable(dataset)[:, None] * 1.0
    return derived(
        dataset,
        features=np.asarray(dataset.features, np.float64),
        labels=labels,
        scores=labels.copy(),
        favorable_label=1.0,
        unfavorable_label=0.0,
        instance_names=list(map(str, range(len(labels)))),
        metadata={
            key: dataset.metadata[key]
            for key in ("blank_cells", "protected_attribute_maps", "schema")
            if key in dataset.metadata
        },
    )


def with_protected(dataset: BinaryLabelDataset) -> BinaryLabelDataset:
    """The dataset with a last feature for each protected attribute that its features lack."""
    present = {part for name in dataset.feature_names for part in (name, name.partition("=")[0])}
    names = dataset.protected_attribute_names
    absent = [k for k, name in enumerate(names) if name not in present]
    if not absent:
        return dataset
    return derived(
        dataset,
        features=np.hstack([dataset.features, dataset.protected_attributes[:, absent]]),
        feature_names=[*dataset.feature_names, *(names[k] for k in absent)],
    )


def stratified_rows(
    dataset: BinaryLabelDataset, groups: Groups, test_size: float, seed: int
) -> tuple[Ints, Ints]:
    """Training rows and test rows, with each group's labels shared out evenly."""
    rng, masks = np.random.default_rng(seed), groups.masks(dataset)
    order = np.lexsort((rng.random(len(dataset.labels)), is_favorable(dataset), *masks))
    marks = np.floor(np.arange(len(order) + 1) * test_size + rng.random())
    is_test = np.zeros(len(order), dtype=bool)
    is_test[order] = np.diff(marks) > 0
    for side, group in zip(("unprivileged", "privileged"), masks, strict=True):
        if is_test[group].all() or not is_test[group].any():
            raise ValueError(
                f"The {side} group has {group.sum()} rows, too few to hold out {test_size:.0%} "
                f"of them. Give at least {math.ceil(1 / min(test_size, 1 - test_size))}."
            )
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def split_dataset(
    dataset: BinaryLabelDataset, train_rows: Ints, test_rows: Ints
) -> tuple[BinaryLabelDataset, BinaryLabelDataset]:
    """Two subsets, with blank numbers filled again from the training rows alone."""
    train, test = take(dataset, train_rows), take(dataset, test_rows)
    names = list(dataset.feature_names)
    for name in dataset.metadata.get("blank_cells", ()):
        if name in names and blank_flag(name) in names:
            column, flag = names.index(name), names.index(blank_flag(name))
            unset = dataset.features[:, flag].min()
            known = train.features[train.features[:, flag] == unset, column]
            for part in (train, test):
                blank = part.features[:, flag] > unset
                part.features[blank, column] = np.median(known) if len(known) else 0.0
    return train, test
