"""What a search needs to know of a model."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from .._tables.problem import Edits, Problem
from .._tables.table import Table
from .._utils.arrays import Floats, Mask


class Attributor(Protocol):
    """Traces a trained model's logits to its training rows."""

    # The probability of the favourable label that goes with each training row's responses.
    probabilities: Floats

    def responses(self, queries: Table, slopes: Floats) -> Floats:
        """How the k sums ``slopes @ logits(queries)`` move as each training label rises by 1.

        ``slopes`` has shape (k, queries), and the result (k, training rows). A row's recorded
        weight counts, and its edit does not, so a removed row has a response too.
        """


class Scorer(Protocol):
    """A fitted model, as measures need it."""

    # Whether its scores are log-odds.
    @property
    def gives_probabilities(self) -> bool: ...

    def scores(self, table: Table) -> Floats:
        """Higher is more favourable. They keep the model's ranks, and may be very large."""

    def decide(self, table: Table) -> Mask:
        """Whether each row's decision is favourable."""


class Trained(Scorer, Protocol):
    """A model that we trained. ``model`` is the plain classifier that the user gets."""

    @property
    def model(self) -> Any: ...

    def logits(self, table: Table) -> Floats:
        """The scores, within bounds that suit a search's arithmetic."""

    def attributor(self, rng: np.random.Generator, damping: float | None = None) -> Attributor: ...


class Learner(Protocol):
    """A user's model, as something to train. It is copied each time, and never changed."""

    # The unfitted classifier, and whether influence comes from its own gradients.
    @property
    def template(self) -> Any: ...

    @property
    def differentiable(self) -> bool: ...

    def fit(self, problem: Problem, edits: Edits, seed: int) -> Trained: ...
