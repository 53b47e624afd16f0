"""The rates of all groups at once, and the intervals of their differences and ratios."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .._types import Membership
from .._types.contrasts import as_shares, by_subject
from .._utils import intervals
from .._utils.arrays import Floats, Ints, Mask
from .._utils.intervals import CONFIDENCE, Estimate

# Probabilities that are surer than they should be hide part of a gap. Where nothing checks them,
# an interval allows for a true gap of this many times the estimate.
OVERCONFIDENCE = 1.25

Comparison = Callable[[Estimate, Estimate, Floats], Estimate]


@dataclass(frozen=True)
class Roster:
    """Who counts in each line of a table: the groups, then each attribute's blank rows.

    ``readings`` are matrices of rows by lines. The first gives the figures. A guess that nothing
    checks has further readings, and intervals cover them all.
    """

    readings: tuple[sparse.csc_array, ...]
    attributes: tuple[str, ...]
    names: tuple[str, ...]
    # Each attribute's privileged line. Several groups are pooled in a column after the last line.
    privileged: dict[str, int]
    guessed: bool

    @classmethod
    def of(cls, groups: Membership, weights: Floats) -> Roster:
        # Rows whose group is estimated are still listed as blank, unless nobody's is on record.
        both = zip(groups.blank.items(), groups.known.T < 0, strict=True)
        blanks = {name: rows if unknown.all() else unknown for (name, rows), unknown in both}
        blanks = {attribute: rows for attribute, rows in blanks.items() if rows.any()}
        names = (*groups.names, *(f"{attribute}: (blank)" for attribute in blanks))
        privileged: dict[str, int] = {}
        pools: list[Ints] = []
        for attribute, lines in groups.by_attribute.items():
            named = lines[groups.compared[lines]]
            named = named[:0] if groups.privileged is None else named[groups.privileged[named]]
            if len(named) > 1:
                privileged[attribute] = len(names) + len(pools)
                pools.append(named)
            elif len(named):
                privileged[attribute] = int(named[0])

        def extended(members: sparse.csc_array) -> sparse.csc_array:
            more = [*blanks.values(), *(members[:, pool].sum(axis=1) for pool in pools)]
            columns = (sparse.csc_array(column[:, None], dtype=float) for column in more)
            return sparse.hstack([members, *columns], "csc")

        readings = tuple(map(extended, _readings(groups, weights)))
        attributes = (*groups.attributes, *blanks)
        return cls(readings, attributes, names, privileged, groups.guess is not None)


def _readings(groups: Membership, weights: Floats) -> list[sparse.csc_array]:
    guess = groups.guess
    if guess is None or not guess.unchecked:
        return [groups.weights]
    stretched = guess.weights.copy()
    for attribute, lines in groups.by_attribute.items():
        rows = np.flatnonzero(~groups.blank[attribute])
        cells = rows[:, None], lines
        if weights[rows].any() and not np.array_equal(guess.weights[cells], guess.usual[cells]):
            average = np.average(guess.weights[cells], axis=0, weights=weights[rows])
            stretched[cells] = average + OVERCONFIDENCE * (guess.weights[cells] - average)
    return [groups.weights, sparse.csc_array(guess.usual), sparse.csc_array(stretched)]


@dataclass(frozen=True)
class Shares:
    """What each row counts for in each line's means. Results have an axis for the readings."""

    roster: Roster
    weights: Floats
    subjects: Ints | None

    @cached_property
    def matrices(self) -> list[sparse.csc_array]:
        return [as_shares(members, self.weights) for members in self.roster.readings]

    @cached_property
    def overlaps(self) -> Floats:
        """The covariance of the lines' means of a value of variance 1. A subject counts once."""
        summed = [by_subject(shares, self.subjects) for shares in self.matrices]
        if self.roster.guessed:
            return np.array([(each.T @ each).toarray() for each in summed])
        # Known groups can only overlap positively, and no interval is narrowed for that.
        return np.array([np.diag(each.power(2).sum(axis=0)) for each in summed])

    @cached_property
    def sizes(self) -> Floats:
        """The effective number of subjects in each line (Kish)."""
        variances = self.overlaps.diagonal(axis1=1, axis2=2)
        return np.divide(1, variances, np.zeros(variances.shape), where=variances > 0)

    def means(self, values: Floats) -> Floats:
        return np.where(self.sizes > 0, [shares.T @ values for shares in self.matrices], np.nan)

    def rates(self, passed: Ints | Mask, cutoffs: int = 1) -> Rates:
        """The share above each of some rising cut-offs, of which each row has ``passed`` some."""
        values = np.clip([_above(shares, passed, cutoffs) for shares in self.matrices], 0, 1)
        values[self.sizes == 0] = np.nan
        if not self.roster.guessed:
            return Rates(self, values)
        squares = [as_shares(shares.power(2), np.ones(len(passed))) for shares in self.matrices]
        hits = np.array([_above(each, passed, cutoffs) for each in squares])
        return Rates(self, values, hits * (1 - values) ** 2 + (1 - hits) * values**2)


def _above(shares: sparse.csc_array, passed: Ints | Mask, cutoffs: int) -> Floats:
    """Of shape (lines, cut-offs), in one pass however many cut-offs there are."""
    bands = [
        np.bincount(passed[shares.indices[start:end]], shares.data[start:end], cutoffs + 1)
        for start, end in zip(shares.indptr, shares.indptr[1:], strict=False)
    ]
    above = np.cumsum(np.array(bands, float)[:, ::-1], axis=1)[:, ::-1]
    # Rounded, so that the last digit of a long sum does not tell equal rates apart.
    return np.asarray(above[:, 1:] / np.maximum(above[:, :1], 1e-300)).round(13)


@dataclass(frozen=True)
class Rates:
    """``values`` has the shape (readings, lines, cut-offs)."""

    shares: Shares
    values: Floats
    # A guessed rate also rests on other groups' rows, whose decisions stray further from it than
    # its own do. This is their mean squared distance.
    deviations: Floats | None = None

    def estimates(self) -> Estimate:
        """Of shape (lines, cut-offs)."""
        return covering(self._intervals(None, 1.0))

    def compare(
        self,
        how: Comparison,
        first: Ints,
        second: Ints,
        tests: int | None = None,
        growth: float = 1.0,
    ) -> Estimate:
        """Of shape (pairs, cut-offs), as if there were ``growth`` times as many rows.

        Given ``tests``, so many share the chance of error (Bonferroni), and intervals are exact.
        """
        each, sizes = self._intervals(tests, growth), self.shares.sizes
        scale = np.sqrt(sizes[:, first] * sizes[:, second])
        correlation = np.clip(self.shares.overlaps[:, first, second] * scale, -1, 0)[..., None]
        return covering(how(each.at(np.s_[:, first]), each.at(np.s_[:, second]), correlation))

    def _intervals(self, tests: int | None, growth: float) -> Estimate:
        confidence, sizes = (
            1 - (1 - CONFIDENCE) / (tests or 1),
            growth * self.shares.sizes[..., None],
        )
        interval = intervals.clopper_pearson if tests else intervals.wilson
        rates, low, high = interval(self.values, sizes, confidence)
        if self.deviations is not None:
            reach = intervals.critical_value(confidence) * np.sqrt(self.deviations / sizes)
            low, high = np.fmin(low, rates - reach).clip(0), np.fmax(high, rates + reach).clip(0, 1)
        return Estimate(rates, low, high)


def covering(readings: Estimate) -> Estimate:
    """The first reading's value, within an interval that covers those of all."""
    return Estimate(readings.value[0], readings.low.min(axis=0), readings.high.max(axis=0))
