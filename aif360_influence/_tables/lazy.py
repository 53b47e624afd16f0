"""Sum a lazy frame where it lives, into a small table of counts that is read like any other."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from .._types.scores import ApprovalRate, rates_in
from .._utils.checks import listing
from .errors import TableError

# The column of the summed table that says how many rows each stands for.
COUNTS = "rows summed"
# The first rows show about how many combinations of values there are, and more than this many
# cannot be groups and strata. Scores get as many bands as leave that many sums, within limits.
_FIRST_ROWS, _MOST_SUMS, _BANDS = 200_000, 100_000, (20, 1000)
# A band with more of the weight than this is divided again, as one wild score makes all the rest.
_HEAVIEST_BAND = 0.1


def is_lazy(X: Any) -> bool:
    return isinstance(nw.from_native(X, pass_through=True), nw.LazyFrame)


def shares_above(approval_rate: ApprovalRate, higher_is_better: bool) -> list[float]:
    """The share of the weight above each of an audit's cut-offs."""
    rates = [] if approval_rate is None else rates_in(approval_rate).tolist()
    return [rate if higher_is_better else 1 - rate for rate in rates]


def summed(
    X: Any,
    keys: Sequence[str],
    *,
    scores: str | None = None,
    weights: str | None = None,
    counts: str | None = None,
    edges: Sequence[float] = (),
    rates: Sequence[float] = (),
) -> pd.DataFrame:
    """Rows that agree in ``keys`` and in a narrow band of ``scores`` become one, with ``COUNTS``.

    No band crosses one of the ``edges``, or the cut-off that has one of the ``rates`` above it.
    So all that follows from those decisions is exact.
    """
    frame, keys = nw.from_native(X), list(dict.fromkeys(keys))
    types, numbers = frame.collect_schema(), list(filter(None, [scores, weights, counts]))
    if absent := [name for name in keys + numbers if name not in types]:
        raise TableError(f"The table has no column {listing(absent)}, but {listing(types, 60)}.")
    if text := [name for name in numbers if not types[name].is_numeric()]:
        raise TableError(f"Column {text[0]!r} is of the type {types[text[0]]}. Give numbers.")
    score, weight, count = (_number(name) for name in (scores, weights, counts))
    # Names of our own, which every engine takes and no column of the user's can clash with.
    own = {f"key{k}": name for k, name in enumerate(keys)}
    parts = {"n": count, "total": count * weight, "squares": count * weight * weight}
    by: dict[str, Any] = {key: nw.col(name) for key, name in own.items()}
    by |= {"weighs": weight > 0} if weights else {}
    if weights or counts:
        by["valid"] = (weight >= 0) & (count >= 0) & (count == count.floor())
    sums = {name: nw.col(name).sum() for name in parts} if weights or counts else {}
    frame = frame.select(
        **by, **{k: parts[k] for k in sums}, **({"score": score} if scores else {})
    )
    kinds = len(_collected(frame.head(_FIRST_ROWS).select(*by).unique()))
    if kinds > _MOST_SUMS:
        raise TableError(
            f"The first rows already have {kinds:,} combinations of {listing(keys)}. Give columns "
            "that many rows share, and cut any amount into bands."
        )

    def grouped(band: Any = None) -> pd.DataFrame:
        rows, more = frame, sums or {"n": nw.len()}
        if band is not None:
            rows = frame.with_columns(band=band)
            more = more | {"low": nw.col("score").min(), "high": nw.col("score").max()}
        cells = _collected(rows.group_by(*by, *["band"] * (band is not None)).agg(**more))
        if "valid" in cells and not (cells["valid"].eq(True).fillna(False).all()):
            raise TableError(
                f"{listing(filter(None, [weights, counts]))} must hold a number from 0 up in every "
                "row, and a whole one for counts. Mend the other rows, or filter them out."
            )
        return cells if sums else cells.assign(total=cells["n"], squares=cells["n"])

    if scores is None:
        return _as_rows(grouped(), own, weights)
    kind = np.float32 if types[scores] == nw.Float32 else np.float64
    bands = int(np.clip(_MOST_SUMS // max(kinds, 1), *_BANDS))
    cells = _in_bands(frame, grouped, bands, [float(kind(each)) for each in edges], rates)
    return _as_rows(cells, own | {"score": scores}, weights).astype({scores: kind})


def _in_bands(
    frame: Any, grouped: Any, bands: int, edges: list[float], rates: Sequence[float]
) -> pd.DataFrame:
    """A band's number is a sum of rising steps, so that more steps only divide bands."""
    score = nw.col("score")
    finite = frame.filter(score.is_finite()).select(low=score.min(), high=score.max())
    steps = [side.cast(nw.Float64) for edge in edges for side in (score > edge, score >= edge)]
    spans = _collected(finite).to_numpy(float, na_value=0).tolist()
    while True:
        for low, high in spans:
            place = ((score - low) / (high - low or 1) * bands).clip(-1, bands + 1)
            steps.append(place.floor())
        # Some engines clip a blank to a number.
        cells = grouped(nw.when(~score.is_null()).then(reduce(add, steps)))
        found = cells.groupby("band").agg({"low": "min", "high": "max", "total": "sum", "n": "sum"})
        mass, reach = found["total"] / found["total"].sum(), 2 / max(found["n"].sum(), 1)
        above = (1 - mass.cumsum()).to_numpy()[:, None] - np.array(rates)
        is_cut = ((above < reach) & (above + mass.to_numpy()[:, None] > -reach)).any(axis=1)
        is_mixed = found["low"] < found["high"]
        spans = found[is_mixed & (is_cut | (mass > _HEAVIEST_BAND))][
            ["low", "high"]
        ].values.tolist()
        if not spans:
            middles = found["low"].mask(is_mixed, found["low"] / 2 + found["high"] / 2)
            return cells.assign(score=cells["band"].map(middles))


def _as_rows(cells: pd.DataFrame, names: dict[str, str], weights: str | None) -> pd.DataFrame:
    """People of unequal weights become two rows, one of them and the rest, with the same sums."""
    if (cells := cells[cells["n"] > 0].sort_values(list(names))).empty:
        raise TableError("The table has no rows. Give one with some.")
    table = cells[list(names)].rename(columns=names).assign(**{COUNTS: cells["n"].astype(int)})
    if weights:
        mean, others = cells["total"] / cells["n"], table[COUNTS] - 1
        spread = np.sqrt((cells["squares"] / cells["n"] - mean**2).clip(lower=0))
        one = table.assign(**{COUNTS: 1, weights: mean + spread * np.sqrt(others)})
        rest = table.assign(**{COUNTS: others, weights: (mean - spread / np.sqrt(others)).abs()})
        table = pd.concat([one, rest[others > 0]])
    return table.reset_index(drop=True)


def _number(name: str | None) -> Any:
    return nw.lit(1.0) if name is None else nw.col(name).cast(nw.Float64).fill_nan(None)


def _collected(frame: Any) -> pd.DataFrame:
    streaming = {"engine": "streaming"} if frame.implementation.is_polars() else {}
    found = frame.collect(**streaming)
    return pd.DataFrame({name: found[name].to_numpy() for name in found.columns}).infer_objects()
