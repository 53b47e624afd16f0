"""Linear forecasts of how edits to the training rows change the gaps between twins."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np
from scipy.linalg import orth
from scipy.special import expit

from ..._models.protocols import Trained
from ..._models.scoring import lead_over_twins
from ..._utils.arrays import Floats, systematic_sample
from .search import Round, Search
from .twins import INVERSE_TEMPERATURE, soft, space_of

if TYPE_CHECKING:
    from ..._models.keras.learner import TrainedNetwork

# A network's forecast reads this many pairs near the boundary, along this many directions besides
# the gaps themselves. With fewer, edits close the gaps that are watched by opening others.
FORECAST_PAIRS, DIRECTIONS = 2_000, 16
# How much a logistic regression's gaps count beside the network's, and its steps of training.
LOGISTIC_WEIGHT, LOGISTIC_STEPS = 0.4, 20
# Without gradients, a round takes this share of the labels' support for using the protected value.
# Trees drop a split well before all is gone, and the next round takes what stays.
SUPPORT_CUT = 0.5


@dataclass(frozen=True)
class Forecast:
    """A few components of the gaps: ``u`` now, and ``u + effects @ d`` after more sizes ``d``.

    A size of 1 for row i also adds ``rarer[i]`` to the log rate of the rarer decision.
    """

    u: Floats
    effects: Floats
    rarer: Floats

    def after(self, edit_sizes: Floats) -> Floats:
        return np.asarray(self.u + self.effects @ edit_sizes.astype(self.effects.dtype))

    def gains(self) -> Floats:
        """For each row, the first-order fall in ``‖u‖`` for a size of 1."""
        towards_zero = -self.u / (np.linalg.norm(self.u) or 1.0)
        return np.asarray(towards_zero.astype(self.effects.dtype) @ self.effects, np.float64)

    def joined(self, u: Floats, effects: Floats) -> Forecast:
        return Forecast(np.r_[self.u, u], np.vstack([self.effects, effects]), self.rarer)


def rarer_rate(search: Search, model: Trained) -> tuple[float, Floats]:
    """The soft rate of the decision that the first model made less often, in ``search.sample``,
    and the slopes of its logarithm in those rows' logits."""
    sign, weights = search.rarer_sign, search.observed.weights
    decisions = soft(sign * model.logits(search.sample)) + 1e-30
    rate = float(weights @ decisions)
    return rate, sign * INVERSE_TEMPERATURE * weights * decisions * (1 - decisions) / rate


def by_influence(search: Search, model: Trained) -> Forecast:
    """The length of ``u`` is the soft flip rate.

    One component lies along the gaps themselves, and the others along the ways in which the
    weights move them most, so that closing one gap does not open another unseen.
    """
    twins, rng = search.twins, search.rng
    attributor = cast("TrainedNetwork", model).attributor(rng, search.options.damping)
    logits = twins.logits(model)
    # A pair counts by how readily it flips: the slope of the soft decision between its members.
    low, high = np.sort(logits, axis=0).astype(np.float64)
    slopes = (soft(high + 1e-4) - soft(low)) / (high + 1e-4 - low)
    pairs, mass = systematic_sample(twins.weights * slopes + 1e-30, FORECAST_PAIRS, rng)
    people, roots = twins.members.take(np.r_[pairs, pairs + len(slopes)]), np.sqrt(mass)

    gaps = np.subtract(*logits[:, pairs])
    mixtures = roots * rng.normal(size=(DIRECTIONS, len(pairs)))
    shifts = attributor.shifts(people, np.hstack([mixtures, -mixtures]))
    spanning = roots * np.vstack([gaps, np.subtract(*np.hsplit(shifts, 2))])
    lengths = np.linalg.norm(spanning, axis=1, keepdims=True) + 1e-30
    basis = orth((spanning / lengths).T, rcond=1e-4).T * roots
    basis *= twins.soft_rates(logits).mean() / lengths[0]

    of_gaps = attributor.gradients(people, np.hstack([basis, -basis]))
    of_rarer = attributor.gradients(search.sample, rarer_rate(search, model)[1][None])
    effects = attributor.influence.responses(np.vstack([of_gaps, of_rarer]))
    effects = effects.astype(np.float32, copy=False)
    effects *= search.task.action.push(search.problem.labels.favorable, attributor.probabilities)
    return Forecast(basis @ gaps, effects[:-1], effects[-1].astype(np.float64))


def for_network(search: Search, latest: Round) -> Forecast:
    """The network's gaps, and a logistic regression's, so that edits serve linear models too."""
    from ..._models.keras.learner import NetworkLearner
    from ..._models.keras.mlp import MLP

    # The penalty of scikit-learn's LogisticRegression at its defaults.
    l2 = 1 / np.count_nonzero(search.problem.weights)
    learner = NetworkLearner(MLP(hidden_units=(), l2=l2, steps=LOGISTIC_STEPS))
    model = learner.fit(search.problem, search.edits(latest.edit_sizes), search.task.model_seed)
    forecast, linear = by_influence(search, latest.model), by_influence(search, model)
    return forecast.joined(LOGISTIC_WEIGHT * linear.u, LOGISTIC_WEIGHT * linear.effects)


def by_outputs(search: Search, latest: Round) -> Forecast:
    """For a model without gradients, such as boosted trees: a component for each attribute.

    Split a row's logit in two: its mean over the protected values, which a blind model could give,
    and the rest, ``g``. If the model could only scale the rest, to ``β g``, one Newton step from
    the blind logits, with probabilities ``p`` and weights ``w``, would choose

        β = Σ w (y − p) g / Σ w p (1 − p) g².

    That is linear in the labels and in the numerator's weights, so it says what each edit does.
    It is scaled so that 1 is the attribute's soft flip rate.
    """
    problem, model, action = search.problem, latest.model, search.task.action
    edits, logits = search.edits(latest.edit_sizes), model.logits(problem.table)
    labels, weights = problem.labels.favored[edits.codes], problem.weights * edits.factors
    favorable, leads = problem.labels.favorable, lead_over_twins(model.logits, problem).T
    rates, gaps, effects = search.twins.soft_rates(search.twins.logits(model)), [], []
    for attribute, lead, rate in zip(space_of(problem).protected, leads, rates, strict=True):
        codes = attribute.codes(problem.table.numbers)
        g = lead * (1 - np.bincount(codes, problem.weights)[codes] / problem.weights.sum())
        p = expit(logits - g)
        slopes = g / (weights @ (p * (1 - p) * g**2) or np.inf)
        # A model that has learnt its rows by heart, or stopped short, has β over 1.
        gaps.append(rate * SUPPORT_CUT * max(1.0, weights @ ((labels - p) * slopes)))
        # Trees wall off a new label that defies its neighbours, so it counts for less. This
        # leaves the push of a removal or a weight, which is p − y, as it is.
        push = action.push(favorable, p)
        push = np.sign(push) * np.sqrt(push * (p - favorable))
        effects.append(rate * problem.weights * push * slopes)
    # Roughly, a rare label that is lost takes one rare decision along.
    sign = search.rarer_sign
    responses = sign * problem.weights / (problem.weights @ (favorable == (sign > 0)))
    rarer = action.push(favorable, expit(logits)) * responses
    return Forecast(np.array(gaps), np.array(effects, np.float32), rarer)
