"""What a reader must know beside a verdict."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._types.counts import LEAST_SHOWN
from .._types.small_cells import shown
from .._utils.alerts import argument, warn
from .._utils.arrays import Ints
from ..exceptions import ModelWarning
from .measurement import LABELS, Measurement
from .text import figure

# So many groups that were left out get a sentence each.
MOST_NAMED = 10
CONSTANT_MODEL = (
    "Every row gets the same decision, so the rates are equal only because the cut-off parts "
    "nobody, or the model learnt nothing. Check the label and the columns, or try another model."
)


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
