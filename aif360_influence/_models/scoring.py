"""Ask a model for the scores of some rows, and of rows that it did not train on."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from joblib import delayed

from .._tables.pairs import ObservedPool
from .._tables.problem import Edits, Problem
from .._tables.table import Table
from .._types import ApprovalRate, Scores, Splits
from .._types.scores import rates_in, thresholds
from .._utils.arrays import Floats, Mask
from .._utils.workers import parallel
from .protocols import Learner, Scorer


def scores_of(
    trained: Scorer, problem: Problem, approval_rate: ApprovalRate = None, *, twins: bool = False
) -> Scores:
    """Twins are judged as the decisions are: at the one rate, or else by the model's own rule."""
    own = Scores(trained.scores(problem.table), trained.decide(problem.table))
    scores = own.cut(approval_rate, problem.weights)
    if not twins or problem.space is None:
        return scores
    threshold = None
    if isinstance(approval_rate, float):
        threshold = thresholds(scores.values, problem.weights, rates_in(approval_rate))[0]
    return replace(scores, flips=_flips(trained, problem, scores.decisions, threshold))


def folds_of(problem: Problem, count: int, rng: np.random.Generator) -> Splits:
    """By subject, each with its share of every group's every class, and of the rows that count."""
    strata = 2 * problem.strata + (problem.weights > 0)
    return Splits.stratified(strata, problem.subjects, count, rng)


def out_of_fold(
    learner: Learner,
    problem: Problem,
    edits: Edits,
    splits: Splits,
    seed: int,
    approval_rate: ApprovalRate = None,
    *,
    twins: bool = False,
    n_jobs: int | None = None,
) -> Scores:
    """The scores of ``splits.tested``, each by a model trained with ``edits`` on other rows."""

    def held_out(train: Problem, train_edits: Edits, test: Problem) -> Scores:
        return scores_of(learner.fit(train, train_edits, seed), test, approval_rate, twins=twins)

    parts = parallel(n_jobs)(
        delayed(held_out)(problem.take(train), edits.take(train), problem.take(test))
        for train, test in splits
    )
    return pooled(parts, splits)


def pooled(parts: list[Scores], splits: Splits) -> Scores:
    """Each part keeps its own decisions. A range's cut-offs are the means of the parts'."""
    flips = [part.flips for part in parts if part.flips is not None]
    return Scores(
        splits.pool([part.values for part in parts]),
        splits.pool([part.decisions for part in parts]),
        tuple(np.mean([part.cutoffs for part in parts], axis=0).tolist()),
        splits.pool(flips) if flips else None,
    )


def _flips(trained: Scorer, problem: Problem, decisions: Mask, threshold: float | None) -> Floats:
    def decide(table: Table) -> Mask:
        return trained.decide(table) if threshold is None else trained.scores(table) > threshold

    assert problem.space is not None
    table, by_attribute = problem.table, []
    pool = ObservedPool(problem.space, 0.0, 0, table.numbers, problem.weights)
    for attribute in problem.space.protected:
        flipped, twins = np.zeros((2, len(problem)))
        for pairs in pool.pairs(attribute):
            rows = pairs.individual
            # A model that draws random numbers draws the same ones only for as many rows.
            own = decisions if len(rows) == len(table) else decide(table.take(rows))
            flipped[rows] += decide(table.altered(rows, pairs.second)) != own
            twins[rows] += 1
        by_attribute.append(flipped / twins)
    return np.column_stack(by_attribute)
