"""Influence for models that have no gradients: through leaves, or through coefficients."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from .._tables.table import Table
from .._utils.arrays import Floats
from .protocols import Attributor

# A leaf or a column that has hardly any rows counts as having this much curvature more.
RIDGE = 1.0


@dataclass(frozen=True)
class Fitted:
    """A classifier, what it takes for a table, and the rows that it was trained on."""

    classifier: Any
    inputs: Callable[[Table], Any]
    table: Table
    weights: Floats
    factors: Floats
    chances: Floats

    @cached_property
    def curvatures(self) -> Floats:
        return self.weights * self.factors * self.chances * (1 - self.chances)


def own_attributor(fitted: Fitted) -> Attributor | None:
    """``None`` if the classifier is made of neither trees nor coefficients."""
    if any(hasattr(fitted.classifier, name) for name in ("apply", "booster_", "max_bins")):
        return ThroughLeaves(fitted, fitted.chances)
    return Linear(fitted, fitted.chances) if hasattr(fitted.classifier, "coef_") else None


@dataclass
class ThroughLeaves:
    """With the splits held, raising label i moves a leaf that holds it by wᵢ / Σ w p (1 − p).

    That is the Newton step with which boosting sets a leaf. The trees share the work of fitting
    the new label, so their steps are averaged.
    """

    fitted: Fitted
    chances: Floats

    def responses(self, queries: Table, slopes: Floats) -> Floats:
        fitted, rows = self.fitted, len(self.chances)
        total, trees = np.zeros((len(slopes), rows)), 0
        leaves = [_leaves(fitted.classifier, fitted.inputs(t)) for t in (fitted.table, queries)]
        for of_rows, of_queries in zip(*leaves, strict=True):
            codes, distinct = pd.factorize(np.concatenate([of_rows, of_queries]))
            curvature = np.bincount(codes[:rows], fitted.curvatures, len(distinct)) + RIDGE
            pulls = np.array([np.bincount(codes[rows:], each, len(distinct)) for each in slopes])
            total += (pulls / curvature)[:, codes[:rows]]
            trees += 1
        return fitted.weights * total / trees


def _leaves(classifier: Any, X: Any) -> Iterator[Any]:
    """For each tree, a value for each row that is the same for rows in the same leaf."""
    if hasattr(classifier, "apply"):
        leaves = classifier.apply(X)
    elif hasattr(classifier, "booster_"):
        leaves = classifier.predict(X, pred_leaf=True)
    else:
        # scikit-learn's histogram trees do not number their leaves, but each has its own value.
        for last, this in itertools.pairwise(classifier.staged_decision_function(X)):
            yield from (this - last).round(9).reshape(len(this), -1).T
        return
    yield from leaves.reshape(len(leaves), -1).T


@dataclass
class Linear:
    """Raising label i moves a query's logit by zᵀH⁻¹zᵢwᵢ, where H = Σ w p (1 − p) z zᵀ + I / C."""

    fitted: Fitted
    chances: Floats

    def responses(self, queries: Table, slopes: Floats) -> Floats:
        Z = self._design(self.fitted.table)
        hessian = (Z.T @ (Z * self.fitted.curvatures[:, None])).toarray()
        hessian += np.eye(len(hessian)) * max(_penalty(self.fitted.classifier), 1e-6)
        moves = linalg.solve(hessian, self._design(queries).T @ slopes.T, assume_a="sym")
        return np.asarray(self.fitted.weights * (Z @ moves).T)

    def _design(self, table: Table) -> sparse.csr_array:
        columns = sparse.csr_array(self.fitted.inputs(table), dtype=np.float64)
        return sparse.csr_array(sparse.hstack([columns, np.ones((len(table), 1))]))


def _penalty(classifier: Any) -> float:
    """From scikit-learn 1.10, ``C`` is the word "deprecated" and ``alpha`` is its inverse."""
    C = getattr(classifier, "C", 1)
    return float(classifier.alpha if isinstance(C, str) else 1 / C)
