"""Make ``‖u + E d‖²`` small, where ``E`` has few rows and very many columns."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Floats, Mask

# Newton's method finds its way more easily with a large ridge, so it starts with one.
_RIDGE_FACTORS = (100, 10, 1)
_NEWTON_STEPS = 40
_ROUNDING_SWEEPS = 10
_STEP_SIZES = 0.5 ** np.arange(30)


class Squares(NamedTuple):
    """The sum of squares ``‖u + E d‖²``."""

    u: Floats
    E: Floats

    def with_term(self, constant: float, slopes: Floats) -> Squares:
        """The same, plus ``(constant + slopes·d)²``."""
        return Squares(np.append(self.u, constant), np.vstack([self.E, slopes], dtype=self.E.dtype))

    def left_by(self, d: Floats | Mask) -> Floats:
        return self.u + _times(d, self.E.T)


class Floor(NamedTuple):
    """The condition ``spare + slopes·d ≥ 0``."""

    spare: float
    slopes: Floats


def bounded_ridge(
    squares: Squares, floors: list[Floor], ridge: float, centre: Floats, bounds: tuple[float, float]
) -> Floats:
    """The ``d`` within ``bounds`` that minimises ``‖u + E d‖² + ridge ‖d − centre‖²``.

    Given what is left, ``r = u + E d``, the best doses are ``d(r) = clip(centre − Eᵀr / ridge)``.
    So only the short vector ``r`` is unknown, and Newton's method solves ``r = u + E d(r)``.
    SciPy's ``lsq_linear`` would work on ``d``, which has an entry for every training row.

    If the answer breaks a floor, the square of the shortfall is added, and it is solved again.
    """
    left: Floats = np.zeros(len(squares.u))
    for factor in _RIDGE_FACTORS:
        left = _what_is_left(left, squares, factor * ridge, centre, bounds)
    d = np.clip(centre - _times(left, squares.E) / ridge, *bounds)
    for floor in floors:
        if floor.spare + floor.slopes @ d < 0:
            others = [each for each in floors if each is not floor]
            return bounded_ridge(squares.with_term(*floor), others, ridge, centre, bounds)
    return np.asarray(d)


def _what_is_left(
    r: Floats, squares: Squares, ridge: float, centre: Floats, bounds: tuple[float, float]
) -> Floats:
    (u, E), (low, high) = squares, bounds

    def dual(r: Floats, unclipped: Floats) -> float:
        """A convex function of ``r`` whose gradient is ``r − u − E d(r)``."""
        d = np.clip(unclipped, low, high)
        return float(r @ (r / 2 - u) + ridge * (d @ (unclipped - d / 2)))

    unclipped = centre - _times(r, E) / ridge
    for _ in range(_NEWTON_STEPS):
        gradient = r - squares.left_by(np.clip(unclipped, low, high))
        inside = E.compress((unclipped > low) & (unclipped < high), axis=1)
        step = -np.linalg.solve(np.eye(len(u)) + _gram(inside) / ridge, gradient)
        if (promised := -gradient @ step) <= 1e-4 * (r @ r):
            break
        change, before = -_times(step, E) / ridge, dual(r, unclipped)
        for size in _STEP_SIZES:
            if dual(r + size * step, unclipped + size * change) < before - size * promised / 10:
                break
        else:
            break
        r, unclipped = r + size * step, unclipped + size * change
    return r


def rounded(fractions: Floats, squares: Squares, floor: Floor, most: int) -> Mask:
    """Turn on as many of the largest ``fractions`` as they add up to, and at most ``most``.

    That overshoots, and takes all of many identical columns where a share was meant. So entries
    are then switched while that lowers the squares and keeps the floor, the closest calls first.
    """
    order = np.argsort(-fractions, kind="stable")[: np.count_nonzero(fractions)]
    count, chosen = min(round(fractions.sum()), most), np.zeros(len(fractions), dtype=bool)
    chosen[order[:count]] = True
    left, spare = squares.left_by(chosen), float(floor.spare + floor.slopes @ chosen)
    rows = order[np.argsort(np.abs(np.arange(len(order)) - count), kind="stable")]
    columns, slopes = squares.E.T[rows].astype(np.float64), floor.slopes[rows]
    sizes, signs = np.square(columns).sum(axis=1), 1 - 2 * chosen[rows]

    def pays(i: int | slice) -> Mask:
        allowed = (count + signs[i] <= most) & (signs[i] * slopes[i] >= -max(spare, 0))
        restores_floor = (spare < 0) & (signs[i] < 0) & (slopes[i] < 0)
        return restores_floor | allowed & (2 * signs[i] * (columns[i] @ left) + sizes[i] < 0)

    for _ in range(_ROUNDING_SWEEPS):
        for i in filter(pays, np.flatnonzero(pays(slice(None))).tolist()):
            left += signs[i] * columns[i]
            spare, count, signs[i] = spare + signs[i] * slopes[i], count + signs[i], -signs[i]
    chosen[rows] = signs < 0
    return chosen


def _times(vector: Floats | Mask, matrix: Floats) -> Floats:
    """The product, without a float64 copy of a float32 matrix."""
    return np.asarray(vector.astype(matrix.dtype) @ matrix, np.float64)


def _gram(E: Floats) -> Floats:
    precise = E.astype(np.float64)
    return precise @ precise.T
