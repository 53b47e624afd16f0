"""The default model: a small Keras network behind scikit-learn's interface."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from ..._storage import stored
from ..._utils.checks import check_choice, check_count, check_number, check_seed
from .classifier import NetworkClassifier
from .dense import DenseRecipe

ACTIVATIONS = ("tanh", "relu", "sigmoid", "elu", "gelu", "selu", "silu", "softplus", "linear", None)


@stored
class MLP(NetworkClassifier):
    """A Keras multi-layer perceptron for two classes, as a scikit-learn classifier.

    It minimises weighted mean cross-entropy + ``l2``/2 · ‖kernels‖², and scales its own
    inputs, so the units of a column do not matter.

    Parameters
    ----------
    hidden_units : sequence of int
        The hidden layers' sizes. ``()`` is logistic regression.
    activation : str or None
        "tanh", "relu", "sigmoid", "elu", "gelu", "selu", "silu", "softplus", or "linear"/None.
    l2 : float, optional
        By default 25 / rows, held between 0.002 and 0.04. Where one label has under a fifth of
        the weight, it shrinks in proportion. If that keeps the network from learning, as it can
        a deep or sigmoid one, it is divided by 3 until the network learns.
    solver : {"lbfgs", "adam"}
        Full-batch L-BFGS, which converges sooner, or XLA-compiled mini-batch Adam.
    steps : int, optional
        By default 2,000 for Adam. For L-BFGS at most 300, falling to 100 at 30,000 rows; a
        larger table gets 60 on a fifth of its rows, and then 50 on all.
    batch_size : int, optional
        Adam only. By default the power of two nearest a tenth of the rows, up to 256.
    learning_rate : float
        Adam only.
    cosine_decay : bool
        Adam only: whether the learning rate falls to zero along a cosine.
    scaling : {"standard", "minmax"}
        "standard" standardises numeric columns, and centres two-valued ones as 0/1.
        "minmax" maps every column to 0..1. Under either, a few wild values have no say in the
        scale, and are cut back.
    class_weight : dict or "balanced", optional
        Multiplies the weights of each class's rows. "balanced" gives both the same total.
    pos_label : optional
        The class whose probability the network puts out; by default the greater.
    seed : int, optional
        For the initial weights and the batches.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        Two, unless a repair trained it on more.
    pos_label_
        The class, or classes, that :attr:`keras_model` gives the probability of.
    schema_ : Schema
        Only where a repair or a pruner trained it. It then predicts on rows like that table's,
        text and blanks included, and matches their columns by name.
    l2_ : float
        The penalty used, to pass on to :func:`influence_scores`.

    Examples
    --------
    >>> from aif360_influence import MLP
    >>> X = [[income] for income in range(10_000, 90_000, 2_000)]
    >>> y = ["denied"] * 20 + ["granted"] * 20
    >>> MLP(seed=0).fit(X, y).predict([[15_000], [80_000]]).tolist()
    ['denied', 'granted']
    """

    def __init__(
        self,
        hidden_units: Sequence[int] = (16, 8),
        activation: str | None = "tanh",
        *,
        l2: float | None = None,
        solver: str = "lbfgs",
        steps: int | None = None,
        batch_size: int | None = None,
        learning_rate: float = 0.01,
        cosine_decay: bool = True,
        scaling: str = "standard",
        class_weight: Mapping[Any, float] | str | None = None,
        pos_label: Any = None,
        seed: int | None = None,
    ) -> None:
        self.hidden_units = hidden_units
        self.activation = activation
        self.l2 = l2
        self.solver = solver
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.cosine_decay = cosine_decay
        self.scaling = scaling
        self.class_weight = class_weight
        self.pos_label = pos_label
        self.seed = seed

    def _recipe(self) -> DenseRecipe:
        check_seed(self.seed)
        if not isinstance(self.hidden_units, tuple | list):
            raise ValueError(
                f"hidden_units={self.hidden_units!r} is not a tuple. Give sizes such as (16, 8)."
            )
        for units in self.hidden_units:
            check_count("hidden_units", units)
        check_choice("activation", self.activation, ACTIVATIONS)
        check_choice("solver", self.solver, ("lbfgs", "adam"))
        check_choice("scaling", self.scaling, ("standard", "minmax"))
        check_number("learning_rate", self.learning_rate, above=True)
        if self.l2 is not None:
            check_number("l2", self.l2)
        for name in ("steps", "batch_size"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))
        options = {field.name: getattr(self, field.name) for field in fields(DenseRecipe)}
        options["hidden_units"] = tuple(self.hidden_units)
        return DenseRecipe(**options)
