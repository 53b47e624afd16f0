"""Where the rates should be, and how much to ask of a plan so that the user's model gets there.

Rates come in arrays of shape (cut-offs, rates), with the share approved in a last column.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..._types import Contrasts
from ..._utils.arrays import Floats, Ints
from . import tuning
from .plan import Request


@dataclass(frozen=True)
class Footing:
    """Where a step starts: the rates that a rule forecast, those that were then measured, and the
    ``offsets`` for the next rule. Rates move by ``gain`` times any change in the forecast."""

    forecast: Floats
    measured: Floats
    offsets: Floats
    gain: float = tuning.GAINS[0]


class Aims:
    """Limits ``A @ rates <= b`` at each cut-off: the tolerance, with sampling error allowed for.

    Every gap is aimed inside the tolerance by its error, as far as equal rates. A small group's
    rate is then given room, since pressing it further would only fit these rows' noise.
    """

    def __init__(
        self, contrasts: Contrasts, subjects: Ints | None, tolerance: float, before: Floats
    ) -> None:
        self.shares = before[:, -1]
        first, second = np.eye(len(contrasts))[contrasts.pairs]
        overlaps, sizes = contrasts.overlaps(subjects), contrasts.sizes(subjects)
        # The rate that compared groups will share, and the spread of one decision at that rate.
        compared = (first.T @ second + np.eye(len(contrasts))) * np.maximum(sizes, 1e-12)
        common = (before[:, :-1] @ compared.T / compared.sum(axis=1)).clip(0.01, 0.99)
        spread = np.sqrt(common * (1 - common))

        differences = first - second
        of_gaps = np.sqrt(np.sum(differences @ overlaps * differences, axis=1))
        self._errors = spread @ first.T * of_gaps
        scale = common @ first.T if contrasts.as_ratio else 1
        inside = np.maximum(tolerance - tuning.ERRORS_INSIDE * self._errors / scale, 0)

        # The two largest groups of an attribute are held to the aim, however small they are.
        runner_up = np.sort(compared, axis=1)[:, -2].clip(1)
        # Chance alone takes the furthest of k rates about sqrt(2 ln k) standard errors away.
        k = np.count_nonzero(compared, axis=1)
        reach = spread * np.sqrt(2 * np.log(k))
        chased = np.maximum(tuning.CHASED_ERROR, reach / np.sqrt(runner_up))
        self._room = np.maximum(reach / np.sqrt(sizes.clip(1)) - chased, 0) @ (first + second).T

        self._A = differences - contrasts.as_ratio * inside[:, :, None] * first
        self._b = self._room + (not contrasts.as_ratio) * inside
        self._tolerated = contrasts.limits(tolerance)
        self._greatest = tuning.GREATEST_PRICE * sizes[contrasts.pairs].min(axis=0)
        self._greatest /= contrasts.shares.shape[0] * (first @ k - 1)

    def miss(self, rates: Floats) -> float:
        """How far the worst gap is from its aim, on either side, or the share from what it was."""
        excess = np.max(np.einsum("cgr,cr->cg", self._A, rates[:, :-1]) - self._b)
        return float(max(abs(excess), np.abs(rates[:, -1] - self.shares).max()))

    def within_noise(self, rates: Floats, further: float = 0.0) -> bool:
        """Whether the gaps pass the tolerance by no more than chance would often make them, and
        so many ``further`` standard errors."""
        A, b = self._tolerated
        noise = self._room + (0.5 + further) * self._errors
        return bool(np.all(rates[:, :-1] @ A.T <= b + noise))

    def requests(self, footing: Footing) -> list[Request]:
        """What to ask of the next rule, at each cut-off."""
        forecast, measured, gain = footing.forecast, footing.measured, footing.gain
        shares = forecast[:, -1] + (self.shares - measured[:, -1]) / gain
        shares = shares.clip(self.shares / 2, (1 + self.shares) / 2)
        start = (measured / gain - forecast)[:, :-1]
        return [
            Request(A, b / gain - A @ rates, share, self._greatest)
            for A, b, rates, share in zip(self._A, self._b, start, shares, strict=True)
        ]


def gain_of(steps: list[Footing]) -> float:
    """How far a model follows a plan, from each round's forecast and measured rates.

    It is fitted by least squares to the steps to the last round from each earlier one. A short
    step is mostly the noise of training, and a long one says little of the slope here.
    """
    last, sums = steps[-1], np.ones(2)
    for earlier in steps[:-1]:
        planned = np.ravel(last.forecast - earlier.forecast)
        seen = np.ravel(last.measured - earlier.measured)
        if step := np.abs(planned).max():
            variance = (tuning.TRAINING_NOISE / step) ** 2 + (tuning.CURVATURE * step) ** 2
            sums += np.array([planned @ seen / (planned @ planned), 1]) / variance
    return float(np.clip(sums[0] / sums[1], *tuning.GAINS))
