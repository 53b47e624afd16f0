"""The result of an audit: aggregates, and nobody's row."""

from __future__ import annotations

import copy
import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from .._measures.amount_verdict import Figures, group_table
from .._measures.amounts import Amounts
from .._measures.by_group import ByGroup
from .._measures.cautions import cautions, skipped
from .._measures.measurement import Measurement
from .._measures.rate_verdict import judge
from .._measures.text import group_tables, held_out, percent, strata_parts, worded
from .._measures.verdict import Judged, Verdict
from .._storage import fields_of, state_of, stored
from .._tables.problem import Problem
from .._types.scores import rates_in, thresholds
from .._types.small_cells import aliases_for, renaming
from .._utils.arrays import Ints

# The layout of ``Audit.to_dict``. Keys may be added to it.
FORMAT = 1
# A share that can be approved to within this exists, whatever ties there are.
NEAR_ENOUGH = 0.001


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Audit(Judged):
    """What :func:`audit` measured. It cannot be changed, and each table is a copy.

    A pickle of it holds aggregates, and no one's row.
    """

    _verdict: Verdict
    _tables: dict[str, pd.DataFrame]
    _cautions: tuple[str, ...]
    _note: str
    _record: dict[str, Any]
    # Proxies take seconds to find, so they wait until they are asked for or pickled.
    _proxies: Callable[[], pd.DataFrame] | pd.DataFrame | None
    # What each small group is called instead of its name.
    _aliases: dict[str, str]

    @property
    def coverage(self) -> float:
        """The share of the rows that have a decision and are in a compared group."""
        return self._verdict.coverage

    @property
    def target(self) -> str:
        """What the verdict is about."""
        return str(self._record["settings"]["target"])

    @property
    def distance(self) -> float:
        """How far the model is from the target; NaN if that cannot be measured."""
        return float(self._verdict.distance.value)

    @property
    def tolerance(self) -> float:
        """The greatest distance that passes."""
        return self._verdict.tolerance

    @property
    def left_out(self) -> tuple[str, ...]:
        """The groups that ``leave_out`` keeps out of the verdict."""
        return tuple(self._judged("left out"))

    @property
    def cautions(self) -> tuple[str, ...]:
        """Sentences on the groups and rows left out, and on what the figures suppose."""
        return self._cautions

    @property
    def measures(self) -> pd.DataFrame:
        """The rows of :attr:`Repair.measures`, with a ``value``, ``low`` and ``high`` (95%)."""
        return self._tables["measures"].copy()

    @property
    def group_measures(self) -> pd.DataFrame:
        """The rows of :attr:`Repair.group_measures`, in the columns of :attr:`measures`."""
        return self._tables["group_measures"].copy()

    @property
    def groups(self) -> pd.DataFrame:
        """A row for each group of every attribute and of their intersection, and for blanks.

        Beside ``rows``, ``role`` and ``p_value``, each measure has a ``_low`` and a ``_high``.
        :doc:`auditing` lists them.
        """
        return self._tables["groups"].copy()

    @property
    def cutoffs(self) -> pd.DataFrame | None:
        """For scores, each group's ``approval_rate`` and ``impact_ratio`` at each ``cutoff``."""
        return copy.deepcopy(self._tables.get("cutoffs"))

    @property
    def calibration(self) -> pd.DataFrame | None:
        """For scores with labels, each group's ``favorable_rate`` in each ``band`` of scores."""
        return copy.deepcopy(self._tables.get("calibration"))

    @property
    def strata(self) -> pd.DataFrame | None:
        """With ``control_features``, each group's ``rate`` beside its ``reference_rate``, with
        their ``difference`` and ``ratio``: pooled, adjusted, and in each stratum."""
        return copy.deepcopy(self._tables.get("strata"))

    @property
    def measures_note(self) -> str:
        """Which rows were measured, and by which models."""
        return self._note

    @property
    def record(self) -> dict[str, Any]:
        """The ``date``, ``versions``, ``settings`` and the ``sha256`` of the input's values,
        among them any ``decisions`` and ``scores``."""
        return copy.deepcopy(self._record)

    def proxies(self) -> pd.DataFrame:
        """How well the other columns predict the group, as in :meth:`Repair.proxies`."""
        if self._proxies is None:
            raise ValueError("Proxies need X, with a row for each person, and two recorded groups.")
        return (self._proxies() if callable(self._proxies) else self._proxies).copy()

    def to_dict(self) -> dict[str, Any]:
        """Everything, in values that ``json.dumps`` accepts. An undefined figure is ``None``."""
        names, by_group = self._judged("reference", "compared", "left out"), self.group_measures
        tables = {k: self._tables.get(k) for k in ("groups", "cutoffs", "calibration", "strata")}
        return {
            "format": FORMAT,
            "target": self.target,
            "verdict": self.verdict,
            "headline": self.headline,
            "distance": None if math.isnan(self.distance) else self.distance,
            "interval": [end if math.isfinite(end) else None for end in self._verdict.distance[1:]],
            "tolerance": float(self.tolerance),
            "passed": self.passed,
            "rows_needed": self.rows_needed,
            "coverage": self.coverage,
            "cutoff": self._record.get("cutoff"),
            "left_out": list(self.left_out),
            "cautions": list(self.cautions),
            "measures": _plain(self.measures, "index"),
            "groups": {name: _plain(by_group.loc[name], "index") for name in names},
            "reference": self._judged("reference"),
            "tables": {
                name: _plain(table.reset_index(), "records")
                for name, table in tables.items()
                if table is not None
            },
            "note": self.measures_note,
            "record": self.record,
        }

    def __getstate__(self) -> dict[str, Any]:
        found = None
        with suppress(ValueError):
            found = self.proxies()
        return state_of(fields_of(self) | {"_proxies": found})

    @staticmethod
    def _upgraded(fields: dict[str, Any]) -> dict[str, Any]:
        """In format 2 an audit held its rows, and measured them when asked. In 3 it named all."""
        if "problem" not in fields:
            return fields if "_aliases" in fields else _unnamed(fields)
        from .storage import measurement_from, problem_from

        measured, problem = measurement_from(fields["measured"]), problem_from(fields["problem"])
        return vars(summarise(measured, problem, fields["record"]))

    def _judged(self, *roles: str) -> list[str]:
        """The groups that the verdict is about, if they have one of these roles."""
        own = self._tables["groups"]["role"].droplevel("attribute")
        judged = own.index.isin(self.group_measures.index.get_level_values("group"))
        return list(own.index[judged & own.isin(roles)])

    def _parts(self) -> list[Any]:
        if "amount" in self._record["settings"]:
            tables = group_table(self.groups), worded(self.measures, ["value"])
            return [self.headline, *self.cautions, *tables, self.measures_note]
        titled = (part for each in group_tables(self.groups).items() for part in each)
        overall = worded(self.measures, ["value"])
        return [
            self.headline,
            *self.cautions,
            *titled,
            *strata_parts(self.strata),
            overall,
            self.measures_note,
        ]


