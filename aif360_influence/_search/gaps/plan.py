"""Plan how far to move the decision boundary at each row, and which edits would move it so.

Changing the decision on a row costs accuracy by its margin m, and moves each rate by its lean.
The cheapest decisions that meet linear limits on the rates are therefore

    approve where cost(m) > leans @ prices,

with a price on each rate, found by solving the dual problem. Call ``leans @ prices`` the row's
*shift*. The edits then make the labels say what that rule says, near the rows that it changes.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from ..._actions import Action
from ..._tables.problem import Problem
from ..._utils.arrays import Floats, Mask
from ..guards import sparing_last_rows
from . import tuning
from .margins import Margins
from .rates import Rates


@dataclass(frozen=True)
class Request:
    """Changes in the rates, and last in the overall rate, must meet ``A @ changes <= b``.

    A limit that would take more than its greatest price is met only in part.
    """

    A: Floats
    b: Floats
    greatest_prices: Floats


@dataclass(frozen=True)
class Planner:
    """Plans for one set of training rows. ``queue`` orders like rows for a partial edit."""

    problem: Problem
    action: Action
    rates: Rates
    margins: Margins
    leans: Floats
    queue: Floats

    def prices(self, request: Request) -> Floats:
        """Minimise mean softplus(cost − leans @ Aᵀλ) + λ @ (b + A @ rates now), over λ ≥ 0."""
        costs, leans, shares = self._sample
        softness = tuning.PLAN_SOFTNESS
        room = request.b + request.A @ (shares * expit(costs / softness) @ leans)

        def dual(multipliers: Floats) -> tuple[float, Floats]:
            z = (costs - leans @ (multipliers @ request.A)) / softness
            value = softness * shares @ np.logaddexp(0, z) + multipliers @ room
            return float(value), room - request.A @ (shares * expit(z) @ leans)

        start, bounds = np.zeros(len(room)), Bounds(0, request.greatest_prices)
        options = {"maxiter": 100, "gtol": 2e-4, "ftol": 1e-10}
        found = minimize(dual, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return np.asarray(found.x @ request.A)

    def forecast(self, prices: Floats) -> Floats:
        """The change in each rate, and last in the overall rate, if the model follows the plan."""
        costs, leans, shares = self._sample
        before, after = expit(np.array([costs, costs - leans @ prices]) / tuning.PLAN_SOFTNESS)
        return np.asarray(shares * (after - before) @ leans)

    def mean_doses(self, prices: Floats) -> Floats:
        """The dose that each row needs on average, among rows like it that have its label."""
        shifts = self.shifts(prices)
        # Seen from the label that is to become rarer, every margin is to fall.
        side = np.where(shifts > 0, 1.0, -1.0)
        margins, boundary = side * self.margins.values, side * self.margins.boundary
        # The plan turns every decision whose margin is under this.
        turned = _margin_at(side * shifts)
        # A model smooths over a step, so a small shift with a wide clearance would overshoot.
        # Rows that are clear already are left alone.
        clearance = np.minimum(self.action.clearance, turned * (2 + turned))
        wanted = np.minimum(margins, np.maximum(tuning.SHARPENING * (margins - turned), -clearance))
        chances = expit(np.clip(boundary + np.array([margins, wanted]), -12, 12))
        has_rarer_label = self.problem.labels.favorable == (shifts > 0)
        return np.where(has_rarer_label, *self.action.dose_to_lower(*chances))

    def doses(self, prices: Floats) -> Floats:
        doses = self.mean_doses(prices) * self.problem.candidates
        if self.action.divisible:
            return np.where(np.abs(doses) < tuning.LEAST_DOSE, 0, doses)
        chosen = 1.0 * (doses > self._places(prices))
        return sparing_last_rows(chosen, self.action, self.problem, doses)

    def scores(self, prices: Floats, doses: Floats) -> Floats:
        """The dose, and among equal doses, how hard the row's label pulls against the plan."""
        pull = self.shifts(prices) * (self.problem.labels.favorable - self.margins.chances)
        return np.asarray(doses + np.tanh(pull) / 100)

    def shifts(self, prices: Floats) -> Floats:
        return np.asarray(self.leans @ prices[:-1] + prices[-1])

    def _places(self, prices: Floats) -> Floats:
        """Each row's place in the queue of like rows, of which only a share may need an edit.

        A row waits behind the others if the edit goes against its own group's way.
        """
        problem, shifts = self.problem, self.shifts(prices)
        favorable, chances = problem.labels.favorable, self.margins.chances
        of_label = np.maximum(np.where(favorable, chances, 1 - chances), 1e-6)
        waits, share_waiting = np.zeros(len(problem), bool), np.zeros(len(problem))
        for k, (members, label) in enumerate(zip(self._members, self.rates.labels, strict=True)):
            against = prices[k] * shifts < 0
            membership = self.leans[:, k] * np.average(members, weights=problem.weights)
            if label is not None:
                membership *= (favorable == label) / of_label
            waits |= against & members
            share_waiting += against * membership
        ahead = np.clip(1 - share_waiting, 0.01, 0.99)
        return np.where(waits, ahead + self.queue * (1 - ahead), self.queue * ahead)

    @cached_property
    def _members(self) -> Mask:
        return self.rates.members(self.problem)

    @cached_property
    def _sample(self) -> tuple[Floats, Floats, Floats]:
        rows = slice(None, None, 1 + len(self.problem) // tuning.PLANNING_ROWS)
        weights, margins = self.problem.weights[rows], self.margins.take(rows)
        leans = np.column_stack([self.leans[rows], np.ones(len(weights))])
        turned_to = np.where(margins.values > 0, 1 - margins.chances, margins.chances)
        shares = weights / weights.sum() * self.action.followed(turned_to)
        return _cost(margins.values), leans, shares


def _cost(margins: Floats) -> Floats:
    """Near the boundary the margin itself. It levels off, as one decision can cost only so much."""
    return np.asarray(tuning.GREATEST_COST * np.tanh(margins / tuning.GREATEST_COST))


def _margin_at(costs: Floats) -> Floats:
    """The inverse of ``_cost``."""
    return np.asarray(
        tuning.GREATEST_COST * np.arctanh(np.minimum(costs / tuning.GREATEST_COST, 0.9999))
    )
