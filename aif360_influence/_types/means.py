"""Each group's mean amount, adjusted for controls by least squares."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from .._utils.arrays import Floats, Ints, Mask, blocks, rows_per_block
from .contrasts import Contrasts
from .counts import by_subject, share
from .membership import Membership


@dataclass(frozen=True)
class _Fit:
    """The regression on one attribute's groups and the controls."""

    design: sparse.csr_array
    inverse: Floats
    # Of shape (rows, groups): a group's mean, at the average controls, is these times the values.
    shares: Floats
    # Of shape (groups, groups): whether the controls leave anything to compare two by.
    estimable: Mask


@dataclass(frozen=True)
class Means:
    """``covariates`` enter as straight lines, and each column of ``categories`` by its levels."""

    groups: Membership
    weights: Floats
    covariates: Floats | None = None
    categories: Ints | None = None

    @cached_property
    def shares(self) -> Floats:
        """Of shape (rows, groups). The means are ``values @ shares``."""
        return np.hstack([each.shares for each in self._fits])

    @cached_property
    def estimable(self) -> Mask:
        return linalg.block_diag(*(each.estimable for each in self._fits)) > 0

    def contrasts(self) -> Contrasts:
        pairs = self.groups.pairs
        labels = (None,) * len(self.groups.names)
        return Contrasts(sparse.csc_array(self.shares), labels, pairs[:, self.estimable[*pairs]])

    def residuals(self, values: Floats) -> list[Floats]:
        """Those of each attribute's regression."""
        weighted = self.weights * values
        return [values - f.design @ (f.inverse @ (f.design.T @ weighted)) for f in self._fits]

    def covariance(self, values: Floats, subjects: Ints | None) -> Floats:
        """That of the means, whatever each row's variance (HC3), with a subject's rows summed."""
        terms = []
        for fit, residuals in zip(self._fits, self.residuals(values), strict=True):
            X, leverages = fit.design, np.empty(len(values))
            for rows in blocks(len(values), rows_per_block(X.shape[1])):
                leverages[rows] = (X[rows] * (X[rows] @ fit.inverse)).sum(axis=1)
            left = 1 - self.weights * leverages
            # A row that is fitted exactly shows nothing of its own variance.
            errors = np.where(left > 1e-6, share(residuals, left), residuals.std())
            terms.append(fit.shares * errors[:, None])
        summed = by_subject(sparse.csc_array(np.hstack(terms)), subjects)
        return np.asarray((summed.T @ summed).toarray())

    @cached_property
    def _fits(self) -> list[_Fit]:
        each = zip(self.groups.known.T, self.groups.by_attribute.values(), strict=True)
        # The rows whose group is blank get a level of their own, the last.
        return [self._fit(np.where(k < 0, len(own), k - own[0]), len(own)) for k, own in each]

    def _fit(self, codes: Ints, count: int) -> _Fit:
        parts = [_dummies(codes, count + 1)]
        if self.covariates is not None and self.categories is not None:
            parts += [_dummies(each, each.max() + 1) for each in self.categories.T]
            parts.append(sparse.csr_array(self.covariates))
        X = sparse.csr_array(sparse.hstack(parts))
        gram = (X.T @ (X * self.weights[:, None])).toarray()
        inverse = linalg.pinvh(gram, rtol=1e-12)
        wanted = np.tile(self.weights @ X / self.weights.sum(), (count, 1))
        wanted[:, : count + 1] = np.eye(count, count + 1)
        lost = wanted - wanted @ inverse @ gram
        estimable = np.array([np.abs(lost - each).max(axis=1) < 1e-6 for each in lost])
        return _Fit(X, inverse, self.weights[:, None] * (X @ (inverse @ wanted.T)), estimable)


def _dummies(codes: Ints, count: int) -> sparse.csr_array:
    rows = len(codes)
    return sparse.csr_array((np.ones(rows), (np.arange(rows), codes)), (rows, count))
