"""The verdict on rates and flips, in words."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from .._targets import TARGETS, EqualRates
from .._utils.intervals import UNDEFINED, Estimate
from .gaps import Gap
from .measurement import Measurement
from .text import RATE_NAMES, figure, percent
from .verdict import Grounds, Verdict

_MEANINGS = {
    None: "",
    True: " (approved, of those with a favourable label)",
    False: " (approved, of those with an unfavourable label)",
    "approved": " (favourable labels, of those approved)",
}


def judge(
    measured: Measurement, name: str, tolerance: float, *, doubt: str = "", skipped: int = 0
) -> Verdict:
    """For the target of that ``name``."""
    if TARGETS[name].has_tolerance:
        return RateGrounds(measured, TARGETS[name], tolerance).verdict(doubt, skipped)
    sentence = "Inconclusive: no measure of the decisions can show whether this aim is reached."
    return Verdict("inconclusive", UNDEFINED[:], tolerance, None, measured.coverage, sentence)


class RateGrounds(Grounds):
    measured: Measurement

    def found(self, distance: Estimate) -> str:
        measured, scores = self.measured, self.measured.scores
        name = "adjusted " * bool(self._in_strata) + self.target.measure
        if math.isnan(distance.value):
            return f"{name} cannot be measured"
        found = f"{name} is {figure('distance', distance)}"
        if not self.target.needs_twins and (scores.cutoffs or measured.also):
            return f"{found} over {(len(scores.cutoffs) or 1) + len(measured.also)} cut-offs"
        if self.target.needs_twins and scores.flips is not None and scores.flips.shape[1] > 1:
            worst = measured.flipped[(measured.weights @ scores.flips).argmax()]
            return f"{found} for the worst attribute, '{worst}'"
        return found

    def in_words(self, gap: Gap | None, which: str) -> str:
        if gap is None:
            return ""
        opening = f"The {which} gap is in the {RATE_NAMES[gap.among]}{_MEANINGS[gap.among]}"
        names = [f"'{self.measured.names[group][1]}'" for group in gap.groups]
        if gap.rates is None:
            return f"{opening} of {' and '.join(names)}, and rests on too few people to be shown."
        first, second = ("undefined" if math.isnan(rate) else percent(rate) for rate in gap.rates)
        return f"{opening}: {first} for {names[0]}, and {second} for {names[1]}."

    def constant(self) -> str:
        decision = "approved" if self.measured.scores.decisions.all() else "refused"
        return (
            self.measured.is_constant * f"everybody is {decision}, so equal treatment shows nothing"
        )

    def stratum_over(self) -> str:
        if not (target := self._in_strata):
            return ""
        stratum, (distance, gap, _) = self.measured.gaps(target, within=True).clearest_stratum()
        if not distance.low > self.tolerance:
            return ""
        size = f"is {percent(distance.value)}, and" if gap and gap.rates else "is"
        return (
            f"in '{self.measured.groups.stratum_names[stratum]}' the {target.measure} {size} at "
            f"least {percent(distance.low)} allowing for all that were looked at. "
            + self.in_words(gap, "stratum's")
        )

    def unadjusted(self) -> str:
        if not (target := self._in_strata):
            return ""
        pooled, own = self.measured.gaps(target).widest(), self.measured.distance(target)
        said = f"With the strata pooled it is {figure('distance', pooled.estimate)}"
        first, second = (each.clearest.groups if each.clearest else () for each in (pooled, own))
        if pooled.estimate.low > 0 and own.estimate.value > 0 and first == second[::-1]:
            return f"{said}. The two disagree: within strata the other group leads."
        if (alone := self.outcome_of(pooled.estimate)) != self.outcome_of(own.estimate):
            return f"{said}. The two disagree: on the pooled figure the verdict would be '{alone}'."
        return f"{said}."

    def coverage(self) -> float:
        return 1.0 if self.target.needs_twins else self.measured.coverage

    def remedy(self, distance: Estimate, needed: int | None, least_sure: Gap | None) -> str:
        measured, guess = self.measured, self.measured.groups.guess
        if measured.unscored is not None:
            scored = replace(measured, unscored=None).distance(self.target).estimate
            if self.outcome_of(scored) == "pass" or not needed:
                return (
                    f"The {len(measured.unscored):,} rows with a blank score or decision could "
                    "have gone either way, and the interval allows for that. Fill them in."
                )
        if not needed and least_sure and least_sure.rates and np.isnan(least_sure.rates).any():
            if measured.groups.strata is not None:
                return "No stratum has such rows of both. Merge strata, or give other controls."
            return "Add such rows for that group, or leave it out on purpose."
        if not needed and guess and guess.unchecked:
            return "More rows would hardly settle it; the true groups of some rows might."
        return super().remedy(distance, needed, least_sure)

    @property
    def _in_strata(self) -> EqualRates | None:
        """The target, if its gaps are adjusted for strata."""
        has_strata = self.measured.groups.strata is not None
        return self.target if has_strata and isinstance(self.target, EqualRates) else None
