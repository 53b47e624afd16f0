"""Measure amounts, recorded or predicted, and judge their gaps in the amount's own unit."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from .._tables.problem import Problem
from .._targets import TARGETS, Target, means_in
from .._types.counts import LEAST_SHOWN, share
from .._types.means import Means
from .._types.small_cells import aliases_of
from .._utils.arrays import Floats, Mask
from .._utils.checks import listing
from .._utils.intervals import CONFIDENCE, Estimate, critical_value
from .gaps import Distance, Gap
from .measurement import Measurement, as_table
from .text import amount, percent, with_ends
from .verdict import Verdict, inferred_subjects, outcome_of, rows_to_settle

CONSTANT = "everybody gets the same amount, so equal treatment shows nothing"
QUANTILES = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}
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

    @property
    def group_measures(self) -> pd.DataFrame:
        cells = {
            (group, name): Estimate(*row[[name, f"{name}_low", f"{name}_high"]])
            for group, row in self.groups.droplevel("attribute").iterrows()
            for name in _HEADINGS
            if name in row and (name == "mean" or row["role"] == "compared")
        }
        return as_table(cells)


@dataclass(frozen=True)
class Amounts:
    """The ``values`` of a problem's rows, which are a model's if they are ``predicted``.

    ``shares`` measures the cut-offs, if any. Where the values are those of the folds' models,
    ``delivered`` has the means to expect of the delivered one, and how it differs in each row.
    """

    problem: Problem
    values: Floats
    predicted: bool
    shares: Measurement | None = None
    delivered: tuple[Floats, Floats] | None = None
    # Another measurement of these rows, whose reference groups to keep.
    reference_of: Amounts | None = None

    def __len__(self) -> int:
        return len(self.problem)

    def figures(self, target: str, tolerance: float, doubt: str = "") -> Figures:
        found = {"equal_means": self._widest(-1).estimate}
        if len(self._means) > 1:
            found["raw_gap"] = self._widest(0).estimate
        if self.shares:
            found = {target: self.shares.distance(TARGETS[target]).estimate} | found
        if self.predicted and self.problem.labels.known.all():
            found["r2"] = self._r_squared()
        verdict = self._verdict(TARGETS[target].given(self.problem), tolerance, doubt)
        return Figures(verdict, as_table(found), self._table(), tuple(self._cautions()))

    def distance(self, target: Target, growth: float = 1.0) -> Distance:
        return self.shares.distance(target, growth) if self.shares else self._widest(-1, growth)

    @cached_property
    def _means(self) -> list[tuple[Means, Floats, Floats, Floats]]:
        """Raw, and adjusted if there are controls: the means, and two parts of their covariance."""
        found: list[Any] = []
        problem = self.problem
        for k, means in enumerate(kinds_of_mean(problem)):
            sampled, own = (
                means.covariance(self.values, problem.subjects),
                self.values @ means.shares,
            )
            trained = 0 * sampled
            if self.delivered:
                own, trained = self.delivered[0][k], means.covariance(self.delivered[1], None)
            found.append((means, own, sampled, trained))
        return found

    @cached_property
    def _members(self) -> list[Mask]:
        groups, counted = self.problem.groups, self.problem.weights > 0
        return [(groups.known == k).any(axis=1) & counted for k in range(len(groups.names))]

    @cached_property
    def _people(self) -> Floats:
        return np.array(
            [len(np.unique(self.problem.owners[rows])) for rows in self._members], float
        )

    @cached_property
    def _names(self) -> list[str]:
        groups = self.problem.groups
        aliases = aliases_of(groups, self.problem.subjects, None)
        return [aliases.get(name, name) for name in groups.names]

    @cached_property
    def _references(self) -> Floats:
        """For each group, the weights of those that it is compared with: the privileged ones, or
        else the one that is best off."""
        if self.reference_of:
            return self.reference_of._references  # noqa: SLF001
        groups, means = self.problem.groups, self.problem.labels.sign * self._means[0][1]
        named = groups.compared & (groups.privileged is not None and groups.privileged)
        found, is_shown = np.zeros((len(means),) * 2), self._people >= LEAST_SHOWN
        for lines in groups.by_attribute.values():
            best = max(lines, key=lambda k: (groups.compared[k], is_shown[k], means[k]))
            chosen = lines[named[lines]] if named[lines].any() else np.array([best])
            sizes = np.array([self.problem.weights @ self._members[k] for k in chosen])
            found[np.ix_(lines, chosen)] = share(sizes, sizes.sum())
        return found

    def _estimate(
        self, kind: int, own: Floats, other: Floats, tests: int = 1, growth: float = 1.0
    ) -> Estimate:
        """Of each row of ``(own - other) @ means``. So many ``tests`` share the chance of error.

        Student's t has the degrees of freedom of the smaller side, which errs towards caution.
        """
        means, values, sampled, trained = self._means[kind]
        sides = own - other
        variances = np.sum(sides @ (sampled / growth + trained) * sides, axis=1).clip(0)
        people = np.minimum(
            (own > 0) @ self._people,
            np.where(other.any(axis=1), (other > 0) @ self._people, np.inf),
        )
        t = stdtrit(np.maximum(growth * people - 1, 1), 1 - (1 - CONFIDENCE) / 2 / tests)
        is_known = (people > 0) & (np.sum((own > 0) @ ~means.estimable * (other > 0), axis=1) == 0)
        reach = np.where(is_known & (people > 1), t * np.sqrt(variances), np.inf)
        found = sides @ values
        is_shown = is_known & (people >= LEAST_SHOWN)
        return Estimate(np.where(is_shown, found, np.nan), found - reach, found + reach)

    def _widest(self, kind: int, growth: float = 1.0) -> Distance:
        """As for rates, the pairs share the chance of error at the low end alone."""
        pairs = self.problem.groups.pairs
        if not pairs.size:
            return Distance(Estimate(np.nan, 0.0, np.inf))
        first, second = np.eye(len(self._people))[pairs]
        values, _, highs = self._estimate(kind, first, second, 1, growth)
        lows = self._estimate(kind, first, second, len(first) // 2, growth).low

        def gap(place: Any) -> Gap:
            i, j = pairs[:, place]
            means = self._means[kind][1]
            return Gap(None, (i, j), None if np.isnan(values[place]) else (means[i], means[j]))

        # Exact ends would give away the amounts of a small group, so they go out to a power of two.
        with np.errstate(divide="ignore"):
            low, high = np.log2(np.clip([lows, highs], 0, None))
        lows = np.where(np.isnan(values) & (lows > 0), 2 ** np.floor(low), lows)
        highs = np.where(np.isnan(values), 2 ** np.ceil(high), highs)
        ends = Estimate(
            float(np.fmax.reduce(values)), max(float(lows.max()), 0), float(highs.max())
        )
        return Distance(ends, gap(lows.argmax()), gap(highs.argmax()))

    def _stratum_over(self, tolerance: float) -> str:
        """Of the stratum that is most plainly over the tolerance, if any is.

        Opposite gaps cancel in the adjusted one. All the strata's gaps share the chance of error.
        """
        problem, (means, adjusted, _, _) = self.problem, self._means[-1]
        if self.shares or problem.categories is None or not problem.level_names:
            return ""
        levels, strata = np.unique(problem.categories, axis=0, return_inverse=True)
        rows = pd.DataFrame({"stratum": strata.ravel(), "who": problem.owners})
        each = zip(problem.groups.known.T, means.residuals(self.values), strict=True)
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
        if not lows[place := lows.idxmax()] > tolerance:
            return ""
        stratum, first, second = both[["stratum", "group", "group_b"]].loc[place]
        names = (own[k] for own, k in zip(problem.level_names, levels[stratum], strict=True))
        return (
            f"in '{', '.join(names)}' the mean for '{self._names[first]}' is {amount(gaps[place])} "
            f"over that for '{self._names[second]}', and at least {amount(lows[place])} allowing "
            "for all that were looked at."
        )

    def _r_squared(self) -> Estimate:
        """With the interval of the delta method."""
        problem = self.problem
        assert problem.amounts is not None
        weights = problem.weights / problem.weights.sum()
        errors = (self.values - problem.amounts) ** 2
        spread = (problem.amounts - weights @ problem.amounts) ** 2
        left = weights @ errors / (weights @ spread)
        terms = np.bincount(problem.owners, weights * (errors - left * spread)) / (weights @ spread)
        reach = critical_value() * np.linalg.norm(terms)
        return Estimate(float(1 - left), float(1 - left - reach), float(min(1 - left + reach, 1)))

    def _table(self) -> pd.DataFrame:
        groups, own = self.problem.groups, np.eye(len(self._people))
        roles = np.where(self._references.diagonal() > 0, "reference", "compared")
        roles = np.where(groups.compared, roles, "left out")
        table = pd.DataFrame({"rows": np.sum(self._members, axis=1), "role": roles})
        found = {"mean": self._estimate(0, own, 0 * own)}
        for kind, name in zip(range(len(self._means)), list(_HEADINGS)[1:], strict=False):
            found[name] = self._estimate(kind, own, self._references)
        for name, estimate in found.items():
            is_shown = ~np.isnan(estimate.value) & ((roles == "compared") | (name == "mean"))
            for end, part in zip(("", "_low", "_high"), estimate, strict=True):
                table[name + end] = np.where(is_shown, part, np.nan)
        table[list(QUANTILES)] = np.nan
        for k in np.flatnonzero(self._people >= LEAST_SHOWN):
            rows = self._members[k]
            table.loc[k, list(QUANTILES)] = _quantiles(
                self.values[rows], self.problem.weights[rows]
            )
        table.index = pd.MultiIndex.from_arrays(
            [groups.attributes, self._names], names=["attribute", "group"]
        )
        # Small groups come last, as their place would tell their name.
        return table.iloc[np.argsort(self._people < LEAST_SHOWN, kind="stable")]

    def _verdict(self, target: Target, tolerance: float, doubt: str) -> Verdict:
        distance, clearest, least_sure = self.distance(target)
        show, controls = percent if self.shares else amount, self.problem.rules.controls
        if not np.ptp(self.values):
            doubt = CONSTANT
        outcome = "inconclusive" if doubt else outcome_of(distance, tolerance)
        measure = target.measure + (f", given {listing(controls)}," if controls else "")
        found = f"the {measure} is {with_ends(distance, show)}"
        if math.isnan(distance.value):
            found = f"the {measure} cannot be shown"
        limit, needed = f"the tolerance of {show(tolerance)}", None
        if doubt:
            said = [f"Inconclusive: {doubt}. Against {limit}, {found}."]
        elif outcome != "fail" and (over := self._stratum_over(tolerance)):
            outcome = "fail"
            said = [f"Fail: one stratum is plainly over {limit}: {over} Over all strata {found}."]
        elif outcome == "pass":
            said = [f"Pass: {found}, within {limit}."]
        elif outcome == "fail":
            said = [f"Fail: {found}, over {limit}.", self._in_words(clearest, show)]
        else:
            said = [f"Inconclusive: {found}, and may be on either side of {limit}."]
            gap, which = (clearest, "clearest") if distance.low else (least_sure, "least certain")
            said.append(self._in_words(gap, show, which))
            if needed := rows_to_settle(self, target, tolerance):
                said.append(f"About {needed:,} rows in all would settle it.")
        if controls:
            raw, widest, _ = self._widest(0)
            said += [
                f"Without the controls it is {with_ends(raw)}.",
                self._in_words(widest, amount),
            ]
        groups = self.problem.groups
        covered = float(np.append(groups.compared, False)[groups.known].mean(axis=0).min())
        extent = "all" if covered == 1 else percent(min(covered, 0.999))
        said.append(f"The verdict covers {extent} of the {len(self):,} rows.")
        return Verdict(outcome, distance[:], tolerance, needed, covered, " ".join(said))

    def _in_words(self, gap: Gap | None, show: Any, which: str = "clearest") -> str:
        if gap is None:
            return "There are no two groups to compare."
        first, second = (f"'{self._names[k]}'" for k in gap.groups)
        if gap.rates:
            size = show(gap.rates[0] - gap.rates[1]).replace("%", " points")
            return f"In the {which} gap, {first} is {size} above {second}."
        if not self._means[-1][0].estimable[gap.groups]:
            return f"The controls alone tell {first} from {second}, so nobody is alike in both."
        return f"The gap between {first} and {second} rests on too few people to be shown."

    def _cautions(self) -> Iterator[str]:
        problem = self.problem
        for name, rows in problem.groups.blank.items():
            if rows.any():
                yield f"'{name}: (blank)' is in no gap: {rows.sum():,} row(s)."
        if problem.inferred:
            yield inferred_subjects(problem.owners)
        if (self._people < LEAST_SHOWN).any():
            yield (
                f"A group of fewer than {LEAST_SHOWN} people is neither named nor shown. It counts "
                "in the verdict like any other."
            )
        if problem.rules.controls:
            yield (
                "A control that is itself unfair, as a rank may be, hides its part of the gap. "
                "Numbers among the controls count as straight lines."
            )


def kinds_of_mean(problem: Problem) -> list[Means]:
    """The raw means and, if there are controls, the adjusted ones."""
    means = means_in(problem)
    return [replace(means, covariates=None, categories=None), means][
        : 1 + bool(problem.rules.controls)
    ]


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


def _quantiles(values: Floats, weights: Floats) -> Floats:
    """For equal weights, the median is the usual one."""
    order = np.argsort(values, kind="stable")
    places = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
    return np.interp(list(QUANTILES.values()), places, values[order])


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
