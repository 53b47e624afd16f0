"""What an audit of labels tells its reader."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..tuning import LEAST_AUDITED_ROWS, SIGNIFICANCE
from .audit import Z_95, Finding


def supposition(reverse: bool) -> str:
    trusted, bias = (
        ("unprivileged", "privileged rows sometimes got a favourable label that was not deserved")
        if reverse
        else ("privileged", "other rows were sometimes denied a favourable label that was deserved")
    )
    return (
        f"A score is the probability that a label is wrong, supposing that the {trusted} rows' "
        f"labels are right and that {bias}. The data cannot prove this: a real difference that "
        "the columns omit looks the same. No score shows that a decision was unfair."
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


def verdicts(effects: pd.DataFrame, reverse: bool) -> Iterator[str]:
    """A passage for each group that was tested."""
    for name, group in effects[effects.p_value.notna()].iterrows():
        yield (
            f"In '{name}', the rate of favourable labels differs from that of like reference "
            f"rows by {100 * group.effect:+.1f} points (95% interval {100 * group.effect_low:+.1f} "
            f"to {100 * group.effect_high:+.1f}). {_conclusion(group, reverse)}"
        )


def _conclusion(group: pd.Series, reverse: bool) -> str:
    p_value = "p < 0.001" if group.p_value < 0.001 else f"p = {group.p_value:.3f}"
    if group.evidence:
        return (
            f"The test finds evidence of an effect ({p_value}): on the supposition, about "
            f"{group.wrong:,.0f} labels are wrong ({group.wrong_low:,.0f} to "
            f"{group.wrong_high:,.0f})."
        )
    if group.effect_high < 0 if reverse else group.effect_low > 0:
        return (
            "That is the opposite of the supposed bias, so the group was left as it is. Check "
            "which group was named as privileged, and which label as favourable."
        )
    return (
        f"That is too little evidence to edit labels ({p_value}, where {SIGNIFICANCE} or less is "
        "needed), so the group was left as it is. It does not show that they are right."
    )


def omissions(findings: dict[str, Finding]) -> Iterator[str]:
    """A sentence for each group of which some rows, or all, could not be judged."""
    for name, finding in findings.items():
        if finding.unmatched:
            too_few = np.isnan(finding.p_value) and finding.unmatched < finding.rows
            rest = "Too few are left to test the group. " if too_few else ""
            yield (
                f"{finding.unmatched:,} of the {finding.rows:,} rows in '{name}' have no "
                "counterparts among the reference rows, so they were not judged: they score 0 and "
                f"stay as they are. {rest}If a column restates the group, leave it out."
            )
        elif finding.rows and np.isnan(finding.p_value):
            yield (
                f"The group '{name}' was not judged: a test needs {LEAST_AUDITED_ROWS} rows with "
                "weight in it, and as many reference rows. Its rows score 0 and stay as they are."
            )
