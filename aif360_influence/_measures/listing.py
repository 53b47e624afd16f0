"""Show training rows to a person."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._tables.problem import Labels, Problem
from .._utils.arrays import Ints


def group_words(problem: Problem) -> NDArray[Any]:
    """The name of each group. The code -1, of rows in no group, finds the last."""
    return np.array([*problem.groups.combinations, "no group"], object)


def label_words(labels: Labels) -> NDArray[Any]:
    """Each class as the user knows it. An AIF360 dataset holds only codes for that."""
    return np.array(labels.words, object) if labels.words else labels.classes


def list_rows(problem: Problem, rows: Ints, ours: Mapping[str, Any]) -> pd.DataFrame:
    """Our columns, each row's group and recorded label, and its cells, on ``X``'s index."""
    added = {
        **ours,
        "group": group_words(problem)[problem.groups.codes[rows]],
        "label": label_words(problem.labels)[problem.labels.codes[rows]],
    }
    cells = problem.table.take(rows).readable().reset_index(drop=True)
    # A spreadsheet's reader would not tell "Verdict" from "verdict".
    cells.columns = [f"{name} (feature)" if str(name).lower() in added else name for name in cells]
    return pd.concat([pd.DataFrame(added), cells], axis=1).set_axis(problem.table.index[rows])
