"""Pick the doses whose forecast effects add up to cancel the gaps.

The gaps are ``u`` at the present doses ``d₀``, and a dose of 1 for row i adds ``E[:, i]`` to them.
The new doses ``d`` minimise

    ‖u + E (d − d₀)‖² / 2s + price(d),

where ``s`` is the present length of ``u``, up to ``FINE_RATE``. Round by round, that lowers
:func:`cost`, which for small gaps is just ``‖u‖ + price(d)``.

Adding the best row again and again would make each choice hang on all before it, and so on the
seed. With doses that may be fractions the problem is convex, and its one answer moves little when
the forecast does. Where rows change wholly or not at all, that answer is then rounded.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._actions import Action
from ..._utils.arrays import Floats, Mask
from . import tuning
from .forecast import Forecast
from .least_squares import Floor, Squares, bounded_ridge, rounded


class Limits(NamedTuple):
    """What a round may do.

    Only the ``candidates`` change, and at most ``rows`` end with a whole dose. The log rate of
    the rarer decision may fall by ``headroom``, and a dose of 1 adds ``drifts[i]`` to it.
    """

    candidates: Mask
    rows: int
    headroom: float
    drifts: Floats


def price(doses: Floats, action: Action) -> float:
    """The soft flip rate that is as bad as making these edits.

    For whole rows it grows as the square of their share, so the first are nearly free and later
    ones dear. For weights it is in proportion to the effective sample that they lose.
    """
    if action.divisible:
        return tuning.WEIGHT_PRICE * float(np.mean(doses**2)) / 2
    return tuning.ROW_PRICE * float(doses.mean()) ** 2 / 2


def cost(rate: float, doses: Floats, action: Action) -> float:
    """What a search lowers. A high rate counts for more, so that no price keeps it high."""
    excess = max(0.0, rate - tuning.FINE_RATE)
    return rate + excess**2 / (2 * tuning.FINE_RATE) + price(doses, action)


def pick(forecast: Forecast, doses: Floats, action: Action, limits: Limits) -> Floats:
    scale = np.clip(np.linalg.norm(forecast.u), tuning.NEGLIGIBLE_RATE, tuning.FINE_RATE)
    free, rows, result = limits.candidates, len(doses), doses.copy()
    effects = forecast.effects if free.all() else forecast.effects[:, free]
    # Both are measured from where no candidate has a dose.
    gaps = Squares(forecast.after(-doses * free), effects)
    rarer = Floor(limits.headroom - float(limits.drifts[free] @ doses[free]), limits.drifts[free])
    if action.divisible:
        ridge = scale * tuning.WEIGHT_PRICE / rows
        result[free] = _few_weights(gaps, rarer, ridge, action.doses)
        return result

    # The price is one more square: that of the number of rows, times a factor.
    settled, ones = int(np.count_nonzero(doses[~free])), np.ones(free.sum())
    factor = math.sqrt(scale * tuning.ROW_PRICE) / rows
    priced = gaps.with_term(factor * settled, factor * ones)
    room = max(0, limits.rows - settled)
    budget = Floor(tuning.BUDGET_WEIGHT * room / rows, -tuning.BUDGET_WEIGHT * ones / rows)
    # A small ridge makes the answer unique. It is centred on the present doses, since each swap
    # adds forecast error.
    ridge = tuning.ROW_RIDGE * rows * factor**2
    fractions = bounded_ridge(priced, [budget, rarer], ridge, doses[free], action.doses)
    result[free] = rounded(fractions, priced, rarer, room)
    return result


def _few_weights(gaps: Squares, rarer: Floor, ridge: float, bounds: tuple[float, float]) -> Floats:
    """Solve for all rows, and then again for those that mattered, so that the list can be read."""
    spread = bounded_ridge(gaps, [rarer], ridge, np.zeros(len(rarer.slopes)), bounds)
    order = np.argsort(-np.abs(spread), kind="stable")
    work = np.cumsum(spread[order] ** 2)
    rows = order[: np.searchsorted(work, tuning.KEPT_WORK * work[-1:].sum()) + 1]
    fewer, floor = Squares(gaps.u, gaps.E[:, rows]), Floor(rarer.spare, rarer.slopes[rows])
    doses = np.zeros(len(spread))
    doses[rows] = bounded_ridge(fewer, [floor], ridge, doses[rows], bounds)
    return doses
