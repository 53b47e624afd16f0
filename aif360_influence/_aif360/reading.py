"""Read an AIF360 dataset once, into a :class:`Problem`, and write edits and predictions back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._models.adapter import FittedModel
from .._models.columns import input_for
from .._tables import frames
from .._tables.alignment import as_mask, column_beside, shared_index
from .._tables.amounts import labels_of
from .._tables.columns import FEW_LEVELS
from .._tables.grouping import Attribute, combined, read_attributes
from .._tables.guesses import probability_columns
from .._tables.labels import read_checked, read_like_labels
from .._tables.problem import Edits, GroupRules, Labels, Problem
from .._tables.reading import completed
from .._tables.table import Table
from .._types import Membership
from .._utils.arrays import Floats
from .._utils.checks import check_choice, listing
from .datasets import (
    BinaryLabelDataset,
    RegressionDataset,
    as_labels,
    check_dataset,
    check_trainable,
    copy_of,
    derived,
    features_of,
    label_words,
    protected_words,
    row_index,
    schema_of,
    take,
)
from .groups import GroupList, Groups
from .protected import ProtectedColumns

# Beside the user's two ways to combine: each unprivileged group that is listed, or all as one.
_LISTED, _POOLED = "listed", "sides"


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
    control_features: Any = None,
    counts: Any = None,
) -> Problem:
    """``blind`` keeps every protected attribute from the model.

    With ``twins`` the attributes that the groups name must be among the features, and each
    combination of their values is a group. Otherwise each unprivileged group stands beside the
    privileged rows, and twins are made only if the features happen to allow it.
    """
    check_trainable(dataset, multiclass=True)
    check_choice("combine", combine, ["intersections", "each"])
    groups = Groups.resolve(dataset, unprivileged_groups, privileged_groups)
    rows, amounts = len(dataset.labels), _amounts(dataset)
    name = dataset.label_names[0]
    labels = _labels(dataset) if amounts is None else labels_of(amounts, name, True)
    by_row = editable, subjects, checked, group_probabilities, control_features, counts
    index = _index_for(dataset, *by_row)
    mask = as_mask(editable, mask_name, rows, index)
    if blind and twins:
        raise ValueError(
            "blind=True leaves no protected column to flip. Choose a target other than 'flips'."
        )
    if checked is not None:
        checked = read_checked(column_beside(checked, "checked", rows, index), labels)
    seen = without_protected(dataset) if blind else dataset
    own = (seen.features[:, _columns_of(seen, name)] for name in groups.attributes)
    flipped = groups.attributes if twins or all((X[0] != X).any() for X in own) else ()
    protected = ProtectedColumns.learn(seen, flipped)
    protected.warn_of_doubts(seen, groups.attributes)
    X, space = frames.snapshot(features_of(seen)), protected.space if flipped else None
    table = Table.of_numbers(X, seen.feature_names, row_index(dataset, np.arange(rows)), protected)
    if not twins and combine != "each":
        # By default AIF360 lists every value but the greatest, even of an age in years.
        combine = _LISTED if groups.given or len(groups.unprivileged) < FEW_LEVELS else _POOLED
    rules = GroupRules(combine=combine, sides=groups.as_given())
    attributes = read_attributes([], probability_columns(group_probabilities, rows, index), None)
    members = combined(attributes, "each") if attributes else _members(dataset, rules)
    weights = np.array(dataset.instance_weights, np.float64)
    problem = Problem(table, labels, members, weights, mask, space, checked=checked, rules=rules)
    problem = replace(problem, amounts=amounts)
    return completed(problem, attributes, subjects, index, None, control_features, counts)


def read_dataset_like(
    problem: Problem,
    dataset: BinaryLabelDataset,
    subjects: Any = None,
    control_features: Any = None,
    counts: Any = None,
) -> Problem:
    """Another dataset, with the columns, the classes and the groups that ``problem`` has."""
    X, old, rules = features_named(dataset, problem.table.names), problem.table, problem.rules
    table = Table(X, old.schema, row_index(dataset, np.arange(len(X))), old.decoder)
    codes = read_like_labels(pd.Series(dataset.labels.ravel(), name="labels"), problem.labels)
    labels, members = replace(problem.labels, codes=codes), _members(dataset, rules)
    weights, mask = np.array(dataset.instance_weights, np.float64), np.ones(len(X), bool)
    new = Problem(table, labels, members, weights, mask, problem.space, rules=rules)
    new = replace(new, amounts=_amounts(dataset))
    index = _index_for(dataset, subjects, control_features, counts)
    return completed(new, [], subjects, index, None, control_features, counts)


def arguments_of(
    dataset: BinaryLabelDataset, names: Sequence[str], *beside: Any
) -> tuple[pd.DataFrame, Floats, Floats]:
    """The features ``names``, the labels and the weights. Nothing may be given ``beside`` them."""
    refuse_beside(*beside)
    index = row_index(dataset, np.arange(len(dataset.labels)))
    X = pd.DataFrame(features_named(dataset, names), index, list(names), copy=False)
    return X, dataset.labels.ravel(), dataset.instance_weights


def refuse_beside(*given: Any) -> None:
    if any(each is not None for each in given):
        raise ValueError("A dataset brings its own labels, groups and weights. Give it alone.")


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
    new = new if edits.amounts is None else edits.amounts[rows, None]
    # Scores that are only a copy of the labels, as in a new dataset, stay one.
    if np.array_equal(edited.scores, edited.labels):
        edited.scores = new.copy()
    elif edits.amounts is None and np.array_equal(
        edited.scores, np.isin(edited.labels, dataset.favorable_label)
    ):
        edited.scores = np.isin(new, dataset.favorable_label).astype(np.float64)
    edited.labels = new
    edited.instance_weights = edited.instance_weights * edits.factors[rows]
    return edited


def with_predictions(
    dataset: BinaryLabelDataset,
    model: Any,
    names: Sequence[str],
    favorable: Sequence[float],
    unfavorable: Sequence[float],
) -> BinaryLabelDataset:
    """A copy of ``dataset`` with the model's labels, and its probability of a favourable one.

    The model was trained on the features ``names``, and on the labels of the two lists.
    """
    table, predicted = Table.of_numbers(features_named(dataset, names), names), copy_of(dataset)
    if isinstance(dataset, RegressionDataset):
        amounts = np.reshape(model.predict(input_for(model, table)), (-1, 1))
        return derived(predicted, labels=amounts, scores=amounts.copy())
    classes = np.sort([*favorable, *unfavorable])
    fitted = FittedModel.of(model, Labels(np.arange(0), classes, np.isin(classes, favorable)), 0)
    if isinstance(dataset, BinaryLabelDataset):
        predicted.labels = as_labels(dataset, fitted.decide(table))
    else:
        predicted.labels = fitted.predict(table)[:, None].astype(float)
    predicted.scores = fitted.probabilities(table)[:, None]
    return predicted


def without_protected(dataset: BinaryLabelDataset) -> BinaryLabelDataset:
    """The dataset without its protected attributes' columns, or their dummies, as features."""
    names = dataset.feature_names
    hidden = {k for name in dataset.protected_attribute_names for k in _columns_of(dataset, name)}
    if schema_of(dataset) is None:
        hidden.update(*(c.columns for c in ProtectedColumns.learn(dataset, ()).categories.values()))
    kept = [column for column in range(len(names)) if column not in hidden]
    if not kept:
        raise ValueError(f"The only features are {listing(names)}, so a blind model sees nothing.")
    features = np.ascontiguousarray(dataset.features[:, kept])
    return derived(dataset, features=features, feature_names=[names[column] for column in kept])


