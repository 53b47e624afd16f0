"""Fill a page's template, with users' text as text."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import jinja2
import pandas as pd

from .._measures.text import MEASURE_NAMES, NOT_SHARES, percent

LONGEST_CELL = 100

_MEANINGS = {
    "statistical_parity": "Statistical parity: the highest rate less the lowest. 0 is equal.",
    "disparate_impact": "Disparate impact: the lowest group's rate over the highest. 1 is equal.",
    "equal_opportunity": "Equal opportunity: the gap among people with a favourable label.",
    "equalized_odds": "Equalized odds: the wider of the gaps among people with the same label.",
    "predictive_equality": "Predictive equality: the gap among people with an unfavourable label.",
    "predictive_parity": "Predictive parity: the gap in favourable labels among those approved.",
    "flips": "Each person beside a twin, who differs only in a protected value.",
    "selection_rate": "At 0% or 100% the model tells nobody apart.",
    "accuracy": "The share of decisions that agree with the label.",
    "auc": "How well the model ranks people. 0.5 is chance, and 1 is perfect.",
}
# Each measure's name and meaning.
MEASURES = {key: (name, _MEANINGS[key]) for key, name in MEASURE_NAMES.items()}
GROUP_MEASURES = {
    "selection_rate": "Approval rate",
    "disparate_impact": "Disparate impact",
    "true_positive_rate": "True positive rate",
    "equal_opportunity": "Equal opportunity",
    "false_positive_rate": "False positive rate",
    "accuracy": "Accuracy",
    "auc": "AUC",
}


def render(template: str, named: Callable[[str], str], **values: Any) -> bytes:
    """``named`` changes the names of groups in any text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "percent": percent,
        "points": points,
        "count": "{:,.0f}".format,
        "figure": figure,
        "cell": lambda value: cell(named(value) if type(value) is str else value),
        "prose": lambda value: printable(named(value)),
        "records": lambda frame: frame.reset_index().to_dict("records"),
    }
    environment.globals |= {"MEASURES": MEASURES}
    page = environment.get_template(template).render(**values)
    return "\n".join(filter(str.strip, page.split("\n"))).encode(errors="replace")


def leading(target: str, measures: pd.DataFrame) -> list[str]:
    """The measures at the top of a page: the target's own, and those that always matter."""
    wanted = dict.fromkeys([target, "disparate_impact", "flips", "selection_rate", "auc"])
    return [name for name in wanted if name in measures.index]


def figure(value: float, measure: str) -> str:
    """A ratio or an AUC as a number, a difference in points, and a share in percent."""
    if measure == "difference":
        return points(value)
    if measure in NOT_SHARES and not math.isnan(value):
        return f"{value:z.{3 if measure == 'auc' else 2}f}".replace("inf", "∞").replace("-", "−")
    return percent(value).replace("-", "−")


def points(difference: float) -> str:
    """A difference between two shares, in percentage points."""
    if math.isnan(difference):
        return "n/a"
    return f"{100 * difference:+z.1f}".replace("-", "−")


def cell(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(map(cell, value))
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return clipped(f"{value:.12g}" if isinstance(value, float) else value, LONGEST_CELL)


def clipped(value: object, longest: int) -> str:
    """Cut in the middle, since long names often differ only at the end."""
    words = str(value)
    if len(words) > longest:
        words = f"{words[: longest // 2]}…{words[-((longest - 1) // 2) :]}"
    return printable(words)


def printable(words: str) -> str:
    """A control character would make a picture unreadable, or turn the text after it around."""
    return "".join(each if each.isprintable() or each in "\u200c\u200d" else " " for each in words)
