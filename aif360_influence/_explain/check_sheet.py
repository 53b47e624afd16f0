"""Draw the rows whose labels are most worth checking, and take their true labels back."""

from __future__ import annotations

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from .._measures.listing import list_rows
from .._search.task import Task
from .._tables.labels import read_checked
from .._tables.problem import Problem
from .._targets import LEAST_CHECKED
from .._utils.alerts import argument
from .._utils.arrays import Floats, Ints
from .._utils.checks import check_count, listing
from .case import Case

NAME, ANSWER = "check", "true label"
# This share of the draw ignores the scores. However wrong they are, no row is then drawn with
# under half of the probability that a uniform draw would give it.
UNIFORM_SHARE = 0.5


def make_check_sheet(case: Case, count: int) -> pd.DataFrame:
    """In random order, so that a checker may stop anywhere, and without the recorded label."""
    problem = case.task.problem
    if "checked" not in case.task.target.options:
        raise ValueError(
            f"check= draws rows for a repair of wrong labels, and this one is for "
            f"{case.task.options.target!r}. Repair with target='label_bias'."
        )
    check_count("check", count)
    rng = np.random.default_rng([case.task.seed, 6, problem.is_checked.sum()])
    free = rng.permutation(np.flatnonzero(~problem.is_checked & (problem.weights > 0)))
    if not (least := LEAST_CHECKED if problem.checked is None else 1) <= count <= len(free):
        raise ValueError(
            f"{argument('check', count)} is out of range. "
            f"Give from {least}, the fewest to learn from, to "
            f"{len(free):,}, the number of unchecked rows."
        )
    inclusion = _inclusion(case.outcome.scores[free], count)
    # Systematic sampling gives exactly so many rows, each with its inclusion probability.
    drawn = rng.permutation(np.searchsorted(inclusion.cumsum(), rng.random() + np.arange(count)))
    rows = free[drawn]
    masked = _mask(case, rows, np.round(1000 / inclusion[drawn]).astype(int))
    ours = {
        NAME: [_name(case, f"c{row}-{mask:x}") for row, mask in zip(rows, masked, strict=True)],
        ANSWER: "",
        "row": [str(name) for name in problem.table.index[rows]],
    }
    return list_rows(problem, rows, ours).drop(columns="label").reset_index(drop=True)


def with_checks(task: Task, case: Case, answers: pd.Series, file: str) -> Task:
    """The task with the true labels of a sheet that ``case`` drew. They settle their rows."""
    problem, stems = task.problem, [name.rpartition("-")[0] for name in answers.index]
    if strange := [
        n for n, stem in zip(answers.index, stems, strict=True) if n != _name(case, stem)
    ]:
        raise ValueError(
            f"{file} names rows that this repair did not draw: {listing(strange, 5)}. Give the "
            f"sheet to the repair that wrote it, with the column {NAME!r} as it was."
        )
    if answers.empty or answers.index.has_duplicates:
        twice = listing(answers.index[answers.index.duplicated()], 5)
        fault = f"lists {twice} twice" if len(answers) else f"has nothing under {ANSWER!r}"
        raise ValueError(f"{file} {fault}. Give each checked row its true label, once.")
    parts = (stem[1:].split("-") for stem in stems)
    rows, masked = np.array([(int(row), int(mask, 16)) for row, mask in parts]).T
    weights = _mask(case, rows, masked) / 1000
    checked = np.full(len(problem), -1) if problem.checked is None else problem.checked.copy()
    checked[rows] = read_checked(answers.set_axis(problem.table.index[rows]), problem.labels)
    problem = replace(problem, checked=checked, check_weights=_pooled(problem, rows, weights))
    task.target.check(problem)
    return replace(task, problem=problem)


def _inclusion(scores: Floats, count: int) -> Floats:
    """Neyman's allocation, which favours the labels most in doubt, mixed with a uniform one."""
    doubt = np.sqrt(scores * (1 - scores))
    sizes = UNIFORM_SHARE + (1 - UNIFORM_SHARE) * doubt / (doubt.mean() or 1)
    scale = brentq(lambda by: np.minimum(by * sizes, 1).sum() - count, 0, 1 / UNIFORM_SHARE)
    return np.asarray(np.minimum(scale * sizes, 1))


def _pooled(problem: Problem, rows: Ints, weights: Floats) -> Floats:
    """How many rows each checked row stands for, once ``rows`` join the earlier ones.

    The earlier sample estimates a total alone. So does the new one, with the earlier rows
    standing for themselves. The two estimates count by their sizes.
    """
    earlier = problem.is_checked & (problem.weights > 0)
    first, second = np.zeros(len(problem)), 1.0 * earlier
    first[earlier] = problem.verified.weights[earlier] / problem.weights[earlier]
    second[rows] = weights * np.sum(~earlier & (problem.weights > 0)) / weights.sum()
    return np.asarray(np.average([first, second], axis=0, weights=[earlier.sum(), len(rows)]))


def _mask(case: Case, rows: Ints, numbers: Ints) -> Ints:
    """Hide or recover a number for each row. Its weight would tell the checker its label."""
    return np.asarray(numbers ^ [int(_digest(case, row)[:8], 16) for row in rows])


def _name(case: Case, stem: str) -> str:
    """A row's position and sampling weight, and a check that ties both to this table."""
    return f"{stem}-{_digest(case, stem)[:6]}"


def _digest(case: Case, text: object) -> str:
    return hashlib.sha256(f"{case.record['sha256']} {text}".encode()).hexdigest()
