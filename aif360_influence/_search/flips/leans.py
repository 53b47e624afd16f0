"""The part of a row's logit that a protected attribute accounts for."""

from __future__ import annotations

import numpy as np

from ..._models.protocols import Trained
from ..._tables.categories import Category
from ..._tables.pairs import MAX_TWINS, ObservedPool
from ..._tables.problem import Problem
from ..._utils.arrays import Floats
from .twins import space_of


def leans_of(model: Trained, logits: Floats, problem: Problem, attribute: Category) -> Floats:
    """Each row's logit, less its mean over the attribute's values, each as common as it is."""
    table, leans = problem.table, np.zeros(len(problem))
    totals = np.bincount(attribute.codes(table.numbers), problem.weights, len(attribute))
    # With many values, a row's twins are a sample of them.
    shares = totals / totals.sum() * max(1, (len(attribute) - 1) / MAX_TWINS)
    pool = ObservedPool(space_of(problem), 0.0, 0, table.numbers, problem.weights)
    for pairs in pool.pairs(attribute):
        rows = pairs.individual
        gaps = logits[rows] - model.logits(table.altered(rows, pairs.second))
        leans[rows] += shares[attribute.codes(pairs.second)] * gaps
    return leans
