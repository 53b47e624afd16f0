"""AIF360's classes, imported without side effects, and safe ways to read and derive datasets."""

from __future__ import annotations

import copy
import inspect
from typing import Any

import numpy as np
import pandas as pd
from sklearn import exceptions

from .._tables.matching import as_list
from .._tables.schema import Schema
from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import as_weights, check_finite, check_size, listing
from .._utils.isolation import quiet_tensorflow, root_logger_untouched

with root_logger_untouched(), quiet_tensorflow():
    from aif360.algorithms import Transformer, transformer
    from aif360.datasets import BinaryLabelDataset, RegressionDataset
    from aif360.datasets.multiclass_label_dataset import MulticlassLabelDataset
    from aif360.explainers import MetricTextExplainer
    from aif360.metrics import ClassificationMetric
    from aif360.metrics.utils import compute_boolean_conditioning_vector

__all__ = [
    "BinaryLabelDataset",
    "ClassificationMetric",
    "MetricTextExplainer",
    "MulticlassLabelDataset",
    "RegressionDataset",
    "Transformer",
    "compute_boolean_conditioning_vector",
]
Words = dict[float, str]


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
    if isinstance(dataset, RegressionDataset):
        return np.asarray(dataset.labels.ravel() > dataset.labels.min())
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


def check_dataset(dataset: Any, *, multiclass: bool = False) -> None:
    """As it is now: users change its arrays after AIF360 has validated them."""
    multiclass = multiclass and isinstance(dataset, MulticlassLabelDataset | RegressionDataset)
    if not multiclass and not isinstance(dataset, BinaryLabelDataset):
        raise TypeError(
            f"dataset is a {type(dataset).__name__}, not an AIF360 BinaryLabelDataset. "
            "from_dataframe() makes one from a table."
        )
    features = dataset.features
    if not isinstance(features, np.ndarray) or features.ndim != 2 or features.dtype.kind in "OU":
        raise TypeError(
            f"dataset.features is a {type(features).__name__} of shape {np.shape(features)}. "
            "Set it to a two-dimensional NumPy array of numbers."
        )
    rows, width = features.shape
    check_size(rows, width)
    if not rows:
        raise ValueError("The dataset has 0 rows. Give one with some.")
    if width != len(dataset.feature_names):
        raise ValueError(
            f"dataset.features has {width} columns but dataset.feature_names has "
            f"{len(dataset.feature_names)}. Update feature_names, and keep the protected columns "
            f"({listing(dataset.protected_attribute_names)}): otherwise there is nothing to flip."
        )
    for name in ("labels", "protected_attributes", "instance_names"):
        if len(getattr(dataset, name)) != rows:
            raise ValueError(
                f"dataset.{name} has {len(getattr(dataset, name))} rows but dataset.features has "
                f"{rows}. Select rows with dataset.subset(), which keeps the fields aligned."
            )
    check_finite(features, "dataset.features", dataset.feature_names)
    check_finite(dataset.protected_attributes, "dataset.protected_attributes")
    check_finite(dataset.labels, "dataset.labels")
    as_weights(dataset.instance_weights, rows, "dataset.instance_weights")
    if not multiclass:
        check_coding(dataset.labels, dataset, "dataset.labels holds")


def check_trainable(dataset: Any, *, multiclass: bool = False) -> None:
    check_dataset(dataset, multiclass=multiclass)
    favorable = is_favorable(dataset)[np.asarray(dataset.instance_weights) > 0]
    if favorable.all() or not favorable.any():
        side = "favourable" if favorable.all() else "unfavourable"
        raise ValueError(
            f"The dataset has one class: every row of non-zero weight is {side}. Give rows of both."
        )


def features_of(dataset: BinaryLabelDataset) -> np.ndarray:
    return np.ascontiguousarray(dataset.features, dtype=np.float64)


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
