"""What ``repair`` and ``prune`` make of a Repair: the edited file, the report, and the rest."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from .._estimators.result import Repair, case_of
from .._explain.review import make_sheet
from .._explain.text import percent
from .._files import Changes, sheet_content
from .._tables.columns import is_text
from .console import progress, say
from .source import Rows, Source

_LONGEST_ID = 100


def with_file_record(result: Repair, source: Source, blank: str) -> Repair:
    """Rows of the file took no part if they had a ``blank`` one of these."""
    case = case_of(result)
    read = {"file": source.record(), **source.skipped(len(case.task.problem), blank)}
    return Repair(replace(case, record=case.record | read))


def changes_for(result: Repair, source: Source, table: Rows) -> Changes:
    """A row that took no part stays as it is, with a weight of 1."""
    rows, action = result.rows, result.action
    # Under any action, a checked row may get its true label.
    labels = rows["label"][rows["label"] != table.labels]
    donors = {label: _donor(label, source, table) for label in labels.unique()}
    weights = rows["weight"].reindex(source.file.cells.index, fill_value=1.0)
    return Changes(
        rows.index[rows["changed"] & (rows["weight"] == 0) & (action == "remove")],
        source.label,
        dict(zip(labels.index, labels.map(donors), strict=True)),
        weights.rename(source.options.weight_column) if action == "reweight" else None,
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
    from .._report.repair_page import repair_page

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


def say_changes(result: Repair) -> None:
    """How the edits fall on each group and label."""
    for row in result.changes.reset_index().to_dict("records"):
        done = f"{row['changed']:,} of {row['rows']:,} ({percent(row['share'])})"
        if result.action == "reweight":
            done = f"weight {row['weight_before']:,.0f} to {row['weight_after']:,.0f}"
        say(f"  {row['group']} / {row['label']}: {done}")
