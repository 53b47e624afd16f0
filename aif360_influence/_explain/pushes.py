"""The pushes of training rows on a fitted model's scores, checked by training it again."""

from __future__ import annotations

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, cast

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from .._models.adapter import FittedModel
from .._models.attribution import Tracer, own_tracer
from .._models.columns import input_for, parameters_of, unwrap
from .._models.cutoff import CutoffClassifier
from .._models.protocols import Learner
from .._tables.frames import names_of
from .._tables.problem import Edits, Problem
from .._tables.table import Table
from .._utils.alerts import argument, warn
from .._utils.arrays import Floats, Ints
from .._utils.isolation import single_blas_thread
from ..exceptions import ModelWarning

# The check trains the model without the rows that push so many people most, so many for each.
_PROBES = 10
_ROWS_PER_PROBE = 20
# Where training does not repeat itself, a decision must turn from so many seeds.
_SEEDS = 3
# More of the rows than this are not "few".
_MOST_REMOVED = 0.1
# Two models are alike if their scores of so many rows differ by under this share of their spread.
COMPARED_ROWS, _SAME_MODEL = 200, 0.02


class Check(NamedTuple):
    """Retraining moved ``agreed`` of ``people`` as forecast, and ``scale`` times as far in all."""

    scale: float
    agreed: int
    people: int


