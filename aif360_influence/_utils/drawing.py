"""What all the plots share."""

from __future__ import annotations

import io
from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def axes_for(ax: Axes | None, size: tuple[float, float]) -> Axes:
    """The user's axes, or new ones that a notebook will show."""
    if ax is None:
        from matplotlib import pyplot  # chooses a backend, which a report has no use for

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: object) -> str:
    """Users' text as a label: matplotlib would read what lies between dollars as a formula."""
    return str(text).replace("$", r"\$")


def image_of(plot: Callable[..., object], suffix: str) -> bytes:
    """The content of a file with this suffix that shows ``plot(ax=...)``."""
    figure, image = Figure(figsize=(8, 4.8), layout="constrained"), io.BytesIO()
    plot(ax=figure.add_subplot())
    figure.savefig(image, format=suffix[1:].lower(), dpi=150)
    return image.getvalue()
