"""Repair a table for a model."""

from __future__ import annotations

from typing import Any

from .._explain.amount_case import case_for
from .._explain.record import make_record
from .._explain.wording import warn_of_concerns
from .._search.options import Options, is_amount
from .._search.run import prepare, run
from .._search.task import Task
from .._tables.reading import read_problem
from .._types import ApprovalRate
from .result import Repair


def repair(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any = None,
    model: Any = None,
    target: str = "statistical_parity",
    action: str | None = None,
    favorable: Any = None,
    higher_is_better: bool = True,
    privileged: Any = None,
    tolerance: float | None = None,
    approval_rate: ApprovalRate = None,
    max_loss: float | None = None,
    max_changed: float | None = None,
    allow_flips: bool = False,
    combine: str = "intersections",
    group_probabilities: Any = None,
    leave_out: Any = None,
    subjects: Any = None,
    control_features: Any = None,
    counts: Any = None,
    cv: Any = None,
    sample_weight: Any = None,
    editable: Any = None,
    checked: Any = None,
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
        The groups, in one column or several. Give their values to keep them from the model, or
        the names of columns of ``X``, which the model then sees.
    model : classifier, regressor, Pipeline, MLP, Keras model or None, default=None
        The model that you will deploy. It is copied, and never changed. ``None`` is ``MLP()``.
        With a regressor, ``y`` is an :doc:`amount <amounts>`.
    target : str, default="statistical_parity"
        What to mend.

        - ``"statistical_parity"``: the widest gap between the groups' approval rates.
        - ``"disparate_impact"``: one minus the least ratio of those rates.
        - ``"equal_opportunity"``: the widest gap in true positive rates.
        - ``"equalized_odds"``: the widest gap in true or false positive rates.
        - ``"predictive_equality"``: the widest gap in false positive rates.
        - ``"flips"``: the share of decisions that change with the group alone. The model
          must see the group.
        - ``"label_bias"``: labels that are likely to be wrong because of the group. It needs
          ``checked``, or else ``privileged``, whose labels it then supposes to be right.
        - ``"equal_means"``: the widest gap in a regressor's mean amounts, in their own unit.
    action : {"reweight", "relabel", "remove"}, default=None
        How rows are changed. ``None`` is ``"reweight"``, or for an amount ``"relabel"``.
    favorable : label or list of labels, default=None
        The labels that count as approval. ``None`` is 1 or True.
    higher_is_better : bool, default=True
        For an amount: false if less is better, as of a price.
    privileged : value, list or dict, default=None
        The reference group: its value or values, or a dict of them by column. Other groups
        are reported against it. A gap is closed between all groups, with or without it.
    tolerance : float, default=None
        How far from the target is near enough. ``None`` is 0.01. For ``"disparate_impact"`` it is
        one minus the least ratio, and must be under 0.5; ``None`` is 0.2, the four-fifths rule.
        For ``"equal_means"`` it is in the amount's unit; ``None`` is 1% of the amounts' standard
        deviation. ``"label_bias"`` has none.
    approval_rate : float or pair of floats, default=None
        For a gap: the share that you approve. With 0.7, the gap is closed among the best-scored
        70%, whom ``result.model.predict`` approves. With (0.1, 0.9), it is closed at every
        cut-off in that range. ``None`` keeps the share that the unrepaired model approves.
    max_loss : float, default=None
        For a gap: the most AUC to give up, such as 0.01. The repair comes as near as that allows,
        with a margin for error. ``None`` is 0.6 of the lead that the model's AUC has over 0.5,
        or 0.45 of it if the model sees the group.
        For amounts it is a share of the variance explained, and ``None`` is half.
    max_changed : float from 0 to 1, default=None
        The greatest share of rows to remove or relabel, or of the effective sample size to
        lose to weights. ``None`` sets no limit.
    allow_flips : bool, default=False
        For a gap, where the model sees a protected column: whether the edits may teach it to use
        that column. That costs less accuracy, but treats like people differently.
    combine : {"intersections", "each"}, default="intersections"
        Whether the groups are the combinations of the columns, or each column has its own gap.
    group_probabilities : DataFrame or "estimate", default=None
        Each row's probability of each group, where groups are guessed. ``"estimate"`` guesses
        them for the rows whose ``sensitive_features`` are blank.
    leave_out : value, list or dict, default=None
        Groups to keep out of the gaps on purpose. They are still listed.
    subjects : array-like, str or False, default=None
        Whose each row is. A subject's rows stay in one fold, and count once in intervals. By
        default rows that repeat an index label are one subject, and so are exact copies that
        chance cannot explain. ``False`` makes each row its own.
    control_features : array-like, DataFrame, str or list of str, default=None
        Strata, such as jobs or years, given as ``sensitive_features`` are. Groups are compared
        within them, so a gap that they explain is left alone.
    counts : array-like of shape (rows,), default=None
        How many people each row stands for. Intervals count people, and a row's people share a
        fold and an edit.
    cv : int, splitter or iterable of splits, default=None
        As in scikit-learn, but no row may be held out twice. ``None`` is three stratified folds
        or, past 150,000 rows, one, on which the model that is delivered for a gap does not train.
    sample_weight : array-like of shape (rows,), default=None
        How much each row counts, in training and in every measure.
    editable : boolean array-like of shape (rows,), default=None
        The rows that may change. ``None`` is all.
    checked : array-like of shape (rows,), default=None
        For ``"label_bias"``: the true labels of a random sample of the rows, and blanks elsewhere.
    reference : {"privileged", "unprivileged"}, default="privileged"
        For ``"label_bias"`` without ``checked``: whose labels are supposed right. The first finds
        undeserved denials in other groups, the second undeserved approvals in the privileged one.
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
    options = Options(
        model=model,
        target=target,
        action=action or "reweight",
        tolerance=tolerance,
        approval_rate=approval_rate,
        max_loss=max_loss,
        max_changed=max_changed,
        allow_flips=allow_flips,
        reference=reference,
        cv=cv,
        n_jobs=n_jobs,
        method=method,
        similarity=similarity,
        seed=seed,
        verbose=verbose,
    )
    if amount := is_amount(options):
        options.action = action or "relabel"
    problem = read_problem(
        X,
        y,
        sensitive_features=sensitive_features,
        favorable=favorable,
        privileged=privileged,
        sample_weight=sample_weight,
        editable=editable,
        subjects=subjects,
        control_features=control_features,
        counts=counts,
        combine=combine,
        group_probabilities=group_probabilities,
        leave_out=leave_out,
        checked=checked,
        amount=amount,
        higher_is_better=higher_is_better,
    )
    return carry_out(prepare(problem, options))


def carry_out(task: Task) -> Repair:
    """The path under ``repair``, the estimators and the command: search, and warn if need be."""
    case = case_for(task, run(task), make_record(task))
    warn_of_concerns(case)
    return Repair(case)
