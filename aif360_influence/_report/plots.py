"""Plots of a repair."""

from __future__ import annotations

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._actions import ACTIONS
from .._estimators.removal import HISTORY_NAMES
from .._estimators.result import Repair, case_of
from .._explain.amount_case import FOR_CLASSES, AmountCase
from .._explain.wording import HEAVY_CHANGE
from .._targets import TARGETS
from .._utils.drawing import axes_for
from .drawing import (
    BLUE,
    FOUR_FIFTHS,
    GREY,
    ORANGE,
    as_percent,
    label,
    largest,
    list_down,
    size_for,
)

MOST_BARS, MOST_GROUPS = 24, 12


def plot_search(pruner: Any, ax: Axes | None = None) -> Axes:
    """Plot each round's distance from the target against the share of rows changed.

    These are the search's own figures. A dashed line marks the round that was chosen.

    Parameters
    ----------
    pruner : Repair or fitted estimator
        A result of :func:`repair`, or an estimator such as ``InfluencePruner``.
    ax : matplotlib Axes, optional
        Where to draw; a new figure by default.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from aif360_influence import plot_search, repair
    >>> X, y = make_classification(2000, 6, shuffle=False, random_state=0)
    >>> group = X[:, 1] + 8 * X[:, 5] > 0
    >>> result = repair(X, y, sensitive_features=group, model=LogisticRegression(), seed=0)
    >>> ax = plot_search(result)
    """
    # A pruner keeps its own tables, also in a pickle.
    if hasattr(pruner, "history_"):
        history = pruner.history_.rename(columns={old: new for new, old in HISTORY_NAMES.items()})
        spent, measure, is_share = _spent("remove"), "Pairs treated differently", True
    else:
        result = result_in(pruner)
        history, spent = result.history, _spent(result.action)
        measure = _wrapped(case_of(result).task.target.measure)
        is_share = result.target != "equal_means"
    ax, x = axes_for(ax, size_for(0)), history["changed"]
    lines = {"distance": ("o-", BLUE, "real rows"), "uniform": ("s-", ORANGE, "made-up people")}
    for column, (style, color, name) in lines.items():
        if column in history:
            name = name if "uniform" in history else "rounds"
            ax.plot(x, history[column], style, color=color, label=name, ms=4, clip_on=False)
    ax.axvline(x[history["chosen"]].item(), color=GREY, linestyle="--", lw=1, label="chosen")
    ax.set(xlabel=spent, ylabel=measure, ylim=(0, None))
    if not x.any():
        ax.set_xlim(-0.001, 0.01)
    as_percent(ax.xaxis, *[ax.yaxis] * is_share)
    ax.legend(frameon=False)
    return ax


def plot_removed(pruner: Any, ax: Axes | None = None) -> Axes:
    """Plot the share of rows that were changed, by group and label; orange is over a quarter.

    For reweighting, a bar is the change in those rows' weight. Of over 24 bars, the longest are
    shown.

    Parameters
    ----------
    pruner : Repair or fitted estimator
        A result of :func:`repair`, or an estimator such as ``InfluencePruner``.
    ax : matplotlib Axes, optional
        Where to draw; a new figure by default.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from aif360_influence import plot_removed, repair
    >>> X, y = make_classification(2000, 6, shuffle=False, random_state=0)
    >>> group = X[:, 1] + 8 * X[:, 5] > 0
    >>> result = repair(X, y, sensitive_features=group, model=LogisticRegression(), seed=0)
    >>> ax = plot_removed(result)
    """
    if hasattr(pruner, "removal_summary"):
        changes = pruner.removal_summary().rename(columns={"removed": "changed"})
        return plot_changes(changes, "remove", ax)
    result = result_in(pruner)
    return plot_changes(changes_of(result), result.action, ax)


