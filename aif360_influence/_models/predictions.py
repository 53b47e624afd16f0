"""What a model decides for some rows, and for rows that it did not train on."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np
from joblib import delayed

from .._tables.pairs import ObservedPool
from .._tables.problem import Edits, Problem
from .._utils.arrays import Floats, Ints, Mask
from .._utils.workers import parallel
from .protocols import Learner, Trained


@dataclass(frozen=True)
class Predictions:
    """For each row: the decision, its log-odds, and the share of its twins that get the other.

    ``flips`` is ``None`` where it was not asked for, or where the model is blind.
    """

    decisions: Mask
    logits: Floats
    flips: Floats | None = None

    @classmethod
    def of(cls, trained: Trained, problem: Problem, *, twins: bool = False) -> Predictions:
        decisions = trained.decide(problem.table)
        flips = _flips(trained, problem, decisions) if twins and problem.space else None
        return cls(decisions, trained.logits(problem.table), flips)

    @classmethod
    def pooled(cls, parts: list[Predictions], folds: list[Ints]) -> Predictions:
        """The folds' predictions, in the order of the rows."""
        order = np.argsort(np.concatenate(folds))
        flips = [part.flips for part in parts if part.flips is not None]
        return cls(
            np.concatenate([part.decisions for part in parts])[order],
            np.concatenate([part.logits for part in parts])[order],
            np.concatenate(flips)[order] if flips else None,
        )


def _flips(trained: Trained, problem: Problem, decisions: Mask) -> Floats:
    assert problem.space is not None
    table, by_attribute = problem.table, []
    pool = ObservedPool(problem.space, 0.0, 0, table.numbers, problem.weights)
    for attribute in problem.space.protected:
        flipped, twins = np.zeros((2, len(problem)))
        for pairs in pool.pairs(attribute):
            rows = pairs.individual
            flipped[rows] += trained.decide(table.altered(rows, pairs.second)) != decisions[rows]
            twins[rows] += 1
        by_attribute.append(flipped / twins)
    return np.mean(by_attribute, axis=0)


def split_into_folds(problem: Problem, count: int, rng: np.random.Generator) -> list[Ints]:
    """Folds that each get their share of every group's every class, however few rows it has."""
    order = np.lexsort((rng.random(len(problem)), problem.weights > 0, problem.strata))
    return [np.sort(order[fold::count]) for fold in range(count)]


def outside(fold: Ints, problem: Problem) -> Ints:
    return np.delete(np.arange(len(problem)), fold)


def out_of_fold(
    learner: Learner,
    problem: Problem,
    edits: Edits,
    folds: list[Ints],
    seed: int,
    *,
    twins: bool = False,
    n_jobs: int | None = None,
) -> Predictions:
    """Each row's prediction, by a model trained with ``edits`` on the other folds."""
    task = delayed(functools.partial(_predict_fold, learner, problem, edits, seed, twins))
    return Predictions.pooled(parallel(n_jobs)(map(task, folds)), folds)


def _predict_fold(
    learner: Learner, problem: Problem, edits: Edits, seed: int, twins: bool, fold: Ints
) -> Predictions:
    rest = outside(fold, problem)
    trained = learner.fit(problem.take(rest), edits.take(rest), seed)
    return Predictions.of(trained, problem.take(fold), twins=twins)
