"""Fill a page's template, with users' text as text, and without naming very small groups."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from .._explain.text import MEASURE_NAMES, NOT_SHARES, percent

# The name of a smaller group would tell a few people's own values, and its rates their decisions.
LEAST_NAMED = 5
LONGEST_CELL = 100

_MEANINGS = {
    "statistical_parity": "Statistical parity: the highest rate less the lowest. 0 is equal.",
    "disparate_impact": "Disparate impact: the lowest group's rate over the highest. 1 is equal.",
    "equal_opportunity": "Equal opportunity: the gap among people with a favourable label.",
    "equalized_odds": "Equalized odds: the wider of the gaps among people with the same label.",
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


class Aliases:
    """Puts "small group 1" and so on for the names of very small groups, in any text."""

    def __init__(self, sizes: Mapping[Any, float]) -> None:
        small = sorted((name for name in sizes if sizes[name] < LEAST_NAMED), key=sizes.__getitem__)
        self.of = {name: f"small group {k}" for k, name in enumerate(small, start=1)}
        # The longest first, since one name can be a part of another.
        names = "|".join(map(re.escape, sorted(sizes, key=len, reverse=True)))
        self._names = re.compile(rf"(?<!\w)(?:{names})(?!\w)")

    def __call__(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self, value))
        if not self.of or not isinstance(value, str) or isinstance(value, Markup):
            return value
        return self._names.sub(lambda found: self.of.get(found[0], found[0]), value)

    def last(self, table: pd.DataFrame) -> pd.DataFrame:
        """With aliases in its index, and their rows at the end: their place would tell a name."""
        places = {name: k for k, name in enumerate(self.of, start=1)}
        order = [places.get(name, 0) for name in table.index.get_level_values("group")]
        return table.iloc[np.argsort(order, kind="stable")].rename(index=self.of, level="group")


def render(template: str, aliases: Aliases, **values: Any) -> bytes:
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
        "cell": lambda value: cell(aliases(value)),
        "prose": lambda value: printable(aliases(value)),
        "records": lambda frame: frame.reset_index().to_dict("records"),
    }
    environment.globals |= {"MEASURES": MEASURES, "LEAST_NAMED": LEAST_NAMED}
    page = environment.get_template(template).render(unnamed=set(aliases.of.values()), **values)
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
