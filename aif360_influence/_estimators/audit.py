"""Measure a model's unfairness, and change nothing."""

from __future__ import annotations

import copy
import json
import math
from dataclasses import dataclass
from typing import Any, cast

import pandas as pd

from .._explain import wording
from .._explain.cautions import cautions, left_out
from .._explain.concerns import warn_if_nothing_learnt
from .._explain.fitted import FittedModel, given_decisions, is_fitted
from .._explain.measures import Measurement, as_table
from .._explain.proxies import find_proxies
from .._explain.record import make_record
from .._models.protocols import Trained
from .._models.scoring import scores_of
from .._search.options import Options
from .._search.run import prepare
from .._search.task import Task
from .._storage import stored
from .._tables.problem import Edits, Problem
from .._tables.reading import read_problem
from .._targets import TARGETS
from .._utils.arrays import Mask
from .._utils.checks import check_choice, listing

# The layout of ``Audit.to_dict``.
FORMAT = 1
_SETTINGS = ("target", "tolerance", "model", "seed", "favorable", "privileged")


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What :func:`audit` measured. It cannot be changed, and each table is a copy."""

    _task: Task
    _measured: Measurement
    _record: dict[str, Any]

    @property
    def distance(self) -> float:
        """How far the model is from the target, from 0 to 1; NaN if that cannot be measured."""
        target, measured = self._task.target, self._measured
        return target.distance(measured.counted_by(target), measured.predictions)

    @property
    def tolerance(self) -> float:
        """The greatest distance that passes."""
        return self._task.tolerance

    @property
    def passed(self) -> bool:
        """Whether the distance was measured, and is within the tolerance.

        A model that gives every row the same decision does not pass.
        """
        return bool(self.distance <= self.tolerance + 1e-12) and not self._measured.is_constant

    @property
    def left_out(self) -> tuple[str, ...]:
        """The groups with a rate that rests on too few rows to count in the distance."""
        names, small = (
            self._measured.problem.groups.names,
            left_out(self._measured, self._task.target),
        )
        return tuple(dict.fromkeys(names[group] for group, _ in small))

    @property
    def cautions(self) -> tuple[str, ...]:
        """Sentences on the groups and rows left out, and on a model that learnt nothing."""
        return (*cautions(self._measured, self._task.target), *wording.skipped(self._record))

    @property
    def measures(self) -> pd.DataFrame:
        """The rows of :attr:`Repair.measures`: a ``value``, with its 95% ``low`` and ``high``."""
        return as_table(self._measured.overall)

    @property
    def group_measures(self) -> pd.DataFrame:
        """The rows of :attr:`Repair.group_measures`, in the columns of :attr:`measures`."""
        return as_table(self._measured.by_group(self._measured.reference()))

    @property
    def measures_note(self) -> str:
        """Which rows were measured, and by which models."""
        rows = len(self._measured.problem)
        where = wording.held_out(self._task, rows)
        if self._record["settings"]["fitted"]:
            where = (
                f"on all {rows:,} rows, with no training here. If the model was trained on "
                "these rows, the figures flatter it"
            )
        return f"The measures were made {where}. Intervals are 95%."

    @property
    def record(self) -> dict[str, Any]:
        """The ``date``, ``versions``, ``settings`` and the ``sha256`` of the input's values,
        among them any ``decisions``."""
        return copy.deepcopy(self._record)

    def proxies(self) -> pd.DataFrame:
        """How well the other columns predict the group, as in :meth:`Repair.proxies`."""
        return find_proxies(self._task.problem, self._task.seed)

    def summary(self) -> str:
        """The verdict and the measures, in plain words."""
        return wording.as_text(self._headline(), *self._details())

    def to_dict(self) -> dict[str, Any]:
        """Everything, in values that ``json.dumps`` accepts. An undefined figure is ``None``."""
        names = self._measured.problem.groups.names
        by_group = self.group_measures
        return {
            "format": FORMAT,
            "target": self._task.options.target,
            "distance": None if math.isnan(self.distance) else self.distance,
            "tolerance": float(self.tolerance),
            "passed": self.passed,
            "left_out": list(self.left_out),
            "cautions": list(self.cautions),
            "measures": _plain(self.measures),
            "groups": {name: _plain(by_group.loc[name]) for name in names},
            "reference": [names[group] for group in self._measured.reference()],
            "note": self.measures_note,
            "record": self.record,
        }

    def __repr__(self) -> str:
        return f"<{self._headline()}>"

    def _repr_html_(self) -> str:
        return wording.as_html(self._headline(), *self._details())

    def _headline(self) -> str:
        title = f"Audit of {self._task.options.target.replace('_', ' ')}"
        measure = self._task.target.measure
        if math.isnan(self.distance):
            return f"{title}: the {measure} cannot be measured on these groups."
        if self._measured.is_constant:
            decision = "approved" if self._measured.overall["selection_rate"].value else "refused"
            return f"{title}: everybody is {decision}, so the audit is not passed."
        small = f" Too small to measure: {listing(self.left_out, 5)}." if self.left_out else ""
        return (
            f"{title}: the {measure} is {wording.percent(self.distance)}, which is "
            f"{'within' if self.passed else 'over'} the tolerance of "
            f"{wording.percent(self.tolerance)}.{small}"
        )

    def _details(self) -> list[str | pd.DataFrame]:
        by_group = wording.worded_rates(self.group_measures)
        overall = wording.worded(self.measures, ["value"])
        return [*self.cautions, overall, by_group, self.measures_note]


def audit(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    model: Any = None,
    fitted: bool | None = None,
    decisions: Any = None,
    target: str = "statistical_parity",
    tolerance: float | None = None,
    favorable: Any = None,
    privileged: Any = None,
    sample_weight: Any = None,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> Audit:
    """Measure how a model treats each group, and hold it to a tolerance.

    Parameters
    ----------
    X : DataFrame or array of shape (rows, columns)
        What the model sees. For a fitted model, give rows that it did not train on.
    y : array of shape (rows,)
        The recorded labels.
    sensitive_features : array, DataFrame, str or list of str
        One column or several, whose combinations are the groups; or names of columns of ``X``.
    model : classifier, optional
        A fitted one is measured as it is. Of an unfitted one, copies are trained and measured
        out of fold. The default is a small network.
    fitted : bool, optional
        Which of the two ``model`` is. A scikit-learn estimator is asked by default.
    decisions : array of shape (rows,), optional
        In place of a model, the labels that one gave.
    target : str, default "statistical_parity"
        Or ``"disparate_impact"``, ``"equal_opportunity"``, ``"equalized_odds"`` or ``"flips"``.
    tolerance : float, optional
        The widest gap that passes, 0.01 by default. For ``"disparate_impact"``, one minus the
        least ratio, which must be under 0.5. The default, 0.2, is the four-fifths rule.
    favorable : label or list of labels, default 1 or True
    privileged : value or list of values, optional
        The reference for each group's ratio and difference; by default the most approved group.
    sample_weight : array of shape (rows,), optional
    seed : int, optional
        Fixes the folds and the training.
    n_jobs : int, optional
        How many folds are trained at once; -1 for all cores.

    Returns
    -------
    Audit

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(2000, 6, shuffle=False, random_state=0)
    >>> group = X[:, 1] + 4 * X[:, 5] > 0
    >>> found = audit(X, y, sensitive_features=group, model=LogisticRegression(), tolerance=0.05)
    >>> found.passed
    False
    """
    # An audit edits nothing. Removal is the action that asks nothing of the model.
    options = Options(target, "remove", model, tolerance, seed=seed, n_jobs=n_jobs)
    problem = read_problem(
        X,
        y,
        sensitive_features=sensitive_features,
        favorable=favorable,
        privileged=privileged,
        sample_weight=sample_weight,
    )
    return audit_problem(problem, options, fitted, decisions)


def audit_problem(
    problem: Problem,
    options: Options,
    fitted: bool | None = None,
    decisions: Any = None,
    *,
    unlabelled: Mask | None = None,
    skipped: dict[str, Any] | None = None,
) -> Audit:
    """Only an audit that trains nothing can have ``unlabelled`` rows. ``skipped`` is recorded."""
    check_choice("target", options.target, [name for name in TARGETS if name != "label_bias"])
    check_choice("fitted", fitted, (None, True, False))
    if decisions is not None and (options.model is not None or options.target == "flips"):
        raise ValueError(
            "decisions takes the place of a model, and cannot show flips. Give one of the two, "
            "and for target='flips' a model."
        )
    fitted = decisions is not None or (is_fitted(options.model) if fitted is None else bool(fitted))
    task, twins = prepare(problem, options), problem.space is not None
    if decisions is not None:
        measured = Measurement(problem, given_decisions(decisions, problem), unlabelled)
    elif fitted:
        # It is only asked for predictions, and has no training rows to trace them to.
        model = cast(Trained, FittedModel(options.model, problem.labels))
        measured = Measurement(problem, scores_of(model, problem, twins=twins), unlabelled)
    else:
        tested = problem.take(task.tested_rows)
        measured = Measurement(tested, task.out_of_fold(Edits.none(problem), twins=twins))
    warn_if_nothing_learnt(measured)
    given = None if decisions is None else measured.predictions.decisions
    record = make_record(task, decisions=given, unlabelled=unlabelled) | (skipped or {})
    if unlabelled is not None:
        record["unlabelled_rows"] = int(unlabelled.sum())
    settings = {name: value for name, value in record["settings"].items() if name in _SETTINGS}
    if decisions is not None:
        settings["model"] = "none: its decisions were given"
    return Audit(task, measured, record | {"settings": settings | {"fitted": fitted}})


def _plain(table: Any) -> dict[str, Any]:
    return json.loads(table.to_json(orient="index", double_precision=15))
