"""The interface that every compared technique implements, and what it is given."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from .._aif360.datasets import BinaryLabelDataset, derived, is_favorable
from .._aif360.groups import Groups
from .._aif360.protected import ProtectedColumns
from .._aif360.validation import features_of
from .._estimators.pruner import InfluencePruner
from .._models.black_box import fit_black_box, predict_labels
from .._models.keras.classifier import NetworkClassifier
from .._search.flips.learners import as_template
from .._storage import stored
from .._utils.arrays import Floats, Ints, Mask


@stored
class Trial:
    """One split's training side, as :func:`compare` hands it to a :class:`Technique`.

    Attributes
    ----------
    train : BinaryLabelDataset
        The training rows, with favourable coded 1 and unfavourable 0. Copy it before changing it.
    unprivileged_groups, privileged_groups : list of dict
    seed : int
        The same for every technique on this split.
    """

    def __init__(
        self,
        train: BinaryLabelDataset,
        groups: Groups,
        seed: int,
        pruner_options: Mapping[str, Any],
        removable: Mask | None = None,
    ) -> None:
        self.train = train
        self.unprivileged_groups = groups.unprivileged
        self.privileged_groups = groups.privileged
        self.seed = seed
        self._groups = groups
        self._pruner_options = dict(pruner_options)
        self._removable = removable
        self._template = as_template(pruner_options.get("model"), train.features.shape[1])
        self._selections: dict[str, tuple[Ints, float]] = {}
        self._removed = self._borrowed_seconds = 0.0

    def fit_model(self, dataset: BinaryLabelDataset) -> Any:
        """Train the shared downstream model on ``dataset``, with its instance weights.

        The rows of :attr:`train` that ``dataset`` lacks, by instance name, count as removed.
        For a technique that never calls this, ``removed`` is NaN.
        """
        left_out = set(self.train.instance_names) - set(dataset.instance_names)
        self._removed = len(left_out) / len(self.train.instance_names)
        y, weights = is_favorable(dataset) * 1.0, np.asarray(dataset.instance_weights, np.float64)
        names = dataset.feature_names
        return fit_downstream(self._template, features_of(dataset), y, weights, names, self.seed)

    @cached_property
    def _protected(self) -> ProtectedColumns:
        return ProtectedColumns.learn(self.train, self._groups.attributes)

    def _begin(self, technique: Technique) -> None:
        """Start the books of the next technique."""
        self._removed = 0.0 if technique._uses_all_rows else math.nan
        self._borrowed_seconds = 0.0

    def _pruner(self, **options: Any) -> InfluencePruner:
        options = {"seed": self.seed, **self._pruner_options, **options}
        return InfluencePruner(*self._groups.as_given(), **options)

    def _kept_by(self, method: str) -> Ints:
        """Our selection, made once for the techniques that share it, and charged to each."""
        if method in self._selections:
            self._borrowed_seconds += self._selections[method][1]
        else:
            started = time.perf_counter()
            pruner = self._pruner(method=method)
            pruner.fit(self.train, self._removable)
            self._selections[method] = pruner.kept_indices_, time.perf_counter() - started
        return self._selections[method][0]


class Technique(ABC):
    """A way to get from training rows to decisions. Subclass it to compare your own.

    Attributes
    ----------
    name : str
        What the results call it.

    Examples
    --------
    >>> from aif360_influence import Technique, compare
    >>> from aif360_influence.datasets import load_german
    >>> class FirstHalf(Technique):
    ...     name = "first half"
    ...     def fit(self, trial):
    ...         return trial.fit_model(trial.train.split(2)[0])
    >>> result = compare(load_german(), techniques=["full", FirstHalf()], splits=1, seed=0)
    >>> result.runs["removed"].tolist()
    [0.0, 0.5]
    """

    name: str
    _uses_all_rows = False

    @abstractmethod
    def fit(self, trial: Trial) -> Any:
        """Return the whole fitted pipeline, as it would be deployed.

        That is any classifier that :class:`IndividualFairnessMetric` accepts: it takes features
        in the form of ``trial.train``'s and gives labels 1/0, or probabilities from a function.
        """


Rewrite = Callable[[Floats], Floats]


class Preprocessor(Technique):
    """A technique that alters the data, and then trains the downstream model on it."""

    @abstractmethod
    def prepare(self, trial: Trial) -> tuple[BinaryLabelDataset, Rewrite | None]:
        """The altered training set, and what must be done to new individuals, if anything."""

    def fit(self, trial: Trial) -> Any:
        return deploy(trial, *self.prepare(trial))


def deploy(trial: Trial, dataset: BinaryLabelDataset, rewrite: Rewrite | None) -> Any:
    model = trial.fit_model(dataset)
    if rewrite is None:
        return model
    return lambda X: predict_labels(model, rewrite(X), dataset.feature_names)


def rewritten(dataset: BinaryLabelDataset, rewrite: Rewrite) -> tuple[BinaryLabelDataset, Rewrite]:
    return derived(dataset, features=rewrite(features_of(dataset))), rewrite


def fit_downstream(
    template: Any, X: Floats, y: Floats, weights: Floats, names: list[str], seed: int
) -> Any:
    if len(np.unique(y[weights > 0])) < 2:
        # A technique that leaves one label has collapsed, which is a result and not an error.
        return DummyClassifier(strategy="constant", constant=int(y[weights > 0][0])).fit(
            X[:2], [0, 1]
        )
    if isinstance(template, NetworkClassifier):
        return clone(template).set_params(pos_label=1.0, seed=seed).fit(X, y, weights)
    return fit_black_box(template, X, y, weights, names, seed)
