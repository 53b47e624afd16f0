"""Write figures and tables for a person to read."""

from __future__ import annotations

import html
import math
import textwrap
from collections.abc import Callable

import numpy as np
import pandas as pd

from .._utils.intervals import Estimate

MEASURE_NAMES = {
    "statistical_parity": "Widest gap in approval rates",
    "disparate_impact": "Least ratio of approval rates",
    "equal_opportunity": "Widest gap in true positive rates",
    "equalized_odds": "Widest gap in true or false positive rates",
    "predictive_equality": "Widest gap in false positive rates",
    "predictive_parity": "Widest gap in precision",
    "flips": "Flips: decisions that turn on the group",
    "selection_rate": "Approval rate",
    "accuracy": "Accuracy",
    "auc": "AUC",
}
AMOUNT_NAMES = {
    "equal_means": "Widest gap in mean amounts",
    "raw_gap": "The same, without the controls",
    "statistical_parity": "Widest gap in the share past a cut-off",
    "r2": "Variance explained (R²)",
}
# The rate among each kind of row, as ``EqualRates.among`` names them.
RATE_NAMES = {
    None: "approval rate",
    True: "true positive rate",
    False: "false positive rate",
    "approved": "precision",
}
# In a table of strata, the lines that are of them all.
POOLED, ADJUSTED = "(pooled)", "(adjusted)"
# A summary or a page lists so many lines of strata, and the tables and JSON have all.
MOST_STRATA = 40
NOT_SHARES = (
    "ratio",
    "disparate_impact",
    "auc",
    "impact_ratio",
    "above_median_ratio",
    "standardized_difference",
)
# The tables that are made of an audit's groups: each one's title, and its columns' headings.
_GROUP_TABLES = {
    "Approvals": {
        "approval_rate": "approval rate",
        "difference": "difference",
        "impact_ratio": "impact ratio",
    },
    "Approvals as they are usually weighted": {"usual_approval_rate": "approval rate"},
    "Scores": {
        "above_median": "better than the median",
        "above_median_ratio": "ratio",
        "standardized_difference": "standardised difference",
    },
    "Errors": {
        "refused_when_favorable": "refused despite a favourable label",
        "approved_when_unfavorable": "approved despite an unfavourable label",
    },
}


def percent(share: float) -> str:
    """One decimal, or two where one would show a small share as nothing."""
    return "n/a" if math.isnan(share) else f"{share:.{2 if 0 < abs(share) < 0.0005 else 1}%}"


def figure(measure: str, estimate: Estimate, digits: int = 1) -> str:
    if math.isnan(estimate.value):
        return "n/a"
    if measure in ("equal_means", "raw_gap"):
        return with_ends(estimate)
    if measure in NOT_SHARES:
        return "{:.2f} ({:.2f} to {:.2f})".format(*estimate)
    value = percent(estimate.value) if digits == 1 else f"{estimate.value:.{digits}%}"
    return f"{value} ({percent(estimate.low)} to {percent(estimate.high)})"


def held_out(measured: int, rows: int) -> str:
    """Which of so many rows were measured, and by which models."""
    if measured < rows:
        return f"on {measured:,} held-out rows, each by a model trained on other rows"
    return f"on all {measured:,} rows, each by a model trained on the other folds"


def worded(measures: pd.DataFrame, headings: list[str]) -> pd.DataFrame:
    """Measures as text. Each heading stands over three columns: a value and its interval."""
    names = AMOUNT_NAMES if "equal_means" in measures.index else MEASURE_NAMES
    cells = {
        names[str(name)]: [figure(str(name), Estimate(*each)) for each in row.reshape(-1, 3)]
        for name, row in zip(measures.index, measures.to_numpy(), strict=True)
    }
    return pd.DataFrame.from_dict(cells, "index", columns=headings)


def group_tables(groups: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """``Audit.groups`` as a few tables of text, by title. A group's role stands for its ratios."""
    groups, tables = groups.droplevel("attribute").rename_axis(index=None), {}
    for title, headings in _GROUP_TABLES.items():
        if not set(headings) <= set(groups):
            continue
        table = pd.DataFrame({"rows": groups["rows"].map("{:,}".format)})
        for name, heading in headings.items():
            ends = groups[[name, f"{name}_low", f"{name}_high"]].to_numpy()
            table[heading] = [
                figure(name, Estimate(*each), 1 + (title == "Errors")) for each in ends
            ]
            if name.endswith(("difference", "ratio")):
                table[heading] = table[heading].where(groups["role"] == "compared", groups["role"])
        tables[title] = table
    tests = groups["p_value"].map(lambda p: "<0.001" if p < 0.001 else f"{p:.3f}")
    tables["Approvals"]["p"] = tests.where(groups["p_value"].notna(), "")
    return tables


def widest_strata(strata: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The lines to list, in their order, and a sentence on those that are not."""
    sureness = strata["difference_low"].clip(lower=-strata["difference_high"]).fillna(-1)
    of_all = strata.index.isin([POOLED, ADJUSTED], level="stratum")
    kept = of_all | (sureness.mask(of_all).rank(method="first", ascending=False) <= MOST_STRATA)
    rest = f" The {MOST_STRATA} clearest of {np.sum(~of_all):,} gaps are listed."
    return strata[kept], "" if kept.all() else rest


def strata_parts(strata: pd.DataFrame | None) -> list[str | pd.DataFrame]:
    """For a summary: a heading, and the table as text."""
    if strata is None or strata.empty:
        return []
    strata, rest = widest_strata(strata)
    table = pd.DataFrame({"rows": strata["rows"].map("{:,}".format)})
    table["rate"], table["reference"] = (strata[k].map(percent) for k in ("rate", "reference_rate"))
    for name in "difference", "ratio":
        ends = strata[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        table[name] = [figure(name, Estimate(*each)) for each in ends]
    return [f"Each group beside its reference, within strata.{rest}", table]


def as_text(*parts: str | pd.DataFrame) -> str:
    return "\n\n".join(
        textwrap.fill(part, 96) if isinstance(part, str) else part.to_string() for part in parts
    )


def as_html(title: str, *parts: str | pd.DataFrame) -> str:
    body = "".join(
        f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part.to_html(border=0)
        for part in parts
    )
    # Without these classes a notebook would typeset text between two dollar signs.
    opening = '<div class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}<p><strong>{html.escape(title)}</strong></p>{body}</div>"


def amount(value: float) -> str:
    """To the unit, or to three digits if it is small."""
    if not math.isfinite(value):
        return {math.inf: "any size", -math.inf: "any size"}.get(value, "n/a")
    return f"{value:z,.0f}" if abs(value) >= 100 else f"{value:z.3g}"


def with_ends(estimate: Estimate, show: Callable[[float], str] = amount) -> str:
    value, low, high = map(show, estimate)
    return "n/a" if math.isnan(estimate.value) else f"{value} ({low} to {high})"
