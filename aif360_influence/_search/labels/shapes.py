"""What form the bias takes, and so how likely each denial is to be wrong.

A row that deserves approval with chance p is recorded as approved with chance

    P = sigmoid(logit(p) - bar) * exp(-rate)

where ``bar`` and ``rate`` are sums of sizes, each of which holds in one pocket or everywhere.
A denial is then wrong with chance q = (p - P) / (1 - P). Several shapes are fitted, and q is
averaged over them by their posterior probability, with "no bias" among them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from ..._utils.arrays import Floats, Mask
from .comparison import Comparison, Pocket
from .tuning import CORRECTION_SPREAD, MOST_PARTS, USUAL_BAR, USUAL_RATE


@dataclass(frozen=True)
class Part:
    """A higher bar, or else a flat rate of denial, in a pocket."""

    pocket: Pocket
    is_bar: bool


@dataclass(frozen=True)
class Rows:
    """What a shape reads of some rows.

    The chances come from a model, whose errors could pass for bias. So each shape also fits
    ``corrections`` that hold in both groups, and only a difference between them counts.
    """

    logits: Floats
    corrections: Floats
    inside: dict[Pocket, Mask]

    @classmethod
    def of(cls, pockets: list[Pocket], rows: Comparison) -> Rows:
        holds = {pocket: pocket.holds(rows.codes) for pocket in (Pocket(), *pockets)}
        corrections = np.column_stack([*holds.values(), rows.logits / 2, 2 * rows.propensity - 1])
        inside = {pocket: rows.member & held for pocket, held in holds.items()}
        return cls(rows.logits, corrections, inside)

    def chances(self, parts: tuple[Part, ...], theta: Floats) -> tuple[Floats, Floats, Floats]:
        """p, the same after the bar, and P. ``theta`` is the corrections, then the log sizes."""
        count = self.corrections.shape[1]
        fair = self.logits + self.corrections @ theta[:count]
        bar, rate = np.zeros((2, len(fair)))
        for part, size in zip(parts, np.exp(theta[count:]), strict=True):
            (bar if part.is_bar else rate)[:] += size * self.inside[part.pocket]
        barred = expit(fair - bar)
        return expit(fair), barred, barred * np.exp(-rate)


@dataclass(frozen=True)
class Shape:
    """The most probable ``theta``, and the log posterior less a constant."""

    parts: tuple[Part, ...]
    theta: Floats
    log_posterior: float


def wrong_denials(comparison: Comparison, denials: Comparison) -> tuple[Floats, float]:
    """The chance that each of the ``denials`` is wrong, and that some bias keeps to a pocket."""
    pockets = comparison.likely_pockets()
    shapes = _likely_shapes(comparison, Rows.of(pockets, comparison))
    rows = Rows.of(pockets, denials)
    shares, wrong = softmax([shape.log_posterior for shape in shapes]), np.zeros(len(rows.logits))
    # The first shape is "no bias", which adds nothing.
    for share, shape in zip(shares[1:], shapes[1:], strict=True):
        if share >= 1e-3 * shares[1:].max():
            deserved, _, recorded = rows.chances(shape.parts, shape.theta)
            wrong += share * np.clip((deserved - recorded) / (1 - recorded).clip(1e-12), 0, 1)
    confined = [any(part.pocket.conditions for part in shape.parts) for shape in shapes]
    return wrong, float(shares @ confined)


def _likely_shapes(comparison: Comparison, rows: Rows) -> list[Shape]:
    """Fit each likely part alone, then add parts to the best shape for as long as they help."""
    # A pocket was picked from many, and pays for that with a low prior.
    choices = max(2, len(comparison.flat_evidence.by_pocket(comparison.codes, comparison.member)))
    priors = {
        Part(pocket, is_bar): math.log(1 / 3) - len(pocket.conditions) * math.log(choices)
        for pocket in rows.inside
        for is_bar in (False, True)
    }
    best = _fit((), np.zeros(rows.corrections.shape[1]), 0.0, rows, comparison)
    shapes = [best]
    for _ in range(MOST_PARTS):
        paid = sum(priors[part] for part in best.parts)
        grown = [
            _fit((*best.parts, part), np.r_[best.theta, -1.0], paid + prior, rows, comparison)
            for part, prior in priors.items()
            if part not in best.parts
        ]
        shapes += grown
        leader = max(grown, key=lambda shape: shape.log_posterior, default=best)
        if leader.log_posterior <= best.log_posterior:
            break
        best = leader
    return shapes


def _fit(
    parts: tuple[Part, ...], theta: Floats, log_prior: float, rows: Rows, comparison: Comparison
) -> Shape:
    """Fisher scoring from ``theta``, then Laplace's approximation to the evidence."""
    count, y, weights = rows.corrections.shape[1], comparison.approved, comparison.observations
    usual = np.r_[np.zeros(count), np.log([USUAL_BAR if p.is_bar else USUAL_RATE for p in parts])]
    precision = np.r_[np.full(count, CORRECTION_SPREAD**-2), np.ones(len(parts))]
    for _ in range(25):
        _, barred, recorded = rows.chances(parts, theta)
        recorded = recorded.clip(1e-9, 1 - 1e-9)
        # The slopes of log P.
        slopes = np.empty((len(theta), len(y)))
        slopes[:count] = rows.corrections.T * (1 - barred)
        for place, part in enumerate(parts, count):
            reach = rows.inside[part.pocket] * (1 - barred if part.is_bar else 1)
            slopes[place] = -np.exp(theta[place]) * reach
        score = slopes @ (weights * (y - recorded) / (1 - recorded))
        scaled = slopes * np.sqrt(weights * recorded / (1 - recorded))
        # A size that the labels push towards zero has a curvature that Fisher's leaves out.
        curvature = np.r_[np.zeros(count), np.maximum(-score[count:], 0)]
        information = scaled @ scaled.T + np.diag(precision + curvature)
        gradient = score - precision * (theta - usual)
        step = np.linalg.solve(information, gradient)
        if step @ gradient < 0.02:
            break
        theta = theta + step / max(1, np.abs(step).max())
    fit = (
        weights @ np.log(np.where(y, recorded, 1 - recorded)) - precision @ (theta - usual) ** 2 / 2
    )
    log_posterior = log_prior + fit - np.linalg.slogdet(information)[1] / 2
    return Shape(parts, theta, float(log_posterior))
