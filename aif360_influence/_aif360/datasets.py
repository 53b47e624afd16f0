"""AIF360's classes, imported without side effects, and safe ways to derive datasets."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn import exceptions

from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import listing
from .._utils.isolation import quiet_tensorflow, root_logger_untouched

with root_logger_untouched(), quiet_tensorflow():
    from aif360.algorithms import Transformer, transformer
    from aif360.datasets import BinaryLabelDataset
    from aif360.datasets.multiclass_label_dataset import MulticlassLabelDataset
    from aif360.explainers import MetricTextExplainer
    from aif360.metrics import ClassificationMetric
    from aif360.metrics.utils import compute_boolean_conditioning_vector

__all__ = [
    "BinaryLabelDataset",
    "ClassificationMetric",
    "MetricTextExplainer",
    "MulticlassLabelDataset",
    "Transformer",
    "compute_boolean_conditioning_vector",
]


class NotFittedError(transformer.NotFittedError, exceptions.NotFittedError):
    """Caught by handlers written for AIF360 and for scikit-learn alike."""

    @classmethod
    def of(cls, owner: object) -> NotFittedError:
        return cls(f"This {type(owner).__name__} is not fitted yet. Call fit(dataset) first.")


def coding_of(dataset: BinaryLabelDataset) -> tuple[Any, Any]:
    return dataset.favorable_label, dataset.unfavorable_label


def check_coding(labels: Any, dataset: BinaryLabelDataset, subject: str) -> None:
    """Require labels in the data's coding, which AIF360's metrics take on trust."""
    values, coding = pd.unique(np.ravel(labels)), coding_of(dataset)
    if any(value not in coding for value in values):
        raise ValueError(
            f"{subject} {listing(values, 6)}, but the dataset codes favourable and unfavourable "
            f"as {listing(coding)}. Use the dataset's coding."
        )


def is_favorable(dataset: BinaryLabelDataset) -> Mask:
    return np.isin(dataset.labels.ravel(), dataset.favorable_label)


def as_labels(dataset: BinaryLabelDataset, favorable: Mask) -> Floats:
    """Decisions as a column in the dataset's own coding."""
    return np.where(favorable[:, None], dataset.favorable_label, dataset.unfavorable_label)


def row_index(dataset: BinaryLabelDataset, rows: Ints) -> pd.Index:
    """These rows' instance names, as the labels that ``from_dataframe`` was given."""
    names = pd.Index([dataset.instance_names[row] for row in rows], dtype=object)
    if labels := dataset.metadata.get("index_labels"):
        return pd.Index([labels.get(name, name) for name in names])
    if dataset.metadata.get("integer_index") and names.astype(str).str.fullmatch(r"-?\d+").all():
        return names.astype(int)
    return names


def derived(dataset: BinaryLabelDataset, **fields: object) -> BinaryLabelDataset:
    """A shallow copy with some fields replaced.

    AIF360's own copies share ``ignore_fields``, and one metric then makes ``==`` on all of them
    ignore the labels for good.
    """
    result = copy.copy(dataset)
    for name, value in vars(dataset).items():
        if isinstance(value, set | list | dict) and name not in fields:
            setattr(result, name, value.copy())
    vars(result).update(fields)
    return result


def take(dataset: BinaryLabelDataset, rows: Ints) -> BinaryLabelDataset:
    """A copy of these rows that shares nothing changeable with ``dataset``."""
    return derived(dataset.subset(rows))


def copy_of(dataset: BinaryLabelDataset) -> BinaryLabelDataset:
    return take(dataset, np.arange(len(dataset.labels)))


def unlabelled(
    dataset: BinaryLabelDataset, features: Floats, protected: Floats
) -> BinaryLabelDataset:
    """Unlabelled individuals in the form of ``dataset``, for an algorithm's ``predict``.

    It has no history in its metadata, which many algorithms would copy deeply.
    """
    rows = len(features)
    return derived(
        dataset,
        features=features,
        protected_attributes=protected,
        labels=as_labels(dataset, np.zeros(rows, dtype=bool)),
        scores=np.zeros((rows, 1)),
        instance_weights=np.ones(rows),
        instance_names=list(map(str, range(rows))),
        metadata={},
    )