def _columns_of(dataset: BinaryLabelDataset, attribute: str) -> list[int]:
    """The features that are named for the attribute, or are dummies of the same category."""
    names, prefix = dataset.feature_names, attribute.partition("=")[0] + "="
    return [k for k, name in enumerate(names) if name == attribute or name.startswith(prefix)]


def _index_for(dataset: BinaryLabelDataset, *inputs: Any) -> pd.Index | None:
    """The index that Series beside a dataset must have: its instance names, if they hold those."""
    index = shared_index(*inputs)
    if index is None or not index.is_unique or len(index) != len(dataset.labels):
        return index
    order = pd.Index([str(label) for label in index]).get_indexer(pd.Index(dataset.instance_names))
    return index[order] if len(set(order) - {-1}) == len(index) else index


def _amounts(dataset: BinaryLabelDataset) -> Floats | None:
    is_amount = isinstance(dataset, RegressionDataset)
    return np.array(dataset.labels.ravel(), np.float64) if is_amount else None


def _labels(dataset: BinaryLabelDataset) -> Labels:
    classes, codes = np.unique(np.asarray(dataset.labels, np.float64).ravel(), return_inverse=True)
    words = label_words(dataset)
    named = tuple(str(words.get(each, f"{each:.10g}")) for each in classes.tolist())
    favored = np.isin(classes, dataset.favorable_label)
    return Labels(codes, classes, favored, str(dataset.label_names[0]), named)


def _members(dataset: BinaryLabelDataset, rules: GroupRules) -> Membership:
    """The listed groups, each attribute's own values, or their combinations."""
    groups, words = Groups.resolve(dataset, *rules.sides), protected_words(dataset)
    masks, attributes = groups.masks(dataset), []
    if rules.combine in (_LISTED, _POOLED):
        return groups.membership(dataset, pooled=rules.combine == _POOLED)
    for name in groups.attributes:
        column = dataset.protected_attributes[:, dataset.protected_attribute_names.index(name)]
        values, codes = np.unique(column, return_inverse=True)
        levels = tuple(words.get(name, {}).get(value, value) for value in values.tolist())
        own = np.isin(values, column[masks[1]])
        attributes.append(Attribute(name, codes, levels, None if own.all() else own))
    members = combined(attributes, rules.combine)
    if rules.combine == "each":
        return members
    return replace(members, privileged=masks[1] @ members.weights > 0)
