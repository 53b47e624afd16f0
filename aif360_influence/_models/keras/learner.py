"""A network as a Learner. It supplies its own influence."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import keras
import numpy as np
from sklearn.base import clone

from ..._tables.problem import Edits, Problem
from ..._tables.table import Table
from ..._utils.arrays import Floats, Ints, Mask
from ..._utils.checks import listing
from ..columns import input_for, unwrap
from .architecture import Blueprint, KerasClassifier, blueprint_of
from .classifier import NetworkClassifier
from .fitting import Fit, class_factors, fit_network, train_penalised, warn_if_constant
from .influence import Influence
from .mlp import MLP
from .model_network import ModelNetwork, flat_weights
from .network import Examples, Network
from .wrapped import ByRecipe

DAMPING = 1e-3
# A recipe of so many epochs stops short of any optimum, so flat directions hardly move. With the
# usual damping, the rows that seem to push most move a retrained network half as far.
RECIPE_DAMPING = 3e-2


@dataclass(frozen=True)
class NetworkLearner:
    """A user's own network must see every column. One that only helps a search need not."""

    template: NetworkClassifier
    needs_every_column: bool = False
    differentiable = True

    @property
    def takes_any_order(self) -> bool:
        """Whether the columns' positions mean nothing to the architecture."""
        return self.template._recipe().takes_any_order  # noqa: SLF001

    def fit(self, problem: Problem, edits: Edits, seed: int) -> TrainedNetwork:
        if problem.amounts is not None:
            raise ValueError(
                "This network would be trained to predict classes. For an amount, give it with its "
                "loss and its recipe, as keras.wrappers.SKLearnRegressor(model, fit_kwargs=...)."
            )
        if self.needs_every_column:
            problem.table.check_all_encoded()
        recipe = self.template._recipe()  # noqa: SLF001
        rows = _edited(problem.table.numbers, problem, edits)
        recipe.network(rows.X.shape[1]).check_suits(len(problem.labels.classes))
        fit = fit_network(recipe, rows, _class_factors(recipe.class_weight, problem, edits), seed)
        return TrainedNetwork(self.template, fit, problem, edits, seed)


@dataclass(frozen=True)
class TrainedNetwork:
    """A network trained with ``edits``. ``fit`` gives its logits and inputs for plain numbers."""

    template: NetworkClassifier
    fit: Fit
    problem: Problem
    edits: Edits
    seed: int
    gives_probabilities = True

    @cached_property
    def model(self) -> NetworkClassifier:
        labels, table = self.problem.labels, self.problem.table
        warn_if_constant(self.fit, table.numbers)
        positive = labels.classes[labels.favored]
        model = clone(self.template).set_params(pos_label=positive[0], seed=self.seed)
        model._holding(self.fit, labels.classes, positive[0])  # noqa: SLF001
        model.schema_, columns = table.schema, table.schema.columns
        model.n_features_in_ = len(columns)
        if columns != tuple(map(str, range(len(columns)))):
            model.feature_names_in_ = np.array(columns, object)
        if len(labels.classes) > 2:
            model.pos_label_ = positive
            model.heads_ = self._heads(labels.favored) | self._heads(~labels.favored)
        return model

    def logits(self, table: Table) -> Floats:
        return self.fit.logits(table.numbers)

    scores = logits

    def decide(self, table: Table) -> Mask:
        return self.logits(table) > 0

    def attributor(
        self, rng: np.random.Generator, damping: float | None = None
    ) -> NetworkAttributor:
        fit, weights = self.fit, self._class_weighted()
        parts = fit.network, fit.theta, lambda table: fit.inputs(table.numbers), fit.l2, weights
        return NetworkAttributor(*parts, self.problem, self.edits, rng, damping)

    def moved_to(self, problem: Problem, edits: Edits, columns: Ints | None) -> TrainedNetwork:
        """This network for the same rows in another order. It was trained on ``X[:, columns]``."""
        fit = self.fit if columns is None else self.fit.with_inputs(np.argsort(columns))
        return replace(self, fit=fit, problem=problem, edits=edits)

    def _heads(self, side: Mask) -> dict[int, Floats | None]:
        """For each of these classes that has weight, a network that tells it from the others."""
        codes, weights = self.edits.codes, self._class_weighted() * self.edits.factors
        rows = np.flatnonzero(side[codes] & (weights > 0))
        heads: dict[int, Floats | None] = dict.fromkeys(np.unique(codes[rows]).tolist())
        X = self.fit.inputs(self.problem.table.numbers[rows])
        for code in heads if len(heads) > 1 else ():
            examples = Examples(X, 1.0 * (codes[rows] == code), weights[rows])
            rng = np.random.default_rng(self.seed)
            heads[code] = train_penalised(self.fit.recipe, examples, rng)[0]
        return heads

    def _class_weighted(self) -> Floats:
        return self.problem.weights * _class_factors(
            self.fit.recipe.class_weight, self.problem, self.edits
        )


