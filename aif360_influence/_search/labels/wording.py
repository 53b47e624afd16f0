"""What an audit of labels tells its reader."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..tuning import LEAST_AUDITED_ROWS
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


def verdicts(effects: pd.DataFrame) -> Iterator[str]:
    """A sentence for each group that was tested."""
    for name, group in effects[effects.p_value.notna()].iterrows():
        p_value = "p < 0.001" if group.p_value < 0.001 else f"p = {group.p_value:.3f}"
        yield (
            f"In the group '{name}', the rate of favourable labels differs from that of like "
            f"reference rows by {100 * group.effect:+.1f} points (95% interval "
            f"{100 * group.effect_low:+.1f} to {100 * group.effect_high:+.1f}). "
        ) + (
            f"That is evidence of an effect ({p_value}): on the supposition, about "
            f"{group.wrong:,.0f} labels are wrong ({group.wrong_low:,.0f} to "
            f"{group.wrong_high:,.0f})."
            if group.evidence
            else f"The test finds no evidence of the supposed bias ({p_value}), so the group was "
            "left as it is."
        )


def omissions(findings: dict[str, Finding]) -> Iterator[str]:
    """A sentence for each group of which some rows, or all, could not be judged."""
    for name, finding in findings.items():
        if finding.unmatched:
            rest = "Too few are left to test the group. " if np.isnan(finding.p_value) else ""
            yield (
                f"{finding.unmatched:,} of the {finding.rows:,} rows of the group '{name}' have no "
                "counterparts among the reference rows, so they were not judged: they score 0 and "
                f"stay as they are. {rest}If a column restates the group, leave it out."
            )
        elif finding.rows and np.isnan(finding.p_value):
            yield (
                f"The group '{name}' was not judged: a test needs {LEAST_AUDITED_ROWS} rows with "
                "weight in it, and as many reference rows. Its rows score 0 and stay as they are."
            )
