"""Make ``‖u + E d‖²`` small, where ``E`` has few rows and very many columns."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Floats, Ints, Mask
from .tuning import MENDED_ROWS, MENDING_MOVES

# Newton's method finds its way more easily with a large ridge, so it starts with one.
_RIDGE_FACTORS = (100, 10, 1)
_NEWTON_STEPS = 40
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


def rounded(fractions: Floats, squares: Squares, floor: Floor, most: int, fee: float) -> Mask:
    """Turn on as many of the largest ``fractions`` as they add up to, and at most ``most``.

    Then switch one or two entries at a time, while that lowers the squares by over ``fee`` each
    and does not break the floor, or break it further. Two can pay where neither does alone, by
    undoing each other's side effects.
    """
    chosen = np.zeros(len(fractions), dtype=bool)
    largest = np.argsort(-fractions, kind="stable")[: min(round(fractions.sum()), most)]
    chosen[largest] = True
    # Rounding up must not break the floor, so the last entries that draw on it stay off.
    drawing = largest[floor.slopes[largest] < 0][::-1]
    shortfall = -floor.spare - floor.slopes @ chosen
    freed = np.cumsum(-floor.slopes[drawing]) + floor.slopes[drawing]
    chosen[drawing[freed < shortfall]] = False
    left, spare = squares.left_by(chosen), float(floor.spare + floor.slopes @ chosen)
    rows = _nearest_to_switching(chosen, left, squares.E)
    # A column of zeros makes a single move a special case of a double one.
    E, slopes = np.pad(squares.E[:, rows], ((0, 0), (0, 1))), np.append(floor.slopes[rows], 0)
    overlap, signs = _gram(E.T), np.append(1 - 2 * chosen[rows], 0)
    for _ in range(MENDING_MOVES):
        # Switching i by sᵢ = ±1 adds 2 sᵢ r·Eᵢ + ‖Eᵢ‖², and switching j too adds 2 sᵢ sⱼ Eᵢ·Eⱼ.
        alone = 2 * signs * (left @ E) + overlap.diagonal() + fee * np.abs(signs)
        growth = np.add.outer(alone, alone) + 2 * np.outer(signs, signs) * overlap
        growth[np.add.outer(signs, signs) > most - np.count_nonzero(chosen)] = 0
        growth[np.add.outer(signs * slopes, signs * slopes) < -max(spare, 0)] = 0
        np.fill_diagonal(growth, 0)
        if growth.min() >= 0:
            break
        pair = np.array(np.unravel_index(growth.argmin(), growth.shape))
        left, spare = left + E[:, pair] @ signs[pair], spare + float(slopes[pair] @ signs[pair])
        signs[pair] *= -1
        chosen[rows] = signs[:-1] < 0
    return chosen


def _nearest_to_switching(chosen: Mask, left: Floats, E: Floats) -> Ints:
    """The entries, on and off, whose switch does most good or least harm to first order."""
    harm = np.where(chosen, -1, 1) * _times(left, E)
    order = np.argsort(harm, kind="stable")
    return np.concatenate(
        [order[side][: MENDED_ROWS // 2] for side in (chosen[order], ~chosen[order])]
    )


def _times(vector: Floats | Mask, matrix: Floats) -> Floats:
    """The product, without a float64 copy of a float32 matrix."""
    return np.asarray(vector.astype(matrix.dtype) @ matrix, np.float64)


def _gram(E: Floats) -> Floats:
    precise = E.astype(np.float64)
    return precise @ precise.T
