"""Measure amounts, recorded or predicted, and their gaps in the amount's own unit."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from .._tables.problem import Problem
from .._targets import Target, means_in
from .._types import Scores
from .._types.counts import LEAST_SHOWN, share
from .._types.means import Means
from .._types.small_cells import aliases_of
from .._utils.arrays import Floats, Mask
from .._utils.intervals import CONFIDENCE, Estimate, critical_value
from .gaps import Distance, Gap
from .measurement import Measurement

QUANTILES = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}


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

    @classmethod
    def of(cls, problem: Problem, scores: Scores, is_cut: bool, predicted: bool = True) -> Amounts:
        shares = Measurement.of(problem, scores) if is_cut else None
        return cls(problem, problem.labels.sign * scores.values, predicted, shares)

    def __len__(self) -> int:
        return len(self.problem)

    def distance(self, target: Target, growth: float = 1.0) -> Distance:
        return self.shares.distance(target, growth) if self.shares else self.widest(-1, growth)

    @cached_property
    def means(self) -> list[tuple[Means, Floats, Floats]]:
        """Raw, and adjusted if there are controls: the means, and their covariance."""
        found: list[Any] = []
        subjects = self.problem.subjects
        for k, means in enumerate(kinds_of_mean(self.problem)):
            own, covariance = self.values @ means.shares, means.covariance(self.values, subjects)
            if self.delivered:
                own = self.delivered[0][k]
                covariance = covariance + means.covariance(self.delivered[1], None)
            found.append((means, own, covariance))
        return found

    @cached_property
    def _members(self) -> list[Mask]:
        groups, counted = self.problem.groups, self.problem.weights > 0
        return [(groups.known == k).any(axis=1) & counted for k in range(len(groups.names))]

    @cached_property
    def people(self) -> Floats:
        return np.array(
            [len(np.unique(self.problem.owners[rows])) for rows in self._members], float
        )

    @cached_property
    def names(self) -> list[str]:
        groups = self.problem.groups
        aliases = aliases_of(groups, self.problem.subjects, None)
        return [aliases.get(name, name) for name in groups.names]

    @cached_property
    def _references(self) -> Floats:
        """For each group, the weights of those that it is compared with: the privileged ones, or
        else the one that is best off."""
        if self.reference_of:
            return self.reference_of._references  # noqa: SLF001
        groups, means = self.problem.groups, self.problem.labels.sign * self.means[0][1]
        named = groups.named
        found, is_shown = np.zeros((len(means),) * 2), self.people >= LEAST_SHOWN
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
        means, values, covariance = self.means[kind]
        sides = own - other
        variances = np.sum(sides @ covariance * sides, axis=1).clip(0) / growth
        people = np.minimum(
            (own > 0) @ self.people,
            np.where(other.any(axis=1), (other > 0) @ self.people, np.inf),
        )
        t = stdtrit(np.maximum(growth * people - 1, 1), 1 - (1 - CONFIDENCE) / 2 / tests)
        is_known = (people > 0) & (np.sum((own > 0) @ ~means.estimable * (other > 0), axis=1) == 0)
        half_width = np.where(is_known & (people > 1), t * np.sqrt(variances), np.inf)
        found = sides @ values
        is_shown = is_known & (people >= LEAST_SHOWN)
        return Estimate(np.where(is_shown, found, np.nan), found - half_width, found + half_width)

    def widest(self, kind: int, growth: float = 1.0) -> Distance:
        """As for rates, the pairs share the chance of error at the low end alone."""
        pairs = self.problem.groups.pairs
        if not pairs.size:
            return Distance(Estimate(np.nan, 0.0, np.inf))
        first, second = np.eye(len(self.people))[pairs]
        values, _, highs = self._estimate(kind, first, second, 1, growth)
        lows = self._estimate(kind, first, second, len(first) // 2, growth).low

        def gap(place: Any) -> Gap:
            i, j = pairs[:, place]
            means = self.means[kind][1]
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

    def r_squared(self) -> Estimate:
        """With the interval of the delta method."""
        problem = self.problem
        assert problem.amounts is not None
        weights = problem.weights / problem.weights.sum()
        errors = (self.values - problem.amounts) ** 2
        spread = (problem.amounts - weights @ problem.amounts) ** 2
        left = weights @ errors / (weights @ spread)
        terms = np.bincount(problem.owners, weights * (errors - left * spread)) / (weights @ spread)
        half_width = critical_value() * np.linalg.norm(terms)
        return Estimate(
            float(1 - left), float(1 - left - half_width), float(min(1 - left + half_width, 1))
        )

    def table(self) -> pd.DataFrame:
        groups, own = self.problem.groups, np.eye(len(self.people))
        roles = np.where(self._references.diagonal() > 0, "reference", "compared")
        roles = np.where(groups.compared, roles, "left out")
        table = pd.DataFrame({"rows": np.sum(self._members, axis=1), "role": roles})
        found = {"mean": self._estimate(0, own, 0 * own)}
        for kind, name in zip(
            range(len(self.means)), ("difference", "adjusted_difference"), strict=False
        ):
            found[name] = self._estimate(kind, own, self._references)
        for name, estimate in found.items():
            is_shown = ~np.isnan(estimate.value) & ((roles == "compared") | (name == "mean"))
            for end, part in zip(("", "_low", "_high"), estimate, strict=True):
                table[name + end] = np.where(is_shown, part, np.nan)
        table[list(QUANTILES)] = np.nan
        for k in np.flatnonzero(self.people >= LEAST_SHOWN):
            rows = self._members[k]
            table.loc[k, list(QUANTILES)] = _quantiles(
                self.values[rows], self.problem.weights[rows]
            )
        table.index = pd.MultiIndex.from_arrays(
            [groups.attributes, self.names], names=["attribute", "group"]
        )
        # Small groups come last, as their place would tell their name.
        return table.iloc[np.argsort(self.people < LEAST_SHOWN, kind="stable")]


def kinds_of_mean(problem: Problem) -> list[Means]:
    """The raw means and, if there are controls, the adjusted ones."""
    means = means_in(problem)
    raw = replace(means, covariates=None, categories=None)
    return [raw, means] if problem.rules.controls else [raw]


def _quantiles(values: Floats, weights: Floats) -> Floats:
    """For equal weights, the median is the usual one."""
    order = np.argsort(values, kind="stable")
    places = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
    return np.interp(list(QUANTILES.values()), places, values[order])
