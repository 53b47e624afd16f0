"""Checks on options, values and sizes. Each error names the value and the remedy."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from .arrays import Floats, blocks, rows_per_block

MAX_ROWS = 5_000_000
MAX_FEATURES = 2_000
MAX_VALUES = 250_000_000
MAX_WEIGHTS = 1_000_000
BY_POLICY = (
    "Use a sample of the rows: the policy of its repair then edits them all, by policy.apply or, "
    "for a folder of Parquet parts, by repair --save-policy and the command apply"
)


def listing(values: Iterable[object], most: int = 40) -> str:
    """Values as they are quoted in a message, cut short when there are many."""
    items = [repr(value.item() if isinstance(value, np.generic) else value) for value in values]
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    value = value.item() if isinstance(value, np.generic) else value
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise ValueError(f"{name}={value!r} is not known. Choose from {listing(choices)}.")


def check_number(
    name: str, value: Any, low: float = 0, high: float = math.inf, *, above: bool = False
) -> None:
    """Require a finite number from ``low`` (excluded when ``above``) to ``high``."""
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not is_number or not low <= value <= high or (above and value == low):
        wanted = f"above {low:g}" if above else f"of at least {low:g}"
        wanted += f" and at most {high:g}" if math.isfinite(high) else ""
        raise ValueError(f"{name}={value!r} is out of range. Give a number {wanted}.")


def check_count(name: str, value: Any, low: int = 1) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < low:
        raise ValueError(f"{name}={value!r} is out of range. Give a whole number of {low} or more.")


def check_seed(seed: Any) -> None:
    if seed is not None:
        check_count("seed", seed, low=0)


class TooLongError(ValueError):
    """A table has too many rows to be held in memory."""


def check_size(rows: int, features: int) -> None:
    """Refuse a table past the limits, from its shape alone."""
    for size, limit, unit, remedy in (
        (rows, MAX_ROWS, "rows", BY_POLICY),
        (features, MAX_FEATURES, "features", "Drop columns or merge rare categories"),
        (
            rows * features,
            MAX_VALUES,
            "values (rows times features)",
            f"Use fewer columns. {BY_POLICY}",
        ),
    ):
        if size > limit:
            kind = TooLongError if unit == "rows" else ValueError
            raise kind(f"The data has {size:,} {unit}; the limit is {limit:,}. {remedy}.")


def check_network_size(weights: int) -> None:
    if weights > MAX_WEIGHTS:
        raise ValueError(
            f"The network has {weights:,} weights; the limit is {MAX_WEIGHTS:,}. "
            "Use smaller layers."
        )


def check_finite(values: Floats, what: str, names: Sequence[str] | None = None) -> None:
    table = values[:, None] if values.ndim == 1 else values
    for rows in blocks(len(table), rows_per_block(table.shape[1])):
        finite = np.isfinite(table[rows])
        if not finite.all():
            row, column = np.argwhere(~finite)[0] + (rows.start, 0)
            place = f", column {names[column]!r}" if names else ""
            value = "NaN" if np.isnan(table[row, column]) else table[row, column]
            raise ValueError(
                f"Found {value} in {what} at row {row}{place}. Fill it in or drop the row."
            )


def as_weights(weights: Any, rows: int, what: str = "sample_weight") -> Floats:
    """One finite, non-negative weight per row; ones for ``None``."""
    if weights is None:
        return np.ones(rows)
    values = np.asarray(weights, dtype=np.float64)
    if values.shape != (rows,):
        raise ValueError(f"{what} has shape {values.shape}. Give one weight per row: ({rows},).")
    check_finite(values, what)
    if values.min() < 0:
        raise ValueError(
            f"{what} is {values.min():g} at row {values.argmin()}. Weights must be 0 or more."
        )
    if not values.any():
        raise ValueError(f"{what} is zero in every row. Give some rows a weight above zero.")
    return values
