"""What the plots share, and how one becomes a picture that is part of a page."""

from __future__ import annotations

import base64
import io
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._utils.drawing import axes_for, literal
from .page import clipped

BLUE, ORANGE, GREY = "#1f5fa8", "#c2570c", "#666666"
LONGEST_LABEL, FOUR_FIFTHS = 28, 0.8
# Text stays text, so the browser supplies any script that matplotlib's font lacks.
_STYLE: dict[str, Any] = {"svg.fonttype": "none", "svg.hashsalt": "report", "font.size": 11}


def picture(plot: Callable[..., object], *given: Any) -> str:
    """An address that holds ``plot(*given, ax)``, drawn in our style and not the user's."""
    image = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(layout="constrained")
        plot(*given, ax := axes_for(figure.add_subplot(), size_for(0)))
        width, height = size_for(len(ax.get_yticks()) if ax.yaxis_inverted() else 0)
        legends = sum(each.get_window_extent().height for each in figure.legends) / figure.dpi
        figure.set_size_inches(width, height + legends)
        figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def size_for(bars: int) -> tuple[float, float]:
    return 5.6, (max(1.8, 0.9 + 0.45 * bars) if bars else 3.4)


def largest(groups: pd.DataFrame, most: int) -> pd.DataFrame:
    return groups[groups["rows"].rank(method="first", ascending=False) <= most]


def label(name: object, lines: int = 1) -> str:
    return literal(textwrap.fill(clipped(name, lines * LONGEST_LABEL), LONGEST_LABEL))


def list_down(ax: Axes, names: Any) -> None:
    """Put these names on the vertical axis, the first at the top."""
    ax.set_yticks(range(len(names)), [label(name, lines=2) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)


def as_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):zg}%")
