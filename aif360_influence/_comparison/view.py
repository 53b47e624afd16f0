"""The one form of dataset that all AIF360's algorithms get right."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._aif360.datasets import BinaryLabelDataset, derived, unlabelled
from .._aif360.validation import features_of
from .._tables.space import column_ranges
from .._utils.arrays import Floats
from .split import Split

GROUP = "privileged"
UNPRIVILEGED, PRIVILEGED = [{GROUP: 0.0}], [{GROUP: 1.0}]


class BinaryView:
    """A split's features, scaled, with one last 0/1 column in place of the protected ones."""

    def __init__(self, split: Split) -> None:
        self.split = split
        X, self.hidden = features_of(split.train), split.protected_columns
        self.shown = np.setdiff1d(np.arange(X.shape[1]), self.hidden)
        low, high, two_valued = column_ranges(X[:, self.shown])
        self._offset = np.where(two_valued, low, X[:, self.shown].mean(axis=0))
        scale = np.where(two_valued, high - low, X[:, self.shown].std(axis=0))
        self._scale = np.where(scale > 0, scale, 1.0)

    def privileged(self, X: Floats) -> Floats:
        """1 for the privileged group, and 0 for everyone else."""
        return self.split.members(X, self.split.groups.privileged) * 1.0

    def scaled(self, X: Floats) -> Floats:
        return np.asarray((X[:, self.shown] - self._offset) / self._scale)

    def unscaled(self, Z: Floats) -> Floats:
        """The inverse of :meth:`scaled`, blind to the protected columns."""
        X = np.zeros((len(Z), len(self.shown) + len(self.hidden)))
        X[:, self.shown] = Z * self._scale + self._offset
        return X

    def dataset(
        self, X: Floats, encode: Callable[[Floats], Floats] | None = None, *, aware: bool = True
    ) -> BinaryLabelDataset:
        """Individuals in this view. The 0/1 column is a feature only if ``aware``."""
        group, features = self.privileged(X)[:, None], (encode or self.scaled)(X)
        names = [f"x{column}" for column in range(features.shape[1])]
        return derived(
            unlabelled(
                self.split.train, np.hstack([features, group]) if aware else features, group
            ),
            feature_names=[*names, GROUP] if aware else names,
            label_names=["label"],
            protected_attribute_names=[GROUP],
            unprivileged_protected_attributes=[np.array([0.0])],
            privileged_protected_attributes=[np.array([1.0])],
        )

    def training_set(self, **form: Any) -> BinaryLabelDataset:
        train = self.split.train
        dataset = self.dataset(features_of(train), **form)
        return derived(dataset, labels=train.labels.copy(), scores=train.labels.copy())

    def deployed(
        self, predict: Callable[[BinaryLabelDataset], BinaryLabelDataset], **form: Any
    ) -> Callable[[Floats], Floats]:
        """An algorithm's ``predict`` as a function of the original features."""
        return self.split.seeded(lambda X: predict(self.dataset(X, **form)).labels)
