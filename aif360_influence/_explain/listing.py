"""Show training rows to a person."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._tables.problem import Problem
from .._utils.arrays import Ints


def list_rows(problem: Problem, rows: Ints, ours: Mapping[str, Any]) -> pd.DataFrame:
    """Our columns, each row's group and recorded label, and its cells, on ``X``'s index."""
    names = np.array([*problem.groups.names, "no group"], object)
    added = {
        **ours,
        "group": names[problem.groups.codes[rows]],
        "label": problem.labels.classes[problem.labels.codes[rows]],
    }
    cells = problem.table.take(rows).readable().reset_index(drop=True)
    # A spreadsheet's reader would not tell "Verdict" from "verdict".
    cells.columns = [f"{name} (feature)" if str(name).lower() in added else name for name in cells]
    return pd.concat([pd.DataFrame(added), cells], axis=1).set_axis(problem.table.index[rows])
