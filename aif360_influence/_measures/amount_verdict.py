"""The verdict on amounts, and the tables that go with it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from .._targets import TARGETS
from .._types.counts import LEAST_SHOWN
from .._utils.arrays import Floats
from .._utils.checks import listing
from .._utils.intervals import CONFIDENCE, Estimate
from .amounts import Amounts
from .cautions import inferred_subjects
from .gaps import Gap
from .measurement import as_table
from .text import amount, percent, with_ends
from .verdict import Grounds, Verdict

CONSTANT = "everybody gets the same amount, so equal treatment shows nothing"
NOTHING_LEARNT = (
    "The model may predict no better than the mean does, so a small gap shows little. Check the "
    "amounts and the columns, or try another model."
)
_HEADINGS = {
    "mean": "mean",
    "difference": "raw gap",
    "adjusted_difference": "gap given the controls",
}


@dataclass(frozen=True)
class Figures:
    """All that is told of one set of amounts. It holds no one's row."""

    verdict: Verdict
    measures: pd.DataFrame
    groups: pd.DataFrame
    cautions: tuple[str, ...]

    @classmethod
    def of(cls, measured: Amounts, target: str, tolerance: float, doubt: str = "") -> Figures:
        found = {"equal_means": measured.widest(-1).estimate}
        if len(measured.means) > 1:
            found["raw_gap"] = measured.widest(0).estimate
        if measured.shares:
            found = {target: measured.distance(TARGETS[target]).estimate} | found
        if measured.predicted and measured.problem.labels.known.all():
            found["r2"] = measured.r_squared()
        verdict = AmountGrounds(
            measured, TARGETS[target].given(measured.problem), tolerance
        ).verdict(doubt)
        return cls(
            verdict, as_table(found), measured.table(), tuple(_cautions(measured, found.get("r2")))
        )

    @property
    def group_measures(self) -> pd.DataFrame:
        cells = {
            (group, name): Estimate(*row[[name, f"{name}_low", f"{name}_high"]])
            for group, row in self.groups.droplevel("attribute").iterrows()
            for name in _HEADINGS
            if name in row and (name == "mean" or row["role"] == "compared")
        }
        return as_table(cells)


class AmountGrounds(Grounds):
    measured: Amounts

    def show(self, distance: float) -> str:
        return (percent if self.measured.shares else amount)(distance)

    def found(self, distance: Estimate) -> str:
        controls = self.measured.problem.rules.controls
        measure = self.target.measure + (f", given {listing(controls)}," if controls else "")
        if math.isnan(distance.value):
            return f"{measure} cannot be shown"
        return f"{measure} is {with_ends(distance, self.show)}"

    def in_words(self, gap: Gap | None, which: str) -> str:
        if gap is None:
            return "There are no two groups to compare."
        first, second = (f"'{self.measured.names[k]}'" for k in gap.groups)
        if gap.rates:
            size = self.show(gap.rates[0] - gap.rates[1]).replace("%", " points")
            return f"In the {which} gap, {first} is {size} above {second}."
        if not self.measured.means[-1][0].estimable[gap.groups]:
            return f"The controls alone tell {first} from {second}, so nobody is alike in both."
        return f"The gap between {first} and {second} rests on too few people to be shown."

    def constant(self) -> str:
        return "" if np.ptp(self.measured.values) else CONSTANT

    def stratum_over(self) -> str:
        """Opposite gaps cancel in the adjusted one. All the strata share the chance of error."""
        measured = self.measured
        problem, (means, adjusted, _) = measured.problem, measured.means[-1]
        if measured.shares or problem.categories is None or not problem.level_names:
            return ""
        levels, strata = np.unique(problem.categories, axis=0, return_inverse=True)
        rows = pd.DataFrame({"stratum": strata.ravel(), "who": problem.owners})
        each = zip(problem.groups.known.T, means.residuals(measured.values), strict=True)
        cells = pd.concat(
            _cells(rows.assign(group=codes), residuals, problem.weights)
            for codes, residuals in each
        )
        pairs = pd.DataFrame(problem.groups.pairs.T, columns=["group", "group_b"])
        both = pairs.merge(cells).merge(cells.add_suffix("_b").assign(stratum=cells["stratum"]))
        if both.empty:
            return ""
        gaps = both["mean"] - both["mean_b"] + adjusted[both["group"]] - adjusted[both["group_b"]]
        # A few amounts can be alike by luck, so neither side varies less than the two together.
        sizes, variances = (both[[k, f"{k}_b"]].to_numpy().T for k in ("size", "variance"))
        variances = np.maximum(variances, np.average(variances, axis=0, weights=sizes))
        t = stdtrit(sizes.min(axis=0) - 1, 1 - (1 - CONFIDENCE) / len(both))
        lows = gaps - t * np.sqrt((variances / sizes).sum(axis=0))
        if not lows[place := lows.idxmax()] > self.tolerance:
            return ""
        stratum, first, second = both[["stratum", "group", "group_b"]].loc[place]
        names = (own[k] for own, k in zip(problem.level_names, levels[stratum], strict=True))
        return (
            f"in '{', '.join(names)}' the mean for '{measured.names[first]}' is "
            f"{amount(gaps[place])} over that for '{measured.names[second]}', and at least "
            f"{amount(lows[place])} allowing for all that were looked at."
        )

    def unadjusted(self) -> str:
        if not self.measured.problem.rules.controls:
            return ""
        raw, clearest, _ = self.measured.widest(0)
        return f"Without the controls it is {with_ends(raw)}. {self.in_words(clearest, 'clearest')}"

    def coverage(self) -> float:
        groups = self.measured.problem.groups
        return float(np.append(groups.compared, False)[groups.known].mean(axis=0).min())


