"""Plots of a fitted pruner."""

from __future__ import annotations

import textwrap

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from .._aif360.cells import HEAVY_LOSS
from .._estimators.pruner import InfluencePruner
from .._utils.drawing import axes_for, literal

SIZE = (5.6, 3.4)
BLUE, ORANGE, GREY = "#1f5fa8", "#c2570c", "#666666"


def size_for(bars: int) -> tuple[float, float]:
    return SIZE[0], max(SIZE[1], 0.5 * bars)


def plot_search(pruner: InfluencePruner, ax: Axes | None = None) -> Axes:
    """Plot the flip rates of each retraining against the share of rows removed.

    They are measured on the training data; the dashed line marks the selection that was chosen.
    """
    history = pruner.history_
    ax = axes_for(ax, SIZE)
    for pool, label, style, color in (
        ("observed", "real rows", "o-", BLUE),
        ("uniform", "made-up people", "s-", ORANGE),
    ):
        x, y = history["removed"], history[pool]
        ax.plot(x, y, style, color=color, label=label, markersize=4, clip_on=False)
    chosen = history.loc[history["chosen"], "removed"].item()
    ax.axvline(chosen, color=GREY, linestyle="--", linewidth=1, label="chosen")
    ax.set(xlabel="Rows removed", ylabel="Pairs treated differently", ylim=(0, None))
    if not history["removed"].any():
        ax.set_xlim(-0.001, 0.01)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False)
    return ax


def plot_removed(pruner: InfluencePruner, ax: Axes | None = None) -> Axes:
    """Plot the share of each group-and-label cell that was removed; orange is over a quarter."""
    cells = pruner._named_cells
    ax = axes_for(ax, size_for(len(cells)))
    labels = [
        "\n".join(literal(textwrap.shorten(words, 32, placeholder="…")) for words in cell)
        for cell in zip(cells["group"], cells["label"], strict=True)
    ]
    colors = [ORANGE if share > HEAVY_LOSS else BLUE for share in cells["share"]]
    bars = ax.barh(range(len(cells)), cells["share"], color=colors, tick_label=labels)
    ax.bar_label(bars, [f"{c.removed:,} of {c.rows:,}" for c in cells.itertuples()], padding=4)
    ax.set(xlabel="Share removed", xlim=(0, 1.4 * max(cells["share"].max(), 0.01)))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.invert_yaxis()
    return ax