@dataclass(frozen=True, eq=False)
class Explainer:
    """A ``model`` that learnt the labels ``edits.codes`` with the weights ``edits.factors``.

    ``learner`` trains it again, and is ``None`` if nothing can. For a ``CutoffClassifier``, that
    and the pushes are about the estimator within. Pushes on an amount are always upwards.
    """

    model: Any
    learner: Learner | None
    problem: Problem
    edits: Edits
    seed: int

    @classmethod
    def of(
        cls, model: Any, learner: Learner | None, problem: Problem, edits: Edits, seed: int
    ) -> Self:
        labels = problem.labels
        if problem.amounts is not None:
            labels = replace(labels, favored=np.array([False, True]))
        return cls(
            model,
            learner,
            replace(problem, labels=labels, weights=np.ones(len(problem))),
            edits,
            seed,
        )

    @cached_property
    def decider(self) -> FittedModel:
        return FittedModel.of(self.model, self.problem.labels, self.seed)

    @cached_property
    def scorer(self) -> FittedModel:
        model = self.decider.model
        return (
            self._fitted(model.estimator) if isinstance(model, CutoffClassifier) else self.decider
        )

    def pushes(self, people: Table, slopes: Floats) -> Floats:
        """For each training row, how far ``slopes @ scores(people)`` would fall without it."""
        # A forecast that retraining does not bear out is left at its size, and the note says so.
        scale = self.check.scale if self.check and self.check.scale > 0 else 1.0
        return scale * self._unscaled(people, slopes)

    @cached_property
    def tracer(self) -> Tracer:
        model, problem, edits = self.scorer.model, self.problem, self.edits
        inner, X = unwrap(model, input_for(model, problem.table))
        favored, y = problem.labels.favored, self._targets
        own = own_tracer(inner, X, y, edits.factors) if len(favored) == 2 else None
        if own is None:
            return self._by_gradients(inner)
        # Such a step reads the labels, which the classifier's own loss does not show.
        reads_labels = any(
            hasattr(step, "fit_resample") or hasattr(step, "target_mean_")
            for step in parameters_of(model).values()
        )

        def pushes(people: Table, slopes: Floats) -> Floats:
            given = unwrap(model, input_for(model, people))[1]
            return own.pushes(given, slopes if favored[1] else -slopes)

        return Tracer(pushes, own.through, own.exact and not reads_labels)

    @cached_property
    def check(self) -> Check | None:
        """Train without the rows that raise some people's scores, and then those that lower them.

        Half of the people count the other way round, so that what moves everyone cancels.
        """
        if self.tracer.exact or self.learner is None:
            return None
        rng, table = np.random.default_rng(self.seed), self.problem.table
        count = min(_PROBES * _ROWS_PER_PROBE, int(_MOST_REMOVED * len(table)))
        sample = rng.permutation(np.flatnonzero(self.edits.factors))[: 5 * _PROBES]
        if self.problem.amounts is None:
            sample = sample[np.argsort(np.abs(self.scorer.logits(table.take(sample))))]
        probes = sample[: max(4, count // _ROWS_PER_PROBE)]
        people, slopes = table.take(probes), np.resize([1.0, -1.0], len(probes))
        pushes = self._unscaled(people, slopes)
        pushes[probes] = 0
        order = np.argsort(pushes)
        ends = order[:count], order[::-1][:count]
        forecast = pushes[ends[1]].sum() - pushes[ends[0]].sum()
        if not (forecast > 0 and all(map(self._leaves_every_class, ends))):
            return None
        high, low = (self._fitted(self._without(rows, self.seed)).logits(people) for rows in ends)
        moves = slopes * (high - low)
        return Check(moves.sum() / forecast, int(np.sum(moves > 0)), len(moves))

    def check_rows(self) -> None:
        """Warn of rows that a linear model did not learn from. With one optimum, that shows."""
        is_linear = hasattr(unwrap(self.scorer.model)[0], "coef_")
        if self.learner is None or not (is_linear and self.tracer.exact):
            return
        again = self._fitted(self._without(np.arange(0), self.seed))
        rows = self.problem.table.take(slice(COMPARED_ROWS))
        own = self.scorer.logits(rows)
        if np.abs(own - again.logits(rows)).mean() > _SAME_MODEL * own.std():
            message = (
                "Trained again on X and y, the model comes out otherwise, so these pushes are not "
                f"its own. Give the rows and the {argument('sample_weight')} that it learnt from."
            )
            warn(ModelWarning(message))

    def overturning(self, person: Table) -> Ints | None:
        """Few rows without which the person gets the other decision, those that push most first.

        Their number is doubled until the decision turns, and then halved back towards the least.
        """
        if self.problem.amounts is not None:
            raise ValueError("An amount is no decision to overturn. See towards and against.")
        approved, nothing = self.decider.decide(person)[0], np.arange(0)
        pushes = self.pushes(person, np.array([1.0 if approved else -1.0]))
        most = min(int(np.sum(pushes > 0)), max(10, int(_MOST_REMOVED * len(pushes))))
        order, score = np.argsort(-pushes, kind="stable")[:most], self.scorer.logits(person)[0]
        again = self._fitted(self._without(nothing, self.seed)).logits(person)[0]
        seeds = self.seed + np.arange(1 if abs(again - score) < 1e-3 else _SEEDS)

        def turns(rows: Ints) -> bool:
            models = (self._deciding(self._without(rows, int(seed))) for seed in seeds)
            return self._leaves_every_class(rows) and all(
                each.decide(person)[0] != approved for each in models
            )

        if len(seeds) > 1 and turns(nothing):
            raise ValueError(
                "Trained again on all the rows, the model already decides the other way for this "
                "person. Give the rows and weights that it was trained on, and fix its seed."
            )
        too_few, enough = 0, min(most, 1 + int(np.searchsorted(pushes[order].cumsum(), abs(score))))
        while not turns(order[:enough]):
            if enough == most:
                return None
            too_few, enough = enough, min(2 * enough, most)
        while enough - too_few > max(1, enough / 10):
            middle = (too_few + enough) // 2
            too_few, enough = (too_few, middle) if turns(order[:middle]) else (middle, enough)
        return order[:enough]

    @cached_property
    def _as_trained_on(self) -> Problem:
        """Without any columns that the model leaves aside. A fresh copy would learn from them."""
        table = self.problem.table
        X = input_for(self.scorer.model, table)
        is_whole = X is table.given or names_of(X) == list(table.schema.columns)
        return self.problem if is_whole else replace(self.problem, table=Table.read(X), space=None)

    def _unscaled(self, people: Table, slopes: Floats) -> Floats:
        with single_blas_thread():
            return self.tracer.pushes(people, slopes)

    def _by_gradients(self, inner: Any) -> Tracer:
        from .._models.keras.learner import STAND_IN, attributor_within

        problem, edits, rng = self.problem, self.edits, np.random.default_rng(self.seed)
        own = attributor_within(self.scorer.model, problem, edits, rng, None)
        if own is None and problem.amounts is not None:
            return self._by_trees()
        attributor = own or STAND_IN.fit(problem, edits, self.seed).attributor(rng)
        # To first order, leaving a row out does what moving its label to the model's output would.
        y = problem.labels.favored[edits.codes] if problem.amounts is None else self._targets
        moves = edits.factors * (y - attributor.probabilities)
        return Tracer(
            lambda people, slopes: moves * attributor.responses(people, slopes[None])[0],
            "the network's gradients" if own else "a network that stands in for the model",
            # We know what an MLP minimises, and L-BFGS takes it there.
            exact=own is not None and getattr(inner, "solver", None) == "lbfgs",
        )

    def _by_trees(self) -> Tracer:
        X, y, weights = self.problem.table.numbers, self._targets, self.edits.factors
        trees = HistGradientBoostingRegressor(max_leaf_nodes=8, early_stopping=False).fit(X, y)
        own = cast(Tracer, own_tracer(trees, X, y, weights))
        return Tracer(
            lambda people, slopes: own.pushes(people.numbers, slopes),
            "trees that stand in for the model",
        )

    @property
    def _targets(self) -> Floats:
        """Each row's amount, or the number of its class."""
        return 1.0 * (
            self.edits.codes if self.problem.amounts is None else self.edits.labels(self.problem)
        )

    def _leaves_every_class(self, rows: Ints) -> bool:
        codes, weights = self.edits.codes, self.edits.factors
        left = np.delete(codes, rows)[np.delete(weights, rows) > 0]
        return len(np.unique(left)) == len(np.unique(codes[weights > 0]))

    def _without(self, rows: Ints, seed: int) -> Any:
        if self.learner is None:
            raise ValueError(
                "This model cannot be trained again, so no rows can be shown to overturn its "
                "decision. Give a classifier that is not frozen, or a Keras model with its recipe, "
                "as keras.wrappers.SKLearnClassifier."
            )
        factors = self.edits.factors.copy()
        factors[rows] = 0
        return self.learner.fit(
            self._as_trained_on, replace(self.edits, factors=factors), seed
        ).model

    def _deciding(self, retrained: Any) -> FittedModel:
        """A retrained model, at the cut-off that the given one has."""
        if not isinstance(self.model, CutoffClassifier):
            return self._fitted(retrained)
        model = copy.copy(self.model)
        model.estimator = retrained
        return self._fitted(model)

    def _fitted(self, model: Any) -> FittedModel:
        return FittedModel.of(model, self.problem.labels, self.seed)
