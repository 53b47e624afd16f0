"""Measure how scores, decisions or a model treat each group, and change nothing."""

from __future__ import annotations

from typing import Any

from .._search.options import Options, is_amount
from .._tables import frames
from .._tables.alignment import column_in
from .._tables.amounts import refuse_for_amounts
from .._tables.lazy import COUNTS, is_lazy, shares_above, summed
from .._tables.matching import as_list
from .._tables.reading import read_problem
from .._targets import TARGETS
from .._utils.checks import check_choice
from .audit_columns import audit_amounts, audit_columns, check_cut
from .audit_result import Audit


def audit(
    X: Any = None,
    y: Any = None,
    *,
    sensitive_features: Any = None,
    model: Any = None,
    fitted: bool | None = None,
    decisions: Any = None,
    approved: Any = None,
    scores: Any = None,
    threshold: float | None = None,
    approval_rate: float | tuple[float, float] | None = None,
    higher_is_better: bool = True,
    target: str = "statistical_parity",
    tolerance: float | None = None,
    favorable: Any = None,
    privileged: Any = None,
    combine: str = "intersections",
    group_probabilities: Any = None,
    leave_out: Any = None,
    sample_weight: Any = None,
    subjects: Any = None,
    control_features: Any = None,
    counts: Any = None,
    cv: Any = None,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> Audit:
    """Measure how scores, decisions or a model treat each group, and give a verdict.

    Parameters
    ----------
    X : DataFrame or array of shape (rows, columns), optional
        What a model sees. For a fitted model, give rows that it did not train on. Beside
        ``scores`` or ``decisions``, any argument that has a value for each row may name a column
        of ``X``. It may then be a lazy frame of Polars, DuckDB, Dask or Spark, which is summed
        where it lives.
    y : array of shape (rows,), optional
        The recorded labels, which a model needs. Unless it is to be trained, some may be blank.
    sensitive_features : array, DataFrame, str or list of str
        One column or several; or names of columns of ``X``.
    model : classifier, optional
        A fitted one is measured as it is. Of an unfitted one, copies are trained and measured
        out of fold. Without ``scores`` or ``decisions``, the default is a small network.
    fitted : bool, optional
        Which of the two ``model`` is. A scikit-learn estimator is asked by default.
    decisions : array of shape (rows,), optional
        In place of a model, what was decided. Rows with a blank take no part, but count against a
        pass as far as they could overturn it.
    approved : value or list of values, optional
        The ``decisions`` that are approvals. By default the favourable labels, or 1 and True.
    scores : array of shape (rows,), optional
        In place of a model, a number for each row. Blanks are as for ``decisions``.
    threshold : float, optional
        The worst of the ``scores`` that is approved.
    approval_rate : float or (float, float), optional
        The best-scored share that is approved. For a range, the verdict is on nine cut-offs in it.
    higher_is_better : bool, default True
        False for ``scores`` of risk, or an amount such as a price.
    target : str, default "statistical_parity"
        Or ``"disparate_impact"``, ``"equal_opportunity"``, ``"equalized_odds"``,
        ``"predictive_equality"``, ``"predictive_parity"`` (equal precision) or ``"flips"``.
        ``"equal_means"``, or a regressor, makes ``y`` an :doc:`amount <amounts>`. Without a
        model, the recorded amounts are then audited.
    tolerance : float, optional
        The widest gap that passes, as in :func:`repair`: 0.01 by default, 0.2 (the four-fifths
        rule) for ``"disparate_impact"``, and in the amount's unit for ``"equal_means"``.
    favorable : label or list of labels, default 1 or True
    privileged : value or list of values, optional
        The reference for each group's ratio and difference; by default the most approved group.
    combine : {"intersections", "each"}, default "intersections"
        Which groups of several columns the verdict compares. The tables list both kinds.
    group_probabilities, leave_out, subjects, control_features, counts, cv : optional
        As in :func:`repair`.
    sample_weight : array of shape (rows,), optional
    seed : int, optional
        Fixes the folds and the training.
    n_jobs : int, optional
        How many folds are trained at once; -1 for all cores.

    Returns
    -------
    Audit

    Examples
    --------
    >>> hired = ["yes"] * 120 + ["no"] * 80 + ["yes"] * 60 + ["no"] * 140
    >>> sex = ["male"] * 200 + ["female"] * 200
    >>> found = audit(
    ...     decisions=hired, approved="yes", sensitive_features=sex, target="disparate_impact"
    ... )
    >>> found.verdict, found.distance
    ('fail', 0.5)
    """
    check_choice("target", target, [name for name, aim in TARGETS.items() if aim.has_tolerance])
    check_choice("higher_is_better", higher_is_better, (True, False))
    options = Options(
        model=model,
        target=target,
        tolerance=tolerance,
        approval_rate=approval_rate,
        cv=cv,
        seed=seed,
        n_jobs=n_jobs,
    )
    if approved is not None and decisions is None:
        raise ValueError("approved names values of decisions. Give those too, or a threshold.")
    if amount := is_amount(options):
        refuse_for_amounts({"scores": scores, "decisions": decisions, "threshold": threshold})
    elif scores is None and (threshold is not None or not higher_is_better):
        raise ValueError("threshold and higher_is_better are for scores. Give those, or neither.")
    of_model = scores is None and decisions is None
    if of_model and X is not None:
        X, (y, sample_weight) = _apart(X, [y, sample_weight])
    recorded = y if amount and model is None else None
    if of_model and recorded is None and (X is None or y is None):
        raise ValueError("There is nothing to audit. Give scores, decisions, or X and y.")
    more: dict[str, Any] = {}
    if not of_model and X is not None:
        roles = [y, scores, decisions, sample_weight, counts]
        if is_lazy(X):
            check_cut(scores, decisions, threshold, options.approval_rate)
            keys = [y, decisions, *as_list(sensitive_features), *as_list(control_features)]
            _check_lazy([*keys, *roles], sensitive_features, subjects, group_probabilities)
            X = summed(
                X,
                list(filter(None, keys)),
                scores=scores,
                weights=sample_weight,
                counts=counts,
                edges=[] if threshold is None else [threshold],
                rates=shares_above(options.approval_rate, higher_is_better),
            )
            roles[-1], more = COUNTS, {"banded": True} if scores else {}
        X, (y, scores, decisions, sample_weight, counts) = _apart(X, roles)
    if y is None and decisions is not None and approved is None:
        approved, favorable = favorable, None
    problem = read_problem(
        X,
        y,
        sensitive_features=sensitive_features,
        favorable=favorable,
        privileged=privileged,
        sample_weight=sample_weight,
        subjects=subjects,
        combine=combine,
        group_probabilities=group_probabilities,
        leave_out=leave_out,
        control_features=control_features,
        counts=counts,
        outcomes=recorded if of_model else decisions if scores is None else scores,
        blank_labels=True,
        amount=amount,
        higher_is_better=higher_is_better or not amount,
    )
    if recorded is not None:
        return audit_amounts(problem, options, fitted)
    if of_model:
        # An audit of a column needs no scikit-learn, which takes a second to load.
        from .audit_model import audit_problem

        return audit_problem(problem, options, fitted)
    cut = scores, decisions, approved, threshold, higher_is_better
    return audit_columns(problem, options, *cut, more)


def _check_lazy(names: list[Any], groups: Any, subjects: Any, probabilities: Any) -> None:
    if groups is None or not all(isinstance(name, str | None) for name in names):
        raise TypeError(
            "Beside a lazy frame, give the names of its columns, as in sensitive_features='sex'."
        )
    if not (subjects is None or subjects is False) or probabilities is not None:
        raise ValueError(
            "subjects and group_probabilities need single rows, and a lazy frame is only summed. "
            "Collect the columns that the audit needs, or leave those out."
        )


def _apart(X: Any, roles: list[Any]) -> tuple[Any, list[Any]]:
    """``X`` without the columns that ``roles`` name, and those columns in place of their names."""
    if not (named := [each for each in roles if isinstance(each, str)]):
        return X, roles
    X = frames.as_pandas(frames.as_table(X))
    own = [
        column_in(X, each, "An argument", None) if isinstance(each, str) else each for each in roles
    ]
    return X.drop(columns=named, errors="ignore"), own
