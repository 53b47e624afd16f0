"""What an audit of labels tells its reader."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from .audit import Z_95, Finding
from .sides import Sides
from .tuning import LEAST_AUDITED_ROWS, OVERALL_TESTS, POCKETS_SHARE, SIGNIFICANCE

# Two counts of wrong labels that differ by this share need a word.
_APART = 0.25
# A pocket is mentioned at this probability, against bias that is the same for all.
_SURE_OF_POCKET = 0.95


def supposition(sides: Sides) -> str:
    trusted, bias = (
        ("unprivileged", "privileged rows sometimes got a favourable label that was not deserved")
        if sides.reverse
        else ("privileged", "other rows were sometimes denied a favourable label that was deserved")
    )
    return (
        f"A score is the probability that a label is wrong, supposing that the {trusted} rows' "
        f"labels are right (those of {sides.trusted}) and that {bias}. The data cannot prove "
        "this: a real difference that the columns omit looks the same. No score shows that a "
        "decision was unfair."
    )


def effects_table(findings: dict[str, Finding], reverse: bool) -> pd.DataFrame:
    """``effect`` is the group's rate of favourable labels less that of like reference rows."""
    rows = []
    for finding in findings.values():
        effect = finding.shortfall if reverse else -finding.shortfall
        rows.append(
            {
                "rows": finding.rows,
                "unmatched": finding.unmatched,
                "effect": effect,
                "effect_low": np.maximum(effect - Z_95 * finding.shortfall_error, -1),
                "effect_high": np.minimum(effect + Z_95 * finding.shortfall_error, 1),
                "p_value": finding.p_value,
                "evidence": finding.evidence,
                "wrong": finding.wrong,
                "wrong_low": finding.wrong_interval[0],
                "wrong_high": finding.wrong_interval[1],
            }
        )
    return pd.DataFrame(rows, pd.Index(list(findings), name="group"))


def verdicts(findings: dict[str, Finding], sides: Sides) -> Iterator[str]:
    """A passage for each group that was tested."""
    effects = effects_table(findings, sides.reverse).dropna(subset="p_value")
    for name, group in effects.iterrows():
        yield (
            f"In '{name}', the rate of favourable labels differs from that of like rows in "
            f"{sides.trusted} by {100 * group.effect:+.1f} points (95% interval "
            f"{100 * group.effect_low:+.1f} to {100 * group.effect_high:+.1f}). "
            f"{_conclusion(findings[str(name)], len(effects))}"
        )


def _conclusion(found: Finding, tests: int) -> str:
    p_value = "p < 0.001" if found.p_value < 0.001 else f"p = {found.p_value:.3f}"
    if found.evidence:
        low, high = found.wrong_interval
        claim = (
            f"The test finds evidence of an effect ({p_value}): on the supposition, about "
            f"{found.wrong:,.0f} labels are wrong ({low:,.0f} to {high:,.0f})."
        )
        return " ".join([claim, *_reconciled(found)])
    # The opposite needs as much evidence as the test asks of bias in the whole group.
    level = SIGNIFICANCE * (1 - POCKETS_SHARE) / (OVERALL_TESTS * tests)
    if found.shortfall < ndtri(level) * found.shortfall_error:
        return (
            "That is the opposite of the supposed bias, so the group was left as it is. Check "
            "which group was named as privileged, and which label as favourable."
        )
    return (
        f"That is too little evidence to edit labels ({p_value}, where {SIGNIFICANCE} or less is "
        "needed), so the group was left as it is. It does not show that they are right."
    )


def _reconciled(found: Finding) -> Iterator[str]:
    """Why the average, the test and the count differ, where they seem to disagree."""
    if found.in_pocket >= _SURE_OF_POCKET:
        yield (
            "The bias seems to lie mainly in one part of the table. The difference in rates is an "
            "average over the whole group, and can hide such a pocket; the rules may describe it."
        )
    elif found.shortfall <= Z_95 * found.shortfall_error:
        yield (
            "The test also looks in parts of the table, and at rows whose label was nearly "
            "certain, so it can find what the average over the whole group does not show."
        )
    implied = found.shortfall * (found.rows - found.unmatched)
    if implied > 0 and abs(implied - found.wrong) > _APART * max(implied, found.wrong):
        why = (
            "which are drawn towards zero where the evidence is thin"
            if found.wrong < implied
            else "which follow where the bias shows, and not the group's average"
        )
        yield (
            f"The difference in rates alone would imply {implied:,.0f}. The count is instead the "
            f"sum of the rows' scores, {why}. Its interval allows for both."
        )


def omissions(findings: dict[str, Finding], trusted: str) -> Iterator[str]:
    """A sentence for each group of which some rows, or all, could not be judged."""
    for name, finding in findings.items():
        if finding.unmatched:
            too_few = np.isnan(finding.p_value) and finding.unmatched < finding.rows
            rest = "Too few are left to test the group. " if too_few else ""
            yield (
                f"{finding.unmatched:,} of the {finding.rows:,} rows in '{name}' have no "
                f"counterparts in {trusted}, so they were not judged: they score 0 and "
                f"stay as they are. {rest}If a column restates the group, leave it out."
            )
        elif finding.rows and np.isnan(finding.p_value):
            yield (
                f"The group '{name}' was not judged: a test needs {LEAST_AUDITED_ROWS} rows with "
                f"weight in it, and as many in {trusted}. Its rows score 0 and stay as they are."
            )


def leading_effects(effects: pd.DataFrame) -> pd.DataFrame:
    """The two groups with the most wrong labels or, without evidence, the likeliest."""
    effects = effects.dropna(subset="p_value")
    if effects["evidence"].any():
        return effects[effects["evidence"]].nlargest(2, "wrong")
    return effects.nsmallest(1, "p_value")


def account(effects: pd.DataFrame, trusted: str) -> Iterator[str]:
    for name, group in leading_effects(effects).iterrows():
        wrong = f"; on the supposition, about {group.wrong:,.0f} labels are wrong"
        yield (
            f"Favourable labels in '{name}' differ by {100 * group.effect:+.1f} points from like "
            f"rows in {trusted}{wrong if group.evidence else ''}."
        )
