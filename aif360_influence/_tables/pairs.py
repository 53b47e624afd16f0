"""Pools of similar pairs, streamed in blocks, and the share that a model splits."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._utils.arrays import Floats, Ints, Mask, blocks, rows_per_block
from .categories import Category
from .space import FeatureSpace

MAX_TWINS = 8

# It is given the members of a block of pairs, and `Pairs.individual`.
Decide = Callable[[Floats, Ints], Mask]
# Their features, weights and positions, and how many levels on each of their twins lies.
Individuals = tuple[Floats, Floats, Ints, Ints]


class Pairs(NamedTuple):
    """A block of pairs: ``first[i]`` and ``second[i]`` are similar.

    ``individual`` is the position of the first member in the pool's rows or draws.
    """

    first: Floats
    second: Floats
    weight: Floats
    individual: Ints


@dataclass(frozen=True)
class Pool(ABC):
    """Pairs that differ in one protected attribute, and by up to ``similarity`` in numbers.

    A pool holds no pairs: it draws the same ones again each time that it is read.
    """

    space: FeatureSpace
    similarity: float
    seed: int

    def pairs(self, attribute: Category) -> Iterator[Pairs]:
        rng = np.random.default_rng([self.seed, int(attribute.columns[0])])
        for first, weight, individual, shifts in self._draw(len(attribute), rng):
            own = attribute.codes(first)
            for shift in shifts:
                # The paper draws two twins for each individual when numbers may move.
                for _ in range(2 if self.similarity else 1):
                    second = first.copy()
                    second[:, attribute.columns] = attribute.background
                    attribute.mark(second, (own + shift) % len(attribute), rng)
                    self.space.clear_blanks(second, attribute)
                    self._nudge(second, rng)
                    yield Pairs(first, second, weight, individual)

    def _nudge(self, X: Floats, rng: np.random.Generator) -> None:
        if not self.similarity:
            return
        numeric = self.space.numeric
        low, high, values = self.space.low[numeric], self.space.high[numeric], X[:, numeric]
        reach = self.similarity * (high - low)
        lowest = np.maximum(values - reach, np.minimum(low, values))
        highest = np.minimum(values + reach, np.maximum(high, values))
        X[:, numeric] = np.minimum(rng.uniform(lowest, highest), highest)
        self.space.fill_blanks(X)

    @abstractmethod
    def _draw(self, levels: int, rng: np.random.Generator) -> Iterator[Individuals]: ...


@dataclass(frozen=True)
class UniformPool(Pool):
    """The paper's pool: ``size`` individuals drawn uniformly, each at one other level."""

    size: int

    def _draw(self, levels: int, rng: np.random.Generator) -> Iterator[Individuals]:
        for block in blocks(self.size, rows_per_block(len(self.space.names))):
            draws = np.arange(block.start, block.stop)
            first = self.space.sample(len(draws), rng)
            yield first, np.ones(len(draws)), draws, rng.integers(1, levels, size=(1, len(draws)))


@dataclass(frozen=True)
class ObservedPool(Pool):
    """Real rows, each at every other level, or at ``MAX_TWINS`` random ones if there are more."""

    X: Floats
    weights: Floats

    def _draw(self, levels: int, rng: np.random.Generator) -> Iterator[Individuals]:
        for block in blocks(len(self.X), rows_per_block(len(self.space.names))):
            rows, shifts = np.arange(block.start, block.stop), np.arange(1, levels)[:, None]
            if len(shifts) > MAX_TWINS:
                shifts = rng.integers(1, levels, size=(MAX_TWINS, len(rows)))
            yield self.X[block], self.weights[block], rows, shifts


def decided_pairs(
    decide: Decide, pool: Pool, attribute: Category
) -> Iterator[tuple[Pairs, Mask, Mask]]:
    """Each block of pairs, with the decisions on its first and its second members."""
    individuals = None
    for pairs in pool.pairs(attribute):
        if pairs.first is not individuals:
            individuals, decisions = pairs.first, decide(pairs.first, pairs.individual)
        yield pairs, decisions, decide(pairs.second, pairs.individual)


def flip_rate(decide: Decide, pool: Pool, attribute: Category) -> float:
    """The weighted share of pairs whose members get different decisions."""
    flipped = total = 0.0
    for pairs, first, second in decided_pairs(decide, pool, attribute):
        flipped += pairs.weight[first != second].sum()
        total += pairs.weight.sum()
    return float(flipped / total)
