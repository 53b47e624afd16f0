"""Ask any fitted model for decisions and scores, whether the user trained it or we did."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._tables.problem import Labels, Problem
from .._tables.table import Table
from .._utils.arrays import Floats, Mask
from .._utils.checks import listing
from .._utils.isolation import global_seed, root_logger_untouched
from .columns import class_probabilities, gives_margins, input_for, layers_of, with_our_wrappers

# The log-odds that stand for a probability of 1: finite, and above those of any other float.
CERTAIN = -float(np.log(np.finfo(float).tiny))
# Searches take differences of log-odds, which a few near-certain rows would swamp.
GREATEST_LOGIT = float(logit(0.999))
# The classifiers of these modules predict their likeliest class, so one pass gives both answers.
_PREDICT_THE_LIKELIEST = re.compile(
    r"lightgbm|xgboost|sklearn\.(calibration|tree|neural_network|linear_model\._logistic"
    r"|ensemble\._(forest|gb|hist|voting))"
)


@dataclass(frozen=True)
class FittedModel:
    """A classifier gives labels. A Keras model or a function gives the favourable probability.

    ``favors(labels, subject)`` marks the favourable labels, and refuses unknown ones. ``classes``
    stands in for a missing ``classes_``. Each call starts from ``seed``, so a model that draws
    random numbers draws the same ones for a table and for its twins. It holds no rows.
    """

    model: Any
    favors: Callable[[Any, str], Mask]
    classes: Any
    seed: int

    @classmethod
    def of(cls, model: Any, labels: Labels, seed: int) -> FittedModel:
        if labels.median is not None:
            past = partial(_past, labels.sign, labels.median)
            return FittedRegressor(with_our_wrappers(model), past, (), seed)
        if is_keras(model) and labels.favored.tolist() != [False, True]:
            raise ValueError(
                f"A Keras model does not say which of {listing(labels.classes, 6)} its output is "
                "for. Give a function of X that returns the probability of a favourable label, "
                "such as lambda X: 1 - model.predict(X)."
            )
        coding = replace(labels, codes=np.arange(0))
        return cls(with_our_wrappers(model), partial(favored, coding), labels.classes, seed)

    def __post_init__(self) -> None:
        if isinstance(self.model, type) or not (self.gives_labels or callable(self.model)):
            raise TypeError(
                f"The model is a {self._name}, which has no predict. Give a fitted "
                "classifier, a Keras model or a function."
            )
        if is_keras(self.model):
            from .keras.runtime import check_eager

            check_eager(self.model)

    @property
    def gives_labels(self) -> bool:
        return _predicts(self.model) and not is_keras(self.model)

    @property
    def gives_probabilities(self) -> bool:
        return not self.gives_labels or hasattr(self.model, "predict_proba")

    def predict(self, table: Table, **keywords: Any) -> NDArray[Any]:
        return np.ravel(self._ask("predict", table, keywords))

    def decide(self, table: Table, **keywords: Any) -> Mask:
        """Whether the model's own ``predict`` favours each row, wherever it cuts its scores."""
        if not self.gives_labels:
            return self.probabilities(table) > 0.5
        if (log_odds := self._log_odds(table)) is not None:
            return log_odds > 0
        if self.gives_probabilities and _predicts_the_likeliest(self.model):
            return self._probabilities(table, keywords)[1].copy()
        return self.favors(self.predict(table, **keywords), f"{self._name} predicts")

    def probabilities(self, table: Table, **keywords: Any) -> Floats:
        """The probability of a favourable label; 0 or 1 from a model that gives none."""
        if not self.gives_labels:
            # A network takes only numbers, so text and blanks reach it in our encoding.
            return self._called(table.numbers if is_keras(self.model) else table.given, len(table))
        if not self.gives_probabilities:
            return 1.0 * self.decide(table, **keywords)
        return np.minimum(self._probabilities(table, keywords)[0], 1)

    def scores(self, table: Table) -> Floats:
        """In the model's own order: log-odds or, failing those, its ``decision_function``."""
        if (log_odds := self._log_odds(table)) is not None:
            return log_odds
        if self.gives_probabilities or not hasattr(self.model, "decision_function"):
            return np.asarray(logit(self.probabilities(table)).clip(-CERTAIN, CERTAIN))
        columns, good = self._by_class("decision_function", table, {})
        return np.asarray(columns[:, good].max(axis=1) - columns[:, ~good].max(axis=1))

    def logits(self, table: Table) -> Floats:
        return self.scores(table).clip(-GREATEST_LOGIT, GREATEST_LOGIT)

    @property
    def _name(self) -> str:
        return type(self.model).__name__

    @property
    def _favorable(self) -> Mask:
        classes = np.asarray(getattr(self.model, "classes_", self.classes))
        return self.favors(classes, "The classifier's classes are")

    @cached_property
    def _latest(self) -> WeakKeyDictionary[Table, tuple[Floats, Mask]]:
        """The answers for the table that was last asked about, for as long as it lives."""
        return WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.favors, self.classes, self.seed)

    def _log_odds(self, table: Table) -> Floats | None:
        """Our own networks state them, and need no second encoding of the table."""
        is_ours = hasattr(type(self.model), "_log_odds")
        return self.model._log_odds(table, self._favorable) if is_ours else None  # noqa: SLF001

    def _probabilities(self, table: Table, keywords: dict[str, Any]) -> tuple[Floats, Mask]:
        """That of a favourable label, and whether the likeliest label is one."""
        if keywords or (answers := self._latest.get(table)) is None:
            columns, good = self._by_class("predict_proba", table, keywords)
            answers = columns @ good, good[columns.argmax(axis=1)]
            self._latest.clear()
            self._latest.update({} if keywords else {table: answers})
        return answers

    def _ask(self, method: str, table: Table, keywords: dict[str, Any]) -> Any:
        with global_seed(self.seed), root_logger_untouched():
            X = input_for(self.model, table)
            if method == "predict_proba":
                return class_probabilities(self.model, X, **keywords)
            return getattr(self.model, method)(X, **keywords)

    def _by_class(self, method: str, table: Table, keywords: dict[str, Any]) -> tuple[Floats, Mask]:
        """A column for each class, and which of them are favourable."""
        classes = np.asarray(getattr(self.model, "classes_", self.classes))
        good = self._favorable
        columns = np.asarray(self._ask(method, table, keywords), np.float64)
        if method == "decision_function" and columns.ndim == 1:
            columns = np.column_stack([np.zeros(len(columns)), columns])
        if columns.shape != (len(table), len(classes)):
            raise ValueError(
                f"{self._name}.{method} returned shape {columns.shape} for {len(table)} rows. "
                f"Return a column for each of {listing(classes)}, in that order."
            )
        return columns, good

    def _called(self, X: Any, rows: int) -> Floats:
        def call() -> Floats:
            with global_seed(self.seed), root_logger_untouched():
                return np.asarray(self.model(X), np.float64)

        if "tensorflow" not in sys.modules:
            return _as_probabilities(call(), rows)
        from .keras.runtime import eagerly

        output = eagerly(call)()
        is_pair = is_keras(self.model) and output.shape == (rows, 2)
        is_softmax = is_pair and np.allclose(output.sum(axis=1), 1, atol=0.01)
        return _as_probabilities(output[:, 1] if is_softmax else output, rows)


