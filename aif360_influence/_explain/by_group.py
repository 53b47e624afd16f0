"""Tables of measures for each group, with the rows whose group is blank."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from .._tables.problem import Edits, Problem
from .._types import Counts
from .._types.counts import Comparison, share
from .._types.scores import thresholds
from .._utils.arrays import Floats, Ints
from .._utils.intervals import Estimate, critical_value, difference, proportion, ratio
from .listing import group_words, label_words
from .measures import EVERYBODY, Measurement, as_table, side_by_side

# The most approved group is the reference. A smaller one than this is often so by luck.
LEAST_REFERENCE = 30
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
        groups, roles = self.measured.groups, []
        for line in range(len(groups.names)):
            is_named = groups.privileged is not None and groups.privileged[line]
            role = "reference" if is_named or line == self._references[line] else "compared"
            roles.append(role if groups.compared[line] else "left out")
        return roles + ["blank"] * (len(self._lines) - len(roles))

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
        if measured.favorable is not None and measured.label_weights is not None:
            found["refused_when_favorable"] = self._own(measured.counts(True)).complement()
            found["approved_when_unfavorable"] = self._own(measured.counts(False))
            weights = measured.label_weights * measured.scores.decisions
            found["favorable_when_approved"] = self._own(
                measured.count(weights, measured.favorable)
            )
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
        keys = [(*line, cutoff) for line in self._index for cutoff in self.scale(cutoffs)]
        index = pd.MultiIndex.from_tuples(keys, names=[*self._index.names, "cutoff"])
        return pd.DataFrame({"overall_rate": overall, **_columns(found)}, index)

    def calibration(self) -> pd.DataFrame:
        """A row for each group and tenth of all scores, the least favourable first."""
        measured, found = self.measured, {}
        assert measured.favorable is not None
        assert measured.label_weights is not None
        edges = np.unique(thresholds(*self._distribution, BAND_RATES))
        bands = (np.searchsorted(edges, measured.scores.values) + 1).astype(np.int8)
        bands[measured.label_weights == 0] = 0
        for line, (members, factors) in zip(self._index, self._members(), strict=True):
            own = bands[members]
            for band in range(1, len(edges) + 2):
                inside = np.flatnonzero(own == band)
                if (count := round(factors[inside].sum())) < LEAST_IN_BAND:
                    continue
                rows = members[inside]
                weights = measured.label_weights[rows] * factors[inside]
                subjects = None if measured.subjects is None else measured.subjects[rows]
                rate = proportion(measured.favorable[rows], weights, subjects=subjects)
                mean = np.average(self._shown[rows], weights=weights)
                found[*line, band] = count, mean, *rate
        index = pd.MultiIndex.from_tuples(list(found), names=[*self._index.names, "band"])
        columns = ["rows", "mean_score", *_ends("favorable_rate")]
        return pd.DataFrame(list(found.values()), index, columns)

    @cached_property
    def _lines(self) -> Ints:
        return np.array(list(self.measured.names))

    @cached_property
    def _index(self) -> pd.MultiIndex:
        names = list(self.measured.names.values())
        return pd.MultiIndex.from_tuples(names, names=["attribute", "group"])

    @cached_property
    def _references(self) -> Ints:
        """For each listed line, the one that it is compared with."""
        measured = self.reference_of or self.measured
        groups, chosen = measured.groups, {}
        rates = np.nan_to_num(measured.counts().rates[0, :, 0], nan=-1)
        is_large = measured.rows >= LEAST_REFERENCE
        pools = range(EVERYBODY - len(groups.by_attribute), EVERYBODY)
        for pool, (attribute, lines) in zip(pools, groups.by_attribute.items(), strict=True):
            best = max(lines, key=lambda k: (groups.compared[k], is_large[k], rates[k]))
            is_named = (
                groups.privileged is not None and (groups.privileged & groups.compared)[lines].any()
            )
            chosen[attribute] = pool if is_named else best
        return np.array([chosen[attribute] for attribute, _ in self._index])

    @cached_property
    def _usual(self) -> Measurement:
        """With guessed groups as they are usually weighted, as ranks and bands need them."""
        groups = self.measured.groups
        return replace(self.measured, groups=groups.usual()) if groups.guess else self.measured

    @cached_property
    def _quality(self) -> dict[str, Estimate]:
        areas = np.transpose([self.measured.auc(*members) for members in self._members()])
        return {"accuracy": self._own(self.measured.right), "auc": Estimate(*areas[..., None])}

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

    def _members(self) -> Iterator[tuple[Ints, Floats]]:
        """Each line's rows, and how much they belong."""
        members = self._usual.members[0]
        for own in (slice(*members.indptr[line : line + 2]) for line in self._lines):
            yield members.indices[own], members.data[own]

    def _own(self, counts: Counts) -> Estimate:
        return counts.estimates().covering().at(self._lines)

    def _against(self, counts: Counts, how: Comparison) -> Estimate:
        return self._compared(counts.compare(how, self._lines, self._references))

    def _compared(self, layers: Estimate) -> Estimate:
        """Blank but for the compared groups: a reference is not independent of itself."""
        is_compared = np.array(self.roles)[:, None] == "compared"
        return Estimate(*(np.where(is_compared, part, np.nan) for part in layers.covering()))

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
        """Of the two-sided z-test that a group and its reference have one approval rate."""
        rates = self.measured.counts().rates
        gaps, variances, common = self._contrast(rates, rates)
        z = np.where(gaps == 0, 0, np.abs(gaps) / np.sqrt(common * (1 - common) * variances))
        return np.asarray(self._compared(Estimate(*[2 * ndtr(-z)] * 3)).high[:, 0])

    @np.errstate(divide="ignore", invalid="ignore")
    def _cohens_d(self) -> Estimate:
        """The difference in mean scores, over the pooled standard deviation of the two groups."""
        measured, counts = self.measured, self.measured.counts()
        centred = (self._shown - self._shown.mean()) * np.sign(self.scale(1.0) - self.scale(0.0))
        means, squares = (
            share(
                np.array([each.T @ values for each in measured.members])[..., None], counts.weights
            )
            for values in (measured.weights * centred, measured.weights * centred**2)
        )
        gaps, variances, spread = self._contrast(means, squares - means**2)
        d, size = (
            gaps / np.sqrt(spread),
            counts.sizes[:, self._lines] + counts.sizes[:, self._references],
        )
        reach = critical_value() * np.sqrt(variances + d**2 / (2 * size))
        return self._compared(Estimate(d, d - reach, d + reach))


def group_measures(before: Measurement, after: Measurement) -> pd.DataFrame:
    return side_by_side(ByGroup(before).measures(), ByGroup(after, before).measures())


def changes_by_group_and_label(problem: Problem, edits: Edits) -> pd.DataFrame:
    """A row for each group and recorded label. ``share`` is of its weight, relabelled or lost."""
    labels, weights = problem.labels, problem.weights
    rows = pd.DataFrame(
        {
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
    table = table.iloc[lines].assign(reference=np.array(ByGroup(before).roles) == "reference")
    return table.set_axis(pd.Index([name for _, name in before.names.values()], name="group"))


def _ends(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


def _columns(estimates: Mapping[str, Estimate]) -> dict[str, Floats]:
    return {
        column: np.ravel(part)
        for name, estimate in estimates.items()
        for column, part in zip(_ends(name), estimate, strict=True)
    }
