"""Pick the sizes whose forecast effects add up to cancel the gaps.

The gaps are ``u`` at the present sizes ``d₀``, and a size of 1 for row i adds ``E[:, i]`` to them.
The new sizes ``d`` minimise ``‖u + E (d − d₀)‖² + price(d)²``, the square of :func:`cost`.

Adding the best row again and again would make each choice hang on all before it, and so on the
seed. With sizes that may be fractions the problem is convex, and its one answer moves little when
the forecast does. Where rows change wholly or not at all, that answer is then rounded.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._actions import Action
from ..._utils.arrays import Floats, Mask
from .forecast import Forecast

# Changing a share k of the rows is as bad as a soft flip rate of ROW_PRICE * k. Cheaper rows are
# spent on one seed's quirks. For weights, k is the root mean square of the sizes.
ROW_PRICE, WEIGHT_PRICE = 0.06, 0.015
# The best weights move every row a little. Only the rows with this share of the squared sizes move.
KEPT_SQUARES = 0.9
# A row over the budget weighs this many times a gap of the same share, which leaves few to trim.
BUDGET_WEIGHT = 10.0
# The ridge that holds rows at their present sizes, as a multiple of the price's own curvature.
# With a tenth of it, each round swaps so many rows that the forecast's error undoes its gain.
ROW_RIDGE = 0.5


class Limits(NamedTuple):
    """Only the ``candidates`` change, and at most ``rows`` end with a whole size. The log rate of
    the rarer decision may fall by ``headroom``."""

    candidates: Mask
    rows: int
    headroom: float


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


def cost(rate: float, edit_sizes: Floats, action: Action) -> float:
    """What a search lowers: the soft flip rate, together with the price of the edits."""
    if action.divisible:
        return math.hypot(rate, WEIGHT_PRICE * math.sqrt(np.mean(edit_sizes**2)))
    return math.hypot(rate, ROW_PRICE * edit_sizes.mean())


def pick(forecast: Forecast, edit_sizes: Floats, action: Action, limits: Limits) -> Floats:
    free, rows, result = limits.candidates, len(edit_sizes), edit_sizes.copy()
    effects = forecast.effects if free.all() else forecast.effects[:, free]
    # Both are measured from where no candidate has a size.
    gaps = Squares(forecast.after(-edit_sizes * free), effects)
    rarer = Floor(
        limits.headroom - float(forecast.rarer[free] @ edit_sizes[free]), forecast.rarer[free]
    )
    if action.divisible:
        result[free] = _few_weights(gaps, rarer, WEIGHT_PRICE**2 / rows, action.edit_sizes)
        return result

    # The price is one more square: that of the number of rows, times a factor.
    settled, ones = int(np.count_nonzero(edit_sizes[~free])), np.ones(free.sum())
    factor = ROW_PRICE / rows
    priced = gaps.with_term(factor * settled, factor * ones)
    room = max(0, limits.rows - settled)
    budget = Floor(BUDGET_WEIGHT * room / rows, -BUDGET_WEIGHT * ones / rows)
    # A ridge makes the answer unique. It is centred on the present sizes, since each swap
    # adds forecast error.
    ridge = ROW_RIDGE * rows * factor**2
    fractions = bounded_ridge(priced, [budget, rarer], ridge, edit_sizes[free], action.edit_sizes)
    result[free] = rounded(fractions, priced, rarer, room)
    return result


def _few_weights(gaps: Squares, rarer: Floor, ridge: float, bounds: tuple[float, float]) -> Floats:
    """Solve for all rows, and then again for those that mattered, so that the list can be read."""
    spread = bounded_ridge(gaps, [rarer], ridge, np.zeros(len(rarer.slopes)), bounds)
    order = np.argsort(-np.abs(spread), kind="stable")
    held = np.cumsum(spread[order] ** 2)
    rows = order[: np.searchsorted(held, KEPT_SQUARES * held[-1:].sum()) + 1]
    fewer, floor = Squares(gaps.u, gaps.E[:, rows]), Floor(rarer.spare, rarer.slopes[rows])
    edit_sizes = np.zeros(len(spread))
    edit_sizes[rows] = bounded_ridge(fewer, [floor], ridge, edit_sizes[rows], bounds)
    return edit_sizes


def bounded_ridge(
    squares: Squares, floors: list[Floor], ridge: float, centre: Floats, bounds: tuple[float, float]
) -> Floats:
    """The ``d`` within ``bounds`` that minimises ``‖u + E d‖² + ridge ‖d − centre‖²``.

    Given what is left, ``r = u + E d``, the best sizes are ``d(r) = clip(centre − Eᵀr / ridge)``.
    So only the short vector ``r`` is unknown, and Newton's method solves ``r = u + E d(r)``.
    SciPy's ``lsq_linear`` would work on ``d``, which has an entry for every training row.

    If the answer breaks a floor, the square of the shortfall is added, and it is solved again.
    """
    left = _what_is_left(squares, ridge, centre, bounds)
    d = np.clip(centre - _times(left, squares.E) / ridge, *bounds)
    for floor in floors:
        if floor.spare + floor.slopes @ d < 0:
            others = [each for each in floors if each is not floor]
            return bounded_ridge(squares.with_term(*floor), others, ridge, centre, bounds)
    return np.asarray(d)


def _what_is_left(
    squares: Squares, ridge: float, centre: Floats, bounds: tuple[float, float]
) -> Floats:
    (u, E), (low, high) = squares, bounds
    r: Floats = np.zeros(len(u))

    def dual(r: Floats, unclipped: Floats) -> float:
        """A convex function of ``r`` whose gradient is ``r − u − E d(r)``."""
        d = np.clip(unclipped, low, high)
        return float(r @ (r / 2 - u) + ridge * (d @ (unclipped - d / 2)))

    unclipped = centre
    for _ in range(100):
        gradient = r - squares.left_by(np.clip(unclipped, low, high))
        inside = E.compress((unclipped > low) & (unclipped < high), axis=1).astype(np.float64)
        step = -np.linalg.solve(np.eye(len(u)) + inside @ inside.T / ridge, gradient)
        if (promised := -gradient @ step) <= 1e-4 * (r @ r):
            break
        change, before = -_times(step, E) / ridge, dual(r, unclipped)
        for size in 0.5 ** np.arange(30):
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

    for _ in range(10):
        for i in filter(pays, np.flatnonzero(pays(slice(None))).tolist()):
            left += signs[i] * columns[i]
            spare, count, signs[i] = spare + signs[i] * slopes[i], count + signs[i], -signs[i]
    chosen[rows] = signs < 0
    return chosen


def _times(vector: Floats | Mask, matrix: Floats) -> Floats:
    """The product, without a float64 copy of a float32 matrix."""
    return np.asarray(vector.astype(matrix.dtype) @ matrix, np.float64)
