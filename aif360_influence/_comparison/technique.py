"""The interface for comparing a technique of your own, and what it is given."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from .._aif360.datasets import BinaryLabelDataset
from .._storage import stored
from .split import Downstream, Fitted, Split


@stored
class Trial:
    """One split's training side. :func:`compare` makes it, and hands it to a :class:`Technique`.

    Attributes
    ----------
    train : BinaryLabelDataset
        The training rows, with favourable coded 1 and unfavourable 0. Copy it before changing it.
    unprivileged_groups, privileged_groups : list of dict
    seed : int
        The same for every technique on this split.
    trained_on : BinaryLabelDataset or None
        What :meth:`fit_model` was last given.
    """

    # These defaults also stand in for what the pickles of release 0.1.0 lack.
    trained_on: BinaryLabelDataset | None = None
    _hidden: Sequence[int] = ()
    _width: int | None = None

    def __init__(self, split: Split) -> None:
        self.train, self.seed = split.train, split.seed
        self.unprivileged_groups = split.groups.unprivileged
        self.privileged_groups = split.groups.privileged
        self._template, self._width = split.terms.model, split.terms.width
        self._hidden = split.downstream.hidden

    def fit_model(self, dataset: BinaryLabelDataset) -> Any:
        """Train the shared downstream model on ``dataset``, with its instance weights.

        In a blind comparison ``dataset`` must have the features of :attr:`train`. The result
        has ``predict`` and ``predict_proba``, takes them all, and ignores the protected ones.

        The measures ``removed`` and ``changed`` set ``dataset`` against :attr:`train`, by
        instance name. For a technique that never calls this, they are NaN.

        Parameters
        ----------
        dataset : BinaryLabelDataset
        """
        if self._hidden and list(dataset.feature_names) != list(self.train.feature_names):
            raise ValueError(
                "In a blind comparison fit_model needs the features of trial.train, in their "
                "order, to hide the protected ones. Hold a column constant instead of dropping it."
            )
        self.trained_on = dataset
        downstream = Downstream(self._template, self.seed, self._hidden, self._width)
        deployed = downstream.fit(downstream.problem_of(dataset))
        return deployed if self._hidden else deployed.trained.model


class Technique(ABC):
    """A way to get from training rows to decisions. Subclass it to compare your own.

    Attributes
    ----------
    name : str
        What the results call it.
    needs_group : bool, optional
        Whether its pipeline reads a person's group when it decides. By default it is taken to
        do so unless the comparison is blind. One that is seen to split exact twins is marked as
        needing the group in any case.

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
    needs_group: bool | None = None

    @abstractmethod
    def fit(self, trial: Trial) -> Any:
        """Return the whole fitted pipeline, as it would be deployed.

        That is any classifier that :class:`IndividualFairnessMetric` accepts: it takes features
        in the form of ``trial.train``'s and gives labels 1/0, or probabilities from a function.

        Parameters
        ----------
        trial : Trial
        """


def fit_own(technique: Technique, split: Split) -> Fitted:
    trial = Trial(split)
    return Fitted(technique.fit(trial), trial.trained_on)
