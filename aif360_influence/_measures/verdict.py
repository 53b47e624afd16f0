"""Hold an interval to a tolerance, and say what follows and what a reader must know beside it."""

from __future__ import annotations

import bisect
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from .._targets import TARGETS, EqualRates, Target
from .._types.counts import LEAST_SHOWN
from .._types.small_cells import shown
from .._utils.alerts import argument, warn
from .._utils.arrays import Ints
from .._utils.intervals import UNDEFINED, Estimate
from ..exceptions import ModelWarning
from .gaps import Gap
from .measurement import LABELS, Measurement
from .text import RATE_NAMES, as_html, as_text, figure, percent

Outcome = Literal["pass", "fail", "inconclusive"]

# So many groups that were left out get a sentence each.
MOST_NAMED = 10
CONSTANT_MODEL = (
    "Every row gets the same decision, so the rates are equal only because the cut-off parts "
    "nobody, or the model learnt nothing. Check the label and the columns, or try another model."
)
# The multiples of the rows that are tried for one that settles a verdict.
_GROWTHS = np.geomspace(1.05, 10_000, 200).tolist()
_MEANINGS = {
    None: "",
    True: " (approved, of those with a favourable label)",
    False: " (approved, of those with an unfavourable label)",
    "approved": " (favourable labels, of those approved)",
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
    outcome = "inconclusive" if doubt else outcome_of(distance, tolerance)
    found, limit = _found(measured, target, distance), f"the tolerance of {percent(tolerance)}"
    needed, over = None, "" if doubt else _stratum_over(measured, target, tolerance)
    if doubt:
        said = [f"Inconclusive: {doubt}. The {found}, against {limit}."]
    elif outcome == "fail":
        said = [f"Fail: the {found}, over {limit}.", _in_words(measured, clearest, "clearest")]
        said.append(over and f"One stratum is plainly over it too: {over}")
    elif over:
        said = [f"Fail: one stratum is plainly over {limit}: {over} Over all strata the {found}."]
    elif outcome == "pass":
        said = [f"Pass: the target is met. The {found}, within {limit}."]
    else:
        needed = rows_to_settle(measured, target, tolerance)
        said = [f"Inconclusive: the {found}, and may be on either side of {limit}."]
        # A tiny group is always the least certain, and must not hide a gap that is plain.
        if distance.low > 0 and clearest != least_sure:
            said.append(_in_words(measured, clearest, "clearest"))
        said.append(_in_words(measured, least_sure, "least certain"))
        said.append(_remedy(measured, target, tolerance, needed, least_sure))
    said.append(_beside_pooled(measured, target, tolerance))
    covered = 1.0 if target.needs_twins else measured.coverage
    covered *= len(measured) / (len(measured) + skipped)
    # Rounding must not turn nearly all into all.
    extent = "all" if covered == 1 else percent(min(covered, 0.999))
    said.append(f"The verdict covers {extent} of the {len(measured) + skipped:,} rows.")
    sentence = " ".join(filter(None, said))
    return Verdict("fail" if over else outcome, distance[:], tolerance, needed, covered, sentence)


def _found(measured: Measurement, target: Target, distance: Estimate) -> str:
    scores, of_rates = measured.scores, isinstance(target, EqualRates)
    name = target.measure
    if of_rates and measured.groups.strata is not None:
        name = f"adjusted {name}"
    if math.isnan(distance.value):
        return f"{name} cannot be measured"
    found = f"{name} is {figure('distance', distance)}"
    if of_rates and (scores.cutoffs or measured.also):
        return f"{found} over {(len(scores.cutoffs) or 1) + len(measured.also)} cut-offs"
    if not of_rates and scores.flips is not None and scores.flips.shape[1] > 1:
        worst = measured.flipped[(measured.weights @ scores.flips).argmax()]
        return f"{found} for the worst attribute, '{worst}'"
    return found


def _stratum_over(measured: Measurement, target: Target, tolerance: float) -> str:
    """Of the stratum that is most plainly over the tolerance, if any is."""
    if measured.groups.strata is None or not isinstance(target, EqualRates):
        return ""
    stratum, (distance, gap, _) = measured.gaps(target, within=True).clearest_stratum()
    if not distance.low > tolerance:
        return ""
    size = f"is {percent(distance.value)}, and" if gap and gap.rates else "is"
    return (
        f"in '{measured.groups.stratum_names[stratum]}' the {target.measure} {size} at least "
        f"{percent(distance.low)} allowing for all that were looked at. "
        + _in_words(measured, gap, "stratum's")
    )


def _beside_pooled(measured: Measurement, target: Target, tolerance: float) -> str:
    if measured.groups.strata is None or not isinstance(target, EqualRates):
        return ""
    pooled, own = measured.gaps(target).widest(), measured.distance(target)
    said = f"With the strata pooled it is {figure('distance', pooled.estimate)}"
    first, second = (each.clearest.groups if each.clearest else () for each in (pooled, own))
    if pooled.estimate.low > 0 and own.estimate.value > 0 and first == second[::-1]:
        return f"{said}. The two disagree: within strata the other group leads."
    if (alone := outcome_of(pooled.estimate, tolerance)) != outcome_of(own.estimate, tolerance):
        return f"{said}. The two disagree: on the pooled figure the verdict would be '{alone}'."
    return f"{said}."


def outcome_of(distance: Estimate, tolerance: float) -> Outcome:
    if distance.low > tolerance:
        return "fail"
    is_within = distance.high <= tolerance and not math.isnan(distance.value)
    return "pass" if is_within else "inconclusive"


def rows_to_settle(measured: Any, target: Target, tolerance: float) -> int | None:
    def settles(growth: float) -> bool:
        return outcome_of(measured.distance(target, growth).estimate, tolerance) != "inconclusive"

    place = bisect.bisect_left(_GROWTHS, True, key=settles)
    if place == len(_GROWTHS):
        return None
    rows = math.ceil(_GROWTHS[place] * len(measured))
    step = 10 ** max(len(str(rows)) - 2, 0)
    return math.ceil(rows / step) * step


def _in_words(measured: Measurement, gap: Gap | None, which: str) -> str:
    if gap is None:
        return ""
    opening = f"The {which} gap is in the {RATE_NAMES[gap.among]}{_MEANINGS[gap.among]}"
    names = [f"'{measured.names[group][1]}'" for group in gap.groups]
    if gap.rates is None:
        return f"{opening} of {' and '.join(names)}, and rests on too few people to be shown."
    first, second = ("undefined" if math.isnan(rate) else percent(rate) for rate in gap.rates)
    return f"{opening}: {first} for {names[0]}, and {second} for {names[1]}."


def _remedy(
    measured: Measurement, target: Target, tolerance: float, needed: int | None, gap: Gap | None
) -> str:
    if measured.unscored is not None:
        scored = replace(measured, unscored=None).distance(target).estimate
        if outcome_of(scored, tolerance) == "pass" or not needed:
            return (
                f"The {len(measured.unscored):,} rows with a blank score or decision could have "
                "gone either way, and the interval allows for that. Fill them in."
            )
    if needed:
        return f"About {needed:,} rows in all would settle it, if the rates stay as they are."
    if gap and gap.rates and np.isnan(gap.rates).any():
        if measured.groups.strata is not None:
            return "No stratum has such rows of both. Merge strata, or give other controls."
        return "Add such rows for that group, or leave it out on purpose."
    if measured.groups.guess and measured.groups.guess.unchecked:
        return "More rows would hardly settle it; the true groups of some rows might."
    return "It is too near the tolerance to say how many rows would settle it."


def cautions(measured: Measurement) -> Iterator[str]:
    yield from _nothing_learnt(measured)
    groups, names = measured.groups, measured.names
    rates = shown(measured.counts().estimates().covering(), measured.counts().few[0])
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
    yield from _of_cells(measured)
    if measured.inferred and measured.subjects is not None:
        yield inferred_subjects(measured.subjects)
    if groups.guess is not None:
        yield groups.guess.supposes
        if groups.guess.unchecked:
            yield (
                "Nothing checks that, so the intervals also cover the usually weighted figures, "
                "and gaps a quarter wider than estimated."
            )
    if measured.label_weights is not None and (
        unlabelled := int(measured.people @ (measured.label_weights == 0))
    ):
        yield (
            f"{unlabelled:,} row(s) have a blank label, or were not checked. They count in "
            "approval rates, but not in accuracy, AUC or error rates."
        )


def _of_cells(measured: Measurement) -> Iterator[str]:
    """Of strata that compare nobody, of what is hidden, and of weights that look like counts."""
    groups, weights, lines = measured.groups, measured.weights, list(measured.names)
    if groups.strata is not None:
        yield (
            f"The widest gaps and the least ratio are adjusted for {len(groups.stratum_names):,} "
            "strata. Outside the table of strata, a group's own figures are pooled."
        )
    for attribute, own in groups.by_attribute.items() if groups.strata is not None else ():
        rows = measured.stratum_rows[:, own[groups.compared[own]]]
        if len(alone := rows[np.count_nonzero(rows, axis=1) == 1]):
            yield (
                f"{len(alone):,} of the {len(rows):,} strata, with {alone.sum():,.0f} row(s), hold "
                f"just one group by {attribute}, and so are in no adjusted gap."
            )
    cells = [measured.counts(label).few[:, lines] for label in LABELS]
    if groups.strata is not None:
        cells.append(measured.counts(within=True).few[:, lines])
    if any(each.any() for each in cells):
        yield (
            f"A figure that rests on fewer than {LEAST_SHOWN} people is not shown, and a group of "
            "so few is not named. They count in the verdict like any other."
        )
    is_whole = measured.frequencies is None and (weights == weights.round()).all()
    if is_whole and weights.mean() >= 2 and np.ptp(weights):
        yield (
            f"The weights are whole numbers that sum to {weights.sum():,.0f}, but intervals count "
            f"rows. If each row stands for so many people, give them as {argument('counts')}."
        )


def inferred_subjects(subjects: Ints) -> str:
    return (
        "Rows that repeat an index label or each other were taken to be one person's, so the "
        f"intervals count {len(np.unique(subjects)):,} people in {len(subjects):,} rows. If that "
        f"is wrong, say whose each row is with {argument('subjects')}."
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