class NetworkAttributor:
    """Influence by GradientTape. ``inputs`` gives a table's rows as the network takes them."""

    def __init__(
        self,
        network: Network,
        theta: Floats,
        inputs: Callable[[Table], Floats],
        l2: float,
        weights: Floats,
        problem: Problem,
        edits: Edits,
        rng: np.random.Generator,
        damping: float | None,
    ) -> None:
        self.influence = Influence(
            network,
            theta,
            inputs(problem.table),
            weights,
            l2=l2,
            damping=damping or DAMPING,
            factors=edits.factors,
            rng=rng,
            squared_loss=problem.amounts is not None,
        )
        self.inputs, self.probabilities = inputs, self.influence.probabilities

    def gradients(self, queries: Table, slopes: Floats) -> Floats:
        """Those of the k sums ``slopes @ logits(queries)``, in the weights."""
        return self.influence.network.pull_back(self.influence.theta, self.inputs(queries), slopes)

    def responses(self, queries: Table, slopes: Floats) -> Floats:
        return self.influence.responses(self.gradients(queries, slopes))

    def shifts(self, queries: Table, slopes: Floats) -> Floats:
        """How the queries' logits move along the gradients of ``slopes @ logits(queries)``."""
        network, theta = self.influence.network, self.influence.theta
        return network.push_forward(theta, self.inputs(queries), self.gradients(queries, slopes))


def attributor_within(
    model: Any, problem: Problem, edits: Edits, rng: np.random.Generator, damping: float | None
) -> NetworkAttributor | None:
    """For the network that a fitted model is, or that its Pipeline ends in. Otherwise ``None``."""

    def given(table: Table) -> Any:
        return unwrap(model, input_for(model, table))[1]

    labels, first = problem.labels, problem.table.take(slice(2))
    inner, rows = unwrap(model, input_for(model, first))
    if isinstance(inner, ByRecipe):
        own = ModelNetwork(inner.model_, rows.shape[1], labels.favored)
        own.is_probability &= problem.amounts is None
        network: Network = own
        theta, l2, damping = flat_weights(inner.model_), 0.0, damping or RECIPE_DAMPING
        by_code = (inner.fit_kwargs or {}).get("class_weight") or {}
        class_weight = {label: by_code.get(code, 1) for code, label in enumerate(labels.classes)}

        def inputs(table: Table) -> Floats:
            return np.asarray(given(table), network.dtype)

    elif isinstance(inner, NetworkClassifier) and (fit := inner._fit_for(labels.favored)):  # noqa: SLF001
        network, theta, l2, class_weight = fit.network, fit.theta, fit.l2, fit.recipe.class_weight

        def inputs(table: Table) -> Floats:
            return fit.inputs(inner._numbers(given(table)))  # noqa: SLF001

    else:
        return None
    weights = problem.weights * _class_factors(class_weight, problem, edits)
    return NetworkAttributor(network, theta, inputs, l2, weights, problem, edits, rng, damping)


def _edited(X: Floats, problem: Problem, edits: Edits) -> Examples:
    y, weights = problem.labels.favored[edits.codes], problem.weights * edits.factors
    if not (weights[y].any() and weights[~y].any()):
        left = problem.labels.classes[np.unique(edits.codes[weights > 0])]
        raise ValueError(
            f"The rows that have weight hold only the labels {listing(left, 6)}. A network needs "
            "both favourable and unfavourable ones."
        )
    return Examples(X, 1.0 * y, weights)


def _class_factors(class_weight: Any, problem: Problem, edits: Edits) -> Floats:
    weights = problem.weights * edits.factors
    return class_factors(class_weight, problem.labels.classes, edits.codes, weights)


# It stands in for a model that has no gradients.
STAND_IN = NetworkLearner(MLP())


def network_learner(model: Any, n_features: int) -> NetworkLearner | None:
    """The learner for ``None``, an MLP or a Keras model; for anything else, ``None``."""
    if model is None:
        model = MLP()
    if isinstance(model, keras.Model):
        model = blueprint_of(model, n_features)
    if isinstance(model, Blueprint):
        model = KerasClassifier(model)
    if not isinstance(model, NetworkClassifier):
        return None
    model._recipe()  # refuses bad options now, before any training  # noqa: SLF001
    return NetworkLearner(model, needs_every_column=True)
