"""Parts of the tables in which the pruner and the metric list rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._utils.arrays import Mask


def label_names(favorable: Mask) -> NDArray[Any]:
    return np.array(["unfavorable", "favorable"], dtype=object)[favorable.astype(int)]


def summarise_removal(groups: NDArray[Any], favorable: Mask, kept: Mask) -> pd.DataFrame:
    """What each group lost of each label."""
    rows = pd.DataFrame({"group": groups, "label": label_names(favorable), "gone": ~kept})
    gone = rows.groupby(["group", "label"])["gone"]
    return gone.agg(rows="size", removed="sum", share="mean").reset_index()


def with_columns(table: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """``table`` with our columns added; a feature of the same name gives way, and is kept."""
    renamed = table.rename(columns={name: f"{name} (feature)" for name in columns})
    return pd.concat([renamed, pd.DataFrame(dict(columns), index=table.index)], axis=1)
