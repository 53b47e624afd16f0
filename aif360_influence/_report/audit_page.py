"""The page of an audit. Every figure is the audit's own, and it holds no rows."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._estimators.audit_result import Audit
from .._measures.text import ADJUSTED, POOLED, widest_strata
from .._targets import TARGETS
from .._types.small_cells import naming
from .amounts_page import amounts_page
from .drawing import BLUE, FOUR_FIFTHS, GREY, ORANGE, as_percent, label, largest, list_down, picture
from .page import leading, render

Curves = dict[str, pd.DataFrame]

MOST_RATIOS, MOST_CURVES, MOST_TICKS = 20, 6, 13
# Ratios are drawn up to here. That of a small group can have an interval without end.
GREATEST_RATIO = 2.0
# Told apart by marker too, for print in grey.
_STYLES = tuple(zip((BLUE, ORANGE, "#2a7f62", "#7b4ea3", "#a3344e", GREY), "osD^vP", strict=True))


def audit_page(
    found: Audit, title: str, *, cells: bool = False, file: dict[str, str] | None = None
) -> bytes:
    """``file`` is the record of the file that was audited."""
    if "amount" in found.record["settings"]:
        record = found.record | ({"file": file} if file else {})
        return amounts_page(found, {"amounts": found.groups}, record, title)
    groups, cutoffs, calibration = found.groups, found.cutoffs, found.calibration
    record = found.record
    overall = found.measures["value"]["selection_rate"]
    attributes: dict[str, dict[str, Any]] = {}
    for name in groups.index.unique("attribute"):
        own = groups.loc[name]
        compared = largest(own.query("role == 'compared' and approval_rate.notna()"), MOST_RATIOS)
        attributes[name] = plots = {"groups": own}
        if len(compared):
            plots["ratios"] = picture(_plot_ratios, compared)
        if curves := _curves(cutoffs, name, compared):
            plots["cutoffs"] = picture(_plot_cutoffs, curves, overall)
        if curves := _curves(calibration, name, own.query("role != 'blank'")):
            plots["calibration"] = picture(_plot_calibration, curves)
    # Given scores or decisions were neither fitted nor seeded here.
    unused = ("fitted", "seed") if record["settings"]["model"].startswith("none:") else ()
    return render(
        "audit.html",
        naming(found._aliases) if cells else str,  # noqa: SLF001
        strata=strata_section(found.strata),
        title=title,
        judged=found,
        target=TARGETS[found.target],
        leading=leading(found.target, found.measures),
        columns=set(groups),
        attributes=attributes,
        most={"ratios": MOST_RATIOS, "curves": MOST_CURVES},
        record=record | ({"file": file} if file else {}),
        settings={k: v for k, v in record["settings"].items() if k not in unused},
    )


def strata_section(strata: pd.DataFrame | None) -> dict[str, Any] | None:
    """What ``strata.html`` shows, of an audit or a repair."""
    if strata is None or strata.empty:
        return None
    (listed, rest), measures = widest_strata(strata), strata.groupby(level="measure", sort=False)
    plots = {name: picture(_plot_strata, own.droplevel("measure")) for name, own in measures}
    return {"listed": listed, "rest": rest, "plots": plots}


def _plot_strata(strata: pd.DataFrame, ax: Axes) -> None:
    """The strata are in their own order, which for dates and years is that of time."""
    names = strata.index.unique("stratum").difference([POOLED, ADJUSTED], sort=False)
    sizes = strata["rows"].groupby(level="group", sort=False).max().to_frame()
    groups, marks = largest(sizes, MOST_CURVES).index, []
    for k, (group, (color, marker)) in enumerate(zip(groups, _STYLES, strict=False)):
        own = strata.xs(group, level="group").reindex([*names, ADJUSTED]).filter(like="difference")
        (value, low, high), adjusted = own.to_numpy()[:-1].T, own.to_numpy()[-1, 0]
        places = np.arange(len(names)) + 0.6 * ((k + 0.5) / len(groups) - 0.5)
        ax.vlines(places, np.where(np.isnan(value), np.nan, low), high, color=color, lw=1)
        marks += ax.plot(places, value, marker, color=color, ms=4)
        ax.axhline(adjusted, color=color, linestyle="--", lw=1)
    ax.axhline(0, color=GREY, lw=1)
    ticks = range(0, len(names), 1 + len(names) // MOST_TICKS)
    ax.set_xticks(ticks, [label(names[k]) for k in ticks], rotation=40, ha="right", fontsize=9)
    as_percent(ax.yaxis)
    _legend(marks, groups, ax)


def _curves(table: pd.DataFrame | None, attribute: str, groups: pd.DataFrame) -> Curves:
    """The table's rows for each of the largest groups."""
    parts = {} if table is None else dict(list(table.groupby(["attribute", "group"], sort=False)))
    names = largest(groups, MOST_CURVES).index
    return {name: parts[attribute, name] for name in names if (attribute, name) in parts}


def _plot_ratios(groups: pd.DataFrame, ax: Axes) -> None:
    ratios = groups.filter(like="impact_ratio").clip(upper=GREATEST_RATIO).to_numpy()
    colors = np.where(ratios[:, 0] < FOUR_FIFTHS, ORANGE, BLUE).tolist()
    ax.hlines(range(len(groups)), ratios[:, 1], ratios[:, 2], colors=colors, lw=2)
    ax.scatter(ratios[:, 0], range(len(groups)), c=colors, zorder=3, clip_on=False)
    ax.axvline(1, color=GREY, lw=1)
    ax.axvline(FOUR_FIFTHS, color=GREY, linestyle="--", lw=1)
    list_down(ax, groups.index)
    ax.set(xlabel="Impact ratio", xlim=(0, _ceiling(ratios)))


def _plot_cutoffs(curves: Curves, approved: float, ax: Axes) -> None:
    _draw_curves(curves, "overall_rate", "impact_ratio", ax)
    ax.axhline(1, color=GREY, lw=1)
    ax.axhline(FOUR_FIFTHS, color=GREY, linestyle="--", lw=1)
    ax.axvline(approved, color="black", linestyle=":", lw=1.2)
    top = _ceiling(pd.concat(curves)["impact_ratio"].to_numpy())
    ax.set(xlabel="Share of all rows approved", ylabel="Impact ratio", xlim=(0, 1), ylim=(0, top))
    as_percent(ax.xaxis)


def _plot_calibration(curves: Curves, ax: Axes) -> None:
    _draw_curves(curves, "mean_score", "favorable_rate", ax)
    ax.set(xlabel="Mean score in the band", ylabel="Favourable labels", ylim=(0, 1))
    as_percent(ax.yaxis)


def _draw_curves(curves: Curves, x: str, y: str, ax: Axes) -> None:
    lines = []
    for curve, (color, marker) in zip(curves.values(), itertools.cycle(_STYLES)):
        low, high = (curve[f"{y}_{end}"].clip(upper=GREATEST_RATIO) for end in ("low", "high"))
        ax.fill_between(curve[x], low, high, color=color, alpha=0.1, lw=0)
        lines += ax.plot(curve[x], curve[y], color=color, marker=marker, ms=4)
    _legend(lines, curves, ax)


def _legend(lines: list[Any], groups: Any, ax: Axes) -> None:
    names = [label(name, lines=2) for name in groups]
    ax.figure.legend(lines, names, loc="outside lower center", ncols=2, frameon=False, fontsize=10)


def _ceiling(ratios: Any) -> float:
    return float(np.clip(1.05 * np.nanmax(ratios, initial=1), 1.1, GREATEST_RATIO))
