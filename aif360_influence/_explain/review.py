"""Let a reviewer settle edits or check labels, and set up the search for what is still needed."""

from __future__ import annotations

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._files import read_sheet
from .._measures.listing import label_words, list_rows
from .._search.run import run
from .._search.task import Task
from .._tables.alignment import as_mask
from .._tables.errors import TableError
from .._utils.alerts import warn
from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import listing
from ..exceptions import RepairWarning
from .case import Case
from .check_sheet import ANSWER, NAME, make_check_sheet, with_checks
from .record import make_record
from .trade_off import TradeOff
from .wording import warn_of_concerns

_CONFIRMS, _REJECTS = ("confirm", "confirmed", "yes"), ("reject", "rejected", "no")
# For each kind of sheet, the column that names a row, and the one that a person fills in.
_COLUMNS = {"edit": "verdict", NAME: ANSWER}


def reviewed(case: Case, confirm: Any, reject: Any, sheet: str | os.PathLike[str] | None) -> Case:
    """Search again. What is known of the input's file still holds."""
    task = _task(case, confirm, reject, sheet)
    of_file = {k: v for k, v in case.record.items() if k in ("file", "skipped_rows", "skipped_for")}
    again = Case(task, run(task), of_file | make_record(task))
    if case.searched:
        return TradeOff.of(again).like(case)
    warn_of_concerns(again)
    return again


def _task(case: Case, confirm: Any, reject: Any, sheet: str | os.PathLike[str] | None) -> Task:
    """The task again, with these verdicts or checks. Earlier ones on other rows stand."""
    confirm, reject = _marked(case, "confirm", confirm), _marked(case, "reject", reject)
    if sheet is None:
        return _settling(case, confirm, reject)
    answers, file = read_answers(sheet), repr(os.fspath(sheet))
    if ANSWER in answers:
        labels = answers.set_index(NAME)[ANSWER]
        return with_checks(_settling(case, confirm, reject), case, labels, file)
    confirmed, rejected = _verdicts(case, answers, file)
    return _settling(case, confirm | confirmed, reject | rejected)


def _settling(case: Case, confirm: Mask, reject: Mask) -> Task:
    problem = case.task.problem
    if len(both := np.flatnonzero(confirm & reject)):
        raise ValueError(
            f"Some rows are both confirmed and rejected: {listing(problem.table.index[both], 5)}. "
            "Give each row one verdict."
        )
    if len(idle := np.flatnonzero(confirm & ~case.changed)):
        message = (
            f"{len(idle):,} confirmed row(s) have no edit to confirm, so that verdict is ignored: "
            f"{listing(problem.table.index[idle], 5)}. To correct a label that the repair did "
            "not change, change it in y and repair again."
        )
        warn(RepairWarning(message))
    confirm = confirm & case.changed
    proposed = np.where(problem.candidates, case.outcome.edit_sizes, _settled(case))
    edit_sizes = np.where(confirm, proposed, np.where(reject, 0.0, _settled(case)))
    editable = problem.editable & ~confirm & ~reject
    rejected = reject if problem.rejected is None else reject | (problem.rejected & ~confirm)
    problem = replace(problem, editable=editable, confirmed=edit_sizes, rejected=rejected)
    return replace(case.task, problem=problem, options=case.searched or case.task.options)


def _marked(case: Case, name: str, mask: Any) -> Mask:
    index = case.task.problem.table.index
    return np.zeros(len(index), bool) if mask is None else as_mask(mask, name, len(index), index)


def make_sheet(case: Case, check: int | None = None) -> pd.DataFrame:
    """A row for each edit, the most to blame first, or else so many rows to ``check``."""
    if check is not None:
        return make_check_sheet(case, check)
    problem, scores = case.task.problem, case.outcome.scores
    rows = np.flatnonzero(case.changed)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    if not len(rows):
        warn(RepairWarning("No row was changed, so the sheet has no edit to review."))
    ours = {
        "edit": _names(case, rows),
        "verdict": np.where(_settled(case)[rows] != 0, "confirm", ""),
        "row": [str(name) for name in problem.table.index[rows]],
        "proposal": _proposals(case, rows),
        # The heading is the one place that survives sorting and copying.
        case.task.target.score: scores[rows],
    }
    return list_rows(problem, rows, ours).reset_index(drop=True)


def check_replaceable(path: str | os.PathLike[str]) -> None:
    """A reviewer's work is never written over, even in a sheet that we cannot read."""
    if not Path(path).is_file() or not Path(path).stat().st_size:
        return
    file, remedy = repr(os.fspath(path)), "Give the new sheet another name, or delete that file."
    try:
        count = len(read_answers(path))
    except TableError as error:
        raise ValueError(
            f"{file} cannot be read as a review sheet, and may hold verdicts. {remedy}"
        ) from error
    if count:
        raise ValueError(f"{file} holds {count:,} answer(s), which would be lost. {remedy}")


def read_answers(path: str | os.PathLike[str]) -> pd.DataFrame:
    """The rows that a person filled in, as text: what each is called, and the answer."""
    sheet = read_sheet(path)
    for columns in map(list, _COLUMNS.items()):
        if set(columns) <= set(sheet):
            answers = sheet[columns].map(lambda cell: str(cell).strip())
            return answers[answers[columns[1]] != ""]
    raise TableError(
        f"{os.fspath(path)!r} needs the columns 'edit' and 'verdict', or {NAME!r} and {ANSWER!r}, "
        f"in its first row, and has {listing(sheet.columns, 5)}. Put them back."
    )


def _verdicts(case: Case, sheet: pd.DataFrame, file: str) -> tuple[Mask, Mask]:
    words = sheet["verdict"].map(str.lower)
    if len(unknown := sheet["verdict"][~words.isin([*_CONFIRMS, *_REJECTS])]):
        raise ValueError(
            f"{file} has the verdict {listing(unknown.unique(), 5)}, in row "
            f"{listing(unknown.index, 5)}. Write confirm or reject, or leave the cell empty."
        )
    rows = np.flatnonzero(case.changed)
    found = pd.Index(_names(case, rows)).get_indexer(pd.Index(sheet["edit"]))
    if len(strange := sheet["edit"][found < 0]):
        raise ValueError(
            f"{file} names edits that this repair did not propose: {listing(strange, 5)}. Give "
            "the sheet that it wrote, with the column 'edit' as it was."
        )
    everyone = np.arange(len(case.changed))
    confirm, reject = (rows[found[words.isin(side)]] for side in (_CONFIRMS, _REJECTS))
    return np.isin(everyone, confirm), np.isin(everyone, reject)


def _settled(case: Case) -> Floats:
    confirmed = case.task.problem.confirmed
    return np.zeros(len(case.changed)) if confirmed is None else confirmed


def _proposals(case: Case, rows: Ints) -> list[str]:
    edits, labels = case.edits.take(rows), case.task.problem.labels
    proposals, words = [], label_words(labels)
    for row, code, factor in zip(rows, edits.codes, edits.factors, strict=True):
        if code != labels.codes[row]:
            proposals.append(f"relabel as {words[code]}")
        else:
            proposals.append(f"multiply weight by {factor:.3g}" if factor else "remove")
    return proposals


def _names(case: Case, rows: Ints) -> list[str]:
    """A row's position, and a check that ties a verdict to this table and this very proposal."""
    checks = (
        hashlib.sha256(f"{case.record['sha256']} {row} {proposal}".encode()).hexdigest()[:6]
        for row, proposal in zip(rows, _proposals(case, rows), strict=True)
    )
    return [f"e{row}-{check}" for row, check in zip(rows, checks, strict=True)]
