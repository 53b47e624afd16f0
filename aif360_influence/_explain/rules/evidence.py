"""Test whether the recorded labels depend on the group, so that there is something to explain."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ..._tables.problem import Problem
from ..._utils.arrays import Floats, Ints, Mask

# The largest groups are tested, each against all other rows.
MOST_GROUPS = 20
# Fewer rows in a group make the normal approximation poor.
LEAST_MEMBERS = 5
# A group's effect may vary with a row's chance of approval, along a line with so many pieces.
PIECES = 5


@dataclass(frozen=True)
class Evidence:
    """What is left of the label (column 0) and of each group's membership, once predicted."""

    rows: Ints
    residuals: Floats
    members: Mask
    weights: Floats

    @classmethod
    def of(cls, problem: Problem, rows: Ints, *, among_like_rows: bool) -> Evidence:
        """Among like rows, what the other columns explain by least squares does not count."""
        codes, weights = problem.groups.codes[rows], problem.weights[rows]
        sizes = np.bincount(codes + 1)[1:]
        members = codes[:, None] == np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
        left = np.column_stack([problem.labels.favorable[rows], members]).astype(float)
        if among_like_rows:
            X = problem.table.take(rows).numbers.astype(float)
            for attribute in problem.space.protected if problem.space else ():
                X[:, attribute.columns] = 0
            X = (X - np.average(X, axis=0, weights=weights)) / np.maximum(X.std(axis=0), 1e-9)
            weighted = X.T * (weights / weights.sum())
            left -= X @ np.linalg.solve(weighted @ X + 1e-6 * np.eye(X.shape[1]), weighted @ left)
        return cls(rows, left, members, weights)

    def centred(self, inside: Mask | slice = slice(None)) -> Floats:
        left = self.residuals[inside]
        return np.asarray(left - np.average(left, axis=0, weights=self.weights[inside]))

    def excess(self, within: Mask, favorable: Mask, group: int) -> float:
        """By how many standard errors a group's effect on the marked rows exceeds that on other
        rows with a like chance of approval.

        Bias that is the same for all still shows most in some rows: a flat rate of denial
        takes the most approvals from those who were likeliest to get them.
        """
        inside, (label, membership) = within[self.rows], self.centred()[:, [0, 1 + group]].T
        chance = favorable[self.rows] - self.residuals[:, 0]
        knots = np.quantile(chance, np.arange(PIECES) / PIECES)
        curve = np.c_[np.ones(len(chance)), np.maximum(chance[:, None] - knots, 0)]
        root = np.sqrt(self.weights)[:, None]
        allowed = root * np.c_[curve, inside, curve * membership[:, None]]
        both = root * np.c_[label, inside * membership]
        y, x = (both - allowed @ np.linalg.lstsq(allowed, both, rcond=None)[0]).T
        # If the chance alone marks these rows, there are no like rows outside them.
        if x @ x <= 1e-9 * (both[:, 1] @ both[:, 1]):
            return 0.0
        errors = x * (y - x * (x @ y) / (x @ x))
        direction = np.sign(both[:, 0] @ both[:, 1])
        return float(direction * (x @ y) / np.sqrt(errors @ errors + 1e-300))

    def p_value(self, within: Mask | None = None) -> float:
        """For no covariance between label and group, in all rows or in those marked."""
        inside = slice(None) if within is None else within[self.rows]
        members, weights = self.members[inside], self.weights[inside]
        tested = np.minimum(members.sum(axis=0), (~members).sum(axis=0)) >= LEAST_MEMBERS
        if not tested.any():
            return 1.0
        left = self.centred(inside)
        products = (weights * left[:, 0])[:, None] * left[:, 1:][:, tested]
        z = np.abs(products.sum(axis=0)) / np.sqrt((products**2).sum(axis=0) + 1e-300)
        # With two groups, the two tests are one.
        tests = 1 if members.shape[1] == 2 else tested.sum()
        return float(min(1.0, 2 * tests * ndtr(-z.max())))
