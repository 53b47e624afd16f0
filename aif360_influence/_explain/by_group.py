"""Tables of measures for each group, with the rows whose group is blank."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from .._types.scores import thresholds
from .._utils.arrays import Floats, Ints, Mask
from .._utils.intervals import Estimate, critical_value, difference, proportion, ratio
from .measures import Measurement, as_table, side_by_side
from .rates import Comparison, Rates, Roster, Shares, covering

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
            is_reference = is_named or line == self._references[line]
            role = "reference" if is_reference else "compared"
            roles.append(role if groups.compared[line] else "left out")
        return roles + ["blank"] * (len(self._index) - len(roles))

    def measures(self) -> pd.DataFrame:
        """A row for each group and measure. A favourable label is the positive one."""
        found = {"selection_rate": self._own(self._approved)}
        compared = {"disparate_impact": self._against(self._approved, ratio)}
        if self.measured.favorable is not None:
            found["true_positive_rate"] = self._own(self._approved_if[True])
            found["false_positive_rate"] = self._own(self._approved_if[False])
            found |= self._quality
            compared["equal_opportunity"] = self._against(self._approved_if[True], difference)
        cells: dict[tuple[str, str], Estimate] = {}
        for line, (name, role) in enumerate(
            zip(self.measured.roster.names, self.roles, strict=True)
        ):
            own = found | compared if role == "compared" else found
            cells |= {(name, measure): each.at(line) for measure, each in own.items()}
        return as_table(cells)

    def table(self) -> pd.DataFrame:
        """A row a group, with the columns that there is the input for."""
        measured, found = self.measured, {"approval_rate": self._own(self._approved)}
        if self.measured.roster.guessed:
            usual = replace(measured, groups=measured.groups.usual()).shares()
            found["usual_approval_rate"] = self._own(usual.rates(measured.scores.decisions))
        found["difference"] = self._against(self._approved, difference)
        found["impact_ratio"] = self._against(self._approved, ratio)
        if measured.ranks_rows:
            levels, mass = self._distribution
            median = levels[np.searchsorted(mass.cumsum(), mass.sum() / 2)]
            above = measured.shares().rates(measured.scores.values > median)
            found["above_median"] = self._own(above)
            found["above_median_ratio"] = self._against(above, ratio)
            found["standardized_difference"] = self._cohens_d()
        if measured.favorable is not None:
            value, low, high = self._own(self._approved_if[True])
            found["refused_when_favorable"] = Estimate(1 - value, 1 - high, 1 - low)
            found["approved_when_unfavorable"] = self._own(self._approved_if[False])
            approved = self._labelled(measured.scores.decisions)
            found["favorable_when_approved"] = self._own(approved.rates(measured.favorable))
            found |= self._quality
        rows = measured.counts[: len(self._index)].round().astype(int)
        columns = {"rows": rows, "role": self.roles, **_columns(found), "p_value": self._p_values()}
        return pd.DataFrame(columns, self._index)

    def cutoffs(self) -> pd.DataFrame:
        """A row for each group and cut-off."""
        levels, mass = self._distribution
        cutoffs = np.unique(thresholds(levels, mass, CUTOFF_RATES))
        passed = np.searchsorted(cutoffs, self.measured.scores.values)
        rates, lines = self.measured.shares().rates(passed, len(cutoffs)), len(self._index)
        found = {
            "approval_rate": rates.estimates().at(slice(lines)),
            "impact_ratio": self._compared(rates.compare(ratio, *self._pairs)),
        }
        overall = [mass[levels > cutoff].sum() / mass.sum() for cutoff in cutoffs]
        keys = [(*line, cutoff) for line in self._index for cutoff in self.scale(cutoffs)]
        index = pd.MultiIndex.from_tuples(keys, names=[*self._index.names, "cutoff"])
        return pd.DataFrame({"overall_rate": overall * lines, **_columns(found)}, index)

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
    def _index(self) -> pd.MultiIndex:
        lines = [self.measured.roster.attributes, self.measured.roster.names]
        return pd.MultiIndex.from_arrays(lines, names=["attribute", "group"])

    @cached_property
    def _references(self) -> Ints:
        """For each line, the one that it is compared with."""
        if self.reference_of is not None:
            return ByGroup(self.reference_of)._references  # noqa: SLF001
        groups, chosen = self.measured.groups, {}
        rates = np.nan_to_num(self._approved.values[0, :, 0], nan=-1)
        is_large = self.measured.counts >= LEAST_REFERENCE
        for attribute, lines in groups.by_attribute.items():
            chosen[attribute] = max(
                lines, key=lambda k: (groups.compared[k], is_large[k], rates[k])
            )
        chosen |= self.measured.roster.privileged
        return np.array([chosen[attribute] for attribute in self.measured.roster.attributes])

    @property
    def _pairs(self) -> tuple[Ints, Ints]:
        return np.arange(len(self._index)), self._references

    @cached_property
    def _approved(self) -> Rates:
        return self.measured.shares().rates(self.measured.scores.decisions)

    @cached_property
    def _approved_if(self) -> dict[bool, Rates]:
        decisions = self.measured.scores.decisions
        return {label: self.measured.shares(label).rates(decisions) for label in (True, False)}

    @cached_property
    def _quality(self) -> dict[str, Estimate]:
        right = self.measured.scores.decisions == self.measured.favorable
        areas = [self.measured.auc(rows, factors) for rows, factors in self._members()]
        accuracy = self._own(self._labelled(True).rates(right))
        return {"accuracy": accuracy, "auc": Estimate(*np.transpose(areas))}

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

    def _labelled(self, rows: Mask | bool) -> Shares:
        assert self.measured.label_weights is not None
        return Shares(
            self.measured.roster, self.measured.label_weights * rows, self.measured.subjects
        )

    def _members(self) -> Iterator[tuple[Ints, Floats]]:
        """Each line's rows, and how much they belong. Ranks and bands need the usual weights."""
        roster = self.measured.roster
        if roster.guessed:
            roster = Roster.of(self.measured.groups.usual(), self.measured.weights)
        members = roster.readings[0]
        for start, end in zip(members.indptr[: len(self._index)], members.indptr[1:], strict=False):
            yield members.indices[start:end], members.data[start:end]

    def _own(self, rates: Rates) -> Estimate:
        return rates.estimates().at(np.s_[: len(self._index), 0])

    def _against(self, rates: Rates, how: Comparison) -> Estimate:
        return self._compared(rates.compare(how, *self._pairs)).at(np.s_[:, 0])

    def _compared(self, found: Estimate) -> Estimate:
        """Blank but for the compared groups: a reference is not independent of itself."""
        is_compared = np.array(self.roles) == "compared"
        return Estimate(*(np.where(is_compared, part.T, np.nan).T for part in found))

    def _variances(self) -> Floats:
        """Of each line's mean less its reference's, for a value of variance 1."""
        (own, other), overlaps = self._pairs, self.measured.shares().overlaps
        shared = np.minimum(overlaps[:, own, other], 0)
        return np.asarray(overlaps[:, own, own] + overlaps[:, other, other] - 2 * shared)

    def _pooled(self, values: Floats) -> Floats:
        """The mean of each line's value and its reference's, by their sizes."""
        (own, other), sizes = self._pairs, self.measured.shares().sizes
        weighted = sizes * values
        return np.asarray(
            (weighted[:, own] + weighted[:, other]) / (sizes[:, own] + sizes[:, other])
        )

    @np.errstate(divide="ignore", invalid="ignore")
    def _p_values(self) -> Floats:
        """Of the two-sided z-test that a group and its reference have one approval rate."""
        rates, (own, other) = self._approved.values[..., 0], self._pairs
        common, gaps = self._pooled(rates), np.abs(rates[:, own] - rates[:, other])
        z = np.where(gaps == 0, 0, gaps / np.sqrt(common * (1 - common) * self._variances()))
        return np.where(np.array(self.roles) == "compared", 2 * ndtr(-z.min(axis=0)), np.nan)

    @np.errstate(divide="ignore", invalid="ignore")
    def _cohens_d(self) -> Estimate:
        """The difference in mean scores, over the pooled standard deviation of the two groups."""
        (own, other), shares = self._pairs, self.measured.shares()
        centred = (self._shown - self._shown.mean()) * np.sign(self.scale(1.0) - self.scale(0.0))
        means = shares.means(centred)
        spread = np.sqrt(self._pooled(shares.means(centred**2) - means**2))
        d = (means[:, own] - means[:, other]) / spread
        size = shares.sizes[:, own] + shares.sizes[:, other]
        reach = critical_value() * np.sqrt(self._variances() + d**2 / (2 * size))
        return self._compared(covering(Estimate(d, d - reach, d + reach)))


def group_measures(before: Measurement, after: Measurement) -> pd.DataFrame:
    return side_by_side(ByGroup(before).measures(), ByGroup(after, before).measures())


def _ends(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


def _columns(estimates: Mapping[str, Estimate]) -> dict[str, Floats]:
    return {
        column: np.ravel(part)
        for name, estimate in estimates.items()
        for column, part in zip(_ends(name), estimate, strict=True)
    }
