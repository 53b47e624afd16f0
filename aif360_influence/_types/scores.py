"""A number for each row, and the decisions that follow from it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._utils.alerts import argument
from .._utils.arrays import Floats, Ints, Mask

# One share of the rows to approve, the least and greatest such share, or the model's own.
ApprovalRate = float | tuple[float, float] | None

# A range is held at so many evenly spaced cut-offs: from 10% to 90%, at every tenth.
CUTOFFS_IN_RANGE = 9


@dataclass(frozen=True)
class Scores:
    """Higher ``values`` are more favourable. A model's are log-odds, where it has probabilities.

    ``cutoffs`` are the thresholds of a range of approval rates, at each of which a limit must
    hold. Without any, it must hold for ``decisions``. ``flips`` has a column for each protected
    attribute that the model sees: the share of the row's twins that get the other decision.
    """

    values: Floats
    decisions: Mask
    cutoffs: tuple[float, ...] = ()
    flips: Floats | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def approvals(self) -> Mask:
        """Of shape (rows, cut-offs), or of one column for the decisions."""
        if not self.cutoffs:
            return self.decisions[:, None]
        return self.values[:, None] > np.array(self.cutoffs)

    @property
    def ranks_rows(self) -> bool:
        """Whether the values say more than the decisions do."""
        inside = (self.values > self.values.min()) & (self.values < self.values.max())
        return bool(inside.any())

    def cut(self, approval_rate: ApprovalRate, weights: Floats) -> Scores:
        """Approve the best-scored share. A range sets the cut-offs, and leaves the decisions."""
        if approval_rate is None:
            return self
        cutoffs = thresholds(self.values, weights, rates_in(approval_rate))
        if isinstance(approval_rate, tuple):
            return replace(self, cutoffs=tuple(cutoffs.tolist()))
        return replace(self, decisions=self.values > cutoffs[0], cutoffs=())

    def take(self, rows: Ints) -> Scores:
        flips = None if self.flips is None else self.flips[rows]
        return Scores(self.values[rows], self.decisions[rows], self.cutoffs, flips)


def as_approval_rate(given: Any) -> ApprovalRate:
    """What a user gave, as a float or a pair of floats."""
    if given is None:
        return None
    rates = np.asarray(given)
    is_shares = rates.dtype.kind == "f" and bool(np.all((rates > 0) & (rates < 1)))
    if not is_shares or rates.shape not in ((), (2,)):
        raise ValueError(
            f"{argument('approval_rate', given)} is out of range. Give a share above 0 and under "
            "1, such as 0.7 for 70%, or a range of them, such as (0.1, 0.9)."
        )
    if rates.ndim == 0:
        return float(rates)
    low, high = rates.tolist()
    if low > high:
        raise ValueError(f"{argument('approval_rate', given)} is reversed. Put {high:g} first.")
    return low if low == high else (low, high)


def rates_in(approval_rate: float | tuple[float, float]) -> Floats:
    """The share approved at each cut-off."""
    if isinstance(approval_rate, tuple):
        return np.linspace(*approval_rate, CUTOFFS_IN_RANGE)
    return np.array([approval_rate])


def thresholds(values: Floats, weights: Floats, rates: Floats) -> Floats:
    """For each rate, the threshold that has the nearest share of the weight above it.

    Equal values get one decision. A threshold lies midway between two values, so that rounding
    decides nobody, and leaves some on each side unless all are equal. A negative weight counts
    against the share.
    """
    levels, places = np.unique(values[weights != 0], return_inverse=True)
    if len(levels) == 1:
        return np.full(len(rates), levels[0])
    refused = np.bincount(places, weights[weights != 0]).cumsum()[:-1] / weights.sum()
    refused = np.maximum.accumulate(refused)
    gaps = np.searchsorted((refused[:-1] + refused[1:]) / 2, 1 - np.asarray(rates))
    low, high = levels[gaps], levels[gaps + 1]
    with np.errstate(invalid="ignore"):
        middle = (low + high) / 2
    # Between neighbouring floats, or under an infinite score, the mean is the higher one.
    return np.where(middle < high, middle, low)
