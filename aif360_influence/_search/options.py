"""The settings of a search. ``repair`` documents them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._actions import ACTIONS
from .._targets import TARGETS
from .._utils.checks import check_choice, check_count, check_number, check_seed

MAX_PAIRS_PER_ROW = 100_000
# From here up, a tolerance for disparate impact is surely the ratio itself, given by mistake.
_MISTAKEN_FOR_RATIO = 0.5


def check_tolerance(target: str, tolerance: float) -> None:
    check_number("tolerance", tolerance, 0, 1)
    if target == "disparate_impact" and tolerance >= _MISTAKEN_FOR_RATIO:
        raise ValueError(
            f"A tolerance of {tolerance:g} would accept a ratio as low as {1 - tolerance:g}: with "
            f"target={target!r} it is one minus the least ratio, and must be under "
            f"{_MISTAKEN_FOR_RATIO}. The four-fifths rule is a tolerance of 0.2."
        )


@dataclass(frozen=True)
class Options:
    """``None`` stands for the target's own default."""

    target: str
    action: str
    model: Any = None
    tolerance: float | None = None
    max_changed: float | None = None
    seed: int | None = None
    n_jobs: int | None = None
    verbose: bool = False
    # For flips.
    method: str = "greedy"
    similarity: float = 0.0
    pairs_per_row: int = 100
    chunk_size: float = 0.01
    stop: str = "first_minimum"
    damping: float | None = None
    guards: bool = True
    # For label bias.
    reference: str = "privileged"

    def __post_init__(self) -> None:
        check_choice("target", self.target, TARGETS)
        check_choice("action", self.action, ACTIONS)
        if self.tolerance is not None:
            check_tolerance(self.target, self.tolerance)
        if self.max_changed is not None:
            check_number("max_changed", self.max_changed, 0, 1)
        check_seed(self.seed)
        if self.n_jobs not in (None, -1):
            check_count("n_jobs", self.n_jobs)
        check_choice("method", self.method, ("greedy", "paper"))
        check_number("similarity", self.similarity, 0, 1)
        check_count("pairs_per_row", self.pairs_per_row)
        check_number("pairs_per_row", self.pairs_per_row, 1, MAX_PAIRS_PER_ROW)
        check_number("chunk_size", self.chunk_size, 0, 1, above=True)
        check_choice("stop", self.stop, ("first_minimum", "grid_minimum"))
        if self.damping is not None:
            check_number("damping", self.damping, above=True)
        check_choice("guards", self.guards, (True, False))
        check_choice("reference", self.reference, ("privileged", "unprivileged"))