def plot_changes(changes: pd.DataFrame, action: str, ax: Axes | None) -> Axes:
    lengths = changes["weight_change" if ACTIONS[action].divisible else "share"]
    shown = lengths.abs().rank(method="first", ascending=False) <= MOST_BARS
    ax = axes_for(ax, size_for(shown.sum()))
    note = "" if shown.all() else f"\n(the {MOST_BARS} most changed of {len(changes):,})"
    changes, lengths = changes[shown], lengths[shown]
    names = [f"{label(c.group)}\n{label(c.label)}" for c in changes.itertuples()]
    colors = [ORANGE if share > HEAVY_CHANGE else BLUE for share in changes["share"]]
    bars = ax.barh(range(len(changes)), lengths, color=colors, tick_label=names)
    words = [f"{c.changed:,} of {c.rows:,}" for c in changes.itertuples()]
    least, most, title = 0.0, 1.6 * max(lengths.max(), 0.01), _spent(action)
    if ACTIONS[action].divisible:
        words, title = [f"{length:+z.0%}" for length in lengths], "Change in weight"
        room = 0.3 * max(lengths.abs().max(), 0.01)
        least, most = min(lengths.min(), 0) - room, max(lengths.max(), 0) + room
        ax.axvline(0, color=GREY, lw=1)
    ax.bar_label(bars, words, padding=4)
    ax.set(xlabel=title + note, xlim=(least, most))
    as_percent(ax.xaxis)
    ax.invert_yaxis()
    return ax


def plot_trade_off(result: Any, ax: Axes | None = None) -> Axes:
    """Plot accuracy against the distance from the target, from no repair to the chosen one.

    The numbers are the points of :meth:`Repair.trade_off`, any of which :meth:`Repair.at` takes.

    Parameters
    ----------
    result : Repair or fitted estimator
        A result of :func:`repair`, or an estimator that has one as ``result_``.
    ax : matplotlib Axes, optional
        Where to draw; a new figure by default.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from aif360_influence import plot_trade_off, repair
    >>> X, y = make_classification(2000, 6, shuffle=False, random_state=0)
    >>> group = X[:, 1] + 8 * X[:, 5] > 0
    >>> result = repair(X, y, sensitive_features=group, model=LogisticRegression(), seed=0)
    >>> plot_trade_off(result, Figure().add_subplot()).get_xlabel()
    'Widest gap in approval rates'
    """
    result = result_in(result)
    return plot_points(result, result.trade_off(), False, ax)


def plot_points(result: Repair, points: pd.DataFrame, by_ratio: bool, ax: Axes | None) -> Axes:
    """AUC against the least ratio of approval rates, or else accuracy against the distance."""
    ax, target = axes_for(ax, size_for(0)), case_of(result).task.target
    x, y = (points[name] for name in (("ratio", "auc") if by_ratio else ("distance", "accuracy")))
    ax.plot(x, y, "o-", color=BLUE, ms=5, label="lighter repairs")
    chosen = "chosen (cross-validated)" if points["rehearsal"].iloc[-1] else "chosen"
    ax.plot(x.iloc[-1], y.iloc[-1], "D", color=ORANGE, ms=7, label=chosen)
    for point in points.index:
        place, offset = (x[point], y[point]), (0, -15 if point % 2 else 7)
        ax.annotate(str(point), place, offset, textcoords="offset points", ha="center")
    if by_ratio:
        ax.axvline(FOUR_FIFTHS, color=GREY, linestyle="--", lw=1, label="four-fifths")
        ax.set(xlabel="Least ratio of approval rates", ylabel="AUC")
    else:
        if target.has_tolerance:
            ax.axvline(result.tolerance, color=GREY, linestyle="--", lw=1, label="tolerance")
        ax.set(xlabel=_wrapped(target.measure), ylabel="Accuracy")
        as_percent(ax.xaxis, ax.yaxis)
    # Without a least range, a difference of one row would fill the plot.
    room = max(0.15 * np.ptp(y), 0.005)
    ax.set_ylim(y.min() - room, y.max() + room)
    ax.legend(frameon=False)
    return ax


