"""The outcome of a comparison."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from scipy import stats

from .._storage import stored
from .._types import ApprovalRate
from .._utils.checks import check_choice
from .._utils.drawing import axes_for, literal
from .._utils.intervals import check_confidence

# AIF360's measures, between the unprivileged and the privileged group.
GROUP_MEASURES = (
    "statistical_parity_difference",
    "disparate_impact",
    "equal_opportunity_difference",
    "average_odds_difference",
)
# The column for each target's distance.
GAPS = {
    "statistical_parity": "parity_gap",
    "disparate_impact": "impact_shortfall",
    "equal_opportunity": "opportunity_gap",
    "equalized_odds": "odds_gap",
}
COLUMNS = (
    *("technique", "split", "observed", "uniform", "accuracy", "balanced_accuracy"),
    *("selection_rate", *GROUP_MEASURES, "removed", "seconds", "collapsed", "error"),
    *(*GAPS.values(), "changed", "needs_group"),
)

_MEASURES = [name for name in COLUMNS[2:] if name not in ("collapsed", "error", "needs_group")]
_POOLS = ("observed", "uniform")
_MARKERS = "osD^vP<>X"
_SHOWN_FOR_FLIPS = {
    "observed": "observed %",
    "uniform": "uniform %",
    "accuracy": "accuracy %",
    "statistical_parity_difference": "parity %",
}
_SHOWN_FOR_GAPS = {"accuracy": "accuracy %", "selection_rate": "approved %"}
_LIMITS = {"disparate_impact": (0, np.inf), "seconds": (0, np.inf)}


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What :func:`compare` measured. Rates are fractions.

    Attributes
    ----------
    runs : DataFrame
        One row per ``technique`` and ``split``: the flip rates ``observed`` and ``uniform``,
        ``accuracy``, ``balanced_accuracy``, ``selection_rate``,
        ``statistical_parity_difference``, ``disparate_impact``,
        ``equal_opportunity_difference``, ``average_odds_difference``, the share of training
        rows ``removed``, the ``seconds`` spent fitting, whether it ``collapsed`` to one class
        on the test rows, and its ``error`` if it failed.

        Then the widest gaps between any two groups: ``parity_gap`` in approval rates,
        ``impact_shortfall`` (one minus their least ratio), ``opportunity_gap`` in true positive
        rates and ``odds_gap`` in true or false positive rates. ``changed`` is the share of
        training rows relabelled, plus that of the effective sample lost to removal or weights.
        ``needs_group`` says whether the pipeline reads a person's group when it decides.
    test_size : float
    blind : bool
    target : str or None
    approval_rate : float, pair of floats or None
    """

    runs: pd.DataFrame
    test_size: float
    blind: bool = False
    target: str | None = None
    approval_rate: ApprovalRate = None

    def summary(self, confidence: float = 0.95) -> pd.DataFrame:
        """Each measure's mean by technique, between ``<measure>_low`` and ``<measure>_high``.

        The splits share rows, so the t interval is widened as Nadeau and Bengio (2003) advise;
        one split gives none. ``splits``, ``collapsed`` and ``errors`` count the runs.

        Parameters
        ----------
        confidence : float
        """
        check_confidence(confidence)
        by_technique = self.runs.groupby("technique", sort=False)
        columns = {}
        for name in filter(self.runs.__contains__, _MEASURES):
            mean, spread, count = (by_technique[name].agg(how) for how in ("mean", "std", "count"))
            overlap = self.test_size / (1 - self.test_size)
            quantile = stats.t.ppf((1 + confidence) / 2, count - 1)
            half = quantile * spread * np.sqrt(1 / count + overlap)
            low, high = _LIMITS.get(name, (-1 if name.endswith("difference") else 0, 1))
            columns[name] = mean
            columns[f"{name}_low"] = (mean - half).clip(lower=low)
            columns[f"{name}_high"] = (mean + half).clip(upper=high)
        columns["splits"] = by_technique["accuracy"].count()
        columns["collapsed"] = by_technique["collapsed"].sum()
        columns["errors"] = by_technique["error"].count()
        if "needs_group" in self.runs:
            columns["needs_group"] = by_technique["needs_group"].any()
        return pd.DataFrame(columns)

    def plot(
        self, pool: str = "observed", ax: Axes | None = None, *, measure: str | None = None
    ) -> Axes:
        """Unfairness against accuracy, with intervals. Upper left is best.

        Parameters
        ----------
        pool : {"observed", "uniform"}
            The pairs on which flips are shown.
        ax : Axes, optional
        measure : str, optional
            A flip rate or a widest gap, by its column in ``runs``. By default a comparison of
            group gaps shows its target's gap, unless ``pool`` is "uniform".
        """
        check_choice("pool", pool, _POOLS)
        if measure is None:
            measure = self._gap if self._gap and pool == "observed" else pool
        check_choice("measure", measure, [m for m in (*_POOLS, *GAPS.values()) if m in self.runs])
        ax = axes_for(ax, size=(8, 4.8))
        handles, labels = [], []
        for k, (name, row) in enumerate(self.summary().query("splits > 0").iterrows()):
            x_reach, y_reach = (
                np.abs(row[[f"{m}_low", f"{m}_high"]].to_numpy(float) - row[m])[:, None]
                for m in (measure, "accuracy")
            )
            x, y, color = row[measure], row["accuracy"], f"C{k % 10}"
            ax.errorbar(x, y, y_reach, x_reach, "none", alpha=0.25, ecolor=color)
            # Hollow, so that techniques with equal figures do not hide each other.
            handles += ax.plot(
                x, y, _MARKERS[k % len(_MARKERS)], color=color, mfc="none", ms=9, mew=1.5
            )
            remarks = {
                "collapsed": row["collapsed"],
                "some splits failed": row["errors"],
                "needs the group": self.blind and row["needs_group"],
            }
            said = ", ".join(remark for remark, holds in remarks.items() if holds)
            labels.append(literal(f"{name} ({said})" if said else name))
        title = "Pairs treated differently" if measure in _POOLS else "Widest gap between groups"
        ax.set(xlabel=f"{title} ({_words(measure)})", ylabel="Accuracy on the test rows")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        ax.legend(handles, labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        return ax

    def __repr__(self) -> str:
        """The means in percent, the reach of their 95% intervals, and what went wrong."""
        summary, gap = self.summary(), self._gap
        shown = _SHOWN_FOR_FLIPS if gap is None else {gap: f"{_words(gap)} %", **_SHOWN_FOR_GAPS}
        table = pd.DataFrame({title: _with_reach(summary, name) for name, title in shown.items()})
        edits = "removed" if self.target is None else "changed"
        table[f"{edits} %"], table["seconds"] = 100 * summary[edits], summary["seconds"]
        notes = [
            f"{name} collapsed to one class on {count} split(s)"
            for name, count in summary["collapsed"].items()
            if count
        ]
        notes += [
            f"{name} failed on {runs['error'].count()} of {len(runs)} split(s), which its means "
            f"leave out: {runs['error'].dropna().iloc[0]}"
            for name, runs in self.runs.groupby("technique", sort=False)
            if runs["error"].count()
        ]
        if self.blind and len(needy := summary.index[summary["needs_group"]]):
            notes.append(f"These need the group at prediction: {', '.join(needy)}")
        return "\n".join([table.to_string(float_format="{:.2f}".format, index_names=False), *notes])

    @property
    def _gap(self) -> str | None:
        """The measure that matters most, unless that is flips."""
        return None if self.target in (None, "flips") else GAPS.get(self.target, "parity_gap")


def _words(name: str) -> str:
    return name.replace("_", " ")


def _with_reach(summary: pd.DataFrame, name: str) -> pd.Series:
    mean = summary[name]
    reach = np.maximum(summary[f"{name}_high"] - mean, mean - summary[f"{name}_low"])
    suffixes = ["" if np.isnan(each) else f" ±{100 * each:4.1f}" for each in reach]
    return (100 * mean).map("{:.2f}".format) + pd.Series(suffixes, summary.index)