def summarise(
    measured: Measurement,
    problem: Problem,
    record: dict[str, Any],
    doubt: str = "",
    parts: Sequence[Ints | slice] = (slice(None),),
) -> Audit:
    """``problem`` has all the rows, of which some may be ``measured``, in ``parts`` cut apart."""
    settings, blank = record["settings"], record.get("skipped_rows", 0)
    target, (measured, ties) = settings["target"], _with_ties(measured, settings, parts)
    verdict = judge(measured, target, settings["tolerance"], doubt=doubt, skipped=blank)
    # A model's scores are log-odds, which a few certain rows would swamp in any mean.
    scale = {True: np.positive, False: np.negative, None: expit}[settings.get("higher_is_better")]
    judged = ByGroup(measured, scale=scale)
    views = [judged]
    if beside := measured.groups.beside:
        views.append(ByGroup(replace(measured, groups=beside), scale=scale))
    # Single attributes come before their intersection.
    views.sort(key=lambda view: -len(view.measured.groups.by_attribute))
    tables = {"measures": measured.table(target), "group_measures": judged.measures()}
    tables["groups"] = pd.concat(view.table() for view in views)
    if measured.ranks_rows:
        tables["cutoffs"] = pd.concat(view.cutoffs() for view in views)
        if measured.favorable is not None:
            tables["calibration"] = pd.concat(view.calibration() for view in views)
    if (strata := judged.strata(target)) is not None:
        tables["strata"] = strata
    aliases = {name: alias for view in views for name, alias in view.measured.aliases.items()}
    cutoff, approved = _cutoff(measured, settings, scale)
    note = f"The measures were made {_basis(len(measured), record)}. Intervals are 95%."
    said = (*cautions(measured), *skipped(record), *ties)
    proxies = _proxies(problem, settings)
    return Audit(verdict, tables, said, f"{approved} {note}", record | cutoff, proxies, aliases)


def summarise_amounts(measured: Amounts, problem: Problem, record: dict[str, Any]) -> Audit:
    settings = record["settings"]
    figures = Figures.of(measured, settings["target"], settings["tolerance"])
    tables = {name: getattr(figures, name) for name in ("measures", "group_measures", "groups")}
    basis = _basis(len(measured), record)
    note = f"The amounts were measured {basis}. Intervals are 95%, and allow for unequal variances."
    said = (*figures.cautions, *skipped(record))
    return Audit(figures.verdict, tables, said, note, record, _proxies(problem, settings), {})


