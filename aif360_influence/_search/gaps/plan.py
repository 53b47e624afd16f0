"""Decide the chance that each row should get, and the edits that teach it to a model.

At one cut-off, the most accurate decisions that keep linear limits on the rates approve the rows
with the highest

    merit − leans @ prices,

with a price on each rate, found by solving the dual problem. How far that is past the cut-off is
a row's *margin*. Its wanted chance lies above the chance at each cut-off that approves it, and
below the chance at each that does not, so the wanted chances stay near the true rates.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from ..._actions import Action
from ..._tables.problem import Problem
from ..._types.scores import thresholds
from ..._utils.arrays import Floats
from ..guards import sparing_last_rows
from ..tilting import LEAST_CHANCE, tilt
from . import tuning
from .chances import Chances


@dataclass(frozen=True)
class Request:
    """At one cut-off, the forecast rates must meet ``A @ rates <= b`` with ``share`` approved.

    A limit that would take more than its greatest price is met only in part.
    """

    A: Floats
    b: Floats
    share: float
    greatest_prices: Floats


@dataclass(frozen=True)
class Rule:
    """What a plan applies, to any rows.

    For each cut-off it has ``prices`` on the rates, and a share to approve. ``offsets`` are the
    log-odds to take from each protected level, as ``effects_by_level`` for each split's model; a
    plan takes their mean. At ``strength`` 0 the rule changes nothing.
    """

    prices: Floats
    shares: Floats
    offsets: Floats
    strength: float = 1.0
    held_back: bool = False

    def cheapened(self, factor: float) -> Rule:
        return replace(self, prices=factor * self.prices)

    def scaled(self, factor: float) -> Rule:
        return replace(self, strength=factor * self.strength)


@dataclass(frozen=True)
class Plan:
    """For one set of training rows, and the falling shares that the cut-offs approve."""

    problem: Problem
    action: Action
    chances: Chances
    leans: Floats
    shares: Floats

    @property
    def unpriced(self) -> Rule:
        """The rule that gives each row its merit."""
        prices = np.zeros((len(self.shares), self.leans.shape[1]))
        return Rule(prices, self.shares, np.zeros((1, 0, 0)))

    def prices(self, request: Request) -> Floats:
        """Minimise mean softplus(merit − leans @ Aᵀλ − θ) + λ @ b + θ × share, over λ ≥ 0 and θ."""
        merit, leans, weights = self.chances.merit[self._some], self._leans, self._weights
        cut = thresholds(merit, weights, np.array([request.share]))[0]
        softness = _softness(cut)
        lead, limits = (merit - cut) / softness, np.append(request.b, request.share)

        def dual(at: Floats) -> tuple[float, Floats]:
            z = lead - leans @ (at[:-1] @ request.A) - at[-1]
            approved = weights * expit(z)
            got = np.append(request.A @ (approved @ leans), approved.sum())
            return float(weights @ np.logaddexp(0, z) + at @ limits), limits - got

        bounds = [*((0, most / softness) for most in request.greatest_prices), (None, None)]
        options = {"maxiter": 200, "gtol": 2e-4, "ftol": 1e-12}
        found = minimize(dual, 0 * limits, jac=True, bounds=bounds, options=options)
        return np.asarray(softness * found.x[:-1] @ request.A)

    def forecast(self, rule: Rule) -> Floats:
        """Each rate and last the share approved, if a model follows the rule: (cut-offs, rates)."""
        margins = self._margins(rule, self._merit(rule), self._some)
        softness = _softness(thresholds(self.chances.merit[self._some], self._weights, self.shares))
        rates = (self._weights[:, None] * expit(margins / softness)).T @ self._leans
        return np.column_stack([rates, self._approved(rule)])

    def forecast_loss(self, rule: Rule) -> float:
        """The AUC that the wanted chances lose, if labels follow the recorded ones."""
        chances = self.chances.recorded[self._some]
        good, bad = self._weights * chances, self._weights * (1 - chances)
        orders = np.argsort([chances, self.wanted(rule, self._some)], axis=1, kind="stable")
        before, after = (good[order] @ np.cumsum(bad[order]) for order in orders)
        return float((before - after) / (good.sum() * bad.sum()))

    def wanted(self, rule: Rule, rows: slice = slice(None)) -> Floats:
        """The chances that a model should learn. Without prices, they are the rows' merit."""
        everyone = self._merit(rule)
        merit, margins = everyone[rows], self._margins(rule, everyone, rows)
        cuts = thresholds(everyone[self._some], self._weights, self.shares)
        # Between two cut-offs, a row rises as far as a straight line between its margins is over 0.
        above, sizes = np.maximum(margins, 0), np.abs(margins) + 1e-15
        parts = (above[:, :-1] + above[:, 1:]) / (sizes[:, :-1] + sizes[:, 1:])
        wanted = cuts[0] + parts @ np.diff(cuts)
        wanted += _beyond(cuts[-1], merit, margins[:, -1])
        wanted -= _beyond(1 - cuts[0], 1 - merit, -margins[:, 0])

        wanted = _spread_out(wanted, merit, everyone[self._some], self.shares)
        wanted = wanted.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
        # At one cut-off most rows keep their merit, and a model needs the others' steep margins.
        drift = _drift(wanted, merit) if len(cuts) > 1 else 0
        return np.asarray(expit(logit(wanted) - drift - self._offsets(rule, rows)))

    def doses(self, rule: Rule) -> Floats:
        wanted, chances = self.wanted(rule), self.chances.recorded
        doses = tilt(self.problem, self.action, chances, wanted)
        return sparing_last_rows(doses, self.action, self.problem, np.abs(wanted - chances))

    def blame(self, rule: Rule, doses: Floats) -> Floats:
        """The dose, and among equal doses, how hard the row's label pulls against the plan."""
        chances = self.chances.recorded
        pull = (chances - self.wanted(rule)) * (self.problem.labels.favorable - chances)
        return np.asarray(doses + pull / 100)

    def _merit(self, rule: Rule) -> Floats:
        recorded = self.chances.recorded
        return recorded + rule.strength * (self.chances.merit - recorded)

    def _offsets(self, rule: Rule, rows: slice) -> Floats | float:
        if not rule.offsets.size:
            return 0.0
        lines = rule.strength * rule.offsets.mean(axis=0)
        by_level = lines[:, 0] + self.problem.table.numbers[rows] @ lines[:, 1:].T
        return np.asarray(np.sum(self.chances.levels[rows] * by_level, axis=1))

    def _approved(self, rule: Rule) -> Floats:
        return self.shares + rule.strength * (rule.shares - self.shares)

    def _margins(self, rule: Rule, merit: Floats, rows: slice) -> Floats:
        """Of shape (rows, cut-offs)."""
        prices = rule.strength * rule.prices.T
        planned = merit[self._some, None] - self._leans @ prices
        each = zip(planned.T, self._approved(rule)[:, None], strict=True)
        cuts = np.concatenate([thresholds(values, self._weights, share) for values, share in each])
        return np.asarray(merit[rows, None] - self.leans[rows] @ prices - cuts)

    @cached_property
    def _some(self) -> slice:
        return slice(None, None, 1 + (len(self.problem) - 1) // tuning.PLANNING_ROWS)

    @cached_property
    def _leans(self) -> Floats:
        return np.ascontiguousarray(self.leans[self._some])

    @cached_property
    def _weights(self) -> Floats:
        return self.problem.weights[self._some] / self.problem.weights[self._some].sum()


def _softness(cuts: Floats) -> Floats:
    return tuning.SOFTNESS * cuts * (1 - cuts)


def _beyond(cut: float, merit: Floats, margins: Floats) -> Floats:
    """How far above the highest cut-off each wanted chance lies.

    Rows whose merit is well above it keep that. The others rise steeply with their margins, and
    no further than their shifts are worth, so that a light repair makes light edits.
    """
    width, lead = expit(logit(cut) + tuning.FADING) - cut, merit - cut
    steep = tuning.SHARPENING * np.maximum(margins, 0)
    faded = np.maximum(width, lead) * steep / (steep + np.maximum(width - lead, 0) + 1e-15)
    most = np.maximum(lead, 0) + tuning.SHARPENING * np.maximum(margins - lead, 0)
    return np.asarray(np.minimum(faded, most))


def _spread_out(wanted: Floats, merit: Floats, sample: Floats, shares: Floats) -> Floats:
    """Move the wanted chances apart where a ``sample`` of the merits lie too close together for a
    model to learn a new order from them. The further rows are to move, the more room they need.

    Only the order near the cut-offs matters, and raising small chances takes many edits.
    """
    ranks = np.linspace(0, 1, 21)
    levels, firsts = np.unique([0, *np.quantile(sample, ranks[1:-1]), 1], return_index=True)
    before, after = np.interp([merit, wanted], levels, ranks[firsts])
    slope = tuning.SPREADING * min(np.abs(after - before).mean() / tuning.FAR_MOVE, 1)
    near = ranks[firsts].clip(1 - shares[0] - tuning.NEAR_RANKS, 1 - shares[-1] + tuning.NEAR_RANKS)
    steps = np.maximum(np.diff(levels), slope * np.diff(near))
    return np.asarray(np.interp(wanted, levels, np.append(0, steps.cumsum()) / steps.sum()))


def _drift(wanted: Floats, merit: Floats) -> Floats:
    """The log-odds to take from the wanted chances, as a new order tells labels apart less well.

    In each tenth of them, that is a part of their distance from the rows' mean merit.
    """
    tenths = np.array_split(np.argsort(wanted, kind="stable"), min(10, len(wanted)))
    said, true = (np.array([each[rows].mean() for rows in tenths]) for each in (wanted, merit))
    true = np.maximum.accumulate(true).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    drift = (logit(said) - logit(true)) / 2
    return np.asarray(np.interp(wanted, said, drift.clip(-tuning.DRIFT, tuning.DRIFT)))
