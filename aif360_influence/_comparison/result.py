"""The outcome of a comparison."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from scipy import stats

from .._storage import stored
from .._utils.checks import check_choice
from .._utils.drawing import axes_for, literal
from .._utils.intervals import check_confidence
from .scoring import MEASURES

_MARKERS = "osD^vP<>X"
_SHOWN = {
    "observed": "observed %",
    "uniform": "uniform %",
    "accuracy": "accuracy %",
    "statistical_parity_difference": "parity %",
}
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
    test_size : float
    """

    runs: pd.DataFrame
    test_size: float

    def summary(self, confidence: float = 0.95) -> pd.DataFrame:
        """Each measure's mean by technique, between ``<measure>_low`` and ``<measure>_high``.

        The splits share rows, so the t interval is widened as Nadeau and Bengio (2003) advise;
        one split gives none. ``splits``, ``collapsed`` and ``errors`` count the runs.
        """
        check_confidence(confidence)
        by_technique = self.runs.groupby("technique", sort=False)
        columns = {}
        for name in MEASURES:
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
        return pd.DataFrame(columns)

    def plot(self, pool: str = "observed", ax: Axes | None = None) -> Axes:
        """Discrimination on ``pool`` against accuracy, with intervals. Upper left is best."""
        check_choice("pool", pool, ("observed", "uniform"))
        ax = axes_for(ax, size=(8, 4.8))
        handles, labels = [], []
        for k, (name, row) in enumerate(self.summary().query("splits > 0").iterrows()):
            x_reach, y_reach = (
                np.abs(row[[f"{m}_low", f"{m}_high"]].to_numpy(float) - row[m])[:, None]
                for m in (pool, "accuracy")
            )
            x, y, color = row[pool], row["accuracy"], f"C{k % 10}"
            ax.errorbar(x, y, y_reach, x_reach, "none", alpha=0.25, ecolor=color)
            # Hollow, so that techniques with equal figures do not hide each other.
            handles += ax.plot(
                x, y, _MARKERS[k % len(_MARKERS)], color=color, mfc="none", ms=9, mew=1.5
            )
            flaws = ["collapsed"] * bool(row["collapsed"]) + ["some splits failed"] * bool(
                row["errors"]
            )
            labels.append(literal(f"{name} ({', '.join(flaws)})" if flaws else name))
        ax.set(xlabel=f"Pairs treated differently ({pool})", ylabel="Accuracy on the test rows")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        ax.legend(handles, labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        return ax

    def __repr__(self) -> str:
        """The means in percent, the reach of their 95% intervals, and what went wrong."""
        summary = self.summary()
        table = pd.DataFrame({title: _with_reach(summary, name) for name, title in _SHOWN.items()})
        table["removed %"], table["seconds"] = 100 * summary["removed"], summary["seconds"]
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
        return "\n".join([table.to_string(float_format="{:.2f}".format, index_names=False), *notes])


def _with_reach(summary: pd.DataFrame, name: str) -> pd.Series:
    mean = summary[name]
    reach = np.maximum(summary[f"{name}_high"] - mean, mean - summary[f"{name}_low"])
    suffixes = ["" if np.isnan(each) else f" ±{100 * each:4.1f}" for each in reach]
    return (100 * mean).map("{:.2f}".format) + pd.Series(suffixes, summary.index)
