"""Read a study's folder, and make the paper's tables and box plots from it."""

from __future__ import annotations

import base64
import os
import zlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .._comparison.catalogue import BUILT_IN
from .._comparison.runner import Store
from .._storage import stored
from .._utils.alerts import warn
from .._utils.arrays import Ints, Mask
from .._utils.checks import check_choice
from ..exceptions import ModelWarning
from ._design import TECHNIQUES

# Each way of choosing one model: the measure to sort by, then the tie-breaker.
CHOICES = {
    "least_discrimination": {"uniform": True, "filtered_accuracy": False},
    "highest_accuracy": {"filtered_accuracy": False, "uniform": True},
    "least_parity": {"parity": True, "filtered_accuracy": False},
}
IDENTITY = ["experiment", "similarity", "technique", "permutation", "architecture"]
SHOWN = ("uniform", "observed", "filtered_accuracy", "accuracy", "parity", "removed")


def pack_rows(rows: Ints, total: int) -> str:
    """A set of rows as text: a bit per row of the dataset, compressed."""
    bits = np.packbits(np.isin(np.arange(total), rows))
    return base64.b64encode(zlib.compress(bits.tobytes())).decode()


def _unpack_rows(text: str) -> Mask:
    return np.unpackbits(np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)) > 0


@stored
@dataclass(frozen=True, eq=False)
class StudyResults:
    """The models of a study. Rates are fractions.

    Attributes
    ----------
    runs : DataFrame
        A row per ``experiment``, ``similarity``, ``technique``, ``permutation`` and
        ``architecture``, with the measures of :class:`~aif360_influence.Comparison`. The paper's
        discrimination is ``uniform``, and ``parity`` is the absolute parity difference.
        ``accuracy`` is on the whole test set. ``filtered_accuracy`` is on the paper's, which
        lacks every row that "Our" removed in any setting; ``filtered_out`` is their share.
    settings : dict
        What the folder's results were made with.
    """

    runs: pd.DataFrame
    settings: dict[str, Any]

    def table(self, choice: str, similarity: float = 0.0) -> pd.DataFrame:
        """One model per experiment and technique, as in the paper's Tables 3 to 8.

        Parameters
        ----------
        choice : {"least_discrimination", "highest_accuracy", "least_parity"}
            Like the paper, it chooses by test figures, so every entry is optimistic.
        similarity : float
        """
        check_choice("choice", choice, CHOICES)
        order = CHOICES[choice]
        runs = self._at(similarity).sort_values(list(order), ascending=list(order.values()))
        best = runs.drop_duplicates(["experiment", "technique"])
        return best.set_index(["experiment", "technique"]).sort_index()[list(SHOWN)]

    def plot(self, measure: str = "uniform", similarity: float = 0.0) -> Figure:
        """A box plot of ``measure`` over all settings, as in the paper's Figures 2 to 5.

        Parameters
        ----------
        measure : {"uniform", "observed", "filtered_accuracy", "accuracy", "parity", "removed"}
        similarity : float
        """
        check_choice("measure", measure, SHOWN)
        panels = list(self._at(similarity).groupby("experiment"))
        columns = min(2, len(panels))
        rows = -(-len(panels) // columns)
        figure = Figure(figsize=(4.5 * columns, 2 * rows + 0.5), layout="constrained")
        for position, (experiment, runs) in enumerate(panels, start=1):
            ax = figure.add_subplot(rows, columns, position, title=experiment)
            values = dict(
                list((100 * runs[measure]).dropna().groupby(runs["technique"], observed=True))
            )
            if values:
                ax.boxplot(
                    list(values.values()), tick_labels=list(map(str, values)), flierprops={"ms": 3}
                )
        figure.suptitle(f"{measure.replace('_', ' ')}, %, at λ = {similarity:g}")
        return figure

    def _at(self, similarity: float) -> pd.DataFrame:
        check_choice("similarity", float(similarity), self.runs["similarity"].unique().tolist())
        return self.runs[self.runs["similarity"] == similarity]


def load_study(results_dir: str | os.PathLike[str]) -> StudyResults:
    """Open the results that :func:`run_study` has written so far.

    Parameters
    ----------
    results_dir : path
    """
    store = Store(results_dir)
    settings, records = store.settings, store.records()
    if settings.get("kind") != "study" or not records:
        raise ValueError(f"{str(results_dir)!r} holds no study results. Give run_study's folder.")
    unfair: dict[tuple[str, float], Any] = defaultdict(bool)
    for record in records:
        unfair[record["experiment"], record["similarity"]] |= _unpack_rows(
            record["rows"]["removed"]
        )
    for record in records:
        test, right = (_unpack_rows(record["rows"][name]) for name in ("test", "right"))
        fair = test & ~unfair[record["experiment"], record["similarity"]]
        record["filtered_accuracy"] = right[fair].mean() if fair.any() else np.nan
        record["filtered_out"] = 1 - fair.sum() / test.sum()
        record["parity"] = abs(record["statistical_parity_difference"])
        record.setdefault("revision", 1)
    runs = _newest(pd.DataFrame(records)).drop(columns=["key", "revision", "rows", "error"])
    runs["technique"] = pd.Categorical(runs["technique"], list(TECHNIQUES), ordered=True)
    runs = runs[[*IDENTITY, *runs.columns.drop(IDENTITY)]]
    return StudyResults(runs.sort_values(IDENTITY, ignore_index=True), settings)


def _newest(runs: pd.DataFrame) -> pd.DataFrame:
    """Each model's latest result, with a warning of those that a technique has outgrown."""
    runs = runs.sort_values("revision").drop_duplicates(IDENTITY, keep="last")
    current = runs["technique"].map({k: BUILT_IN[name].revision for k, name in TECHNIQUES.items()})
    for technique, count in runs["technique"][runs["revision"] < current].value_counts().items():
        warn(
            ModelWarning(
                f"{count} results of {technique} come from an earlier release, whose settings "
                "were unfair to it. Call run_study on this folder, with the same grid, to "
                "replace them."
            )
        )
    return runs
