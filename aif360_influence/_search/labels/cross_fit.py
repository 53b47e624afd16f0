"""Predict each row by models that never saw it, so that a wrong label cannot vouch for itself."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from joblib import delayed

from ..._utils.arrays import Floats, Ints, Mask, blocks, rows_per_block
from ..._utils.isolation import single_blas_thread
from ..._utils.workers import parallel
from .bins import Bins
from .blend import Examples, Models, blend_shares
from .tuning import GREATEST_LOGIT


@dataclass(frozen=True)
class CrossFit:
    bins: Bins
    folds: list[Ints]
    seed: int
    n_jobs: int | None

    def logits(
        self, outcome: Floats, weights: Floats, wanted: Mask, marks: Mask | None = None
    ) -> Floats:
        """The log-odds of ``outcome``, which may be a fraction, for the ``wanted`` rows.

        Rows that have weight are learnt from, and predicted too. ``marks`` are more columns to
        learn from, and each row is predicted as if it had none of them.
        """
        marks = np.zeros((len(outcome), 0), bool) if marks is None else marks
        learnt, codes = weights > 0, self.bins.codes
        weights = weights / weights[learnt].mean()

        def examples(fold: Ints) -> Examples:
            rest = np.setdiff1d(np.flatnonzero(learnt), fold)
            # A fraction becomes a row of each class.
            yes, no = rest[outcome[rest] > 0], rest[outcome[rest] < 1]
            rows, shares = np.r_[yes, no], np.r_[outcome[yes], 1 - outcome[no]]
            y = np.arange(len(rows)) < len(yes)
            return Examples(codes[rows], marks[rows], y, weights[rows] * shares)

        asked = [fold[(wanted | learnt)[fold]] for fold in self.folds]
        parts = parallel(self.n_jobs)(
            delayed(_predict)(
                examples(fold), Bins(codes[fold], self.bins.values), marks[fold], self.seed
            )
            for fold in asked
        )
        rows, (marked, unmarked) = np.concatenate(asked), np.concatenate(parts, axis=1)
        known = rows[learnt[rows]]
        shares = blend_shares(marked[learnt[rows]], outcome[known], weights[known])
        logits = np.zeros(len(outcome))
        logits[rows] = shares[0] + unmarked @ shares[1:]
        return np.clip(logits, -GREATEST_LOGIT, GREATEST_LOGIT)


def _predict(examples: Examples, asked: Bins, marks: Mask, seed: int) -> Floats:
    """Both models' logits with the marks and without, in the shape (2, rows, models)."""
    logits = np.zeros((2, len(marks), 2))
    if examples.y.all() or not examples.y.any():
        return logits + GREATEST_LOGIT * (2 * examples.y[0] - 1)
    with single_blas_thread():
        models = Models.fit(examples, asked, seed)
        for block in blocks(len(marks), rows_per_block(asked.codes.shape[1], 2**21)):
            logits[:, block] = models.logits(asked.codes[block], marks[block])
            if marks.any():
                logits[1, block] = models.logits(asked.codes[block], np.zeros_like(marks[block]))
    return np.clip(logits, -GREATEST_LOGIT, GREATEST_LOGIT)
