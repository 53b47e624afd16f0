"""Turn sensitive columns, and probabilities of groups, into a :class:`Membership`."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._types.membership import Guess, Membership, combinations_in, joined
from .._utils.alerts import argument
from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import listing
from .columns import FEW_LEVELS, LITERAL, fold, is_text, read_column
from .errors import TableError
from .guesses import LEAST_KNOWN, doubly_robust, linear, read_probabilities
from .matching import as_list, is_range, rule_of, spellings, split_by, warn_of_merged
from .problem import Problem, phrase

MAX_GROUPS = 200


@dataclass(frozen=True)
class Attribute:
    """One sensitive column. Row ``i`` has ``levels[codes[i]]``, or a blank if its code is -1."""

    name: str
    codes: Ints
    levels: tuple[Any, ...]
    privileged: Mask | None = None
    # If a number was cut in two: the thresholds or bands that make the second level.
    cut: tuple[Any, ...] = ()
    # The columns of the model's table that hold it.
    columns: tuple[str, ...] = ()
    # Of shape (rows, levels), if the user gave them.
    probabilities: Floats | None = None
    # How many rows held a placeholder for those.
    placeholders: int = 0

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(f"{v:.10g}" if isinstance(v, float) else str(v) for v in self.levels)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(phrase(self.name, word) for word in self.words)


def read_attribute(raw: pd.Series, privileged: Any = None) -> Attribute:
    """Each value is a level, but a threshold or a band cuts a number into just two."""
    name, wanted = str(raw.name), [] if privileged is None else as_list(privileged)
    column = read_column(raw, LITERAL, categorical=raw.dtype.kind not in "iuf")
    if is_text(column) and any(map(is_range, wanted)):
        with contextlib.suppress(TableError):  # Otherwise text such as ">50K" is a name.
            column = read_column(raw.astype(object), LITERAL)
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
            f"groups. Merge them, or cut a number in two, as in {argument('privileged', '>=25')}."
        )
    if privileged is None:
        return Attribute(name, codes, tuple(levels))
    if is_text(column) or not (many or any(map(is_range, wanted))):
        split = split_by(pd.Series(levels, name=name), privileged, "privileged", LITERAL)
        return Attribute(name, codes, tuple(levels), split.matches)
    column = column[codes >= 0]
    split = split_by(column, privileged, "privileged", LITERAL)
    warn_of_merged(column, privileged, split.matches, "privileged")
    codes[codes >= 0] = split.matches
    return Attribute(
        name, codes, split.words, np.array([False, True]), rule_of(column, wanted, split)
    )


def read_attributes(
    columns: list[pd.Series], probabilities: list[pd.Series], privileged: Any
) -> list[Attribute]:
    """The ``probabilities`` are of the column whose values name them, or one more attribute."""
    names, guessed = [str(column.name) for column in columns], None
    if probabilities:
        matching = (str(c.name) for c in columns if _named_among(c.dropna(), probabilities))
        guessed = next(matching, "guessed group" if "group" in names else "group")
        names += [] if guessed in names else [guessed]
    wanted, given = privileged_by_name(names, privileged), dict(zip(names, columns, strict=False))
    return [
        _with_probabilities(name, given.get(name), probabilities, wanted.get(name))
        if name == guessed
        else read_attribute(given[name], wanted.get(name))
        for name in names
    ]


def privileged_by_name(names: Sequence[str], privileged: Any) -> dict[str, Any]:
    """What ``privileged`` asks of each column. It may leave some out."""
    if privileged is None:
        return {}
    if isinstance(privileged, Mapping):
        by_name = {str(name): values for name, values in privileged.items()}
        if by_name and set(by_name) <= set(names):
            return {name: by_name[name] for name in names if name in by_name}
    elif len(names) == 1:
        return {names[0]: privileged}
    elif isinstance(privileged, tuple) and len(privileged) == len(names):
        return dict(zip(names, privileged, strict=True))
    raise TableError(
        f"privileged={privileged!r} does not say which values belong to which column. "
        f"Give a dict with the keys {listing(names)}."
    )


def combined(attributes: Sequence[Attribute], combine: str, leave_out: Any = None) -> Membership:
    """The groups as ``combine`` asks, and beside them the groups as the other way has them."""
    each = _side_by_side(attributes)
    left_out, unmatched = _left_out(attributes, leave_out)
    each, crossed = replace(each, left_out=left_out), None
    if len(attributes) > 1 and all(one.probabilities is None for one in attributes):
        crossed = _intersections(each, attributes, unmatched)
    if absent := sorted(set(unmatched) - set(map(fold, crossed.names if crossed else ()))):
        raise TableError(
            f"{argument('leave_out')} names {listing(absent)}, which is no group. Choose among "
            f"{listing(each.names, 20)}."
        )
    comparable = crossed and 2 <= len(crossed.names) <= MAX_GROUPS
    if combine == "each" or len(attributes) == 1:
        return replace(each, beside=crossed if comparable else None)
    if crossed is None:
        raise TableError(
            "Probabilities of groups cannot be intersected with other columns. For two attributes, "
            f"add {argument('combine', 'each')}. If they are one, name the columns of "
            f"probabilities as its values are spelt. The groups: {listing(each.names, 12)}."
        )
    if not comparable:
        raise TableError(
            f"The values of {listing(each.by_attribute)} make {len(crossed.names):,} group(s). "
            f"Give columns that make from 2 to {MAX_GROUPS}, or add {argument('combine', 'each')}."
        )
    return replace(crossed, beside=each)


def with_guesses(
    groups: Membership,
    attributes: list[Attribute],
    problem: Problem,
    predictors: Callable[[], Floats],
) -> Membership:
    """Weights for each attribute that has probabilities or, if asked, blanks."""
    tables, guesses = {each.name: each.probabilities for each in attributes}, {}
    for known, (name, members) in zip(groups.known.T, groups.by_attribute.items(), strict=True):
        codes, table = np.where(known < 0, -1, known - members[0]), tables.get(name)
        names, counts = groups.names[members[0] : members[-1] + 1], np.bincount(codes + 1)[1:]
        checkable = counts.sum() >= LEAST_KNOWN and np.count_nonzero(counts) == len(members)
        if table is not None and not checkable:
            table = np.where(codes[:, None] < 0, table, np.eye(len(members))[codes])
            guesses[name] = linear(table, problem.weights, names)
        elif table is not None or (problem.rules.estimated and (codes < 0).any()):
            guesses[name] = doubly_robust(codes, names, predictors(), problem.owners, table)
    if not guesses:
        return groups
    signed, usual = groups.weights.toarray(), groups.weights.toarray()
    for name, guess in guesses.items():
        members = groups.by_attribute[name]
        signed[:, members], usual[:, members] = guess.weights, guess.usual
    several = len(groups.by_attribute) > 1
    supposes = [f"For {name}: " * several + guess.supposes for name, guess in guesses.items()]
    if count := sum(each.placeholders for each in attributes):
        supposes.append(
            f"The probabilities of {count:,} row(s) are a placeholder, and count as blank."
        )
    unchecked = any(guess.unchecked for guess in guesses.values())
    beside = groups.beside and with_guesses(groups.beside, attributes, problem, predictors)
    return replace(groups, guess=Guess(signed, usual, " ".join(supposes), unchecked), beside=beside)


def check_groups(groups: Membership, weights: Floats) -> None:
    for option, counted in (
        ("sample_weight is zero in", weights @ groups.weights != 0),
        (f"{argument('leave_out')} takes", groups.compared),
    ):
        if all(counted[members].sum() < 2 for members in groups.by_attribute.values()):
            raise TableError(
                f"{option} all groups but one, which leaves nothing to compare. Keep at least two "
                f"of {listing(groups.names, 12)}."
            )
    if groups.privileged is not None and len(np.unique(groups.privileged[groups.compared])) < 2:
        raise TableError(
            f"{'Every' if groups.privileged[groups.compared].all() else 'No'} compared row has all "
            f"the privileged values. Choose among these groups: {listing(groups.names, 12)}."
        )


def _side_by_side(attributes: Sequence[Attribute]) -> Membership:
    names = tuple(name for each in attributes for name in each.names)
    owners = tuple(each.name for each in attributes for _ in each.levels)
    known = [np.where(a.codes < 0, -1, a.codes + owners.index(a.name)) for a in attributes]
    marks = [[False] * len(a.levels) if a.privileged is None else a.privileged for a in attributes]
    privileged = np.concatenate(marks)
    return Membership(
        np.column_stack(known), names, owners, privileged if privileged.any() else None
    )


def _intersections(
    each: Membership, attributes: Sequence[Attribute], left: list[str]
) -> Membership:
    """A group for each combination that occurs. A row with a blank is in none."""
    codes, found = combinations_in(each.known, each.known.min(axis=1) >= 0)
    names, name = joined(each.names, found), " and ".join(each.by_attribute)
    groups = Membership.of_codes(codes, names, attribute=name)
    if each.privileged is not None:
        asked = [one.privileged is not None for one in attributes]
        groups = replace(groups, privileged=each.privileged[found[:, asked]].min(axis=1))
    left_out = ~each.compared[found].all(axis=1) | np.isin([fold(name) for name in names], left)
    return replace(groups, left_out=left_out if left_out.any() else None)


def _left_out(attributes: Sequence[Attribute], leave_out: Any) -> tuple[Mask | None, list[str]]:
    """The groups that ``leave_out`` names by value or in full, and whatever else it names."""
    if leave_out is None:
        return None, []
    if isinstance(leave_out, Mapping):
        leave_out = [phrase(name, v) for name, values in leave_out.items() for v in as_list(values)]
    known = [
        {fold(name), *spellings(level)}
        for each in attributes
        for name, level in zip(each.names, each.levels, strict=True)
    ]
    wanted = [fold(value) for value in as_list(leave_out)]
    unmatched = [value for value in wanted if not any(value in each for each in known)]
    return np.array([not each.isdisjoint(wanted) for each in known]), unmatched


def _with_probabilities(
    name: str, recorded: pd.Series | None, columns: list[pd.Series], privileged: Any
) -> Attribute:
    """The columns are the levels, but for any that no row can have. Some rows may be recorded."""
    (values, placeholders), codes = read_probabilities(columns), np.full(len(columns[0]), -1)
    if recorded is not None:
        cells, levels = pd.factorize(read_column(recorded, LITERAL, categorical=True))
        places = [_column_for(level, columns) for level in levels]
        if -1 in places:
            raise TableError(
                f"The sensitive column {name!r} holds {levels[places.index(-1)]!r}, which is not "
                f"among the columns of group probabilities: {listing(c.name for c in columns)}. "
                "Spell both alike."
            )
        codes = np.array([*places, -1])[cells]
        spelt = dict(zip(places, levels, strict=True))
        columns = [column.rename(spelt.get(k, column.name)) for k, column in enumerate(columns)]
    kept = np.union1d(np.flatnonzero(values.any(axis=0)), codes[codes >= 0])
    found = read_attribute(pd.Series([str(columns[k].name) for k in kept], name=name), privileged)
    level_of = np.full(len(columns) + 1, -1)
    level_of[kept] = found.codes
    ordered = values[:, kept] @ np.eye(len(found.levels))[found.codes]
    return replace(found, codes=level_of[codes], probabilities=ordered, placeholders=placeholders)


def _named_among(recorded: pd.Series, columns: list[pd.Series]) -> bool:
    """Whether most values name a column. One such as "other" may do so by chance."""
    values = recorded.unique()[: MAX_GROUPS + 1]
    return 2 * sum(_column_for(value, columns) >= 0 for value in values) > len(values)


def _column_for(value: Any, columns: list[pd.Series]) -> int:
    """The position of the column named for ``value``, as "black" or "pr_black" is; or else -1."""
    names = [fold(column.name) for column in columns]
    wanted = {fold(value), fold(value).removesuffix(".0")}
    exact = [k for k, name in enumerate(names) if name in wanted]
    ending = [k for k, name in enumerate(names) if re.split(r"[._]", name)[-1] in wanted]
    return next(iter(exact + ending), -1)
