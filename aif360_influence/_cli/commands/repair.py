"""``repair``: edit a file's rows for a model, say what that achieved, and write the results."""

from __future__ import annotations

import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..._estimators.policy import content_of
from ..._estimators.repair import carry_out
from ..._estimators.result import Repair, case_of
from ..._estimators.validation import check_labels, needs_labels
from ..._explain.review import check_replaceable, make_sheet, read_answers
from ..._files import Changes, check_output, edited, format_of, sheet_content
from ..._files.table_file import among
from ..._measures.text import amount, percent
from ..._search.options import Options
from ..._search.run import prepare
from ..._search.task import Task
from ..._storage import pickled
from ..._tables.columns import fold, is_text
from ..._tables.errors import Remedy, TableError
from ..._tables.reading import read_like
from ..._utils.checks import listing
from ...exceptions import RepairWarning
from ..checks import target_of
from ..console import Status, progress, say, write_all
from ..models import as_pandas_tells_apart, explaining_failures, for_pandas, model_named
from ..options import settings
from ..source import Rows, Source, open_source

_LONGEST_ID = 100


def run(options: Namespace) -> Status:
    chosen, source = model_named(options.model, amount=bool(options.amount)), open_source(options)
    _check_outputs(source, chosen.model)
    # Flips are what a model does with the protected columns, so it must see them.
    blind = not target_of(options).needs_twins if options.blind is None else options.blind
    names = source.features(blind=blind)
    table = source.read(names, own_model=chosen.is_own)
    if options.save_model:
        table = replace(table, features=as_pandas_tells_apart(table.features, source))
    problem, model = source.problem(table), chosen.for_table(table.features)
    task = prepare(problem, Options(**settings(options, Options, model=model)))
    others = {}
    if options.validate:
        own: dict[str, Any] = {"file": options.validate, "ignore": [], "checked": None}
        other = open_source(Namespace(**vars(options) | own | {"label": None}))
        # Outcomes may not yet be known.
        labels = among(other.table.columns, [source.label])[:1]
        other = replace(other, roles=other.roles | {"label": labels})
        others = other.arguments(
            other.read(names, own_model=chosen.is_own, trains=needs_labels(task))
        )
        # A mistake in them comes to light before the search.
        check_labels(task, read_like(problem, **others))

    with explaining_failures(options.model if chosen.is_own else None, table.features):
        result = with_file_record(_reviewed(task, options.review), source, "label")
    progress(options, "Measuring on held-out rows")
    summary = result.summary()
    validation = result.validate(**others) if others else None
    files = _files(result, source, table)
    say(summary)
    if result.rows["changed"].any():
        say(f"\nThe edits, by group{'' if options.amount else ' and recorded label'}:")
        say_changes(result, options)
    if validation:
        say(f"\nOn {options.validate}:\n{validation.summary()}")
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
    check_weight_column(source)
    if path := options.save or options.save_model:
        pickled(model, path)


def check_weight_column(source: Source) -> None:
    options, name = source.options, _weight_column(source.options)
    if options.output and name is not None and fold(name) in ("", *map(fold, source.file.cells)):
        raise TableError(
            f"The new weights cannot be named {name!r}, which is taken or blank.",
            Remedy("name them otherwise", "weight_column", f"repaired_{name.strip() or 'weight'}"),
        )


def _weight_column(options: Namespace) -> str | None:
    """The column that the output gains, if the edits are weights."""
    return options.weight_column if options.action == "reweight" else None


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
        files[path] = edited(source.file, changes_for(result.rows, source, table), Path(path))
    if path := options.report:
        files[path] = report_page(result, source)
    for path, check in (options.review_sheet, None), (options.check_sheet, options.check_rows):
        if path:
            check_replaceable(path)  # It may have been filled in during the search.
            files[path] = review_sheet(result, source, Path(path), check)
    if path := options.save:
        files[path] = pickled(result, path)
    if path := options.save_policy:
        files[path] = content_of(result.policy)
    if path := options.save_model:
        files[path] = pickled(for_pandas(result.model, table.features, source), path)
    return files


