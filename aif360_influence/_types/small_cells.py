"""Fewer than five people count in every verdict, but are never shown.

A figure that rests on so few is blank, and a group of so few is "small group 1". Both are settled
where tables and sentences are made, so text, JSON, pages and plots have nothing more to hide.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from .._utils.arrays import Floats, Ints, Mask
from .._utils.intervals import Estimate
from .counts import LEAST_SHOWN, are_few
from .membership import Membership

SMALL_CELLS = ("small cells, together", "any")


def shown(estimate: Estimate, few: Mask) -> Estimate:
    return Estimate(*(np.where(few, np.nan, part) for part in estimate))


def hidden_extremes(rows: int) -> int:
    """How many values at each end of a sorted column are never stored, as each is one person's."""
    return min(LEAST_SHOWN - 1, rows // 4)


def merged(cells: pd.DataFrame, people: pd.Series) -> pd.DataFrame:
    """Sums by group and label, with those of too few ``people`` added up in a last row."""
    if not (few := are_few(people.to_numpy(float))).any():
        return cells
    together = pd.MultiIndex.from_tuples([SMALL_CELLS], names=cells.index.names)
    return pd.concat([cells[~few], cells[few].agg(["sum"]).set_axis(together)])


def people_in(rows: int, subjects: Ints | None, frequencies: Floats | None) -> Floats:
    """For each row, the number of people, or the part of one, that it is."""
    if frequencies is not None:
        return frequencies
    return np.ones(rows) if subjects is None else 1 / np.bincount(subjects)[subjects]


def aliases_of(
    groups: Membership, subjects: Ints | None, frequencies: Floats | None
) -> dict[str, str]:
    """What each small group is called instead, the smallest first."""
    sizes = people_in(len(groups.known), subjects, frequencies) @ groups.usual().weights
    return aliases_for(zip(sizes.round(6), groups.attributes, groups.names, strict=True))


def aliases_for(groups: Iterable[tuple[float, str, str]]) -> dict[str, str]:
    """``groups`` has the size, attribute and name of each."""
    small = sorted((each for each in groups if each[0] < LEAST_SHOWN), key=lambda each: each[0])
    return {name: f"{of}: small group {k}" for k, (_, of, name) in enumerate(small, start=1)}


def renaming(new: Mapping[str, str], others: Iterable[str] = ()) -> Callable[[str], str]:
    """Puts ``new`` names into any text. ``others`` stay whole, though one may hold such a name."""
    names = "|".join(map(re.escape, sorted([*new, *others], key=len, reverse=True)))
    pattern = re.compile(rf"(?<!\w)(?:{names})(?!\w)")
    return partial(pattern.sub, lambda found: new.get(found[0], found[0])) if new else str


def naming(aliases: Mapping[str, str]) -> Callable[[str], str]:
    """Gives small groups their names back, for whoever asks to see cells."""
    return renaming({alias: name for name, alias in aliases.items()})
