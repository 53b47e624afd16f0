"""What all the plots share."""

from __future__ import annotations

from matplotlib.axes import Axes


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
