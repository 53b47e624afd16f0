"""What is needed to repeat a result: its date, versions, settings and input."""

from __future__ import annotations

import datetime
import hashlib
import json
import platform
import re
import sys
from dataclasses import fields
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from .. import __version__
from .._tables.frames import column_of
from .._tables.problem import Problem
from .._types.small_cells import aliases_of
from .._utils.arrays import Floats

if TYPE_CHECKING:
    from .._search.task import Task

_LIBRARIES = ("aif360", "keras", "numpy", "pandas", "scipy", "sklearn", "tensorflow")
_WITHOUT_EFFECT = ("n_jobs", "verbose")


def make_record(task: Task) -> dict[str, Any]:
    model = task.options.model
    settings = {field.name: getattr(task.options, field.name) for field in fields(task.options)}
    settings |= {"tolerance": task.tolerance, "max_changed": task.max_changed, "seed": task.seed}
    settings["model"] = "the default network" if model is None else _described(model)
    if not isinstance(cv := task.options.cv, Integral | None):
        settings["cv"] = _described(cv) if hasattr(cv, "split") else f"{len(cv)} given splits"
    settings["fit_params"] = sorted(task.options.fit_params or ())
    return record_of(task.problem, settings, model)


def record_of(
    problem: Problem, settings: dict[str, Any], model: Any = None, **marks: Floats
) -> dict[str, Any]:
    """Plain values, which ``json.dumps`` accepts. ``marks`` are further input, by row."""
    groups, settings = problem.groups, settings | {"combine": problem.rules.combine}
    aliases = aliases_of(groups, problem.subjects, problem.frequencies)
    names = np.array([aliases.get(name, name) for name in groups.names])
    if not groups.compared.all():
        settings["leave_out"] = names[~groups.compared].tolist()
    if problem.amounts is None:
        settings["favorable"] = np.array(problem.labels.names)[problem.labels.favored].tolist()
    else:
        settings |= {"amount": problem.labels.name, "higher_is_better": problem.labels.sign > 0}
        settings.pop("max_changed", None)
        marks |= {k: getattr(problem, k) for k in ("amounts", "covariates", "categories")}
    if problem.groups.privileged is not None:
        settings["privileged"] = names[problem.groups.privileged].tolist()
    if problem.rules.controls:
        settings["control_features"] = list(problem.rules.controls)
    people = np.ones(len(problem)) if problem.frequencies is None else problem.frequencies
    rows, blank = int(people.sum()), int(people @ ~problem.labels.known)
    return ({"unlabelled_rows": blank} if blank else {}) | {
        "date": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "versions": _versions(model),
        "settings": {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in settings.items()
            if name not in _WITHOUT_EFFECT
        },
        "rows": rows,
        "subjects": rows if problem.subjects is None else len(np.unique(problem.subjects)),
        "editable_rows": int(people @ problem.editable),
        "sha256": digest(problem, **marks),
    }


def digest(problem: Problem, **marks: Floats) -> str:
    """The SHA-256 of the column names, cells, labels, groups, weights and all else, in order."""
    sha = hashlib.sha256()

    def add(names: list[str], numbers: Any) -> None:
        sha.update(json.dumps(names).encode())
        sha.update(np.ascontiguousarray(numbers, "<f8").data)

    table = problem.table
    if sparse.issparse(table.given):
        for part in (table.given.indptr, table.given.indices, table.given.data):
            add([], part)
    else:
        for position, name in enumerate(table.schema.columns):
            column = column_of(table.given, position)
            if column.dtype.kind in "biuf":
                add([name], column.to_numpy(float, na_value=np.nan))
            else:
                codes, levels = pd.factorize(
                    column.map(str) if name in table.schema.unused else column
                )
                add([name, *map(str, levels)], codes)
    add([str(name) for name in problem.labels.classes], problem.labels.codes)
    add(list(problem.groups.names), problem.groups.codes)
    add([], problem.weights)
    guessed = problem.groups.guess and problem.groups.guess.usual
    further = {"subjects": problem.subjects, "checked": problem.checked, "guessed": guessed}
    further |= {"strata": problem.groups.strata, "counts": problem.frequencies}
    for name, marked in (further | marks).items():
        if marked is not None:
            add([name], marked)
    return sha.hexdigest()


def _described(model: Any) -> str:
    """On one line, and without memory addresses, which differ from run to run."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(repr(model).split()))


def _versions(model: Any) -> dict[str, str]:
    """Of the libraries in use, among them those of the model and of a pipeline's steps."""
    steps = getattr(model, "named_steps", {}).values()
    parts = [model, *steps]
    names = {*_LIBRARIES, *(type(part).__module__.split(".")[0] for part in parts)}
    loaded = {name: getattr(sys.modules.get(name), "__version__", None) for name in sorted(names)}
    own = {"aif360_influence": __version__, "python": platform.python_version()}
    return own | {name: str(version) for name, version in loaded.items() if version}
