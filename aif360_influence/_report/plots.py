"""Plots of a repair."""

from __future__ import annotations

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from .._estimators.removal import HISTORY_NAMES
from .._estimators.result import Repair, case_of
from .._explain.concerns import HEAVY_CHANGE
from .._utils.drawing import axes_for, literal
from .sources import result_in
from .text import clipped

BLUE, ORANGE, GREY = "#1f5fa8", "#c2570c", "#666666"
MOST_BARS, MOST_GROUPS, LONGEST_LABEL = 24, 12, 28
_SPENT = {"remove": "Rows removed", "relabel": "Rows relabelled", "reweight": "Effective rows lost"}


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
    """
    spent, measure = _SPENT["remove"], "Pairs treated differently"
    if _has_result(pruner):
        result = result_in(pruner)
        history, spent = result.history, _SPENT[result.action]
        measure = measure if result.target == "flips" else _measure_of(result)
    else:
        history = pruner.history_.rename(columns={old: new for new, old in HISTORY_NAMES.items()})
    ax, x = axes_for(ax, size_for(0)), history["changed"]
    lines = {"distance": ("o-", BLUE, "real rows"), "uniform": ("s-", ORANGE, "made-up people")}
    for column, (style, color, label) in lines.items():
        if column in history:
            label = label if "uniform" in history else "rounds"
            ax.plot(x, history[column], style, color=color, label=label, ms=4, clip_on=False)
    ax.axvline(x[history["chosen"]].item(), color=GREY, linestyle="--", lw=1, label="chosen")
    ax.set(xlabel=spent, ylabel=measure, ylim=(0, None))
    if not x.any():
        ax.set_xlim(-0.001, 0.01)
    _as_percent(ax.xaxis, ax.yaxis)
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
    """
    if _has_result(pruner):
        result = result_in(pruner)
        changes, action = changes_of(result), result.action
    else:
        changes, action = pruner.removal_summary().rename(columns={"removed": "changed"}), "remove"
    lengths = changes["weight_change" if action == "reweight" else "share"]
    shown = lengths.abs().rank(method="first", ascending=False) <= MOST_BARS
    ax = axes_for(ax, size_for(shown.sum()))
    note = "" if shown.all() else f"\n(the {MOST_BARS} most changed of {len(changes):,})"
    changes, lengths = changes[shown], lengths[shown]
    names = [f"{_label(c.group)}\n{_label(c.label)}" for c in changes.itertuples()]
    colors = [ORANGE if share > HEAVY_CHANGE else BLUE for share in changes["share"]]
    bars = ax.barh(range(len(changes)), lengths, color=colors, tick_label=names)
    words = [f"{c.changed:,} of {c.rows:,}" for c in changes.itertuples()]
    least, most, title = 0.0, 1.6 * max(lengths.max(), 0.01), _SPENT[action]
    if action == "reweight":
        words, title = [f"{length:+z.0%}" for length in lengths], "Change in weight"
        room = 0.3 * max(lengths.abs().max(), 0.01)
        least, most = min(lengths.min(), 0) - room, max(lengths.max(), 0) + room
        ax.axvline(0, color=GREY, lw=1)
    ax.bar_label(bars, words, padding=4)
    ax.set(xlabel=title + note, xlim=(least, most))
    _as_percent(ax.xaxis)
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
    points, ax = result.trade_off(), axes_for(ax, size_for(0))
    x, y, last = points["distance"], points["accuracy"], points.iloc[-1]
    ax.plot(x, y, "o-", color=BLUE, ms=5, label="lighter repairs")
    chosen = "chosen (rehearsed)" if last["rehearsal"] else "chosen"
    ax.plot(last["distance"], last["accuracy"], "D", color=ORANGE, ms=7, label=chosen)
    for point in points.index:
        place, offset = (x[point], y[point]), (0, -15 if point % 2 else 7)
        ax.annotate(str(point), place, offset, textcoords="offset points", ha="center")
    if case_of(result).aims_at_distance:
        ax.axvline(result.tolerance, color=GREY, linestyle="--", lw=1, label="tolerance")
    # Without a least range, a difference of one row would fill the plot.
    room = max(0.15 * np.ptp(y), 0.005)
    ax.set(xlabel=_measure_of(result), ylabel="Accuracy", ylim=(y.min() - room, y.max() + room))
    _as_percent(ax.xaxis, ax.yaxis)
    ax.legend(frameon=False)
    return ax


def plot_groups(result: Repair, ax: Axes | None = None) -> Axes:
    """The largest groups' approval rates before and after, with their intervals."""
    sizes = result.groups.query("rows > 0")["rows"]
    names = sizes.index[sizes.rank(method="first", ascending=False) <= MOST_GROUPS]
    rates = result.group_measures.xs("selection_rate", level="measure").loc[names]
    ax, places = axes_for(ax, size_for(len(names))), np.arange(len(names))
    for when, shift, style, color in ("before", -0.14, "o", GREY), ("after", 0.14, "D", BLUE):
        ax.hlines(places + shift, rates[f"{when}_low"], rates[f"{when}_high"], color=color)
        ax.plot(rates[when], places + shift, style, color=color, label=when, clip_on=False)
    ax.set_yticks(places, [_label(name, lines=2) for name in names])
    note = "" if len(names) == len(sizes) else f" (the {MOST_GROUPS} largest groups)"
    ax.set(xlabel=f"Approval rate{note}", xlim=(0, None), ylim=(len(names) - 0.5, -0.5))
    _as_percent(ax.xaxis)
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax


def changes_of(result: Repair) -> pd.DataFrame:
    """The result's ``changes``, where ``share`` counts rows unless weights were changed."""
    changes = result.changes.reset_index()
    if result.action != "reweight":
        return changes.assign(share=changes["changed"] / changes["rows"])
    change = changes["weight_after"] / changes["weight_before"] - 1
    return changes.assign(weight_change=change.fillna(0.0))


def size_for(bars: int) -> tuple[float, float]:
    return 5.6, (max(2.2, 0.9 + 0.5 * bars) if bars else 3.4)


def _has_result(source: Any) -> bool:
    """A pruner from format 1 has none, but has its own tables."""
    return (
        isinstance(source, Repair) or not hasattr(source, "history_") or "result_" in vars(source)
    )


def _measure_of(result: Repair) -> str:
    return textwrap.fill(case_of(result).task.target.measure.capitalize(), 36)


def _label(name: object, lines: int = 1) -> str:
    return literal(textwrap.fill(clipped(name, lines * LONGEST_LABEL), LONGEST_LABEL))


def _as_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):zg}%")
