"""What ``repair`` and ``prune`` make of a Repair: its record, report, review sheet and summary."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from .._estimators.result import Repair, case_of
from .._explain.review import make_sheet
from .._explain.text import percent
from .._files import sheet_content
from .console import progress, say
from .source import Source

_LONGEST_ID = 100


def with_file_record(result: Repair, source: Source, blank: str) -> Repair:
    """Rows of the file took no part if they had a ``blank`` one of these."""
    case = case_of(result)
    read = {"file": source.record(), **source.skipped(len(case.task.problem), blank)}
    return Repair(replace(case, record=case.record | read))


def report_page(
    result: Repair, source: Source, options: Namespace, metadata: dict[str, Any] | None = None
) -> bytes:
    from .._report.repair_page import repair_page

    progress(options, "Preparing the report")
    title = f"Training data review: {Path(options.file).name}"
    return repair_page(result, title, source.file.cells, cells=options.cells, metadata=metadata)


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
