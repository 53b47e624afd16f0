"""The result of an audit: aggregates, and nobody's row."""

from __future__ import annotations

import copy
import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from .._explain.by_group import ByGroup
from .._explain.measures import Measurement
from .._explain.text import group_tables, held_out, worded
from .._explain.verdict import Judged, Verdict, cautions, judge, skipped
from .._storage import fields_of, state_of, stored
from .._tables.problem import Problem

# The layout of ``Audit.to_dict``. Keys may be added to it.
FORMAT = 1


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
        """How far the model is from the target, from 0 to 1; NaN if that cannot be measured."""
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
            raise ValueError("Proxies need X, and two recorded groups of some size. Give those.")
        return (self._proxies() if callable(self._proxies) else self._proxies).copy()

    def to_dict(self) -> dict[str, Any]:
        """Everything, in values that ``json.dumps`` accepts. An undefined figure is ``None``."""
        names, by_group = self._judged("reference", "compared", "left out"), self.group_measures
        tables = {name: self._tables.get(name) for name in ("groups", "cutoffs", "calibration")}
        return {
            "format": FORMAT,
            "target": self.target,
            "verdict": self.verdict,
            "headline": self.headline,
            "distance": None if math.isnan(self.distance) else self.distance,
            "interval": list(self._verdict.distance[1:]),
            "tolerance": float(self.tolerance),
            "passed": self.passed,
            "rows_needed": self.rows_needed,
            "coverage": self.coverage,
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
        """In format 2 an audit held its rows, and measured them when asked."""
        if "problem" not in fields:
            return fields
        from .storage import measurement_from, problem_from

        measured, problem = measurement_from(fields["measured"]), problem_from(fields["problem"])
        return vars(summarise(measured, problem, fields["record"]))

    def _judged(self, *roles: str) -> list[str]:
        """The groups that the verdict is about, if they have one of these roles."""
        own = self._tables["groups"]["role"].droplevel("attribute")
        judged = own.index.isin(self.group_measures.index.get_level_values("group"))
        return list(own.index[judged & own.isin(roles)])

    def _parts(self) -> list[Any]:
        titled = (part for each in group_tables(self.groups).items() for part in each)
        overall = worded(self.measures, ["value"])
        return [self.headline, *self.cautions, *titled, overall, self.measures_note]


def summarise(
    measured: Measurement, problem: Problem, record: dict[str, Any], doubt: str = ""
) -> Audit:
    """``problem`` has all the rows, of which a held-out part may be ``measured``."""
    settings, blank = record["settings"], record.get("skipped_rows", 0)
    verdict = judge(measured, settings["target"], settings["tolerance"], doubt=doubt, skipped=blank)
    # A model's scores are log-odds, which a few certain rows would swamp in any mean.
    scale = {True: np.positive, False: np.negative, None: expit}[settings.get("higher_is_better")]
    judged = ByGroup(measured, scale=scale)
    views = [judged]
    if beside := measured.groups.beside:
        views.append(ByGroup(replace(measured, groups=beside), scale=scale))
    # Single attributes come before their intersection.
    views.sort(key=lambda view: -len(view.measured.groups.by_attribute))
    tables = {"measures": measured.table, "group_measures": judged.measures()}
    tables["groups"] = pd.concat(view.table() for view in views)
    if measured.ranks_rows:
        tables["cutoffs"] = pd.concat(view.cutoffs() for view in views)
        if measured.favorable is not None:
            tables["calibration"] = pd.concat(view.calibration() for view in views)
    said = [*cautions(measured), *skipped(record)]
    asked, share = settings.get("approval_rate"), measured.overall["selection_rate"].value
    if isinstance(asked, float) and abs(share - asked) > 0.01:
        said.append(f"Equal scores get one decision, so {share:.1%} are approved, not {asked:.1%}.")
    proxies = cache(partial(_find_proxies, problem, settings["seed"]))
    note = f"The measures were made {_basis(measured, problem, settings)}. Intervals are 95%."
    return Audit(
        verdict, tables, tuple(said), note, record, proxies if problem.table.names else None
    )


def _basis(measured: Measurement, problem: Problem, settings: dict[str, Any]) -> str:
    rows = len(measured)
    if settings["model"].startswith("none:"):
        return f"on {rows:,} rows, as they were given"
    if settings["fitted"]:
        return (
            f"on all {rows:,} rows, with no training of the model here. If it was trained on "
            "these rows, the figures flatter it"
        )
    return held_out(rows, len(problem))


def _find_proxies(problem: Problem, seed: int) -> pd.DataFrame:
    # An audit of a column needs scikit-learn for nothing else, and it takes a second to load.
    from .._explain.proxies import find_proxies

    return find_proxies(problem, seed)


def _plain(table: Any, orient: str) -> Any:
    return json.loads(table.to_json(orient=orient, double_precision=15))
