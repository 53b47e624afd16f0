"""What a search needs to know of a target."""

from __future__ import annotations

from typing import Protocol

from .._models.predictions import Predictions
from .._tables.problem import Problem


class Target(Protocol):
    """An aim, and how far a model is from it."""

    @property
    def measure(self) -> str:
        """What ``distance`` is, to follow "the": "widest gap in approval rates"."""

    @property
    def method(self) -> str:
        """The search that serves it by default: a key of ``_search.run.METHODS``."""

    @property
    def tolerance(self) -> float:
        """The default for the greatest distance that meets the aim."""

    @property
    def max_changed(self) -> float:
        """The default for the greatest share of the rows that may change."""

    @property
    def needs_twins(self) -> bool:
        """Whether ``distance`` reads the predictions' ``flips``."""

    def check(self, problem: Problem) -> None:
        """Refuse a problem that lacks what the target needs, and warn of what it must skip."""

    def distance(self, problem: Problem, predictions: Predictions) -> float:
        """How far these predictions for the problem's rows are from the aim, from 0 to 1."""
