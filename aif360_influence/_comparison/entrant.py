"""A technique as the runner sees it, whether it is built in or the user's own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from .._aif360.datasets import BinaryLabelDataset, derived
from .._aif360.validation import features_of
from .downstream import Rewrite
from .fingerprint import fingerprint
from .split import Split
from .technique import Technique, Trial

# An altered training set, and what must be done to new individuals, if anything.
Prepared = tuple[BinaryLabelDataset, Rewrite | None]


class Fitted(NamedTuple):
    """The pipeline as it would be deployed, and the rows that it learnt from, if known."""

    classifier: Any
    trained_on: BinaryLabelDataset | None


class Entrant(ABC):
    name: str
    # Whether its pipeline reads the group; None if that depends on the comparison being blind.
    needs_group: bool | None = None
    # The pruner's method, if it uses a selection that others share.
    method: str | None = None
    # Raise it when the technique's settings change, so that stored results are not reused.
    revision = 1

    @abstractmethod
    def fit(self, split: Split) -> Fitted: ...

    def version(self) -> str:
        """What ends the key of a stored result."""
        return "" if self.revision == 1 else f"/revision {self.revision}"


class Preprocessor(Entrant):
    """A technique that alters the data, and then trains the downstream model on it."""

    @abstractmethod
    def prepare(self, split: Split) -> Prepared: ...

    def fit(self, split: Split) -> Fitted:
        dataset, rewrite = self.prepare(split)
        return Fitted(split.fit_model(dataset).after(rewrite), dataset)


class UsersTechnique(Entrant):
    def __init__(self, technique: Technique) -> None:
        self.technique = technique
        self.name, self.needs_group = technique.name, technique.needs_group

    def fit(self, split: Split) -> Fitted:
        given, hidden = (split.train, split.groups, split.seed), split.downstream.hidden
        trial = Trial(*given, split.options, hidden_columns=hidden, width=split.width)
        return Fitted(self.technique.fit(trial), trial.trained_on)

    def version(self) -> str:
        return f"/{fingerprint(self.technique)}"


def rewritten(dataset: BinaryLabelDataset, rewrite: Rewrite) -> Prepared:
    return derived(dataset, features=rewrite(features_of(dataset))), rewrite
