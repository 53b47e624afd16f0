"""Hold an interval to a tolerance, and say what follows and what a reader must know beside it."""

from __future__ import annotations

import bisect
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .._targets import TARGETS, Target
from .._utils.alerts import warn
from .._utils.intervals import UNDEFINED, Estimate
from ..exceptions import ModelWarning
from .measures import Gap, Measurement
from .text import as_html, as_text, figure, percent

Outcome = Literal["pass", "fail", "inconclusive"]

# So many groups that were left out get a sentence each.
MOST_NAMED = 10
CONSTANT_MODEL = (
    "Every row gets the same decision, so the rates are equal only because the cut-off parts "
    "nobody, or the model learnt nothing. Check the label and the columns, or try another model."
)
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


class Judged(ABC):
    """What audits, repairs and validations share: a verdict, and a summary that opens with it."""

    _verdict: Verdict

    @property
    def verdict(self) -> str:
        """``"pass"`` if the whole interval of the worst gap is within the tolerance, ``"fail"``
        if it is all outside, and otherwise ``"inconclusive"``."""
        return self._verdict.outcome

    @property
    def passed(self) -> bool:
        """Whether the verdict is a pass."""
        return self.verdict == "pass"

    @property
    def headline(self) -> str:
        """The verdict and its grounds, in a few sentences."""
        return self._verdict.sentence

    @property
    def rows_needed(self) -> int | None:
        """About how many rows in all would settle an inconclusive verdict, if any number would."""
        return self._verdict.rows_needed

    def summary(self) -> str:
        """The verdict and the measures, in plain words."""
        _ = self._verdict  # A repair of flips is measured only now.
        return as_text(*self._parts())

    def __repr__(self) -> str:
        return f"<{self.headline}>"

    def _repr_html_(self) -> str:
        return as_html(*self._parts())

    @abstractmethod
    def _parts(self) -> list[Any]:
        """Paragraphs and tables."""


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


def cautions(measured: Measurement) -> Iterator[str]:
    yield from _nothing_learnt(measured)
    groups, names = measured.groups, measured.names
    rates = measured.counts().estimates().covering()
    left_out = np.flatnonzero(~groups.compared).tolist()
    blank = "is in no gap" if groups.guess is None else "has no group on record"
    listed = dict.fromkeys(left_out[:MOST_NAMED], "is left out of the gaps on purpose")
    for line, why in (listed | dict.fromkeys(list(names)[len(groups.names) :], blank)).items():
        yield (
            f"'{names[line][1]}' {why}: {measured.rows[line]:,.0f} row(s), with an approval rate "
            f"of {figure('selection_rate', rates.at((line, 0)))}."
        )
    if len(left_out) > MOST_NAMED:
        yield f"{len(left_out) - MOST_NAMED:,} more groups are left out on purpose."
    if groups.guess is not None:
        yield groups.guess.supposes
        if groups.guess.unchecked:
            yield (
                "Nothing checks that, so the intervals also cover the usually weighted figures, "
                "and gaps a quarter wider than estimated."
            )
    if measured.label_weights is not None and (
        unlabelled := np.count_nonzero((measured.label_weights == 0) & (measured.weights > 0))
    ):
        yield (
            f"{unlabelled:,} row(s) have a blank label, or were not checked. They count in "
            "approval rates, but not in accuracy, AUC or error rates."
        )


def skipped(record: dict[str, Any]) -> Iterator[str]:
    if rows := record.get("skipped_rows"):
        yield f"Rows with a blank {record['skipped_for']} took no part: {rows:,}."


def warn_if_nothing_learnt(measured: Measurement) -> None:
    for message in _nothing_learnt(measured):
        warn(ModelWarning(message))


def _nothing_learnt(measured: Measurement) -> Iterator[str]:
    if measured.is_constant:
        yield CONSTANT_MODEL
    elif (area := measured.overall.get("auc")) and area.low <= 0.5:
        yield (
            f"The scores may be no better than chance: their AUC is {figure('auc', area)}. Check "
            "which label is favourable, and which way the scores run, or try another model."
        )
