"""The pairs of similar people that a search measures, and those that steer it."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..._models.protocols import Trained
from ..._tables.pairs import MAX_TWINS, ObservedPool, Pool, UniformPool
from ..._tables.problem import Problem
from ..._tables.space import FeatureSpace
from ..._tables.table import Table
from ..._utils.arrays import Floats, Ints, draw_seed

# Pairs of each kind that measure a round, and that steer it. The first measure a rate of 1% to
# within about a tenth. A wide table gets fewer, to hold at most HELD_VALUES values.
MEASURED_PAIRS, STEERING_PAIRS, HELD_VALUES = 10_000, 5_000, 4_000_000
# A soft decision is sigmoid(INVERSE_TEMPERATURE * logit): close to the hard one, but steadier.
INVERSE_TEMPERATURE = 3.0


def space_of(problem: Problem) -> FeatureSpace:
    """The target has already refused a problem that has none."""
    assert problem.space is not None
    return problem.space


def draw_pools(
    problem: Problem, similarity: float, pairs: int, rng: np.random.Generator
) -> tuple[Table, ObservedPool, UniformPool]:
    """A sample of the rows, and about so many observed and uniform pairs."""
    space, rows = space_of(problem), np.flatnonzero(problem.weights)
    pairs = min(pairs, HELD_VALUES // len(space.names))
    twins_per_row = sum(min(len(each) - 1, MAX_TWINS) for each in space.protected)
    if len(rows) > (most := math.ceil(pairs / twins_per_row)):
        rows = np.sort(rng.choice(rows, most, replace=False))
    table = problem.table.take(rows)
    return (
        table,
        ObservedPool(space, similarity, draw_seed(rng), table.numbers, problem.weights[rows]),
        UniformPool(space, similarity, draw_seed(rng), math.ceil(pairs / len(space.protected))),
    )


def made_up(table: Table, numbers: Floats, rows: Ints | None = None) -> Table:
    """Individuals who are not in the table. Its ``rows`` lend them what numbers cannot hold."""
    return table.altered((np.arange(len(numbers)) if rows is None else rows) % len(table), numbers)


def soft(logits: Floats) -> Floats:
    return np.asarray(expit(INVERSE_TEMPERATURE * logits))


@dataclass(frozen=True)
class Twins:
    """The pairs that steer: ``members`` lists every pair's first, and then every second.

    Pair ``i`` differs only in the attribute ``differing[i]``, since any useful model splits some
    near neighbours. The ``weights`` add up to 1, equally from each attribute and kind of pair.
    """

    members: Table
    weights: Floats
    differing: Ints

    @classmethod
    def of(cls, problem: Problem, rng: np.random.Generator) -> Twins:
        pools: list[Pool]
        table, *pools = draw_pools(problem, 0.0, STEERING_PAIRS, rng)
        blocks, weights, differing = [], [], []
        for pool, (k, attribute) in itertools.product(pools, enumerate(pools[0].space.protected)):
            blocks += (own := list(pool.pairs(attribute)))
            weight = np.concatenate([pairs.weight for pairs in own])
            weights.append(weight / weight.sum())
            differing.append(np.full(len(weight), k))
        first, second, _, rows = zip(*blocks, strict=True)
        members = made_up(table, np.vstack(first + second), np.concatenate(rows + rows))
        return cls(members, np.concatenate(weights) / len(weights), np.concatenate(differing))

    def logits(self, model: Trained) -> Floats:
        """In the shape (2, pairs)."""
        return model.logits(self.members).reshape(2, -1)

    def soft_rates(self, logits: Floats) -> Floats:
        """For each attribute, the mean gap between twins' soft decisions."""
        sums = np.bincount(self.differing, self.weights * np.abs(np.subtract(*soft(logits))))
        return np.asarray(sums * len(sums), np.float64)
