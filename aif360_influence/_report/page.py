"""Fill a page's template, with users' text as text, and without naming very small groups."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from .._explain.text import percent
from . import text

# The name of a smaller group would tell a few people's own values, and its rates their decisions.
LEAST_NAMED = 5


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
        "points": text.points,
        "count": "{:,.0f}".format,
        "figure": text.figure,
        "cell": lambda value: text.cell(aliases(value)),
        "prose": lambda value: text.printable(aliases(value)),
        "records": lambda frame: frame.reset_index().to_dict("records"),
    }
    environment.globals |= {"MEASURES": text.MEASURES, "LEAST_NAMED": LEAST_NAMED}
    page = environment.get_template(template).render(unnamed=set(aliases.of.values()), **values)
    return "\n".join(filter(str.strip, page.split("\n"))).encode(errors="replace")
