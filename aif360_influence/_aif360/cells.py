"""Count what each group-and-label cell lost."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._utils.arrays import Mask

HEAVY_LOSS = 0.25


def label_names(favorable: Mask) -> NDArray[Any]:
    return np.array(["unfavorable", "favorable"], dtype=object)[favorable.astype(int)]


def summarise_cells(groups: NDArray[Any], favorable: Mask, kept: Mask) -> pd.DataFrame:
    rows = pd.DataFrame({"group": groups, "label": label_names(favorable), "gone": ~kept})
    by_cell = rows.groupby(["group", "label"])["gone"]
    return by_cell.agg(rows="size", removed="sum", share="mean").reset_index()


def named_cells(
    partitions: Iterable[NDArray[Any]], favorable: Mask, kept: Mask, words: Mapping[str, str]
) -> pd.DataFrame:
    """The cells of each way of naming a row's group, with the labels in the user's ``words``."""
    tables = [summarise_cells(groups, favorable, kept) for groups in partitions]
    cells = pd.concat(tables, ignore_index=True)
    return cells.assign(label=cells["label"].map(words))


def warn_of_heavy_loss(cells: pd.DataFrame) -> None:
    worst = cells.iloc[int(cells["share"].argmax())]
    if worst["share"] > HEAVY_LOSS:
        warnings.warn(
            f"The cell ({worst['group']}, {worst['label']}) loses {worst['removed']} of its "
            f"{worst['rows']} rows ({worst['share']:.0%}), which is over a quarter. Review the "
            "removed rows, or allow fewer to go.",
            stacklevel=4,
        )


def level_partition(name: str, level_names: Iterable[Any], codes: NDArray[Any]) -> NDArray[Any]:
    return np.array([phrase(name, level) for level in level_names], dtype=object)[codes]


def is_same_partition(first: NDArray[Any], second: NDArray[Any]) -> bool:
    return np.array_equal(pd.factorize(first)[0], pd.factorize(second)[0])


def phrase(name: object, value: object) -> str:
    return f"{name}: {value:g}" if isinstance(value, float) else f"{name}: {value}"


def with_columns(table: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """``table`` with our columns added; a feature of the same name gives way, and is kept."""
    renamed = table.rename(columns={name: f"{name} (feature)" for name in columns})
    return pd.concat([renamed, pd.DataFrame(dict(columns), index=table.index)], axis=1)
