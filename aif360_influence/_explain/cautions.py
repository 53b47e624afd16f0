"""What a reader must know beside a verdict: whom it leaves out, and what it supposes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._utils.alerts import warn
from ..exceptions import ModelWarning
from .measures import Measurement
from .text import figure

# So many groups that were left out get a sentence each.
MOST_NAMED = 10
CONSTANT_MODEL = (
    "Every row gets the same decision, so the rates are equal only because the cut-off parts "
    "nobody, or the model learnt nothing. Check the label and the columns, or try another model."
)


def cautions(measured: Measurement) -> Iterator[str]:
    yield from _nothing_learnt(measured)
    groups, names = measured.groups, measured.roster.names
    rates = measured.shares().rates(measured.scores.decisions).estimates()
    left_out = np.flatnonzero(~groups.compared)
    blank = "is in no gap" if groups.guess is None else "has no group on record"
    listed = dict.fromkeys(left_out[:MOST_NAMED], "is left out of the gaps on purpose")
    for line, why in (listed | dict.fromkeys(range(len(groups.names), len(names)), blank)).items():
        yield (
            f"'{names[line]}' {why}: {measured.counts[line]:,.0f} row(s), with an approval rate "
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
