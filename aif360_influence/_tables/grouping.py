"""Turn sensitive columns into groups: each combination of their values is one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._types import Membership
from .._utils.alerts import warn
from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import listing
from ..exceptions import DataWarning
from .columns import BLANKS, LITERAL, fold, is_text, read_column
from .errors import TableError
from .features import FEW_LEVELS
from .matching import as_list, is_range, split_by, warn_of_merged
from .problem import phrase

MAX_GROUPS = 200
_UNKNOWN = BLANKS | {"-", "--", "none", "unknown", "missing", "#value!", "#ref!", "#div/0!"}


@dataclass(frozen=True)
class Attribute:
    """One sensitive column. Row ``i`` has ``levels[codes[i]]``, or a blank if its code is -1."""

    name: str
    codes: Ints
    levels: tuple[Any, ...]
    privileged: Mask | None = None
    # Whether the levels are ranges of a number.
    cut: bool = False
    # The columns of the model's table that hold it.
    columns: tuple[str, ...] = ()


def read_attribute(raw: pd.Series, privileged: Any = None) -> Attribute:
    """Each value is a level, but a threshold or a band cuts a number into just two."""
    name, wanted = str(raw.name), [] if privileged is None else as_list(privileged)
    column = read_column(raw, LITERAL, categorical=raw.dtype.kind not in "iuf")
    if is_text(column) and any(map(is_range, wanted)) and _are_numbers(column.cat.categories):
        column = read_column(raw.astype(object), LITERAL)
    filled = column.notna().to_numpy()
    codes, levels = pd.factorize(column, sort=True)
    if len(levels) < 2:
        raise TableError(
            f"The sensitive column {name!r} has {listing(levels) or 'only blanks'} and no other "
            "value, so there are no groups to compare. Give rows of at least two."
        )
    many = len(levels) > (MAX_GROUPS if is_text(column) else FEW_LEVELS)
    if many and (privileged is None or is_text(column)):
        raise TableError(
            f"The sensitive column {name!r} has {len(levels):,} different values, too many to be "
            "groups. Merge them, or cut a number in two, as in privileged='>=25' or '25..60'."
        )
    _warn_of_unknowns(name, levels, filled)
    if privileged is None:
        return Attribute(name, codes, tuple(levels))
    split = split_by(column[filled], privileged, "privileged", LITERAL)
    if not is_text(column) and (many or any(map(is_range, wanted))):
        warn_of_merged(column[filled], privileged, split.matches, "privileged")
        codes[filled] = split.matches
        sides = split.words[0], split.words[1]
        return Attribute(name, codes, sides, np.array([False, True]), cut=True)
    reference = np.isin(np.arange(len(levels)), codes[filled][split.matches])
    return Attribute(name, codes, tuple(levels), reference)


def privileged_by_name(
    names: Sequence[str], privileged: Any, *, every: bool = False
) -> dict[str, Any]:
    """What ``privileged`` asks of each column. Unless ``every``, it may leave some out."""
    if privileged is None and not every:
        return {}
    if isinstance(privileged, Mapping):
        by_name = {str(name): values for name, values in privileged.items()}
        if set(by_name) == set(names) or (by_name and not every and set(by_name) < set(names)):
            return {name: by_name[name] for name in names if name in by_name}
    elif len(names) == 1:
        return {names[0]: privileged}
    elif isinstance(privileged, tuple) and len(privileged) == len(names):
        return dict(zip(names, privileged, strict=True))
    raise TableError(
        f"privileged={privileged!r} does not say which values belong to which column. "
        f"Give a dict with the keys {listing(names)}."
    )


def intersect(attributes: Sequence[Attribute]) -> Membership:
    """A group for each combination that occurs. A row with a blank is in none."""
    filled = np.all([each.codes >= 0 for each in attributes], axis=0)
    combined = np.zeros(filled.sum(), dtype=np.int64)
    for each in attributes:
        combined = pd.factorize(combined * len(each.levels) + each.codes[filled], sort=True)[0]
    codes = np.full(len(filled), -1)
    codes[filled] = combined
    examples = np.flatnonzero(filled)[np.unique(combined, return_index=True)[1]]
    names = tuple(
        ", ".join(phrase(each.name, each.levels[each.codes[row]]) for each in attributes)
        for row in examples
    )
    marks = [a.privileged[a.codes[examples]] for a in attributes if a.privileged is not None]
    return Membership.of_codes(codes, names, np.all(marks, axis=0) if marks else None)


def check_groups(groups: Membership, names: Sequence[str], weights: Floats) -> None:
    if not 2 <= len(groups.names) <= MAX_GROUPS:
        raise TableError(
            f"The values of {listing(names)} make {len(groups.names):,} group(s). Give columns "
            f"that make from 2 to {MAX_GROUPS}."
        )
    if len(np.setdiff1d(np.unique(groups.codes[weights > 0]), -1)) < 2:
        raise TableError(
            "sample_weight is zero in all groups but one, which leaves nothing to compare. Give "
            f"weight to rows of at least two of {listing(groups.names, 12)}."
        )
    if groups.privileged is not None and len(np.unique(groups.privileged)) < 2:
        raise TableError(
            f"{'Every' if groups.privileged.all() else 'No'} row has all the privileged values. "
            f"Choose among these groups: {listing(groups.names, 12)}."
        )


def _are_numbers(levels: pd.Index) -> bool:
    return bool(LITERAL.numbers(pd.Series(levels, dtype=object)).notna().all())


def _warn_of_unknowns(name: str, levels: Any, filled: Mask) -> None:
    if not filled.all():
        warn(
            DataWarning(
                f"The sensitive column {name!r} is blank in {np.sum(~filled):,} row(s). They "
                "train the model, but are in no group."
            )
        )
    if doubtful := [level for level in levels if fold(level) in _UNKNOWN]:
        warn(
            DataWarning(
                f"In the sensitive column {name!r}, {listing(doubtful)} counts as a group of its "
                "own. If it means that the value is not known, replace it with None."
            )
        )