def _cautions(measured: Amounts, r2: Estimate | None) -> Iterator[str]:
    problem = measured.problem
    if r2 and r2.low <= 0:
        yield NOTHING_LEARNT
    for name, rows in problem.groups.blank.items():
        if rows.any():
            yield f"'{name}: (blank)' is in no gap: {rows.sum():,} row(s)."
    if problem.inferred:
        yield inferred_subjects(problem.owners)
    if (measured.people < LEAST_SHOWN).any():
        yield (
            f"A group of fewer than {LEAST_SHOWN} people is neither named nor shown. It counts "
            "in the verdict like any other."
        )
    if problem.rules.controls:
        yield (
            "A control that is itself unfair, as a rank may be, hides its part of the gap. "
            "Numbers among the controls count as straight lines."
        )


def _cells(rows: pd.DataFrame, values: Floats, weights: Floats) -> pd.DataFrame:
    """The mean, variance and effective size of each group in each stratum, if it may be shown."""
    keys = ["stratum", "group"]
    sums = rows.assign(w=weights, wv=weights * values, wvv=weights * values**2)
    people = sums.groupby([*keys, "who"]).sum()
    sums = people.assign(ww=people["w"] ** 2).groupby(keys).sum()
    size, mean = sums["w"] ** 2 / sums["ww"], sums["wv"] / sums["w"]
    variance = (sums["wvv"] / sums["w"] - mean**2).clip(0) * size / (size - 1)
    found = pd.DataFrame({"size": size, "mean": mean, "variance": variance})
    return found[size >= LEAST_SHOWN].reset_index()


def group_table(groups: pd.DataFrame) -> pd.DataFrame:
    """``Figures.groups`` as text. A group's role stands for its gaps."""
    groups = groups.droplevel("attribute").rename_axis(index=None)
    table = pd.DataFrame({"rows": groups["rows"].map("{:,}".format)})
    table["median"] = groups["median"].map(amount)
    for name in filter(groups.columns.__contains__, _HEADINGS):
        ends = groups[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        texts = pd.Series([with_ends(Estimate(*each)) for each in ends], groups.index)
        is_shown = (groups["role"] == "compared") | (name == "mean")
        table[_HEADINGS[name]] = texts.where(is_shown, groups["role"])
    return table
