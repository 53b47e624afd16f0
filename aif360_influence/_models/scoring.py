"""Ask a model for the scores of some rows, and of rows that it did not train on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._tables.pairs import ObservedPool
from .._tables.problem import Problem
from .._tables.table import Table
from .._types import ApprovalRate, Scores, Splits
from .._types.scores import rates_in, thresholds
from .._utils.arrays import Floats, Mask
from .protocols import Scorer, Trained


def scores_of(
    trained: Scorer, problem: Problem, approval_rate: ApprovalRate = None, *, twins: bool = False
) -> Scores:
    """Twins are judged as the decisions are: at the one rate, or else by the model's own rule."""
    own = Scores(trained.scores(problem.table), trained.decide(problem.table))
    scores = own.cut(approval_rate, problem.weights)
    if not twins:
        return scores
    threshold = None
    if isinstance(approval_rate, float):
        threshold = thresholds(scores.values, problem.weights, rates_in(approval_rate))[0]
    return replace(scores, flips=flips_of(trained, problem, threshold))


def folds_of(problem: Problem, count: int, rng: np.random.Generator) -> Splits:
    """By subject, each with its share of every group's every class, and of the rows that count."""
    strata = 2 * problem.cells + (problem.weights > 0)
    return Splits.stratified(strata, problem.subjects, count, rng)


def pooled(parts: list[Scores], splits: Splits) -> Scores:
    """Each part keeps its own decisions. A range's cut-offs are the means of the parts'."""
    flips = [part.flips for part in parts if part.flips is not None]
    return Scores(
        splits.pool([part.values for part in parts]),
        splits.pool([part.decisions for part in parts]),
        tuple(np.mean([part.cutoffs for part in parts], axis=0).tolist()),
        splits.pool(flips) if flips else None,
    )


def lead_over_twins(ask: Callable[[Table], Floats | Mask], problem: Problem) -> Floats:
    """How far each row's answer exceeds the mean of its twins': shape (rows, attributes)."""
    assert problem.space is not None
    table, own = problem.table, 1.0 * ask(problem.table)
    pool = ObservedPool(problem.space, 0.0, 0, table.numbers, problem.weights)
    leads, twins = np.zeros((2, len(problem), len(problem.space.protected)))
    for k, attribute in enumerate(problem.space.protected):
        for pairs in pool.pairs(attribute):
            rows = pairs.individual
            # A model that draws random numbers draws the same ones only for as many rows.
            first = own if len(rows) == len(table) else 1.0 * ask(table.take(rows))
            leads[rows, k] += first - ask(table.altered(rows, pairs.second))
            twins[rows, k] += 1
    return np.asarray(leads / twins)


def flips_of(trained: Scorer, problem: Problem, threshold: float | None = None) -> Floats | None:
    """For ``Scores.flips``: at a threshold of the scores, or else by the model's own rule."""

    def decide(table: Table) -> Mask:
        return trained.decide(table) if threshold is None else trained.scores(table) > threshold

    return None if problem.space is None else np.abs(lead_over_twins(decide, problem))


def direct_effects(trained: Trained, problem: Problem) -> Floats:
    """How far each row's log-odds lie above their mean over all protected values."""
    assert problem.space is not None
    levels = np.array([len(attribute) for attribute in problem.space.protected])
    return np.asarray(lead_over_twins(trained.logits, problem) @ (1 - 1 / levels))
