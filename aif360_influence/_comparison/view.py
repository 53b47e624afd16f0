"""The one form of dataset that all AIF360's algorithms get right."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._aif360.datasets import (
    BinaryLabelDataset,
    around,
    compute_boolean_conditioning_vector,
    derived,
)
from .._aif360.validation import features_of
from .._tables.space import column_ranges
from .._utils.arrays import Floats
from .._utils.isolation import global_seed
from .technique import Trial

GROUP = "privileged"
UNPRIVILEGED, PRIVILEGED = [{GROUP: 0.0}], [{GROUP: 1.0}]


class BinaryView:
    """A trial's features, scaled, with one last 0/1 column in place of the protected ones."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        X, space = features_of(trial.train), trial._protected.space
        self.hidden = np.concatenate([attribute.columns for attribute in space.protected])
        self.shown = np.setdiff1d(np.arange(X.shape[1]), self.hidden)
        low, high, two_valued = column_ranges(X[:, self.shown])
        self._offset = np.where(two_valued, low, X[:, self.shown].mean(axis=0))
        scale = np.where(two_valued, high - low, X[:, self.shown].std(axis=0))
        self._scale = np.where(scale > 0, scale, 1.0)

    def privileged(self, X: Floats) -> Floats:
        """1 for the privileged group, and 0 for everyone else."""
        trial = self.trial
        attributes, names = trial._protected.protected_attributes(X), list(trial._protected.values)
        members = compute_boolean_conditioning_vector(attributes, names, trial.privileged_groups)
        return np.asarray(members, np.float64)

    def blind(self, X: Floats) -> Floats:
        """``X`` with its protected columns held constant.

        That removes them for any model, yet keeps the shape that a Keras model or a pipeline needs.
        """
        blinded = X.copy()
        blinded[:, self.hidden] = 0.0
        return blinded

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
            around(self.trial.train, np.hstack([features, group]) if aware else features, group),
            feature_names=[*names, GROUP] if aware else names,
            label_names=["label"],
            protected_attribute_names=[GROUP],
            unprivileged_protected_attributes=[np.array([0.0])],
            privileged_protected_attributes=[np.array([1.0])],
        )

    def training_set(self, **form: Any) -> BinaryLabelDataset:
        train = self.trial.train
        dataset = self.dataset(features_of(train), **form)
        return derived(dataset, labels=train.labels.copy(), scores=train.labels.copy())

    def deployed(
        self, predict: Callable[[BinaryLabelDataset], BinaryLabelDataset], **form: Any
    ) -> Callable[[Floats], Floats]:
        """An algorithm's ``predict`` as a function of the original features."""

        def decide(X: Floats) -> Floats:
            with global_seed(self.trial.seed):
                return np.asarray(predict(self.dataset(X, **form)).labels, np.float64)

        return decide
