"""``repair``: edit a file's rows for a model, and say what that achieved."""

from __future__ import annotations

import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..._estimators.repair import carry_out
from ..._estimators.result import Repair
from ..._estimators.storage import pickled
from ..._explain.review import check_replaceable, read_answers
from ..._files import check_output, edited
from ..._search.options import Options
from ..._search.run import prepare
from ..._search.task import Task
from ..._tables.columns import fold
from ..._tables.errors import Remedy, TableError
from ..._tables.reading import read_like
from ...exceptions import RepairWarning
from ..console import Status, in_flags, progress, say, say_lines, write_all
from ..models import explaining_failures, model_named
from ..options import settings
from ..results import changes_for, report_page, review_sheet, say_changes, with_file_record
from ..saved_model import as_pandas_tells_apart, for_pandas
from ..source import Rows, Source, open_source


def run(options: Namespace) -> Status:
    chosen, source = model_named(options.model), open_source(options)
    _check_outputs(source, chosen.model)
    # Flips are what a model does with the protected columns, so it must see them.
    blind = options.target != "flips" if options.blind is None else options.blind
    names = source.features(blind=blind)
    table = source.read(names, own_model=chosen.is_own)
    if options.save_model:
        table = replace(table, features=as_pandas_tells_apart(table.features, source))
    problem, model = source.problem(table), chosen.for_table(table.features)
    task = prepare(problem, Options(**settings(options, Options, model=model)))
    others = {}
    if options.validate:
        own: dict[str, Any] = {"file": options.validate, "ignore": [], "checked": None}
        other = open_source(Namespace(**vars(options) | own))
        others = other.arguments(other.read(names, own_model=chosen.is_own))
        read_like(problem, **others)  # A mistake in them comes to light before the search.

    with explaining_failures(options.model if chosen.is_own else None, table.features):
        result = with_file_record(_reviewed(task, options.review), source, "label")
    progress(options, "Measuring on held-out rows")
    summary = result.summary()
    validation = result.validate(**others) if others else None
    files = _files(result, source, table)
    say_lines(in_flags(summary))
    if result.rows["changed"].any():
        say_lines("\nThe edits, by group and recorded label:")
        say_changes(result)
    if validation:
        say_lines(f"\nOn {options.validate}:\n{in_flags(validation.summary())}")
    write_all(files)
    if not files:
        say("Nothing was written. To keep the edits, add -o FILE.")
    return Status.of(validation.verdict) if validation else Status.DONE


def _check_outputs(source: Source, model: Any) -> None:
    """Fail now, and not after the search."""
    options = source.options
    for path in filter(None, [options.review_sheet, options.check_sheet]):
        check_replaceable(path)
    for path in options.review:
        read_answers(path)
    if options.output:
        check_output(source.file, Path(options.output))
    name, adds = options.weight_column, options.output and options.action == "reweight"
    if adds and fold(name) in ("", *map(fold, source.file.cells)):
        raise TableError(
            f"The new weights cannot be named {name!r}, which is taken or blank.",
            Remedy("name them otherwise", "weight_column", f"repaired_{name.strip() or 'weight'}"),
        )
    if path := options.save or options.save_model:
        pickled(model, path)


def _reviewed(task: Task, sheets: list[str]) -> Repair:
    """Each sheet answers the repair before it, which the same seed makes again."""
    if not sheets:
        return carry_out(task)
    with warnings.catch_warnings(action="ignore", category=RepairWarning):
        earlier = _reviewed(task, sheets[:-1])
    return earlier.review(sheet=sheets[-1])


def _files(result: Repair, source: Source, table: Rows) -> dict[str, bytes]:
    options, files = source.options, {}
    if path := options.output:
        files[path] = edited(source.file, changes_for(result, source, table), Path(path))
    if path := options.report:
        files[path] = report_page(result, source)
    for path, check in (options.review_sheet, None), (options.check_sheet, options.check_rows):
        if path:
            check_replaceable(path)  # It may have been filled in during the search.
            files[path] = review_sheet(result, source, Path(path), check)
    if path := options.save:
        files[path] = pickled(result, path)
    if path := options.save_model:
        files[path] = pickled(for_pandas(result.model, table.features, source), path)
    return files
