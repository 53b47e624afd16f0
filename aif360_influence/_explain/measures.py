"""Measure scores, with 95% intervals. Audits, repairs and validations all measure here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from .._tables.problem import Problem
from .._targets import TARGETS, Target
from .._targets.rates import EqualRates
from .._types import Counts, Membership, Scores
from .._types.counts import passed_by, share, weighted
from .._utils import intervals
from .._utils.arrays import Floats, Ints, Mask
from .._utils.intervals import UNDEFINED, Estimate, difference, ratio

# The rows that a rate is among: all, or those with a favourable or an unfavourable label.
LABELS = (None, True, False)
EVERYBODY = -1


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
class Adjustment:
    """From the models that scored the held-out rows to the one that is delivered.

    ``shifts`` has the shape of ``Measurement.rates``, and ``errors`` is a stack of such arrays.
    The sum of their products is the covariance that training adds, however many rows are measured.
    """

    shifts: Floats
    errors: Floats
    auc_shift: float = 0.0
    auc_variance: float = 0.0
    # For each protected attribute that the model sees.
    flips: Floats | None = None


@dataclass(frozen=True)
class Measurement:
    """Scores, and what is known of their rows. ``favorable`` is ``None`` without labels.

    Whatever needs a label takes ``label_weights``, which are zero for a row that has none.
    Figures are by *line*: the groups, each attribute's blank rows, each attribute's privileged
    groups together, and last everybody.
    """

    scores: Scores
    groups: Membership
    weights: Floats
    favorable: Mask | None = None
    label_weights: Floats | None = None
    subjects: Ints | None = None
    # The attribute of each column of the scores' flips.
    flipped: tuple[str, ...] = ()
    adjustment: Adjustment | None = None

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
        passed = self._passed[0][self.weights > 0]
        return bool((passed == passed[0]).all())

    @cached_property
    def members(self) -> list[sparse.csc_array]:
        """How much each row counts in each line, for each of the groups' layers."""
        groups = self.groups
        # Rows whose group is estimated are still listed as blank, unless nobody's is on record.
        both = zip(groups.blank.values(), groups.known.T < 0, strict=True)
        blanks = np.transpose([rows if unknown.all() else unknown for rows, unknown in both])
        pools = np.equal.outer(groups.attributes, list(groups.by_attribute))
        pools &= (groups.compared & (groups.privileged is not None and groups.privileged))[:, None]
        blank, pooled, everybody = map(sparse.csc_array, (blanks, pools, np.ones((len(self), 1))))
        return [
            sparse.hstack([layer, blank, layer @ pooled, everybody], "csc", float)
            for layer in groups.layers(self.weights)
        ]

    @cached_property
    def names(self) -> dict[int, tuple[str, str]]:
        """The attribute and name of each line that tables list: the groups, and any blank rows."""
        groups = self.groups
        blanks = [(name, f"{name}: (blank)") for name in groups.by_attribute]
        lines = enumerate([*zip(groups.attributes, groups.names, strict=True), *blanks])
        return {k: name for k, name in lines if k < len(groups.names) or self.rows[k]}

    @cached_property
    def rows(self) -> Floats:
        """How many are in each line. Of a guessed group, those to be expected."""
        return np.asarray(self.members[0].T @ (self.weights > 0)).clip(0)

    @property
    def coverage(self) -> float:
        """The share of the rows that are in a compared group, for the attribute with the fewest."""
        compared = self.rows[: len(self.groups.names)] * self.groups.compared
        fewest = min(compared[lines].sum() for lines in self.groups.by_attribute.values())
        return min(1.0, round(float(fewest)) / float(self.rows[EVERYBODY]))

    @property
    def rates(self) -> Floats:
        """Of shape (``LABELS``, lines, cut-offs and then the decisions). NaN for no rows."""
        kinds = (False, True) if self.scores.cutoffs else (True,)
        return np.array(
            [np.hstack([self.counts(k, each).rates[0] for each in kinds]) for k in LABELS]
        )

    @cached_property
    def overall(self) -> dict[str, Estimate]:
        """The widest gaps and the least ratio, then what else there is the input for."""
        found = {}
        for name, target in TARGETS.items():
            if isinstance(target, EqualRates) and self.can_measure(target):
                gap = self.distance(target).estimate
                found[name] = gap.complement() if target.as_ratio else gap
        if self.scores.flips is not None:
            found["flips"] = self._flips(1.0)
        found["selection_rate"] = self.counts().estimates().at((0, EVERYBODY, 0))
        if self.favorable is not None:
            found["accuracy"] = self.right.estimates().at((0, EVERYBODY, 0))
            found["auc"] = self.auc(slice(None), 1.0)
        return {name: Estimate(*map(float, each)) for name, each in found.items()}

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
        first, second = self.groups.pairs
        if not len(first):
            return Distance(Estimate(np.nan, 0.0, 1.0))
        counts = [self.counts(label, decided=False) for label in target.among]

        def gaps(tests: int | None) -> Estimate:
            how = _shortfall if target.as_ratio else difference
            each = [own.compare(how, first, second, tests, growth).covering() for own in counts]
            return Estimate(*np.stack(each, axis=1))

        def worst(ends: Floats) -> Gap:
            kind, pair, cutoff = np.unravel_index(ends.argmax(), ends.shape)
            i, j, rates = first[pair], second[pair], counts[kind].rates[0, :, cutoff]
            names = self.groups.names[i], self.groups.names[j]
            return Gap(target.among[kind], names, (rates[i], rates[j]))

        values, _, highs = gaps(None)
        lows = gaps(values.size // 2).low
        ends = np.clip([np.fmax.reduce(values, axis=None), lows.max(), highs.max()], 0, 1)
        return Distance(Estimate(*ends.tolist()), worst(lows), worst(highs))

    def among(self, label: bool | None) -> Floats:
        """The rows' weights, which are zero for those that do not have the label."""
        if label is None or self.label_weights is None:
            return self.weights * (label is None)
        return np.asarray(self.label_weights * (self.favorable == label))

    def count(self, weights: Floats, passed: Ints | Mask, cutoffs: int = 1) -> Counts:
        layers = [weighted(members, weights) for members in self.members]
        return Counts.of(layers, passed, cutoffs, self.subjects, self.groups.guess is not None)

    def counts(self, label: bool | None = None, decided: bool = True) -> Counts:
        """Of the decisions or else of the cut-offs that a limit applies to, among one label."""
        key = label, (decided := decided or not self.scores.cutoffs)
        if key not in self._counts:
            passed = (self.scores.decisions, 1) if decided else self._passed
            counts = self.count(self.among(label), *passed)
            if self.adjustment:
                part = np.s_[..., LABELS.index(label), :, slice(-1, None) if decided else slice(-1)]
                shifts, errors = self.adjustment.shifts[part], self.adjustment.errors[part]
                counts = counts.moved(np.nan_to_num(shifts), np.nan_to_num(errors))
            self._counts[key] = counts
        return self._counts[key]

    @cached_property
    def right(self) -> Counts:
        """Of the decisions that agree with the label."""
        labelled = self.among(True) + self.among(False)
        counts = self.count(labelled, self.scores.decisions == self.favorable)
        if not self.adjustment:
            return counts
        favorable = share(self.counts(True).weights, counts.weights)[0]
        shifts, errors = (
            favorable * each[..., 1, :, -1:] - (1 - favorable) * each[..., 2, :, -1:]
            for each in map(np.nan_to_num, (self.adjustment.shifts, self.adjustment.errors))
        )
        return counts.moved(shifts, errors)

    def auc(self, rows: Ints | slice, factors: Floats | float) -> Estimate:
        if self.favorable is None or self.label_weights is None or not self.ranks_rows:
            return UNDEFINED
        weights = self.label_weights[rows] * factors
        subjects = None if self.subjects is None else self.subjects[rows]
        area = intervals.auc(self.scores.values[rows], self.favorable[rows], weights, subjects)
        if not self.adjustment:
            return area
        area = Estimate(*np.add(area, self.adjustment.auc_shift).clip(0, 1))
        return area.widened(intervals.critical_value() ** 2 * self.adjustment.auc_variance)

    @cached_property
    def ranks_rows(self) -> bool:
        return self.scores.ranks_rows

    def _flips(self, growth: float) -> Estimate:
        """The worst attribute decides."""
        assert self.scores.flips is not None
        own, flips = self.counts(), self.weights @ self.scores.flips
        if self.adjustment and self.adjustment.flips is not None:
            flips = self.adjustment.flips.clip(0, 1) * self.weights.sum()
        worst = Counts(own.weights[0, EVERYBODY], own.squares[0, EVERYBODY], flips.max())
        value, _, high = worst.estimates(None, growth)
        low = worst.estimates(len(flips) if len(flips) > 1 else None, growth).low
        return Estimate(value.item(), low.item(), high.item())

    @cached_property
    def _passed(self) -> tuple[Ints | Mask, int]:
        return passed_by(self.scores)

    @cached_property
    def _counts(self) -> dict[tuple[bool | None, bool], Counts]:
        return {}


def _shortfall(first: Estimate, second: Estimate, correlation: Floats) -> Estimate:
    return ratio(second, first, correlation).complement()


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
