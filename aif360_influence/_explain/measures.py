"""Measure a model's predictions, overall and in each group, with 95% intervals."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._tables.problem import Problem
from .._targets import Target
from .._targets.rates import (
    DISPARATE_IMPACT,
    EQUAL_OPPORTUNITY,
    EQUALIZED_ODDS,
    STATISTICAL_PARITY,
    EqualRates,
)
from .._types import Scores
from .._utils.arrays import Ints, Mask
from .._utils.intervals import UNDEFINED, Estimate, auc, difference, proportion, ratio

CONFIDENCE = 0.95
_GAPS = {
    "statistical_parity": STATISTICAL_PARITY,
    "disparate_impact": DISPARATE_IMPACT,
    "equal_opportunity": EQUAL_OPPORTUNITY,
    "equalized_odds": EQUALIZED_ODDS,
}


@dataclass(frozen=True)
class Measurement:
    """``predictions`` has a row for each of ``problem``'s. Rows count by their recorded weight.

    The labels of ``unlabelled`` rows only fill a blank, and count in nothing.
    """

    problem: Problem
    predictions: Scores
    unlabelled: Mask | None = None

    @cached_property
    def labelled(self) -> Problem:
        """The problem, with no weight on the rows that have no label."""
        if self.unlabelled is None:
            return self.problem
        return replace(self.problem, weights=self.problem.weights * ~self.unlabelled)

    def counted_by(self, target: Target) -> Problem:
        needs_labels = isinstance(target, EqualRates) and target.among != (None,)
        return self.labelled if needs_labels else self.problem

    @property
    def is_constant(self) -> bool:
        """Whether every row got the same decision."""
        return len(np.unique(self.predictions.decisions[self.problem.weights > 0])) == 1

    @cached_property
    def overall(self) -> dict[str, Estimate]:
        everyone = np.arange(len(self.problem))
        found = {name: self._widest(gap) for name, gap in _GAPS.items()}
        if self.predictions.flips is not None:
            found["flips"] = max(
                proportion(each, self.problem.weights) for each in self.predictions.flips.T
            )
        return found | {"selection_rate": self.rate(everyone)} | self._quality(everyone)

    @cached_property
    def members(self) -> list[Ints]:
        """The rows of each group."""
        groups = self.problem.groups
        order = np.argsort(groups.codes, kind="stable")
        starts = np.searchsorted(groups.codes[order], np.arange(len(groups.names)))
        return [np.asarray(rows) for rows in np.split(order, starts)[1:]]

    def reference(self) -> list[int]:
        """The privileged groups or, if none were named, the most approved of those compared."""
        groups = self.problem.groups
        if groups.privileged is not None:
            return np.flatnonzero(groups.privileged).tolist()
        compared = np.flatnonzero(groups.compared).tolist()
        rates = [self.rate(self.members[group]).value for group in compared]
        return [compared[int(np.argmax(np.nan_to_num(rates, nan=-1)))]]

    def by_group(self, reference: list[int]) -> dict[tuple[str, str], Estimate]:
        standard = np.concatenate([self.members[group] for group in reference])
        approved, deserving = self.rate(standard), self.rate(standard, True)
        found: dict[tuple[str, str], Estimate] = {}
        for group, rows in enumerate(self.members):
            own = {
                "selection_rate": self.rate(rows),
                "true_positive_rate": self.rate(rows, True),
                "false_positive_rate": self.rate(rows, False),
                **self._quality(rows),
            }
            # A group is not independent of a reference that holds it.
            if group not in reference:
                own["disparate_impact"] = ratio(own["selection_rate"], approved)
                own["equal_opportunity"] = difference(own["true_positive_rate"], deserving)
            found |= {(self.problem.groups.names[group], name): own[name] for name in own}
        return found

    def rate(
        self, rows: Ints, label: bool | None = None, confidence: float = CONFIDENCE
    ) -> Estimate:
        if label is not None:
            rows = rows[self.problem.labels.favorable[rows] == label]
        weights = (self.problem if label is None else self.labelled).weights
        return proportion(self.predictions.decisions[rows], weights[rows], confidence)

    def _quality(self, rows: Ints) -> dict[str, Estimate]:
        favorable, weights = self.problem.labels.favorable[rows], self.labelled.weights[rows]
        decisions, logits = self.predictions.decisions[rows], self.predictions.values[rows]
        return {
            "accuracy": proportion(decisions == favorable, weights),
            "auc": auc(logits, favorable, weights) if self._has_scores else UNDEFINED,
        }

    @cached_property
    def _has_scores(self) -> bool:
        """Decisions alone do not rank the rows."""
        return len(pd.unique(self.predictions.values)) > 2

    def _widest(self, gap: EqualRates) -> Estimate:
        """The widest difference, or the least ratio, of the rates that the target compares.

        The widest of many gaps is wide by luck too, so the pairs share the 5% (Bonferroni).
        """
        compared = gap.contrasts(self.counted_by(gap))
        if not compared.pairs.size:
            return UNDEFINED
        pairs = compared.pairs.T
        confidence = min(1 - (1 - CONFIDENCE) / (len(pairs) / 2), 0.999999)
        rates = [
            self.rate(self.members[group], label, confidence)
            for group, label in zip(compared.groups, compared.labels, strict=True)
        ]
        if gap.as_ratio:
            ratios = [ratio(rates[i], rates[j]) for i, j in pairs if rates[j].value]
            least = np.min(ratios, axis=0) if ratios else np.array(UNDEFINED)
            return Estimate(*np.minimum(least, 1.0).tolist())
        gaps = [difference(rates[i], rates[j]) for i, j in pairs]
        return Estimate(*np.maximum(np.max(gaps, axis=0), 0.0).tolist())


def as_table(estimates: Mapping[Any, Estimate]) -> pd.DataFrame:
    """A row an estimate, under its name or its pair of group and name."""
    index = pd.Index(list(estimates))
    index.names = ["group", "measure"][-index.nlevels :]
    return pd.DataFrame(list(estimates.values()), index, list(Estimate._fields))


def side_by_side(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    tables = [
        table.set_axis([when, f"{when}_low", f"{when}_high"], axis=1)
        for when, table in (("before", before), ("after", after))
    ]
    return pd.concat(tables, axis=1, join="inner")
