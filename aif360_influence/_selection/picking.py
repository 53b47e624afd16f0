"""Pick the rows whose forecast effects add up to cancel the gaps."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .._core.arrays import Floats, Ints, Mask
from .gaps import Forecast

# Looking at every row for every pick would be quadratic. Instead one look at all rows draws up
# a shortlist, which serves this share of the round's picks and is this many times longer.
LOOKS = 10
SHORTLIST_FACTOR = 8
# A round takes at most this many steps; on a large table each moves several rows.
STEPS = 1_000
# Moves of two rows at once are sought among this many rows, at most this many times a round.
PAIRED_ROWS = 600
PAIRED_STEPS = 32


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
    plan = _Plan(forecast, removed, candidates, goal, cost, moves, budget)
    plan.move_singly()
    plan.move_in_twos()
    return np.array(list(plan.gone), dtype=int)


class _Plan:
    """The rows that are to be gone, and the gaps ``u`` that are forecast without them."""

    def __init__(
        self,
        forecast: Forecast,
        removed: Ints,
        candidates: Mask,
        goal: float,
        cost: Callable[[int], float],
        moves: int,
        budget: int,
    ) -> None:
        self.u, self.effects = forecast.u.astype(np.float32), forecast.effects
        self.candidates, self.goal, self.cost = candidates, goal, cost
        self.moves, self.budget = moves, budget
        self.sizes = np.einsum("ki,ki->i", self.effects, self.effects)
        self.gone = dict.fromkeys(removed.tolist())
        # +1 removes a kept row and -1 restores a removed one.
        self.signs = np.ones(len(candidates), dtype=np.int8)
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
            change = self._changes(together, signs[:, None] + signs)
            np.fill_diagonal(change, np.inf)
            best = np.array(np.unravel_index(change.argmin(), change.shape))
            if self.finished or change.min() >= 0:
                return
            self._move(rows[best])

    def _single_changes(self, rows: Ints | slice, effects: Floats) -> Floats:
        growth = 2 * self.signs[rows] * (self.u @ effects) + self.sizes[rows]
        return np.where(self.candidates[rows], self._changes(growth, self.signs[rows]), np.inf)

    def _changes(self, growth: Floats, added: Ints) -> Floats:
        """What moves do to the objective, if they add this to ``‖u‖²`` and to the rows gone."""
        counts = range(len(self.gone) - 2, len(self.gone) + 3)
        costs = np.array([self.cost(n) if n <= self.budget else np.inf for n in counts])
        norm = np.linalg.norm(self.u)
        return np.sqrt(np.maximum(norm**2 + growth, 0)) - norm + (costs - costs[2])[added + 2]

    def _move(self, rows: Ints) -> None:
        self.u += self.effects[:, rows] @ self.signs[rows]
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
