"""What a search, a measure or a report needs to know of a target."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from .._tables.problem import Problem
from .._types import Scores
from .._utils.checks import check_number


@dataclass(frozen=True, kw_only=True)
class Target(ABC):
    """An aim, how far a model is from it, and the words for both."""

    # What ``distance`` is, to follow "the": "widest gap in approval rates".
    measure: str
    # What a repair is for, to follow "to": "give every group the same approval rate".
    purpose: str
    # The search that serves it: a key of ``_search.run.METHODS``.
    method: str
    # The options that bear on it, beside those that bear on every target.
    options: tuple[str, ...]
    # The default for the greatest distance that meets it.
    tolerance: float = 0.01
    # Whether ``distance`` reads the scores' ``flips``.
    needs_twins: bool = False
    # On what the search takes ``distance``, to open a sentence.
    in_search: str = "As the search measured it"
    # Sentences that a reader of the measures needs.
    caveat: str = ""
    # What a row's score is, as the heading of a column.
    score: str = "score"

    @property
    def has_tolerance(self) -> bool:
        """If not, no decision shows whether the aim is met, and ``distance`` only describes."""
        return "tolerance" in self.options

    def given(self, problem: Problem) -> Target:
        """This target, in the words that fit what is known of the problem's rows."""
        return self

    @abstractmethod
    def check(self, problem: Problem) -> None:
        """Refuse a problem that lacks what the target needs."""

    def check_tolerance(self, tolerance: float) -> None:
        check_number("tolerance", tolerance, 0, 1)

    @abstractmethod
    def distance(self, problem: Problem, scores: Scores) -> float:
        """How far these scores for the problem's rows are from the aim, from 0 to 1."""