def _with_ties(
    measured: Measurement, settings: dict[str, Any], parts: Sequence[Ints | slice]
) -> tuple[Measurement, list[str]]:
    """Equal scores get one decision. Where no cut-off gives a share, both neighbours are judged."""
    if (rate := settings.get("approval_rate")) is None or settings["target"] == "flips":
        return measured, []
    values, weights, asked = measured.scores.values, measured.weights, rates_in(rate)
    sides, is_tied = np.zeros((2, len(asked), len(values)), bool), np.zeros(len(asked), bool)
    for rows in parts:
        levels, places = np.unique(values[rows], return_inverse=True)
        mass = np.bincount(places, weights[rows]) / weights[rows].sum()
        level = np.searchsorted(mass.cumsum(), 1 - asked)
        shares = 1 - mass.cumsum()[level] + np.outer([0, 1], mass[level])
        tied = np.abs(shares - asked).min(axis=0) > NEAR_ENOUGH
        tied &= np.bincount(places, measured.people[rows])[level] > 1
        for side, own in zip(sides, np.where(tied, shares, asked), strict=True):
            side[:, rows] = values[rows] > thresholds(levels, mass, own)[:, None]
        is_tied |= tied
    if not is_tied.any():
        return measured, []
    known = {each.tobytes(): each for each in (*measured.scores.approvals.T, *measured.also)}
    more = {each.tobytes(): each for each in np.concatenate(sides[:, is_tied])}
    also = (*measured.also, *(each for key, each in more.items() if key not in known))
    first = is_tied.argmax()
    nearest = dict.fromkeys(map(percent, sides[:, first] @ weights / weights.sum()))
    return replace(measured, also=also), [
        f"Equal scores get one decision, so no cut-off approves {percent(asked[first])}. The "
        f"verdict is on the nearest on each side, which approve {' and '.join(nearest)}."
    ]


def _cutoff(
    measured: Measurement, settings: dict[str, Any], scale: Callable[[Any], Any]
) -> tuple[dict[str, float], str]:
    """For the record, the one score that parts the decisions, if any does; and who is approved."""
    share = percent(measured.overall["selection_rate"].value)
    values, approved = measured.scores.values, measured.scores.decisions
    worst, best = values[approved].min(initial=np.inf), values[~approved].max(initial=-np.inf)
    cutoff, rising = settings.get("threshold"), settings.get("higher_is_better", True)
    if cutoff is None and measured.ranks_rows and -np.inf < best < worst < np.inf:
        # The shortest number between the two, so that it tells nobody's own score.
        ends = sorted(map(float, scale(np.array([best, worst]))))
        shorter = (float(f"{sum(ends) / 2:.{digits}g}") for digits in range(1, 18))
        cutoff = next((each for each in shorter if ends[0] < each < ends[1]), None)
    if cutoff is None:
        return {}, f"In the tables, {share} of the rows are approved."
    what = "A score" if "higher_is_better" in settings else "A probability"
    rule = f"{what} of {cutoff:.15g} or {'more' if rising else 'less'} is approved"
    return {"cutoff": float(cutoff)}, f"{rule}, which is {share} of the rows."


def _unnamed(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of an older audit, with its small groups' names replaced."""
    rows = fields["_tables"]["groups"].query("role != 'blank'")["rows"]
    aliases = aliases_for((size, *line) for line, size in rows.items())
    hide, verdict = renaming(aliases, rows.index.unique("group")), fields["_verdict"]
    return fields | {
        "_verdict": replace(verdict, sentence=hide(verdict.sentence)),
        "_tables": {name: each.rename(index=aliases) for name, each in fields["_tables"].items()},
        "_cautions": tuple(map(hide, fields["_cautions"])),
        "_aliases": aliases,
    }


def _basis(rows: int, record: dict[str, Any]) -> str:
    settings = record["settings"]
    if record.get("banded"):
        return (
            f"on {rows:,} rows, which were summed in narrow bands of scores. That leaves the "
            "decisions exact, and the figures of the scores themselves very nearly so"
        )
    if settings["model"].startswith("none:"):
        return f"on {rows:,} rows, as they were given"
    if settings["fitted"]:
        return (
            f"on all {rows:,} rows, with no training of the model here. If it was trained on "
            "these rows, the figures flatter it"
        )
    return held_out(rows, record["rows"])


def _proxies(problem: Problem, settings: dict[str, Any]) -> Callable[[], pd.DataFrame] | None:
    @cache
    def find() -> pd.DataFrame:
        # An audit of a column needs scikit-learn for nothing else, and it takes a second to load.
        from .._explain.proxies import find_proxies

        return find_proxies(problem, settings["seed"])

    return find if problem.table.names and problem.frequencies is None else None


def _plain(table: Any, orient: str) -> Any:
    return json.loads(table.to_json(orient=orient, double_precision=15))
