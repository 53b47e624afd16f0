"""Pairs of similar people, in the form that the user's model takes."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ..._tables.pairs import MAX_TWINS, ObservedPool, Pool, UniformPool
from ..._tables.problem import Problem
from ..._tables.space import FeatureSpace
from ..._tables.table import Table
from ..._utils.arrays import Floats, Ints, Mask, draw_seed
from .tuning import HELD_VALUES, MEASURED_PAIRS, STEERING_PAIRS


def space_of(problem: Problem) -> FeatureSpace:
    """The target has already refused a problem that has none."""
    assert problem.space is not None
    return problem.space


def made_up(table: Table, numbers: Floats) -> Table:
    """Individuals who are not in the table. Its rows lend them what numbers cannot hold."""
    return table.altered(np.arange(len(numbers)) % len(table), numbers)


@dataclass(frozen=True)
class Twins:
    """Pairs held in memory: ``members`` lists every pair's first, and then every second.

    Pair ``i`` differs in ``attributes[differing[i]]``. Each attribute has an equal share of the
    ``weights``, which add up to 1. ``counts`` are the weights before that scaling.
    """

    members: Table
    weights: Floats
    counts: Floats
    differing: Ints
    attributes: tuple[str, ...]

    @classmethod
    def observed(cls, problem: Problem, similarity: float, rng: np.random.Generator) -> Twins:
        """Real rows with their twins: all of them, or a sample if they are too many to hold."""
        return cls._of(problem.table, [_observed_pool(problem, similarity, MEASURED_PAIRS, rng)])

    @classmethod
    def uniform(cls, problem: Problem, similarity: float, rng: np.random.Generator) -> Twins:
        """Individuals drawn uniformly from the feature space, with their twins."""
        return cls._of(problem.table, [_uniform_pool(problem, similarity, MEASURED_PAIRS, rng)])

    @classmethod
    def of_both_kinds(cls, problem: Problem, rng: np.random.Generator) -> Twins:
        """Observed and uniform pairs, which count equally and differ in nothing else."""
        pools = [
            kind(problem, 0.0, STEERING_PAIRS, rng) for kind in (_observed_pool, _uniform_pool)
        ]
        return cls._of(problem.table, pools)

    @classmethod
    def _of(cls, table: Table, pools: list[tuple[Pool, Ints]]) -> Twins:
        attributes = pools[0][0].space.protected
        firsts, seconds, sources, weights, counts, differing = [], [], [], [], [], []
        for (pool, rows), (k, attribute) in itertools.product(pools, enumerate(attributes)):
            blocks = list(pool.pairs(attribute))
            total = sum(pairs.weight.sum() for pairs in blocks) * len(pools) * len(attributes)
            for pairs in blocks:
                firsts.append(pairs.first)
                seconds.append(pairs.second)
                sources.append(rows[pairs.individual])
                weights.append(pairs.weight / total)
                counts.append(pairs.weight)
                differing.append(np.full(len(pairs.weight), k))
        return cls(
            table.altered(np.concatenate(sources + sources), np.vstack(firsts + seconds)),
            np.concatenate(weights),
            np.concatenate(counts),
            np.concatenate(differing),
            tuple(each.name for each in attributes),
        )

    def members_of(self, pairs: Ints) -> Table:
        return self.members.take(np.concatenate([pairs, pairs + len(self.weights)]))

    def flip_rates(self, decisions: Mask) -> dict[str, float]:
        """The rate of each attribute, given the members' decisions."""
        split = np.not_equal(*decisions.reshape(2, -1))
        # From the counts, so that 4 flips in 400 are exactly within a tolerance of 0.01.
        flips, pairs = (np.bincount(self.differing, self.counts * each) for each in (split, 1))
        rates = flips / pairs
        return dict(zip(self.attributes, rates.tolist(), strict=True))


def _observed_pool(
    problem: Problem, similarity: float, pairs: int, rng: np.random.Generator
) -> tuple[Pool, Ints]:
    """The pool, and the row of the table that each of its individuals comes from."""
    space = space_of(problem)
    twins_per_row = sum(min(len(each) - 1, MAX_TWINS) for each in space.protected)
    rows = np.flatnonzero(problem.weights)
    if len(rows) > (most := math.ceil(_most_pairs(space, pairs) / twins_per_row)):
        rows = np.sort(rng.choice(rows, most, replace=False))
    numbers, weights = problem.table.numbers[rows], problem.weights[rows]
    return ObservedPool(space, similarity, draw_seed(rng), numbers, weights), rows


def _uniform_pool(
    problem: Problem, similarity: float, pairs: int, rng: np.random.Generator
) -> tuple[Pool, Ints]:
    space = space_of(problem)
    size = math.ceil(_most_pairs(space, pairs) / len(space.protected))
    return UniformPool(space, similarity, draw_seed(rng), size), np.arange(size) % len(problem)


def _most_pairs(space: FeatureSpace, wanted: int) -> int:
    return min(wanted, HELD_VALUES // len(space.names))
