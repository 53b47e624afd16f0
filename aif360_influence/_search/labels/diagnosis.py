"""What the evidence says of the labels, and how that is put to a reader."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..._utils.arrays import Floats
from ..._utils.checks import listing
from ..._utils.intervals import critical_value
from ..stop_reason import StopReason
from .comparison import LEAST_ROWS

# Editing right labels does harm. So without checks, a group's labels change only at this p-value
# or below. With them, unchecked labels of one kind change only if so many were found wrong.
SIGNIFICANCE, LEAST_ERRORS = 0.01, 5
Z_95 = critical_value()
LABELS = ("unfavourable", "favourable")
_DRAW = "write_sheet(path, check=200), or the command's --check-sheet"


@dataclass(frozen=True)
class Diagnosis:
    """The probability that each label is ``wrong``, and the ``edit_sizes`` that undo the errors.

    ``doubt`` says why the evidence supports no edit to an unchecked row, if it supports none.
    ``omissions`` are sentences on the rows that could not be judged.
    """

    wrong: Floats
    edit_sizes: Floats
    doubt: StopReason | None
    findings: dict[str, pd.DataFrame]
    account: Iterable[str]
    notes: Iterable[str]
    omissions: list[str]


def account(effects: pd.DataFrame, trusted: str) -> Iterator[str]:
    """For a summary: the two groups with the most wrong labels or, if none has, the likeliest."""
    leading = effects[effects["evidence"]].nlargest(2, "wrong")
    if leading.empty:
        leading = effects.dropna(subset="p_value").nsmallest(1, "p_value")
    for name, found in leading.iterrows():
        wrong = f"; on the supposition, about {found.wrong:,.0f} labels are wrong"
        yield (
            f"Favourable labels in '{name}' differ by {100 * found.effect:+.1f} points from like "
            f"rows in {trusted}{wrong if found.evidence else ''}."
        )


def of_errors(errors: pd.DataFrame, *, drawn: bool) -> Iterator[str]:
    """What the estimates suppose, and a sentence for each group."""
    sample = "rows were picked for checking at random within each group and recorded label"
    if drawn:
        sample = "a sheet's rows were left blank only at random. They allow for the unequal draw"
    yield (
        "A score is the probability that a label is wrong: 0 or 1 for a checked row, and else "
        f"learnt from those. The estimates suppose that the checks are right, and that {sample}."
    )
    for name, group in errors.dropna(subset="rate").groupby("group", sort=False):
        rates = (
            f"{found.rate:.1%} of the {label} labels (95% interval {found.rate_low:.1%} to "
            f"{found.rate_high:.1%}; {found.wrong:,.0f} of {found.checked:,.0f} checked)"
            for label, found in group.droplevel("group").iterrows()
        )
        yield f"Wrong in '{name}': {', and '.join(rates)}."
    for label, count in errors.groupby("label")["wrong"].sum().items():
        if 0 < count < LEAST_ERRORS:
            yield (
                f"{count} wrong {label} label(s) are too few to learn from: it takes "
                f"{LEAST_ERRORS} to change unchecked ones. To check more rows, use {_DRAW}."
            )


def unsampled_labels(errors: pd.DataFrame, locked: int) -> Iterator[str]:
    """What the checked sample could not mend."""
    for label, unseen in errors.query("checked == 0").reset_index().groupby("label"):
        yield (
            f"No {label} label was checked in {listing(unseen['group'], 5)}. Those labels score 0, "
            "and the measures take them as right. Check some of them too."
        )
    if locked:
        yield f"{locked:,} checked label(s) are wrong, but stay, as their rows may not change."


def of_effects(effects: pd.DataFrame, trusted: str, reverse: bool) -> Iterator[str]:
    """The supposition, a passage for each group that was tested, and the next step."""
    side, bias = (
        ("unprivileged", "privileged rows sometimes got a favourable label that was not deserved")
        if reverse
        else ("privileged", "other rows were sometimes denied a favourable label that was deserved")
    )
    yield (
        f"A score is the probability that a label is wrong, supposing that the {side} rows' "
        f"labels are right (those of {trusted}) and that {bias}. The data cannot prove "
        "this: a real difference that the columns omit looks the same. No score shows that a "
        "decision was unfair."
    )
    tested = effects.dropna(subset="p_value")
    for name, found in tested.iterrows():
        effect = (
            f"In '{name}', the rate of favourable labels differs from that of like rows in "
            f"{trusted} by {100 * found.effect:+.1f} points (95% interval "
            f"{100 * found.effect_low:+.1f} to {100 * found.effect_high:+.1f})."
        )
        yield " ".join([effect, *_conclusion(found, trusted, reverse, len(tested))])
    yield (
        "A few hundred checked rows can tell wrong labels from a real difference. To draw those "
        f"most worth checking, use {_DRAW}, and give the filled sheet back for review."
    )


def _conclusion(found: Any, trusted: str, reverse: bool, tests: int) -> Iterator[str]:
    p_value = "p < 0.001" if found.p_value < 0.001 else f"p = {found.p_value:.3f}"
    z = (1 if reverse else -1) * found.effect * Z_95
    z /= (found.effect_high - found.effect_low) / 2 or np.inf
    if found.evidence:
        yield (
            f"The test finds evidence of an effect ({p_value}): on the supposition, about "
            f"{found.wrong:,.0f} labels are wrong ({found.wrong_low:,.0f} to "
            f"{found.wrong_high:,.0f})."
        )
        if found.in_pocket >= 0.95:
            yield "The bias seems to lie mainly in one subgroup, which the rules may describe."
        if z <= Z_95:
            yield "The test also looks in parts of the table, and so finds what the average hides."
    # The opposite needs as much evidence as the test asks of bias in the whole group.
    elif z < ndtri(SIGNIFICANCE / (2 * tests)):
        yield (
            "That is the opposite of the supposed bias, so the group was left as it is. Check "
            "which group was named as privileged, and which label as favourable."
        )
    else:
        yield (
            f"That is too little evidence to edit labels ({p_value}, where {SIGNIFICANCE} or less "
            "is needed), so the group was left as it is. It does not show that they are right."
        )
    if 1 < found.e_value < np.inf:
        yield (
            f"A real difference of {100 * abs(found.effect):.1f} points that the columns omit "
            f"would explain the whole effect: say, a trait that is {found.e_value:.2f} times as "
            f"common in like rows of {trusted}, and makes a label {found.e_value:.2f} times "
            f"as likely to be {LABELS[not reverse]} (the E-value)."
        )


def unmatched_rows(effects: pd.DataFrame, trusted: str) -> Iterator[str]:
    """A sentence for each group of which some rows, or all, could not be judged."""
    for name, found in effects.iterrows():
        if found.unmatched:
            too_few = np.isnan(found.p_value) and found.unmatched < found.rows
            rest = "Too few are left to test the group. " if too_few else ""
            yield (
                f"{found.unmatched:,} of the {found.rows:,} rows in '{name}' have no "
                f"counterparts in {trusted}, so they were not judged: they score 0 and "
                f"stay as they are. {rest}If a column restates the group, leave it out."
            )
        elif found.rows and np.isnan(found.p_value):
            yield (
                f"The group '{name}' was not judged: a test needs {LEAST_ROWS} subjects with "
                f"weight in it, and as many in {trusted}. Its rows score 0 and stay as they are."
            )
