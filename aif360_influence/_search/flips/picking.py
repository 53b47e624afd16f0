"""Pick the rows whose forecast effects add up to cancel the gaps."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Floats, Ints, Mask
from .forecast import Forecast

# Looking at every row for every pick would be quadratic. Instead one look at all rows draws up
# a shortlist, which serves this share of the round's picks and is this many times longer.
LOOKS = 10
SHORTLIST_FACTOR = 8
# A round takes at most this many steps; on a large table each moves several rows.
STEPS = 1_000
# Moves of two rows at once are sought among this many rows, at most this many times a round.
PAIRED_ROWS = 600
PAIRED_STEPS = 32


class Limits(NamedTuple):
    """What one round may do, and what it is to reach.

    The rarer decision's log rate may fall by ``headroom``; changing row i adds ``drifts[i]``.
    """

    candidates: Mask
    goal: float
    price: Callable[[int], float]
    moves: int
    budget: int
    headroom: float
    drifts: Floats


def pick(forecast: Forecast, removed: Ints, limits: Limits) -> Ints:
    """Lower ``‖u‖ + cost(rows removed)`` by removing rows, and by restoring removed ones.

    It ends when ``‖u‖`` reaches ``goal``, after ``moves`` moves, or when no move pays. The
    result lists the removed rows, at most ``budget`` of them, the earliest first.
    """
    plan = _Plan(forecast, removed, limits)
    plan.move_singly()
    plan.move_in_twos()
    return np.array(list(plan.gone), dtype=int)


class _Plan:
    """The rows that are to be gone, and the gaps ``u`` that are forecast without them."""

    def __init__(self, forecast: Forecast, removed: Ints, limits: Limits) -> None:
        self.u, self.effects = forecast.u.astype(np.float32), forecast.effects
        self.candidates, self.goal, self.cost, self.moves, self.budget = limits[:5]
        self.slack, self.drifts = limits.headroom, limits.drifts
        self.sizes = np.einsum("ki,ki->i", self.effects, self.effects)
        self.gone = dict.fromkeys(removed.tolist())
        # +1 removes a kept row and -1 restores a removed one.
        self.signs = np.ones(len(self.candidates), dtype=np.int8)
        self.signs[removed] = -1

    @property
    def finished(self) -> bool:
        return bool(self.moves <= 0 or np.linalg.norm(self.u) <= self.goal)

    def move_singly(self) -> None:
        per_step, per_look = 1 + self.moves // STEPS, max(64, self.moves // LOOKS)
        while not self.finished:
            shortlist = _least(
                self._single_changes(slice(None), self.effects), SHORTLIST_FACTOR * per_look
            )
            effects, moves_before = self.effects[:, shortlist], self.moves
            while not self.finished and self.moves > moves_before - per_look:
                change = self._single_changes(shortlist, effects)
                room = self.budget - len(self.gone)
                best = _least(change, max(1, min(per_step, self.moves, room)))
                if not len(paying := best[change[best] < 0]):
                    break
                self._move(shortlist[paying])
            if self.moves == moves_before:
                return

    def move_in_twos(self) -> None:
        """Two rows can pay where neither does alone, by undoing each other's side effects."""
        if self.finished:
            return
        strength = np.where(self.candidates, self.sizes, -1)
        strongest = [_least(-strength * (self.signs == sign), PAIRED_ROWS // 2) for sign in (1, -1)]
        rows = np.unique(np.concatenate(strongest))
        rows = rows[self.candidates[rows]]
        if len(rows) < 2:
            return
        effects = self.effects[:, rows]
        overlap = effects.T @ effects
        for _ in range(PAIRED_STEPS):
            signs = self.signs[rows]
            alone = 2 * signs * (self.u @ effects) + self.sizes[rows]
            together = alone[:, None] + alone + 2 * np.outer(signs, signs) * overlap
            drifts = signs * self.drifts[rows]
            change = self._changes(together, signs[:, None] + signs, drifts[:, None] + drifts)
            np.fill_diagonal(change, np.inf)
            best = np.array(np.unravel_index(change.argmin(), change.shape))
            if self.finished or change.min() >= 0:
                return
            self._move(rows[best])

    def _single_changes(self, rows: Ints | slice, effects: Floats) -> Floats:
        signs = self.signs[rows]
        growth = 2 * signs * (self.u @ effects) + self.sizes[rows]
        changes = self._changes(growth, signs, signs * self.drifts[rows])
        return np.where(self.candidates[rows], changes, np.inf)

    def _changes(self, growth: Floats, added: Ints, drift: Floats) -> Floats:
        """What moves do to the objective, if they add this to ``‖u‖²``, the rows and the slack."""
        counts = range(len(self.gone) - 2, len(self.gone) + 3)
        costs = np.array(
            [self.cost(n) if n <= max(self.budget, len(self.gone)) else np.inf for n in counts]
        )
        norm = np.linalg.norm(self.u)
        changes = np.sqrt(np.maximum(norm**2 + growth, 0)) - norm + (costs - costs[2])[added + 2]
        return np.where(drift >= -max(self.slack, 0), changes, np.inf)

    def _move(self, rows: Ints) -> None:
        self.u += self.effects[:, rows] @ self.signs[rows]
        self.slack += float(self.drifts[rows] @ self.signs[rows])
        self.signs[rows] *= -1
        self.moves -= len(rows)
        for row in rows.tolist():
            if self.signs[row] < 0:
                self.gone[row] = None
            else:
                del self.gone[row]


def _least(values: np.ndarray, count: int) -> Ints:
    if count >= len(values):
        return np.arange(len(values))
    return np.sort(np.argpartition(values, count - 1)[:count])