def with_file_record(result: Repair, source: Source, blank: str) -> Repair:
    """Rows of the file took no part if they had a ``blank`` one of these."""
    case = case_of(result)
    read = {"file": source.record(), **source.skipped(len(case.task.problem), blank)}
    return Repair(replace(case, record=case.record | read))


def changes_for(rows: pd.DataFrame, source: Source, table: Rows) -> Changes:
    """A row that took no part stays as it is, with a weight of 1."""
    if source.options.amount:
        new = rows["label"][rows["changed"]].items()
        amounts = {row: int(each) if each % 1 == 0 else each for row, each in new}
        return Changes(label=source.label, amounts=amounts)
    name = _weight_column(source.options)
    # Under any action, a checked row may get its true label.
    labels = rows["label"][rows["label"] != table.labels]
    # A part of a folder may have no row to take a label from.
    absent = [label for label in labels.unique() if not (table.labels == label).any()]
    if absent and (source.options.favorable or format_of(source.options.file) != "parquet"):
        raise TableError(f"No row has the label {listing(absent)} to copy. Give rows of each.")
    donors = {label: -k for k, label in enumerate(absent, 1)}
    donors |= {each: _donor(each, source, table) for each in labels.unique() if each not in absent}
    weights = rows["weight"].reindex(source.file.cells.index, fill_value=1.0)
    return Changes(
        rows.index[rows["changed"] & (rows["weight"] == 0) & (name is None)],
        source.label,
        dict(zip(labels.index, labels.map(donors), strict=True)),
        None if name is None else weights.rename(name),
        absent,
    )


def _donor(label: object, source: Source, table: Rows) -> int:
    """A row with this label in its commonest spelling; past a threshold, with the nearest value."""
    has_label, outcome = table.labels == label, table.columns[source.label]
    if not is_text(outcome):
        distances = (outcome - outcome[~has_label].median()).abs()
        has_label &= distances == distances[has_label].min()
    cells = source.file.cells.loc[outcome.index[has_label], source.label]
    return int(cells.index[cells == cells.value_counts().idxmax()][0])


def report_page(result: Repair, source: Source, metadata: dict[str, Any] | None = None) -> bytes:
    from ..._report.repair_page import repair_page

    options = source.options
    progress(options, "Preparing the report")
    title = f"Training data review: {Path(options.file).name}"
    return repair_page(
        result,
        title,
        source.file.cells,
        cells=options.cells,
        thorough=options.thorough,
        metadata=metadata,
    )


def review_sheet(result: Repair, source: Source, path: Path, check: int | None) -> bytes:
    """A reviewer needs the IDs that the model was told to ignore."""
    sheet = make_sheet(case_of(result), check)
    for name in reversed(source.roles["ignore"]):
        column = source.file.cells[name]
        if name not in sheet and _is_id(column):
            ids = column.loc[sheet["row"].astype(int)].to_numpy()
            sheet.insert(list(sheet).index("row") + 1, name, ids)
    return sheet_content(sheet, path)


def _is_id(column: pd.Series) -> bool:
    text = column.map(str)
    short = text.str.len().max() <= _LONGEST_ID and text.map(str.isprintable).all()
    return bool(short and 2 * text.nunique() > len(text))


def say_changes(result: Repair, options: Namespace) -> None:
    """How the edits fall on each group and label."""
    for row in result.changes.reset_index().to_dict("records"):
        if options.amount:
            done = f"mean {amount(row['mean_before'])} to {amount(row['mean_after'])}"
            say(f"  {row['group']}: {row['raised']:,} raised, {row['lowered']:,} lowered; {done}")
            continue
        done = f"{row['changed']:,} of {row['rows']:,} ({percent(row['share'])})"
        if _weight_column(options) is not None:
            done = f"weight {row['weight_before']:,.0f} to {row['weight_after']:,.0f}"
        say(f"  {row['group']} / {row['label']}: {done}")
