"""Measure scores, with 95% intervals. Audits, repairs and validations all measure here."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._tables.problem import Problem
from .._targets import TARGETS, Target
from .._targets.rates import EqualRates
from .._types import Membership, Scores
from .._utils.arrays import Floats, Ints, Mask
from .._utils.intervals import (
    CONFIDENCE,
    UNDEFINED,
    Estimate,
    auc,
    clopper_pearson,
    difference,
    effective_size,
    proportion,
    ratio,
    wilson,
)
from .rates import Rates, Roster, Shares


class Gap(NamedTuple):
    """Two groups' approval rates among the rows with one ``label``, or among all for ``None``."""

    label: bool | None
    names: tuple[str, str]
    rates: tuple[float, float]


class Distance(NamedTuple):
    """How far from a target, and the gaps that set the low and the high end of the interval."""

    estimate: Estimate
    clearest: Gap | None = None
    least_sure: Gap | None = None


@dataclass(frozen=True)
class Measurement:
    """Scores, and what is known of their rows. ``favorable`` is ``None`` without labels.

    Whatever needs a label takes ``label_weights``, which are zero for a row that has none.
    """

    scores: Scores
    groups: Membership
    weights: Floats
    favorable: Mask | None = None
    label_weights: Floats | None = None
    subjects: Ints | None = None
    # The attribute of each column of the scores' flips.
    flipped: tuple[str, ...] = ()

    @classmethod
    def of(cls, problem: Problem, scores: Scores) -> Measurement:
        weights, truth = problem.weights, problem.verified
        labels = truth.labels
        favorable = labels.favorable if labels.known.any() else None
        labelled = None if favorable is None else truth.weights * labels.known
        flipped = tuple(each.name for each in problem.space.protected) if problem.space else ()
        return cls(scores, problem.groups, weights, favorable, labelled, problem.subjects, flipped)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def is_constant(self) -> bool:
        """Whether every row got the same decision, at every cut-off."""
        passed = self._passed[self.weights > 0]
        return bool((passed == passed[0]).all())

    @cached_property
    def roster(self) -> Roster:
        return Roster.of(self.groups, self.weights)

    @cached_property
    def counts(self) -> Floats:
        """The rows in each line of the roster. Of a guessed group, those to be expected."""
        return np.asarray(self.roster.readings[0].T @ (self.weights > 0)).clip(0)

    @cached_property
    def coverage(self) -> float:
        """The share of the rows that are in a compared group, for the attribute with the fewest."""
        compared = self.counts[: len(self.groups.names)] * self.groups.compared
        fewest = min(compared[lines].sum() for lines in self.groups.by_attribute.values())
        return min(1.0, round(float(fewest)) / np.count_nonzero(self.weights))

    @cached_property
    def overall(self) -> dict[str, Estimate]:
        """The widest gaps and the least ratio, then what else there is the input for."""
        found = {}
        for name, target in TARGETS.items():
            if isinstance(target, EqualRates) and self.can_measure(target):
                value, low, high = gap = self.distance(target).estimate
                found[name] = Estimate(1 - value, 1 - high, 1 - low) if target.as_ratio else gap
        if self.scores.flips is not None:
            found["flips"] = self._flips(1.0)
        found["selection_rate"] = proportion(self.scores.decisions, self.weights, self.subjects)
        if self.label_weights is not None:
            right = self.scores.decisions == self.favorable
            found["accuracy"] = proportion(right, self.label_weights, self.subjects)
            found["auc"] = self.auc(slice(None), 1.0)
        return found

    @property
    def table(self) -> pd.DataFrame:
        return as_table(self.overall)

    def can_measure(self, target: Target) -> bool:
        if not isinstance(target, EqualRates):
            return target.needs_twins and self.scores.flips is not None
        return self.favorable is not None or target.among == (None,)

    def distance(self, target: Target, growth: float = 1.0) -> Distance:
        """The worst over all pairs of groups and cut-offs, as if on ``growth`` times the rows.

        The worst of many is bad by luck too, so for the low end they share the chance of error.
        The high end needs no such allowance: it is too low only if the true worst's own is.
        """
        if not isinstance(target, EqualRates):
            return Distance(self._flips(growth))
        first, second = self._pairs
        if not len(first):
            return Distance(Estimate(np.nan, 0.0, 1.0))
        rates = [self.at_cutoffs(label) for label in target.among]

        def gaps(tests: int | None) -> Estimate:
            how = _shortfall if target.as_ratio else difference
            each = [rate.compare(how, first, second, tests, growth) for rate in rates]
            return Estimate(*np.stack(each, axis=1))

        def worst(ends: Floats) -> Gap:
            kind, pair, cutoff = np.unravel_index(ends.argmax(), ends.shape)
            i, j, values = first[pair], second[pair], rates[kind].values[0, :, cutoff]
            names = self.groups.names[i], self.groups.names[j]
            return Gap(target.among[kind], names, (values[i], values[j]))

        values, _, highs = gaps(None)
        lows = gaps(values.size // 2).low
        ends = np.clip([np.fmax.reduce(values, axis=None), lows.max(), highs.max()], 0, 1)
        return Distance(Estimate(*ends.tolist()), worst(lows), worst(highs))

    def shares(self, label: bool | None = None) -> Shares:
        """Among all rows, or those with a favourable or an unfavourable label."""
        if label not in self._shares:
            weights = self.weights
            if label is not None:
                assert self.label_weights is not None
                weights = self.label_weights * (self.favorable == label)
            self._shares[label] = Shares(self.roster, weights, self.subjects)
        return self._shares[label]

    def at_cutoffs(self, label: bool | None) -> Rates:
        """The approval rates that a limit applies to."""
        if label not in self._rates:
            count = len(self.scores.cutoffs) or 1
            self._rates[label] = self.shares(label).rates(self._passed, count)
        return self._rates[label]

    def auc(self, rows: Ints | slice, factors: Floats | float) -> Estimate:
        assert self.favorable is not None
        assert self.label_weights is not None
        if not self.ranks_rows:
            return UNDEFINED
        weights = self.label_weights[rows] * factors
        subjects = None if self.subjects is None else self.subjects[rows]
        return auc(self.scores.values[rows], self.favorable[rows], weights, subjects)

    @cached_property
    def ranks_rows(self) -> bool:
        return self.scores.ranks_rows

    def _flips(self, growth: float) -> Estimate:
        """The worst attribute decides."""
        assert self.scores.flips is not None
        rates = np.average(self.scores.flips, axis=0, weights=self.weights).clip(0, 1)
        worst, size = rates.max(), growth * effective_size(self.weights, self.subjects)
        _, low, high = wilson(worst, size)
        if len(rates) > 1:
            low = clopper_pearson(worst, size, 1 - (1 - CONFIDENCE) / len(rates)).low
        return Estimate(float(worst), float(low), float(high))

    @cached_property
    def _passed(self) -> Ints | Mask:
        """How many of the cut-offs approve each row."""
        values, cutoffs = self.scores.values, self.scores.cutoffs
        return np.searchsorted(np.sort(cutoffs), values) if cutoffs else self.scores.decisions

    @cached_property
    def _pairs(self) -> Ints:
        """Each two compared groups of one attribute, both ways round, even if they have no rows."""
        compared = (each[self.groups.compared[each]] for each in self.groups.by_attribute.values())
        pairs = [pair for lines in compared for pair in itertools.permutations(lines, 2)]
        return np.array(pairs, int).reshape(-1, 2).T

    @cached_property
    def _shares(self) -> dict[bool | None, Shares]:
        return {}

    @cached_property
    def _rates(self) -> dict[bool | None, Rates]:
        return {}


def _shortfall(first: Estimate, second: Estimate, correlation: Floats) -> Estimate:
    value, low, high = ratio(second, first, correlation)
    return Estimate(1 - value, 1 - high, 1 - low)


def as_table(estimates: Mapping[Any, Estimate]) -> pd.DataFrame:
    """A row an estimate, under its name or its pair of group and name."""
    index = pd.Index(list(estimates))
    index.names = ["group", "measure"][-index.nlevels :]
    return pd.DataFrame(list(estimates.values()), index, list(Estimate._fields), dtype=float)


def side_by_side(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    tables = [
        table.set_axis([when, f"{when}_low", f"{when}_high"], axis=1)
        for when, table in (("before", before), ("after", after))
    ]
    return pd.concat(tables, axis=1, join="inner")
