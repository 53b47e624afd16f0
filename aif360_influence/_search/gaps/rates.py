"""The rates that rest on enough rows to be chased."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from ..._tables.problem import Problem
from ..._targets.rates import EqualRates
from ..._utils.arrays import Floats, Ints, Mask

LEAST_ROWS = 29.999


@dataclass(frozen=True)
class Rates:
    """Rate ``k`` counts the rows of group ``groups[k]`` whose recorded label is ``labels[k]``.

    A label of ``None`` counts all of the group's rows. Rates of the same label are compared.
    """

    groups: tuple[int, ...]
    labels: tuple[bool | None, ...]
    as_ratio: bool

    @classmethod
    def chased(cls, target: EqualRates, problem: Problem) -> Rates:
        contrasts = target.contrasts(problem)
        large = contrasts.sizes() >= LEAST_ROWS
        kept = np.unique(contrasts.pairs[:, large[contrasts.pairs].all(axis=0)])
        labels = tuple(contrasts.labels[k] for k in kept)
        return cls(tuple(contrasts.groups[kept].tolist()), labels, target.as_ratio)

    def __len__(self) -> int:
        return len(self.groups)

    def members(self, problem: Problem) -> Mask:
        """Of shape (rates, rows)."""
        codes, favorable = problem.groups.codes, problem.labels.favorable
        rows = [
            (codes == group) & (label is None or favorable == label)
            for group, label in zip(self.groups, self.labels, strict=True)
        ]
        return np.array(rows, bool).reshape(len(self), len(problem))

    def of(self, problem: Problem, decisions: Mask) -> Floats:
        weights = problem.weights
        return np.array(
            [np.average(decisions[m], weights=weights[m]) for m in self.members(problem)]
        )

    @property
    def pairs(self) -> Ints:
        """Each two rates that are compared, both ways round: shape (2, pairs)."""
        both = itertools.permutations(range(len(self)), 2)
        compared = [(i, j) for i, j in both if self.labels[i] == self.labels[j]]
        return np.array(compared, int).reshape(-1, 2).T

    def spread(self, values: Floats) -> float:
        """The widest gap between these ``values`` of the rates; NaN if none can be compared."""
        if not len(self):
            return float("nan")
        first, second = values[self.pairs]
        return float(np.max((first - second) / (np.maximum(first, 1e-12) if self.as_ratio else 1)))

    def limits(self, tolerance: float) -> tuple[Floats, Floats]:
        """``A`` and ``b``, such that the spread is within the tolerance if ``A @ values <= b``."""
        first, second = np.eye(len(self))[self.pairs]
        if self.as_ratio:
            return (1 - tolerance) * first - second, np.zeros(len(first))
        return first - second, np.full(len(first), tolerance)
