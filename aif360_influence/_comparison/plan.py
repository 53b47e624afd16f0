"""The terms on which every technique of a comparison runs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._aif360.datasets import BinaryLabelDataset
from .._aif360.groups import Groups
from .._targets import TARGETS
from .._utils.arrays import draw_seed
from .entrant import Entrant
from .measures import GAPS
from .scoring import run
from .split import Split
from .splitting import split_dataset, stratified_rows
from .store import Record


@dataclass(frozen=True)
class Plan:
    """Everything but the technique that a result depends on."""

    data: BinaryLabelDataset
    groups: Groups
    options: dict[str, Any]
    test_size: float
    blind: bool
    target: str | None
    seed: int
    width: int | None  # as for Downstream

    def split(self, number: int) -> tuple[Split, BinaryLabelDataset]:
        """The training side of this split, and its test rows."""
        seed = draw_seed(np.random.default_rng([self.seed, number]))
        rows = stratified_rows(self.data, self.groups, self.test_size, seed)
        train, test = split_dataset(self.data, *rows)
        setting = self.blind, self.target, self.width
        return Split(train, self.groups, seed, self.options, *setting), test

    def check(self) -> None:
        """Refuse a group too small to split, and name those too small to measure."""
        split, test = self.split(0)
        if self.target in GAPS:
            problem = split.problem_of(test)
            names = tuple(f"{name} (in the test rows)" for name in problem.groups.names)
            TARGETS[self.target].check(
                replace(problem, groups=replace(problem.groups, names=names))
            )

    def run(self, entrants: dict[str, Entrant], number: int) -> list[Record]:
        split, test = self.split(number)
        return [{"key": key} | run(each, split, test) for key, each in entrants.items()]

    def needs_group(self, entrant: Entrant, record: Record) -> bool:
        declared = not self.blind if entrant.needs_group is None else entrant.needs_group
        flipped = record.get("observed") or record.get("uniform")
        return bool(declared or (flipped and not self.options["similarity"]))
