"""``explain``: the training rows behind one person's decision, for any fitted model."""

from __future__ import annotations

import hashlib
import pickle
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._explain.person import Explanation, explain_person
from .._explain.pushes import COMPARED_ROWS, Explainer
from .._models.adapter import FittedModel, can_be_trained, is_keras, predicts_amounts
from .._models.columns import is_frozen
from .._models.cutoff import CutoffClassifier
from .._models.learners import EstimatorLearner, as_learner
from .._models.protocols import Learner
from .._models.training import unfitted_copy
from .._tables.amounts import refuse_for_amounts
from .._tables.problem import Edits, Problem
from .._tables.reading import read_problem, read_ungrouped
from .._utils.checks import check_count

# The latest model's explainer, under a digest of its rows, since people are explained in turn.
_latest: dict[bytes, tuple[Any, Explainer, bytes]] = {}


def explain(
    model: Any,
    X: Any,
    y: Any,
    row: Any,
    *,
    favorable: Any = None,
    sensitive_features: Any = None,
    about: str = "decision",
    sample_weight: Any = None,
    count: int = 5,
    seed: int = 0,
) -> Explanation:
    """Find the training rows that made a fitted model decide as it does on one person.

    Unless the model is linear, copies of it are trained twice to check the size of the pushes.
    The latest model and its rows are kept in memory, so each further person takes far less time.

    Parameters
    ----------
    model : fitted classifier, regressor, Pipeline or Keras model
        It is explained as it is, and never changed.
    X, y : table or array, and labels
        The rows that it was trained on, as it was given them.
    row : table of one row, Series, dict or array
        The person, in the columns of ``X``.
    favorable : label or list of labels, optional
        The good outcome; by default 1 or True.
    sensitive_features : column name, list of them, or values, optional
        As for :func:`repair`. Those that are columns of ``X`` give the person twins.
    about : {"decision", "twin"}
        Whether to trace the person's log-odds, or their lead over a twin's. Of several twins,
        it takes the one whose score is furthest from the person's.
    sample_weight : array of shape (rows,), optional
        The weights that the model was trained with.
    count : int
        How many rows to list on each side.
    seed : int
        For the check, and for models that draw random numbers.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LogisticRegression
    >>> from aif360_influence import explain
    >>> X = pd.DataFrame({"income": [20, 25, 30, 35, 40, 45, 50, 55, 60, 65]})
    >>> y = [0, 0, 0, 1, 0, 1, 1, 0, 1, 1]
    >>> found = explain(LogisticRegression().fit(X, y), X, y, {"income": 41})
    >>> found.decisions["favorable"].tolist()
    [False]
    >>> found.overturn()[["position", "label", "income"]]
       position  label  income
    7         7      0      55
    """
    check_count("seed", seed, low=0)
    amount = predicts_amounts(model) or (is_keras(model) and _is_regression(model, X, y))
    if amount:
        refuse_for_amounts({"favorable": favorable})
    options = {"favorable": favorable, "sample_weight": sample_weight, "amount": amount}
    key = _digest(X, y, sensitive_features, options, seed)
    known, explainer, scores = _latest.get(key, (None, None, b""))
    if explainer is None or known is not model or scores != _some_scores(explainer):
        if sensitive_features is None:
            problem = read_ungrouped(X, y, **options)
        else:
            problem = read_problem(
                X, y, sensitive_features=sensitive_features, subjects=False, **options
            )
        _latest.clear()
        edits = Edits(problem.labels.codes, problem.weights)
        explainer = Explainer.of(*_retrainable(model, problem), problem, edits, seed)
        explainer.check_rows()
        _latest[key] = model, explainer, _some_scores(explainer)
    return explain_person(explainer, row, about, count)


def _is_regression(network: Any, X: Any, y: Any) -> bool:
    """A Keras model does not say, but one unit cannot tell more than two classes apart."""
    return len(np.unique(y)) > 2 and np.size(network(np.zeros((1, np.shape(X)[1])))) == 1


def _retrainable(model: Any, problem: Problem) -> tuple[Any, Learner | None]:
    """The model as we ask it, and what trains it as its owner did, seeds and all, if anything."""
    if is_keras(model):
        from .._models.keras.wrapped import wrapped

        return wrapped(model, problem.labels.classes if problem.amounts is None else None), None
    inner = model.estimator if isinstance(model, CutoffClassifier) else model
    if not can_be_trained(inner) or is_frozen(inner):
        return model, None
    # A network that a repair trained takes our encoding of the table.
    if hasattr(inner, "schema_") and hasattr(type(inner), "keras_model"):
        return model, as_learner(inner, len(problem.table.names))
    return model, EstimatorLearner(unfitted_copy(inner), seeds=False)


def _some_scores(explainer: Explainer) -> bytes:
    now = FittedModel.of(explainer.model, explainer.problem.labels, explainer.seed)
    return now.scores(explainer.problem.table.take(slice(COMPARED_ROWS))).tobytes()


def _digest(*values: Any) -> bytes:
    digest = hashlib.sha256()
    pickle.dump(
        values, SimpleNamespace(write=lambda part: digest.update(memoryview(part).tobytes("A"))), 5
    )
    return digest.digest()
