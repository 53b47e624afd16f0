"""Influence scores for a user's own trained Keras model."""

from __future__ import annotations

import functools
from typing import Any

import keras
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from ..._utils.arrays import Floats
from ..._utils.checks import (
    check_choice,
    check_count,
    check_finite,
    check_number,
    check_size,
    listing,
)
from ..._utils.isolation import single_blas_thread
from .influence import Influence
from .model_network import ModelNetwork, check_keras_model, flat_weights
from .network import CACHED_NETWORKS, Examples, Network
from .runtime import check_eager, eagerly


def influence_scores(
    model: keras.Model,
    train: tuple[ArrayLike, ArrayLike],
    query: tuple[ArrayLike, ArrayLike],
    *,
    l2: float = 0.0,
    damping: float = 1e-3,
    solver: str = "auto",
    block_size: int | None = None,
) -> Floats:
    r"""Predict the change in mean query loss on removing each training row.

    With logit :math:`f`, probability :math:`p_i` and :math:`J_i = \partial f(x_i)/\partial\theta`,

    .. math::

        s_i = \nabla_\theta L_\text{query}^\top H^{-1} (p_i - y_i) J_i / n, \qquad
        H = \frac1n \sum_j p_j (1 - p_j) J_j J_j^\top + l_2 I_\text{kernels} + \delta I

    Parameters
    ----------
    model : keras.Model
        Trained on ``train``, and ending in one logit or sigmoid unit, or in two logits or their
        softmax. It is not changed.
    train, query : tuple (X, y)
        Features as the model takes them, of shape (rows, features), and labels 0/1.
    l2 : float
        The penalty in the training objective, mean loss + ``l2``/2 · ‖kernels‖².
    damping : float
        :math:`\delta`, which keeps :math:`H` invertible.
    solver : {"auto", "direct", "iterative"}
        Cholesky factorisation or conjugate gradients. "auto" factors up to 2,500 weights.
    block_size : int, optional
        Rows of the Jacobian that the direct solver takes at once. The scores do not change.

    Returns
    -------
    ndarray of shape (training rows,)
        Positive where removing the row is predicted to raise the query loss.

    Examples
    --------
    The one row that contradicts its neighbours is the one whose removal helps most:

    >>> import numpy as np
    >>> from aif360_influence import MLP, influence_scores
    >>> X = np.linspace(-1, 1, 20)[:, None]
    >>> y = (X[:, 0] > 0).astype(int)
    >>> y[17] = 0
    >>> model = MLP(hidden_units=(), l2=0.01, seed=0).fit(X, y).keras_model
    >>> int(influence_scores(model, (X, y), ([[0.8]], [1]), l2=0.01).argmin())
    17
    """
    check_number("l2", l2)
    check_number("damping", damping)
    check_choice("solver", solver, ("auto", "direct", "iterative"))
    if block_size is not None:
        check_count("block_size", block_size)
    examples, queries = _as_examples("train", train), _as_examples("query", query)
    for X in (examples.X, queries.X):
        check_keras_model(model, X.shape[1])
    check_eager(model)
    network = _network_of(model, examples.X.shape[1], _fixed_state(model))
    network.check_suits(classes=2)
    theta = flat_weights(model)
    X, y, weights = examples
    with single_blas_thread():
        influence = Influence(
            network, theta, X, weights, l2=l2, damping=damping, solver=solver, block_size=block_size
        )
        slopes = (expit(network.logits(theta, queries.X)) - queries.y) / len(queries.y)
        responses = influence.responses(network.pull_back(theta, queries.X, slopes[None]))[0]
        return np.asarray((influence.probabilities - y) * responses)


def _as_examples(name: str, pair: Any) -> Examples:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(f"{name} is a {type(pair).__name__}. Give a tuple (X, y).")
    X, y = np.asarray(pair[0]), np.asarray(pair[1], np.float64).ravel()
    if X.ndim != 2 or not len(X) or len(X) != len(y):
        raise ValueError(
            f"{name} has X of shape {X.shape} and {len(y)} labels. Give X of shape "
            "(rows, features) with at least one row, and one label per row."
        )
    check_size(*X.shape)
    X = X.astype(np.float64, copy=False)
    check_finite(X, f"{name}'s X")
    if not np.isin(y, (0, 1)).all():
        raise ValueError(f"{name} has the labels {listing(np.unique(y), 6)}. Code them 0 and 1.")
    return Examples(X, y, np.ones(len(y)))


@eagerly
def _fixed_state(model: keras.Model) -> int:
    """A digest of what a trace bakes in: frozen weights and adapted statistics."""
    return hash(tuple(variable.numpy().tobytes() for variable in model.non_trainable_weights))


@functools.lru_cache(maxsize=CACHED_NETWORKS)
def _network_of(model: keras.Model, n_features: int, fixed_state: int) -> Network:
    return ModelNetwork(model, n_features)
