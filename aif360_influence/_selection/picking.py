"""Pick the rows whose forecast effects add up to cancel the gaps."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .._core.arrays import Ints, Mask
from .gaps import Forecast

# Looking at every row for every pick would be quadratic. Instead one look at all rows draws up
# a shortlist, which serves this share of the round's picks and is this many times longer.
LOOKS = 10
SHORTLIST_FACTOR = 8
# A round takes at most this many steps; on a large table each moves several rows.
STEPS = 1_000


def pick(
    forecast: Forecast,
    removed: Ints,
    candidates: Mask,
    *,
    goal: float,
    cost: Callable[[int], float],
    moves: int,
    budget: int,
) -> Ints:
    """Lower ``‖u‖ + cost(rows removed)`` by removing rows, and by restoring removed ones.

    It ends when ``‖u‖`` reaches ``goal``, after ``moves`` moves, or when no move pays. The
    result lists the removed rows, at most ``budget`` of them, the earliest first.
    """
    u, effects = forecast.u.astype(np.float32), forecast.effects
    sizes = np.einsum("ki,ki->i", effects, effects)
    gone = dict.fromkeys(removed.tolist())
    # +1 removes a kept row and -1 restores a removed one.
    signs = np.ones(len(candidates), dtype=np.float32)
    signs[removed] = -1
    per_step, per_look = 1 + moves // STEPS, max(64, moves // LOOKS)

    def changes(rows: Ints | slice, alignment: np.ndarray) -> np.ndarray:
        squared = u @ u + 2 * signs[rows] * alignment + sizes[rows]
        fewer, now, more = (cost(len(gone) + step) for step in (-1, 0, 1))
        price = np.where(signs[rows] > 0, more - now, fewer - now)
        change = np.sqrt(np.maximum(squared, 0)) - np.linalg.norm(u) + price
        allowed = candidates[rows] & ((signs[rows] < 0) | (len(gone) < budget))
        return np.where(allowed, change, np.inf)

    while moves > 0:
        shortlist = _least(changes(slice(None), u @ effects), SHORTLIST_FACTOR * per_look)
        short_effects, moves_before = effects[:, shortlist], moves
        while moves > max(0, moves_before - per_look) and np.linalg.norm(u) > goal:
            change = changes(shortlist, u @ short_effects)
            best = _least(change, max(1, min(per_step, moves, budget - len(gone))))
            rows = shortlist[best[change[best] < 0]]
            if not len(rows):
                break
            u += effects[:, rows] @ signs[rows]
            signs[rows] *= -1
            for row in rows.tolist():
                if gone.pop(row, "kept"):
                    gone[row] = None
            moves -= len(rows)
        if moves == moves_before:
            break
    return np.array(list(gone), dtype=int)


def _least(values: np.ndarray, count: int) -> Ints:
    if count >= len(values):
        return np.arange(len(values))
    return np.sort(np.argpartition(values, count - 1)[:count])
