"""Whose rows were changed, and whose decisions turned."""

from __future__ import annotations

import pandas as pd

from .._tables.problem import Edits, Problem
from .by_group import ByGroup
from .listing import group_words, label_words
from .measures import Measurement


def changes_by_group_and_label(problem: Problem, edits: Edits) -> pd.DataFrame:
    """A row for each group and recorded label. ``share`` is of its weight, relabelled or lost."""
    labels, weights = problem.labels, problem.weights
    rows = pd.DataFrame(
        {
            "rows": 1,
            "changed": edits.changed(problem).astype(int),
            "weight_before": weights,
            "weight_after": weights * edits.factors * (edits.codes == labels.codes),
        }
    )
    changes = rows.groupby([problem.groups.codes, labels.codes]).sum()
    groups, classes = (changes.index.get_level_values(level) for level in (0, 1))
    changes.index = pd.MultiIndex.from_arrays(
        [group_words(problem)[groups], label_words(labels)[classes]], names=["group", "label"]
    )
    kept = changes["weight_after"] / changes["weight_before"]
    changes.insert(2, "share", (1 - kept).clip(lower=0).fillna(0.0))
    return changes


def gains_and_losses(before: Measurement, after: Measurement) -> pd.DataFrame:
    """The share of each group whose decision turned favourable, and unfavourable."""
    old, new, roster = before.scores.decisions, after.scores.decisions, before.roster
    turns = {"gained": new & ~old, "lost": old & ~new}
    shares = {name: before.shares().rates(rows).values[0, :, 0] for name, rows in turns.items()}
    table = pd.DataFrame({"rows": before.counts.round().astype(int), **shares})[: len(roster.names)]
    table["reference"] = [role == "reference" for role in ByGroup(before).roles]
    return table.set_axis(pd.Index(roster.names, name="group"))
