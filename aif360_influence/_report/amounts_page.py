"""The page of an audit or a repair of amounts. It holds no rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._measures.amounts import QUANTILES
from .._measures.verdict import Judged
from .drawing import BLUE, GREY, largest, list_down, picture
from .page import render

MOST_GROUPS = 20
_OUTCOMES = ("pass", "inconclusive", "fail")


def amounts_page(
    judged: Judged,
    stages: dict[str, pd.DataFrame],
    record: dict[str, Any],
    title: str,
    validations: Sequence[Judged] = (),
) -> bytes:
    """``stages`` has the table of groups for the audit, or for before and after a repair."""
    # A pass must not cover a failure on other rows.
    worst = max(validations, key=lambda each: _OUTCOMES.index(each.verdict), default=judged)
    parts = [part for each in (judged, *validations) for part in each._parts()]  # noqa: SLF001
    return render(
        "amounts.html",
        str,
        title=title,
        outcome=worst.verdict,
        sentence=worst.headline,
        cautions=(),
        parts_of_summary=parts[worst is judged :],
        plot=picture(plot_distributions, stages),
        most=MOST_GROUPS,
        record=record,
        settings=record["settings"],
    )


def plot_distributions(stages: dict[str, pd.DataFrame], ax: Axes) -> None:
    """For each group and stage, a box of the middle half, and a line from tenth to tenth."""
    names = largest(next(iter(stages.values())).dropna(subset="median"), MOST_GROUPS).index
    for k, (stage, groups) in enumerate(stages.items()):
        color, own = BLUE if k == len(stages) - 1 else GREY, groups.loc[names]
        places = np.arange(len(names)) + 0.7 * ((k + 0.5) / len(stages) - 0.5)
        least, low, median, high, most = own[list(QUANTILES)].to_numpy().T
        ax.hlines(places, least, most, color=color, lw=1)
        ax.barh(places, high - low, 0.5 / len(stages), low, color=color, alpha=0.45, label=stage)
        ax.plot(median, places, "|", color="black", ms=9)
        ax.plot(own["mean"], places, "o", color=color, ms=5)
    list_down(ax, names.get_level_values("group"))
    ax.use_sticky_edges = False
    ax.locator_params("x", nbins=5)
    if len(stages) > 1:
        ax.figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=10)
