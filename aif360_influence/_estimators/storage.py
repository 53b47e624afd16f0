"""A result as a record of plain tables, arrays, options and the user's models, and back.

The record is a stored format, and names no class of ours. A private type may gain a field that
has a default, or lose one. A field that is renamed, or that holds another private type, is
converted here, once in each direction.
"""

from __future__ import annotations

from dataclasses import fields
from typing import Any, TypeVar

from .._actions import edits_from
from .._explain.amount_case import AmountCase, case_for
from .._explain.case import Case
from .._measures.amount_verdict import Figures
from .._measures.measurement import Adjustment, Measurement
from .._models.adapter import is_keras
from .._models.cutoff import TrainedWithCutoff
from .._models.learners import TrainedEstimator
from .._search.options import Options
from .._search.task import Outcome, Task
from .._storage import Fields
from .._tables.problem import Edits, GroupRules, Labels, Problem
from .._tables.table import Table
from .._types import Membership, Scores
from .._types.membership import Guess

Built = TypeVar("Built")


def to_record(case: Case) -> Fields:
    """Of the models and the measurements, it holds those that have been made."""
    task, outcome, made = case.task, case.outcome, vars(case)
    figures = case.figures if isinstance(case, AmountCase) else ()
    if outcome.evaluations and not figures:
        _ = case.before, case.after
    models = {k: _plain_model(made.get(k, getattr(outcome, k))) for k in ("trained", "full")}
    return {
        "problem": _plain_problem(task.problem),
        "options": _plain(task.options),
        "searched": _plain(case.searched),
        "seed": task.seed,
        "record": case.record,
        "search": _plain(outcome, evaluations=None, **models),
        "amounts": [_plain(each) for each in figures],
        "measured": {k: _plain_measurement(made[k]) for k in ("before", "after") if k in made},
    }


def from_record(record: Fields) -> Case:
    task = Task(problem_from(record["problem"]), _built(Options, record["options"]), record["seed"])
    search = record["search"]
    edits = edits_from(search["edit_sizes"], task.action, task.problem)
    trained = _model_from(search["trained"], task, edits)
    full = _model_from(search["full"], task, Edits.none(task.problem))
    outcome = _built(Outcome, search, trained=trained, full=full)
    case = case_for(task, outcome, record["record"], _built(Options, record["searched"]))
    if figures := record.get("amounts"):
        vars(case)["figures"] = tuple(_built(Figures, each) for each in figures)
    if held := search.get("held_out"):
        # Formats 2 and 3 hold the scores out of fold, and may not yet have measured them.
        vars(case)["measured_rows"] = held["rows"]
        for when in ("before", "after") if case.changed.any() else ("before",):
            vars(case)[when] = Measurement.of(case.tested, _built(Scores, held[when]))
        vars(case).setdefault("after", case.before)
    vars(case).update({k: measurement_from(v) for k, v in record["measured"].items()})
    return case


def model_stand_ins(task: Task) -> list[tuple[Any, Any]]:
    """A Keras model is stored as its architecture, as Keras cannot open unregistered layers."""
    model = task.options.model
    return [(model, task.learner.template)] if is_keras(model) else []


def _plain(value: Any, **converted: Any) -> Any:
    """A dataclass as a dict, with the ``converted`` fields in place of its own. None stays."""
    if value is None:
        return None
    return {each.name: getattr(value, each.name) for each in fields(value)} | converted


def _built(cls: type[Built], part: Fields | None, **converted: Any) -> Built:
    """The reverse of ``_plain``. A key that ``cls`` has no field for is passed over."""
    if part is None:
        return None  # type: ignore[return-value]
    names = {each.name for each in fields(cls)} & part.keys()  # type: ignore[arg-type]
    return cls(**{name: part[name] for name in names} | converted)


def _plain_problem(problem: Problem) -> Fields:
    table = problem.table
    return _plain(
        problem,
        table={name: getattr(table, name) for name in ("given", "schema", "index", "decoder")},
        labels=_plain(problem.labels),
        groups=_plain_groups(problem.groups),
        rules=_plain(problem.rules),
    )


def problem_from(part: Fields) -> Problem:
    table = part["table"]
    return _built(
        Problem,
        part,
        table=Table(table["given"], table["schema"], table["index"], table["decoder"]),
        labels=_built(Labels, part["labels"]),
        groups=_groups_from(part["groups"]),
        rules=_built(GroupRules, part["rules"]),
    )


def _plain_groups(groups: Membership) -> Fields:
    beside = groups.beside and _plain_groups(groups.beside)
    return _plain(groups, guess=_plain(groups.guess), beside=beside)


def _groups_from(part: Fields) -> Membership:
    beside = part.get("beside") and _groups_from(part["beside"])
    return _built(Membership, part, guess=_built(Guess, part.get("guess")), beside=beside)


def _plain_measurement(measured: Measurement) -> Fields:
    scores, groups = _plain(measured.scores), _plain_groups(measured.groups)
    return _plain(measured, scores=scores, groups=groups, adjustment=_plain(measured.adjustment))


def measurement_from(part: Fields) -> Measurement:
    scores, groups = _built(Scores, part["scores"]), _groups_from(part["groups"])
    if (moved := part.get("adjustment")) and "errors" in moved:
        moved = moved | {"variances": (moved["errors"] ** 2).sum(axis=0)}
    adjustment = _built(Adjustment, moved)
    return _built(Measurement, part, scores=scores, groups=groups, adjustment=adjustment)


def _plain_model(trained: Any) -> Any:
    if isinstance(trained, TrainedWithCutoff):
        cutoff = _plain(trained)
        return _plain_model(cutoff.pop("plain")) | {"cutoff": cutoff}
    return trained and {"model": trained.model, "seed": trained.seed, "cutoff": None}


def _model_from(part: Fields | None, task: Task, edits: Edits) -> Any:
    if part is None:
        return None
    model, seed = part["model"], part["seed"]
    trained: Any = TrainedEstimator(model, task.problem, edits, seed)
    return _built(TrainedWithCutoff, part["cutoff"], plain=trained) if part["cutoff"] else trained
