"""Predict each row by models that never saw it, so that a wrong label cannot vouch for itself."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from joblib import delayed

from ..._models.scoring import folds_of
from ..._tables.problem import Problem
from ..._types import Splits
from ..._utils.arrays import Floats, Ints, Mask, draw_seed
from ..._utils.workers import parallel
from ..task import Task
from .logistic import fit_logistic
from .models import Bins, Examples, fit_and_predict
from .tuning import FOLDS, GREATEST_LOGIT, MOST_ROWS, STACKING_PRIOR


@dataclass(frozen=True)
class CrossFit:
    """``weights`` are the rows' own in the sample to learn from, and zero outside it."""

    bins: Bins
    weights: Floats
    splits: Splits
    seed: int
    n_jobs: int | None

    @classmethod
    def of(cls, task: Task) -> CrossFit:
        problem, rng = task.problem, np.random.default_rng([task.seed, 3])
        weights = problem.weights * _sample(problem, rng)
        splits = folds_of(replace(problem, weights=weights), FOLDS, rng)
        bins = Bins.of(problem, np.flatnonzero(weights))
        return cls(bins, weights, splits, draw_seed(rng), task.options.n_jobs)

    def logits(
        self, outcome: Floats, weights: Floats, wanted: Mask, dummies: Mask | None = None
    ) -> Floats:
        """The log-odds of ``outcome``, which may be a fraction, for the ``wanted`` rows.

        Rows that have weight are learnt from, and predicted too. ``dummies`` are more columns to
        learn from. The shape is (2, rows): with a row's own dummies, and as if it had none.
        """
        dummies = np.zeros((len(outcome), 0), bool) if dummies is None else dummies
        learnt, codes = weights > 0, self.bins.codes
        weights = weights / weights[learnt].mean()

        def examples(train: Ints) -> Examples:
            # A fraction becomes a row of each class.
            yes, no = train[outcome[train] > 0], train[outcome[train] < 1]
            rows, shares = np.r_[yes, no], np.r_[outcome[yes], 1 - outcome[no]]
            y = np.arange(len(rows)) < len(yes)
            return Examples(codes[rows], dummies[rows], y, weights[rows] * shares)

        asked = wanted | learnt
        pairs = [(train[learnt[train]], test[asked[test]]) for train, test in self.splits]
        parts = parallel(self.n_jobs)(
            delayed(fit_and_predict)(
                examples(train), Bins(codes[test], self.bins.values), dummies[test], self.seed
            )
            for train, test in pairs
        )
        each = np.zeros((2, len(outcome), 2))
        each[:, np.concatenate([test for _, test in pairs])] = np.concatenate(parts, axis=1)
        centre = each[0, learnt].mean(axis=0)
        design = np.c_[np.ones(learnt.sum()), each[0, learnt] - centre]
        means, spreads = np.transpose(STACKING_PRIOR)
        means[0] += centre.mean()
        theta, _ = fit_logistic(design, outcome[learnt], weights[learnt], means, spreads)
        # A negative share would let a row's own outcome speak, through the other folds' mean.
        stacked = theta[0] + (each - centre) @ theta[1:].clip(0)
        return np.clip(stacked, -GREATEST_LOGIT, GREATEST_LOGIT)


def _sample(problem: Problem, rng: np.random.Generator) -> Mask:
    """The rows to learn from. Only the largest groups lose any, and never by their labels."""
    codes = problem.groups.codes + 1
    usable = rng.permutation(np.flatnonzero(problem.weights > 0))
    sizes = np.bincount(codes[usable])
    sampled, room = np.zeros(len(problem), bool), MOST_ROWS
    for done, group in enumerate(np.argsort(sizes, kind="stable")):
        rows = usable[codes[usable] == group][: room // (len(sizes) - done)]
        sampled[rows] = True
        room -= len(rows)
    return sampled
