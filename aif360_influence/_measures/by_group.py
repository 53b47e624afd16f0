"""Tables of measures for each group, with the rows whose group is blank."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from .._tables.problem import Edits, Problem
from .._targets import TARGETS, EqualRates
from .._types import Counts
from .._types.counts import (
    Compare,
    by_column,
    by_stratum,
    places_of,
    share,
    weighted,
)
from .._types.scores import thresholds
from .._types.small_cells import merged, people_in, shown
from .._utils.arrays import Floats, Ints
from .._utils.intervals import Estimate, critical_value, difference, fishers_exact, ratio
from .listing import group_words, label_words
from .measurement import EVERYBODY, Measurement, as_table, side_by_side
from .text import ADJUSTED, POOLED, RATE_NAMES

# The test of two rates is exact unless the groups, the approved and the refused all number more.
MOST_EXACT = 1000
# The shares approved at the cut-offs that are listed, and at the edges of the bands of scores.
CUTOFF_RATES, BAND_RATES = np.linspace(0.05, 0.95, 19), np.linspace(0.1, 0.9, 9)
# A band with fewer of a group's rows would tell of single people, and little else.
LEAST_IN_BAND = 10


@dataclass(frozen=True)
class ByGroup:
    """``reference_of`` is another measurement of these rows, whose reference groups to keep.

    ``scale`` turns scores into those that the user knows, which may run the other way.
    """

    measured: Measurement
    reference_of: Measurement | None = None
    scale: Callable[[Any], Any] = np.positive

    @cached_property
    def roles(self) -> list[str]:
        groups = self.measured.groups

        def role(line: int, reference: int) -> str:
            if line >= len(groups.names) or not groups.compared[line]:
                return "blank" if line >= len(groups.names) else "left out"
            return "reference" if groups.named[line] or line == reference else "compared"

        return list(map(role, self._lines, self._references))

    def measures(self) -> pd.DataFrame:
        """A row for each group and measure. A favourable label is the positive one."""
        counts = self.measured.counts
        found = {"selection_rate": self._own(counts())}
        compared = {"disparate_impact": self._against(counts(), ratio)}
        if self.measured.favorable is not None:
            found["true_positive_rate"] = self._own(counts(True))
            found["false_positive_rate"] = self._own(counts(False))
            found |= self._quality
            compared["equal_opportunity"] = self._against(counts(True), difference)
        cells: dict[tuple[str, str], Estimate] = {}
        for line, ((_, name), role) in enumerate(zip(self._index, self.roles, strict=True)):
            own = found | compared if role == "compared" else found
            cells |= {(name, measure): each.at((line, 0)) for measure, each in own.items()}
        return as_table(cells)

    def table(self) -> pd.DataFrame:
        """A row a group, with the columns that there is the input for."""
        measured, approved = self.measured, self.measured.counts()
        found = {"approval_rate": self._own(approved)}
        if measured.groups.guess:
            found["usual_approval_rate"] = self._own(self._usual.counts())
        found["difference"] = self._against(approved, difference)
        found["impact_ratio"] = self._against(approved, ratio)
        if measured.ranks_rows:
            levels, mass = self._distribution
            median = levels[np.searchsorted(mass.cumsum(), mass.sum() / 2)]
            above = measured.count(measured.weights, measured.scores.values > median)
            found["above_median"] = self._own(above)
            found["above_median_ratio"] = self._against(above, ratio)
            found["standardized_difference"] = self._cohens_d()
        if measured.favorable is not None:
            found["refused_when_favorable"] = self._own(measured.counts(True)).complement()
            found["approved_when_unfavorable"] = self._own(measured.counts(False))
            found["favorable_when_approved"] = self._own(measured.counts("approved"))
            found |= self._quality
        rows = measured.rows[self._lines].round().astype(int)
        columns = {"rows": rows, "role": self.roles, **_columns(found), "p_value": self._p_values()}
        return pd.DataFrame(columns, self._index)

    def cutoffs(self) -> pd.DataFrame:
        """A row for each group and cut-off."""
        measured, cutoffs = self.measured, np.unique(thresholds(*self._distribution, CUTOFF_RATES))
        passed = np.searchsorted(cutoffs, measured.scores.values)
        counts = measured.count(measured.weights, passed, len(cutoffs))
        found = {"approval_rate": self._own(counts), "impact_ratio": self._against(counts, ratio)}
        overall = np.tile(counts.rates[0, EVERYBODY], len(self._lines))
        index = self._index_by("cutoff", self.scale(cutoffs))
        return pd.DataFrame({"overall_rate": overall, **_columns(found)}, index)

    def calibration(self) -> pd.DataFrame:
        """A row for each group and tenth of all scores, the least favourable first."""
        usual, edges = self._usual, np.unique(thresholds(*self._distribution, BAND_RATES))
        assert usual.favorable is not None
        weights = usual.among(True) + usual.among(False)
        bands, count = np.searchsorted(edges, usual.scores.values), len(edges) + 1
        members = by_stratum(usual.members[0], bands, count)
        known = usual.subjects, usual.frequencies
        counts = Counts.of([weighted(members, weights)], usual.favorable, 1, *known)
        rows = (members.T @ (usual.people * (weights > 0))).round().astype(int)
        means = share(members.T @ (weights * self._shown), counts.weights.ravel())
        rates = _columns({"favorable_rate": shown(counts.estimates(), counts.few)})
        table = pd.DataFrame({"rows": rows, "mean_score": means, **rates})
        table = table.iloc[np.arange(len(table)).reshape(count, -1).T[self._lines].ravel()]
        table = table.set_axis(self._index_by("band", range(1, count + 1)))
        return table[table["rows"] >= LEAST_IN_BAND].dropna()

    def strata(self, target: str) -> pd.DataFrame | None:
        """Each compared group's rates that the target limits, beside its reference's: pooled,
        adjusted, and in each stratum where the group has enough people to be shown."""
        measured, aim, names = self.measured, TARGETS[target], self.measured.groups.stratum_names
        if measured.groups.strata is None:
            return None
        is_compared, tables = np.array(self.roles) == "compared", []
        pairs = np.array([self._lines, self._references])[:, is_compared]
        groups = self._index.get_level_values("group")[is_compared]
        for among in aim.among if isinstance(aim, EqualRates) else (None,):
            pooled, within = measured.counts(among), measured.counts(among, within=True)
            rows = measured.stratum_rows[:, pairs[0]]
            shared = rows * (measured.stratum_rows[:, pairs[1]] > 0)
            for strata, counts, places, sizes in (
                ([POOLED], pooled, pairs, rows.sum(axis=0)),
                ([ADJUSTED], within.adjusted(pairs, pooled), places_of(pairs), shared.sum(axis=0)),
                (names, within, pairs, rows),
            ):
                keys = [[RATE_NAMES[among]], strata, groups]
                index = pd.MultiIndex.from_product(keys, names=["measure", "stratum", "group"])
                columns = {"rows": sizes.ravel().astype(int), **_side_by_side(counts, *places)}
                tables.append(pd.DataFrame(columns, index).dropna(subset="rate"))
        return pd.concat(tables)

    @cached_property
    def _lines(self) -> Ints:
        return np.array(list(self.measured.names))

    @cached_property
    def _index(self) -> pd.MultiIndex:
        names = list(self.measured.names.values())
        return pd.MultiIndex.from_tuples(names, names=["attribute", "group"])

    def _index_by(self, name: str, values: Any) -> pd.MultiIndex:
        keys = [(*line, value) for line in self._index for value in values]
        return pd.MultiIndex.from_tuples(keys, names=[*self._index.names, name])

    @cached_property
    def _references(self) -> Ints:
        """For each listed line, the one that it is compared with."""
        measured = self.reference_of or self.measured
        groups, chosen = measured.groups, {}
        rates = np.nan_to_num(measured.counts().rates[0, :, 0], nan=-1)
        # Ratios to a rate that is not shown would give it away.
        is_shown = ~measured.counts().few[0, :, 0]
        pools = range(EVERYBODY - len(groups.by_attribute), EVERYBODY)
        for pool, (attribute, lines) in zip(pools, groups.by_attribute.items(), strict=True):
            best = max(lines, key=lambda k: (groups.compared[k], is_shown[k], rates[k]))
            chosen[attribute] = pool if groups.named[lines].any() else best
        return np.array([chosen[attribute] for attribute, _ in self._index])

    @cached_property
    def _usual(self) -> Measurement:
        """With guessed groups as they are usually weighted, as ranks and bands need them."""
        groups = self.measured.groups
        return replace(self.measured, groups=groups.usual()) if groups.guess else self.measured

    @cached_property
    def _quality(self) -> dict[str, Estimate]:
        measured, members = self.measured, list(by_column(self._usual.members[0]))
        areas = np.transpose([measured.auc(*members[line]) for line in self._lines])[..., None]
        few = (measured.counts(True).few | measured.counts(False).few)[0, self._lines]
        return {"accuracy": self._own(measured.right), "auc": shown(Estimate(*areas), few)}

    @cached_property
    def _distribution(self) -> tuple[Floats, Floats]:
        """The distinct scores, and the weight at each."""
        levels, places = np.unique(self.measured.scores.values, return_inverse=True)
        return levels, np.bincount(places, self.measured.weights).astype(float)

    @cached_property
    def _shown(self) -> Floats:
        """The user's scores, with infinite ones drawn in so that means can be taken."""
        values = np.asarray(self.scale(self.measured.scores.values))
        finite = values[np.isfinite(values)]
        return values.clip(finite.min(), finite.max())

    def _own(self, counts: Counts) -> Estimate:
        few = counts.few | self.measured.counts().few
        return shown(counts.estimates().covering(), few[0]).at(self._lines)

    def _against(self, counts: Counts, how: Compare) -> Estimate:
        return self._compared(counts.compare(how, self._lines, self._references), counts)

    def _compared(self, layers: Estimate, counts: Counts) -> Estimate:
        """Blank but for the compared groups: a reference is not independent of itself."""
        few = (counts.few | self.measured.counts().few)[0]
        few = few[self._lines] | few[self._references]
        return shown(layers.covering(), few | (np.array(self.roles)[:, None] != "compared"))

    def _contrast(self, means: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Each line's mean less its reference's, that gap's variance for a value of variance 1,
        and the mean of the two lines' ``values`` by their sizes."""
        own, other, counts = self._lines, self._references, self.measured.counts()
        n, m = counts.sizes[:, own], counts.sizes[:, other]
        variances = 1 / n + 1 / m - 2 * counts.correlations(own, other) / np.sqrt(n * m)
        pooled = (n * values[:, own] + m * values[:, other]) / (n + m)
        return means[:, own] - means[:, other], variances, pooled

    @np.errstate(divide="ignore", invalid="ignore")
    def _p_values(self) -> Floats:
        """That a group and its reference have one approval rate: Fisher's test, or a z-test."""
        counts = self.measured.counts()
        gaps, variances, common = self._contrast(counts.rates, counts.rates)
        z = np.where(gaps == 0, 0, np.abs(gaps) / np.sqrt(common * (1 - common) * variances))
        found = self._compared(Estimate(*[2 * ndtr(-z)] * 3), counts).high[:, 0]
        for line in np.flatnonzero(~np.isnan(found) & (self.measured.groups.guess is None)):
            cells = 0, [self._lines[line], self._references[line]], 0
            n, m = sizes = counts.sizes[cells].round().astype(int)
            a, b = (sizes * counts.rates[cells]).round().astype(int)
            if min(n, m, a + b, n + m - a - b) <= MOST_EXACT:
                found[line] = fishers_exact(a, n, b, m)
        return np.asarray(found)

    @np.errstate(divide="ignore", invalid="ignore")
    def _cohens_d(self) -> Estimate:
        """The difference in mean scores, over the pooled standard deviation of the two groups."""
        measured, counts = self.measured, self.measured.counts()
        centred = (self._shown - self._shown.mean()) * np.sign(self.scale(1.0) - self.scale(0.0))
        powers = measured.weights[:, None] * np.c_[centred, centred**2]
        moments = share(np.array([each.T @ powers for each in measured.members]), counts.weights)
        means, squares = moments[..., :1], moments[..., 1:]
        gaps, variances, spread = self._contrast(means, squares - means**2)
        d, sizes = gaps / np.sqrt(spread), counts.sizes
        size = sizes[:, self._lines] + sizes[:, self._references]
        reach = critical_value() * np.sqrt(variances + d**2 / (2 * size))
        return self._compared(Estimate(d, d - reach, d + reach), counts)


def group_measures(before: Measurement, after: Measurement) -> pd.DataFrame:
    return side_by_side(ByGroup(before).measures(), ByGroup(after, before).measures())


def changes_by_group_and_label(problem: Problem, edits: Edits) -> pd.DataFrame:
    """A row for each group and recorded label. ``share`` is of its weight, relabelled or lost.

    Those of too few people to be shown are summed in a last row.
    """
    labels, weights = problem.labels, problem.weights
    rows = pd.DataFrame(
        {
            "people": people_in(len(problem), problem.subjects, problem.frequencies),
            "rows": 1,
            "changed": edits.changed(problem).astype(int),
            "weight_before": weights,
            "weight_after": weights * edits.factors * (edits.codes == labels.codes),
        }
    )
    changes = rows.groupby([problem.groups.codes, labels.codes]).sum()
    groups, classes = (changes.index.get_level_values(level) for level in (0, 1))
    changes.index = pd.MultiIndex.from_arrays(
        [group_words(problem)[groups], label_words(labels)[classes]], names=["group", "label"]
    )
    changes = merged(changes.drop(columns="people"), changes["people"])
    kept = changes["weight_after"] / changes["weight_before"]
    changes.insert(2, "share", (1 - kept).clip(lower=0).fillna(0.0))
    return changes


def gains_and_losses(before: Measurement, after: Measurement) -> pd.DataFrame:
    """The share of each group whose decision turned favourable, and unfavourable."""
    old, new, lines = before.scores.decisions, after.scores.decisions, list(before.names)
    table = pd.DataFrame({"rows": before.rows.round().astype(int)})
    for name, rows in ("gained", new & ~old), ("lost", old & ~new):
        table[name] = before.count(before.weights, rows).rates[0, :, 0]
    # The delivered models differ a little more, or less, than those that scored these rows.
    rest = (after.counts().rates - before.counts().rates)[0, :, 0] - table["gained"] + table["lost"]
    table[["gained", "lost"]] += np.maximum(np.c_[rest, -rest], 0)
    table.loc[before.counts().few[0, :, 0], ["gained", "lost"]] = np.nan
    table = table.iloc[lines].assign(reference=np.array(ByGroup(before).roles) == "reference")
    return table.set_axis(pd.Index([name for _, name in before.names.values()], name="group"))


def _side_by_side(counts: Counts, own: Ints, other: Ints) -> dict[str, Floats]:
    rates, few = shown(counts.estimates(), counts.few), counts.few[:, own] | counts.few[:, other]
    found = {"rate": rates.at(np.s_[:, own]), "reference_rate": rates.at(np.s_[:, other])}
    for name, how in ("difference", difference), ("ratio", ratio):
        found[name] = shown(counts.compare(how, own, other), few)
    return _columns(found)


def _columns(estimates: Mapping[str, Estimate]) -> dict[str, Floats]:
    return {
        name + end: np.ravel(part)
        for name, estimate in estimates.items()
        for end, part in zip(("", "_low", "_high"), estimate, strict=True)
    }
