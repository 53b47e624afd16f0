"""A smooth regression that is plain arrays, so that a policy can be stored and holds no row."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from ..._types.small_cells import hidden_extremes
from ..._utils.arrays import Floats, Ints, blocks, rows_per_block

# A column's effect bends at its quantiles, in so many pieces. A wide table gets fewer.
PIECES, MOST_PIECES_IN_ALL = 5, 500
# The ridge penalty, in rows. A regression's noise passes into the edits.
PENALTY = 10.0
MOST_INTERACTIONS = 20


@dataclass(frozen=True)
class Regression:
    """Ridge regression on linear splines of the columns, and on a few products of two columns.

    Term ``j`` rises from 0 to 1 as ``columns[j]`` goes from ``low[j]`` to ``high[j]``, and is flat
    outside, so no wild value gets a wild edit. The first term of a column spans all of it.
    """

    columns: Ints
    low: Floats
    high: Floats
    # Of shape (2, products): the terms that are multiplied.
    pairs: Ints
    # Of shape (1 + terms + products, outputs), with the intercept first.
    coefficients: Floats

    @classmethod
    def on(cls, X: Floats, columns: Ints) -> Regression:
        """One that is not yet fitted, with its knots from these rows."""
        pieces = np.clip(MOST_PIECES_IN_ALL // max(len(columns), 1), 1, PIECES)
        # No knot is an extreme, and no term is about a handful of people, as either could be known.
        few = hidden_extremes(len(X))
        ranks = (np.linspace(0.005, 0.995, pieces + 1) * (len(X) - 1)).clip(few, len(X) - 1 - few)
        whole, parts = [], []
        for column, values in zip(columns, np.sort(X.T[columns]), strict=True):
            knots = np.unique(values[ranks.round().astype(int)])
            knots = knots if len(knots) > 1 else np.unique(values[[few, -1 - few]])
            whole += [(column, knots[0], knots[-1])] * (len(knots) > 1)
            parts += [(column, *knots[k : k + 2]) for k in range(len(knots) - 1) if len(knots) > 2]
        which, low, high = np.reshape(whole + parts, (-1, 3)).T
        return cls(which.astype(int), low, high, np.zeros((2, 0), int), np.zeros((0, 0)))

    def interacting(self, X: Floats, targets: Floats, weights: Floats) -> Regression:
        """With the products that go with what is left of the targets more than chance would."""
        residuals = (targets - self.fit(X, targets, weights).predict(X)) * weights[:, None]
        spanning = self._terms(X)[:, : len(np.unique(self.columns))]
        centred, strongest = (spanning - spanning.mean(axis=0)).astype(np.float32), np.zeros(())
        for residual in (residuals / weights.mean()).T.astype(np.float32):
            scaled = centred * residual[:, None]
            variances = (scaled**2).T @ centred**2
            strongest = np.maximum(strongest, (scaled.T @ centred) ** 2 / variances.clip(1e-12))
        scores = np.triu(strongest, 1).ravel()
        best = np.argsort(-scores, kind="stable")[:MOST_INTERACTIONS]
        best = best[scores[best] > 2 * np.log(max(scores.size * targets.shape[1], 1))]
        return replace(self, pairs=np.array(np.divmod(best, max(len(strongest), 1))))

    def fit(self, X: Floats, targets: Floats, weights: Floats) -> Regression:
        """``targets`` has a column for each output."""
        weights, terms = weights / weights.mean(), self._terms(X)
        means, roots = weights @ terms / len(X), np.sqrt(weights)[:, None]
        terms -= means
        terms *= roots
        # Beyond its two terms, a product varies a quarter as much as they do.
        scales = np.where(np.arange(len(means)) < len(self.columns), 1, 1 / 4)
        gram = terms.T @ terms + PENALTY * np.diag(scales**2)
        slopes = linalg.solve(gram, terms.T @ (roots * targets), assume_a="pos")
        intercepts = weights @ targets / len(X) - means @ slopes
        return replace(self, coefficients=np.vstack([intercepts, slopes]))

    def predict(self, X: Floats) -> Floats:
        parts = blocks(len(X), rows_per_block(len(self.coefficients), 2**16))
        found = [self._terms(X[part]) @ self.coefficients[1:] for part in parts]
        return np.asarray(self.coefficients[0] + np.concatenate(found))

    def _terms(self, X: Floats) -> Floats:
        terms = X[:, self.columns] - self.low
        terms /= self.high - self.low
        terms.clip(0, 1, out=terms)
        return np.hstack([terms, terms[:, self.pairs[0]] * terms[:, self.pairs[1]]])
