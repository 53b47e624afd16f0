"""Hold an interval to a tolerance, and say what follows."""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .._targets import TARGETS, Target
from .._utils.intervals import UNDEFINED, Estimate
from .measures import Gap, Measurement
from .text import figure, percent

Outcome = Literal["pass", "fail", "inconclusive"]

# The multiples of the rows that are tried for one that settles a verdict.
_GROWTHS = np.geomspace(1.05, 10_000, 200).tolist()
_RATES = {
    None: "approval rate",
    True: "true positive rate (approved, of those with a favourable label)",
    False: "false positive rate (approved, of those with an unfavourable label)",
}


@dataclass(frozen=True)
class Verdict:
    """``rows_needed`` would settle an inconclusive outcome, if the rates stayed as measured."""

    outcome: Outcome
    # The fields of ``distance``, as a plain tuple for pickles.
    ends: tuple[float, float, float]
    tolerance: float
    rows_needed: int | None
    # The share of the rows that it speaks for.
    coverage: float
    sentence: str

    @property
    def distance(self) -> Estimate:
        return Estimate(*self.ends)


def judge(
    measured: Measurement, name: str, tolerance: float, *, doubt: str = "", skipped: int = 0
) -> Verdict:
    """For the target of that ``name``. A ``doubt`` says why these rows can settle nothing.

    ``skipped`` rows were given but not measured.
    """
    target = TARGETS[name]
    if not target.has_tolerance:
        sentence = "Inconclusive: no measure of the decisions can show whether this aim is reached."
        return Verdict("inconclusive", UNDEFINED[:], tolerance, None, measured.coverage, sentence)
    distance, clearest, least_sure = measured.distance(target)
    if measured.is_constant:
        decision = "approved" if measured.scores.decisions.all() else "refused"
        doubt = f"everybody is {decision}, so equal treatment shows nothing"
    outcome = "inconclusive" if doubt else _outcome(distance, tolerance)
    found = f"{target.measure} is {figure('distance', distance)}"
    if math.isnan(distance.value):
        found = f"{target.measure} cannot be measured"
    elif measured.scores.cutoffs and clearest:
        found += f" over {len(measured.scores.cutoffs)} cut-offs"
    elif (flips := measured.scores.flips) is not None and target.needs_twins and flips.shape[1] > 1:
        found += (
            f" for the worst attribute, '{measured.flipped[(measured.weights @ flips).argmax()]}'"
        )
    limit, needed = f"the tolerance of {percent(tolerance)}", None
    if doubt:
        said = [f"Inconclusive: {doubt}. The {found}, against {limit}."]
    elif outcome == "pass":
        said = [f"Pass: the target is met. The {found}, within {limit}."]
    elif outcome == "fail":
        said = [f"Fail: the {found}, over {limit}.", _in_words(clearest, "clearest")]
    else:
        needed = _rows_needed(measured, target, tolerance)
        said = [f"Inconclusive: the {found}, and may be on either side of {limit}."]
        # A tiny group is always the least certain, and must not hide a gap that is plain.
        if distance.low > 0 and clearest != least_sure:
            said.append(_in_words(clearest, "clearest"))
        said += [_in_words(least_sure, "least certain"), _remedy(measured, needed, least_sure)]
    covered = 1.0 if target.needs_twins else measured.coverage
    covered *= len(measured) / (len(measured) + skipped)
    # Rounding must not turn nearly all into all.
    extent = "all" if covered == 1 else percent(min(covered, 0.999))
    said.append(f"The verdict covers {extent} of the {len(measured) + skipped:,} rows.")
    return Verdict(outcome, distance[:], tolerance, needed, covered, " ".join(filter(None, said)))


def _outcome(distance: Estimate, tolerance: float) -> Outcome:
    if distance.low > tolerance:
        return "fail"
    is_within = distance.high <= tolerance and not math.isnan(distance.value)
    return "pass" if is_within else "inconclusive"


def _rows_needed(measured: Measurement, target: Target, tolerance: float) -> int | None:
    def settles(growth: float) -> bool:
        return _outcome(measured.distance(target, growth).estimate, tolerance) != "inconclusive"

    place = bisect.bisect_left(_GROWTHS, True, key=settles)
    if place == len(_GROWTHS):
        return None
    rows = math.ceil(_GROWTHS[place] * len(measured))
    step = 10 ** max(len(str(rows)) - 2, 0)
    return math.ceil(rows / step) * step


def _in_words(gap: Gap | None, which: str) -> str:
    if gap is None:
        return ""
    first, second = (
        f"{'undefined' if math.isnan(rate) else percent(rate)} for '{name}'"
        for name, rate in zip(gap.names, gap.rates, strict=True)
    )
    return f"The {which} gap is in the {_RATES[gap.label]}: {first}, and {second}."


def _remedy(measured: Measurement, needed: int | None, gap: Gap | None) -> str:
    if needed:
        return f"About {needed:,} rows in all would settle it, if the rates stay as they are."
    if gap and np.isnan(gap.rates).any():
        return "Add such rows for that group, or leave it out on purpose."
    if measured.groups.guess and measured.groups.guess.unchecked:
        return "More rows would hardly settle it; the true groups of some rows might."
    return "It is too near the tolerance to say how many rows would settle it."
