"""Turn a plot into a picture that is part of the page."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._estimators.result import Repair
from .plots import size_for

# Text stays text, so the browser supplies any script that matplotlib's font lacks.
_STYLE: dict[str, Any] = {"svg.fonttype": "none", "svg.hashsalt": "report", "font.size": 11}


def picture(plot: Callable[[Repair, Axes], Axes], result: Repair) -> str:
    """An address that holds the picture, which looks the same whatever the user's own style."""
    image = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(layout="constrained")
        ax = plot(result, figure.add_subplot())
        figure.set_size_inches(size_for(len(ax.get_yticks()) if ax.yaxis_inverted() else 0))
        figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