class FittedRegressor(FittedModel):
    """Its scores are its predictions, negated if less is better. It favours the better half."""

    gives_probabilities = False

    def scores(self, table: Table) -> Floats:
        if (found := self._latest.get(table)) is None:
            predicted = self.predict(table) if self.gives_labels else self.model(table.given)
            amounts = np.ravel(predicted).astype(np.float64)
            if amounts.shape != (len(table),) or not np.isfinite(amounts).all():
                raise ValueError(
                    f"{self._name} returned {listing(amounts, 3)} for {len(table):,} rows. Give a "
                    "regressor that predicts one finite amount for each."
                )
            self._latest.clear()
            found = self._latest[table] = amounts, self.favors(amounts, "")
        return self.sign * found[0]

    def logits(self, table: Table) -> Floats:
        return self.scores(table)

    def decide(self, table: Table, **keywords: Any) -> Mask:
        return self.favors(self.sign * self.scores(table), "")

    @property
    def sign(self) -> int:
        return 1 if self.favors(np.inf, "") else -1


def _past(sign: int, median: float, amounts: Any, _: str) -> Mask:
    return np.asarray((amounts > median) == (sign > 0))


def predicts_amounts(model: Any) -> bool:
    last = layers_of(model)[-1]
    return isinstance(last, RegressorMixin) or getattr(last, "_estimator_type", "") == "regressor"


def favored(labels: Labels, values: Any, subject: str) -> Mask:
    """Which of these labels are favourable. ``subject`` begins the error for an unknown one."""
    known = np.isin(values, labels.classes)
    if not known.all():
        raise ValueError(
            f"{subject} {listing(pd.unique(np.asarray(values)[~known]), 6)}, but y holds "
            f"{listing(labels.classes, 6)}. Give a classifier, or decisions, in the coding of y."
        )
    return np.isin(values, labels.classes[labels.favored])


def can_be_trained(model: Any) -> bool:
    if isinstance(model, type) or not (hasattr(model, "fit") and _predicts(model)):
        return False
    # AIF360's algorithms have both methods too, but take a dataset.
    return "dataset" not in inspect.signature(model.fit).parameters


def is_fitted(model: Any, problem: Problem) -> bool:
    """scikit-learn goes by the names of attributes, so a model that it doubts is tried."""
    if model is None:
        return False
    doubt = TypeError(
        f"A {type(model).__name__} does not say whether it has been trained. Give fitted=True "
        "to audit it as it is, or fitted=False to train copies of it out of fold."
    )
    if not isinstance(model, BaseEstimator):
        raise doubt
    try:
        try:
            check_is_fitted(model)
        except NotFittedError:
            FittedModel.of(model, problem.labels, seed=0).predict(problem.table.take(slice(100)))
    except (NotFittedError, AttributeError):
        return False
    except Exception as error:  # It is the user's own code, which may raise anything.
        raise doubt from error
    return True


def _predicts(model: Any) -> bool:
    """A stack's ``predict`` is hidden until it is fitted, though its class has one."""
    return hasattr(model, "predict") or hasattr(type(model), "predict")


def _predicts_the_likeliest(model: Any) -> bool:
    if isinstance(model, Pipeline):
        return _predicts_the_likeliest(model.steps[-1][1])
    return bool(_PREDICT_THE_LIKELIEST.match(type(model).__module__)) and not gives_margins(model)


def is_keras(model: Any) -> bool:
    # Whoever holds a network has loaded Keras.
    return "keras" in sys.modules and isinstance(model, sys.modules["keras"].Model)


def _as_probabilities(values: Floats, rows: int) -> Floats:
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"The classifier returned shape {values.shape} for {rows} rows. Return one number "
            "per row: the probability of the favourable label."
        )
    if (outside := ~((values >= 0) & (values <= 1))).any():
        raise ValueError(
            f"The classifier returned {values[outside][0]:g}, which is not a probability. Return "
            "the probability of the favourable label; a logit needs a sigmoid."
        )
    return values.ravel()
