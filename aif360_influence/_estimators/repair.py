"""Repair a table for a model."""

from __future__ import annotations

from typing import Any

from .._search.options import Options
from .._search.run import prepare
from .._tables.reading import read_problem
from .._types import ApprovalRate
from .result import Repair, carry_out


def repair(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    model: Any = None,
    target: str = "statistical_parity",
    action: str = "reweight",
    favorable: Any = None,
    privileged: Any = None,
    tolerance: float | None = None,
    approval_rate: ApprovalRate = None,
    max_loss: float | None = None,
    max_changed: float | None = None,
    allow_flips: bool = False,
    cv: Any = None,
    sample_weight: Any = None,
    editable: Any = None,
    reference: str = Options.reference,
    method: str = Options.method,
    similarity: float = Options.similarity,
    seed: int | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Repair:
    """Find the training rows behind a model's unfairness, edit them, and train it again.

    Parameters
    ----------
    X : DataFrame or array of shape (rows, columns)
        What the model sees. It may hold text and blanks, and your model gets it as given.
    y : array-like of shape (rows,)
        The labels, of any type, with two classes or more.
    sensitive_features : array-like, DataFrame, str or list of str
        One column or several, whose combinations are the groups. Give their values to keep
        them from the model, or the names of columns of ``X``, which the model then sees.
    model : classifier, Pipeline, MLP, Keras model or None, default=None
        The model that you will deploy. It is copied, and never changed. ``None`` is ``MLP()``.
    target : str, default="statistical_parity"
        What to mend.

        - ``"statistical_parity"``: the widest gap between the groups' approval rates.
        - ``"disparate_impact"``: one minus the least ratio of those rates.
        - ``"equal_opportunity"``: the widest gap in true positive rates.
        - ``"equalized_odds"``: the widest gap in true or false positive rates.
        - ``"flips"``: the share of decisions that change with the group alone. The model
          must see the group.
        - ``"label_bias"``: labels that are likely to be wrong because of the group, supposing
          that the trusted group's are right. It needs ``privileged``.
    action : {"reweight", "relabel", "remove"}, default="reweight"
        How rows are changed. ``"reweight"`` needs a model that takes ``sample_weight``.
    favorable : label or list of labels, default=None
        The labels that count as approval. ``None`` is 1 or True.
    privileged : value, list or dict, default=None
        The reference group: its value or values, or a dict of them by column. Other groups
        are reported against it. A gap is closed between all groups, with or without it.
    tolerance : float from 0 to 1, default=None
        How far from the target is near enough. ``None`` is 0.01. For ``"disparate_impact"`` it is
        one minus the least ratio, and must be under 0.5; ``None`` is 0.2, the four-fifths rule.
        ``"label_bias"`` has none.
    max_changed : float from 0 to 1, default=None
        The greatest share of rows to remove or relabel, or of the effective sample size to
        lose to weights. ``None`` is 0.2 for ``"flips"``, and 0.35 for the other targets.
    sample_weight : array-like of shape (rows,), default=None
        How much each row counts, in training and in every measure.
    editable : boolean array-like of shape (rows,), default=None
        The rows that may change. ``None`` is all.
    reference : {"privileged", "unprivileged"}, default="privileged"
        For ``"label_bias"``: whose labels are supposed right. The first finds undeserved
        denials in other groups, and the second undeserved approvals in the privileged group.
    method : {"greedy", "paper"}, default="greedy"
        For ``"flips"``: our search, or that of Verma, Ernst and Just.
    similarity : float from 0 to 1, default=0
        For ``"flips"``: the share of its range by which each number of a twin may differ.
    seed : int, default=None
        Makes the result repeatable.
    n_jobs : int, default=None
        How many folds to train at once, through joblib. -1 uses every core.
    verbose : bool, default=False
        Whether to show each round.

    Returns
    -------
    Repair
        The edits (``rows``), the model trained on them (``model``), and what they achieve
        (``summary()``).

    Warns
    -----
    RepairWarning
        If the target was missed. The best edits that were found are still returned.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> from aif360_influence import repair
    >>> rng = np.random.default_rng(0)
    >>> group = rng.choice(["a", "b"], 2000)
    >>> X = rng.normal(size=(2000, 2)) + np.outer(group == "a", [0, 1])
    >>> y = X @ [2, 1] + rng.logistic(size=2000) > 0
    >>> result = repair(X, y, sensitive_features=group, model=LogisticRegression(), seed=0)
    >>> result.reached
    True
    >>> result.model.predict([[2, 0]])
    array([ True])
    """
    options = Options.among(locals())
    problem = read_problem(
        X,
        y,
        sensitive_features=sensitive_features,
        favorable=favorable,
        privileged=privileged,
        sample_weight=sample_weight,
        editable=editable,
    )
    return carry_out(prepare(problem, options))
