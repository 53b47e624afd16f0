"""Measure scores, with 95% intervals. Audits, repairs and validations all measure here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._tables.problem import Problem
from .._targets import TARGETS, Among, EqualRates, Target
from .._types import Counts, Membership, Scores
from .._types.counts import by_stratum, passed_by, places_of, share, weighted
from .._types.small_cells import aliases_of
from .._utils import intervals
from .._utils.arrays import Floats, Ints, Mask
from .._utils.intervals import UNDEFINED, Estimate
from .gaps import Distance, Gaps

# The rows that a rate is among: all, or those with a favourable or an unfavourable label.
LABELS = (None, True, False)
EVERYBODY = -1
# The targets that are measured whatever the aim.
WIDEST_GAPS = ("statistical_parity", "disparate_impact", "equal_opportunity", "equalized_odds")


@dataclass(frozen=True)
class Adjustment:
    """From the models that scored the held-out rows to the one that is delivered.

    ``shifts`` has the shape of ``Measurement.rates``, and so have their ``variances``.
    """

    shifts: Floats
    variances: Floats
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
    frequencies: Floats | None = None
    # Further sets of decisions that a limit applies to, beside those of the scores.
    also: tuple[Mask, ...] = ()
    # The rows whose score or decision is blank.
    unscored: Measurement | None = None
    # Whether ``subjects`` were told from the rows themselves, and not given.
    inferred: bool = False

    @classmethod
    def of(cls, problem: Problem, scores: Scores) -> Measurement:
        weights, truth = problem.weights, problem.verified
        labels = truth.labels
        favorable = labels.favorable if labels.known.any() else None
        labelled = None if favorable is None else truth.weights * labels.known
        flipped = tuple(each.name for each in problem.space.protected) if problem.space else ()
        known = problem.groups, weights, favorable, labelled, problem.subjects, flipped
        return cls(scores, *known, frequencies=problem.frequencies, inferred=problem.inferred)

    def __len__(self) -> int:
        """The rows, each as many times as it has people."""
        return len(self.weights) if self.frequencies is None else int(self.frequencies.sum())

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
        pools = np.equal.outer(groups.attributes, list(groups.by_attribute)) & groups.named[:, None]
        blank, pooled, everybody = map(sparse.csc_array, (blanks, pools, np.ones((len(blanks), 1))))
        return [
            sparse.hstack([layer, blank, layer @ pooled, everybody], "csc", float)
            for layer in groups.layers(self.weights)
        ]

    @cached_property
    def aliases(self) -> dict[str, str]:
        return aliases_of(self.groups, self.subjects, self.frequencies)

    @cached_property
    def names(self) -> dict[int, tuple[str, str]]:
        """The attribute and shown name of each line that tables list: groups, and blank rows."""
        groups, hidden = self.groups, {name: k for k, name in enumerate(self.aliases)}
        # Small groups come last, as their place would tell their name.
        own = sorted(enumerate(groups.names), key=lambda each: hidden.get(each[1], -1))
        found = {k: (groups.attributes[k], self.aliases.get(name, name)) for k, name in own}
        blanks = enumerate(groups.by_attribute, len(found))
        return found | {k: (name, f"{name}: (blank)") for k, name in blanks if self.rows[k]}

    @cached_property
    def people(self) -> Floats:
        """How many each row stands for. One without weight stands for none."""
        return (self.weights > 0) * (1.0 if self.frequencies is None else self.frequencies)

    @cached_property
    def rows(self) -> Floats:
        """How many are in each line. Of a guessed group, those to be expected."""
        return np.asarray(self.members[0].T @ self.people).clip(0)

    @cached_property
    def coverage(self) -> float:
        """The share of the rows that are compared, for the attribute with the fewest."""
        groups, rows = self.groups, self.rows[None]
        if groups.strata is not None:
            rows = self.stratum_rows
        own = (rows[:, lines] * groups.compared[lines] for lines in groups.by_attribute.values())
        fewest = min(each[(each > 0).sum(axis=1) > (len(rows) > 1)].sum() for each in own)
        return min(1.0, round(float(fewest)) / float(self.rows[EVERYBODY]))

    @cached_property
    def stratum_rows(self) -> Floats:
        """Of shape (strata, lines)."""
        return self.count(self.people, self.scores.decisions, within=True).weights[..., 0]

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
        for name in WIDEST_GAPS:
            if self.can_measure(target := TARGETS[name]):
                gap = self.distance(target).estimate
                found[name] = gap.complement() if name == "disparate_impact" else gap
        if self.scores.flips is not None:
            found["flips"] = self._flips(1.0)
        found["selection_rate"] = self.counts().estimates().at((0, EVERYBODY, 0))
        if self.favorable is not None:
            found["accuracy"] = self.right.estimates().at((0, EVERYBODY, 0))
            found["auc"] = self.auc(slice(None), 1.0)
        return {name: Estimate(*map(float, each)) for name, each in found.items()}

    def table(self, target: str) -> pd.DataFrame:
        """``overall``, led by the target's own measure if that is not among them."""
        if target in self.overall or not self.can_measure(TARGETS[target]):
            return as_table(self.overall)
        return as_table({target: self.distance(TARGETS[target]).estimate} | self.overall)

    def can_measure(self, target: Target) -> bool:
        if not isinstance(target, EqualRates):
            return target.needs_twins and self.scores.flips is not None
        return self.favorable is not None or target.among == (None,)

    def distance(self, target: Target, growth: float = 1.0) -> Distance:
        """As if on ``growth`` times the rows. With strata, the gaps are the adjusted ones."""
        if not isinstance(target, EqualRates):
            return Distance(self._flips(growth))
        if not self.groups.pairs.size:
            return Distance(Estimate(np.nan, 0.0, 1.0))
        gaps = self.gaps(target, within=self.groups.strata is not None)
        if self.groups.strata is not None:
            pooled, pairs = self.gaps(target).counts, gaps.pairs
            own = [each.adjusted(pairs, pooled) for each in (gaps.counts, *(gaps.bounds or ()))]
            gaps = Gaps(target, own[0], pairs, places_of(pairs), gaps.bounds and (own[1], own[2]))
        return gaps.widest(growth)

    def gaps(self, target: EqualRates, within: bool = False) -> Gaps:
        """Between the pooled groups, or ``within`` each stratum."""
        pairs = self.groups.pairs
        parts = [self.counts(among, False, within) for among in target.among]
        if (blank := self.unscored) is None:
            return Gaps(target, Counts.joined(parts), pairs, pairs)

        def bound(high: bool) -> Counts:
            # Precision is highest if just the blank rows with a favourable label are approved.
            labels = (high if among == "approved" else among for among in target.among)
            more = (blank.counts(label, within=within).all_decided(high) for label in labels)
            return Counts.joined([own + each for own, each in zip(parts, more, strict=True)])

        return Gaps(target, Counts.joined(parts), pairs, pairs, (bound(True), bound(False)))

    def among(self, label: bool | None) -> Floats:
        """The rows' weights, which are zero for those that do not have the label."""
        if label is None or self.label_weights is None:
            return self.weights * (label is None)
        return np.asarray(self.label_weights * (self.favorable == label))

    def count(
        self, weights: Floats, passed: Ints | Mask, cutoffs: int = 1, within: bool = False
    ) -> Counts:
        groups, layers = self.groups, [weighted(members, weights) for members in self.members]
        known = self.subjects, self.frequencies, groups.guess is not None
        if not within or groups.strata is None:
            return Counts.of(layers, passed, cutoffs, *known)
        cells = by_stratum(layers[0], groups.strata, len(groups.stratum_names))
        return Counts.of([cells], passed, cutoffs, *known).split(len(groups.stratum_names))

    def counts(self, among: Among = None, decided: bool = True, within: bool = False) -> Counts:
        """Of the decisions, or else of all that a limit applies to."""
        key = among, (decided := decided or not (self.scores.cutoffs or self.also)), within
        if key not in self._counts:
            own = [(each, 1) for each in ([self.scores.decisions] if decided else self.also)]
            cuts = own if decided else [self._passed, *own]
            counts = Counts.joined([self._counted(among, *each, within) for each in cuts])
            self._counts[key] = self._adjusted(counts, among, decided)
        return self._counts[key]

    def _counted(self, among: Among, passed: Ints | Mask, cutoffs: int, within: bool) -> Counts:
        if among == "approved":
            assert self.favorable is not None
            each = ((passed > k) * (self.among(True) + self.among(False)) for k in range(cutoffs))
            return Counts.joined([self.count(own, self.favorable, 1, within) for own in each])
        return self.count(self.among(among), passed, cutoffs, within)

    def _adjusted(self, counts: Counts, among: Among, decided: bool) -> Counts:
        if not self.adjustment or among == "approved":
            return counts
        part = np.s_[LABELS.index(among), :, slice(-1, None) if decided else slice(-1)]
        shifts, variances = self.adjustment.shifts[part], self.adjustment.variances[part]
        return replace(counts, shifts=np.nan_to_num(shifts), variances=np.nan_to_num(variances))

    @cached_property
    def right(self) -> Counts:
        """Of the decisions that agree with the label."""
        labelled = self.among(True) + self.among(False)
        counts = self.count(labelled, self.scores.decisions == self.favorable)
        if not self.adjustment:
            return counts
        favorable, other = self.counts(True), self.counts(False)
        part = share(favorable.weights, counts.weights)[0]
        shifts = part * favorable.shifts - (1 - part) * other.shifts
        variances = part**2 * favorable.variances + (1 - part) ** 2 * other.variances
        return replace(counts, shifts=shifts, variances=variances)

    def auc(self, rows: Ints | slice, factors: Floats | float) -> Estimate:
        if self.favorable is None or self.label_weights is None or not self.ranks_rows:
            return UNDEFINED
        weights = self.label_weights[rows] * factors
        known: Any = (
            each if each is None else each[rows] for each in (self.subjects, self.frequencies)
        )
        area = intervals.auc(self.scores.values[rows], self.favorable[rows], weights, *known)
        if not self.adjustment:
            return area
        area = Estimate(*np.add(area, self.adjustment.auc_shift).clip(0, 1))
        return area.widened(intervals.critical_value() ** 2 * self.adjustment.auc_variance)

    @cached_property
    def ranks_rows(self) -> bool:
        return self.scores.ranks_rows

    def _flips(self, growth: float) -> Estimate:
        """The worst attribute decides. A search picks a model that has few flips on its own rows,
        so the interval also covers what the folds' models had on new ones."""
        assert self.scores.flips is not None
        own, flips = self.counts(), [self.weights @ self.scores.flips]
        if self.adjustment and self.adjustment.flips is not None:
            flips.insert(0, self.adjustment.flips.clip(0, 1) * self.weights.sum())
        worst = Counts(own.weights[0, EVERYBODY], own.squares[0, EVERYBODY], np.max(flips, axis=1))
        value, _, high = worst.estimates(None, growth)
        low = worst.estimates(len(flips[0]) if len(flips[0]) > 1 else None, growth).low
        return Estimate(value[0].item(), low.min().item(), high.max().item())

    @cached_property
    def _passed(self) -> tuple[Ints | Mask, int]:
        return passed_by(self.scores)

    @cached_property
    def _counts(self) -> dict[tuple[Among, bool, bool], Counts]:
        return {}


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
