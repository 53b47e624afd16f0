"""Whose rows were changed, and whose decisions turned."""

from __future__ import annotations

import pandas as pd

from .._tables.problem import Edits, Problem
from .._utils.intervals import proportion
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
    old, new = before.predictions.decisions, after.predictions.decisions
    weights, reference = before.problem.weights, before.reference()
    found = [
        {
            "rows": len(rows),
            "gained": proportion(new[rows] & ~old[rows], weights[rows]).value,
            "lost": proportion(old[rows] & ~new[rows], weights[rows]).value,
            "reference": group in reference,
        }
        for group, rows in enumerate(before.members)
    ]
    return pd.DataFrame(found, pd.Index(before.problem.groups.names, name="group"))
