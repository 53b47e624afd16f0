"""Turn a repair's rows into changes to the user's file."""

from __future__ import annotations

import pandas as pd

from .._files import Changes
from .._tables.columns import fold, is_text
from .._tables.errors import Remedy, TableError
from .._tables.roles import RoleTable
from .source import Source


def check_weight_column(source: Source, name: str) -> None:
    if not name.strip() or fold(name) in map(fold, source.file.cells):
        raise TableError(
            f"The new weights cannot be named {name!r}, which is taken or blank.",
            Remedy("name them otherwise", "weight_column", f"repaired_{name.strip() or 'weight'}"),
        )


def changes_for(
    action: str, rows: pd.DataFrame, source: Source, table: RoleTable, weight_column: str
) -> Changes:
    """``rows`` is a Repair's. A row that took no part stays as it is, with a weight of 1."""
    # Under any action, a checked row may get its true label.
    labels = rows["label"][rows["label"] != table.labels]
    donors = {label: _donor(label, source, table) for label in labels.unique()}
    weights = rows["weight"].reindex(source.file.cells.index, fill_value=1.0)
    return Changes(
        rows.index[rows["changed"] & (rows["weight"] == 0) & (action == "remove")],
        source.label,
        labels.map(donors).to_dict(),
        weights.rename(weight_column) if action == "reweight" else None,
    )


def _donor(label: object, source: Source, table: RoleTable) -> int:
    """A row with this label in its commonest spelling; past a threshold, with the nearest value."""
    has_label = table.labels == label
    outcomes = table.outcome[has_label]
    if not is_text(outcomes) and outcomes.nunique() > 1:
        distances = (outcomes - table.outcome[~has_label].median()).abs()
        outcomes = outcomes[distances == distances.min()]
    cells = source.file.cells.loc[outcomes.index, source.label]
    return int(cells.index[cells == cells.value_counts().idxmax()][0])