def plot_cutoffs(result: Repair, ax: Axes) -> None:
    """The target's gap, or else that in approval rates, if the best-scored share were approved."""
    case, rates = case_of(result), np.linspace(0.05, 0.95, 19)
    target = case.task.target
    target = target if "approval_rate" in target.options else TARGETS["statistical_parity"]
    for when, style, color in ("before", "o-", GREY), ("after", "D-", BLUE):
        scores, weights = getattr(case, when).scores, case.tested.weights
        gaps = [target.distance(case.tested, scores.cut(rate, weights)) for rate in rates]
        ax.plot(rates, gaps, style, color=color, ms=4, label=when, clip_on=False)
    aimed = case.task.options.approval_rate or result.measures["after"]["selection_rate"]
    ax.axvspan(np.min(aimed) - 0.005, np.max(aimed) + 0.005, color=ORANGE, alpha=0.2, lw=0)
    ax.set(xlabel="Share of all rows approved", ylabel=_wrapped(target.measure))
    ax.set(xlim=(0, 1), ylim=(0, None))
    as_percent(ax.xaxis, ax.yaxis)
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))


def plot_groups(rates: pd.DataFrame, ax: Axes) -> None:
    """The largest groups' approval rates before and after, with their intervals."""
    note = "" if len(rates) <= MOST_GROUPS else f" (the {MOST_GROUPS} largest groups)"
    rates = largest(rates, MOST_GROUPS)
    for when, shift, style, color in ("before", -0.14, "o", GREY), ("after", 0.14, "D", BLUE):
        places = np.arange(len(rates)) + shift
        ax.hlines(places, rates[f"{when}_low"], rates[f"{when}_high"], color=color)
        ax.plot(rates[when], places, style, color=color, label=when, clip_on=False)
    list_down(ax, rates.index)
    ax.set(xlabel=f"Approval rate{note}", xlim=(0, None))
    as_percent(ax.xaxis)
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))


def changes_of(result: Repair) -> pd.DataFrame:
    """The result's ``changes``, where ``share`` counts rows unless weights were changed."""
    if isinstance(case_of(result), AmountCase):
        raise ValueError(FOR_CLASSES)
    changes = result.changes.reset_index()
    if not ACTIONS[result.action].divisible:
        return changes.assign(share=changes["changed"] / changes["rows"])
    change = changes["weight_after"] / changes["weight_before"] - 1
    return changes.assign(weight_change=change.fillna(0.0))


def _wrapped(measure: str) -> str:
    return textwrap.fill(measure.capitalize(), 36)


def _spent(action: str) -> str:
    return "Effective rows lost" if ACTIONS[action].divisible else f"Rows {ACTIONS[action].done}"


def result_in(source: Any, dataset: Any = None) -> Repair:
    """``dataset``, if given, must hold the rows that the AIF360 transformer was fitted on."""
    if dataset is not None:
        return _result_for(source, dataset)
    if isinstance(source, Repair):
        return source
    if isinstance(source, BaseEstimator):
        check_is_fitted(source)
    if isinstance(result := getattr(source, "result_", None), Repair):
        return result
    raise TypeError(
        f"This {type(source).__name__} holds no Repair. Give the result of repair(), or a fitted "
        "estimator with a result_. Of those that were pickled, a pruner needs its dataset too, and "
        "the others keep no rows: use Repair.save."
    )


def _result_for(transformer: Any, dataset: Any) -> Repair:
    # These load AIF360, which other reports do without.
    from .._estimators.pruner import InfluencePruner, result_of
    from .._estimators.repairer import InfluenceRepairer

    if not isinstance(transformer, InfluencePruner | InfluenceRepairer):
        raise TypeError(
            f"pruner is a {type(transformer).__name__}. Give a fitted InfluencePruner or "
            "InfluenceRepairer with a dataset, or a Repair without one."
        )
    return result_of(transformer, dataset)
