"""Let a saved model take the file as pandas reads it, and not only as we do."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from .._utils.alerts import warn
from .._utils.checks import listing
from ..exceptions import DataWarning
from .source import Source


def as_pandas_tells_apart(features: pd.DataFrame, source: Source) -> pd.DataFrame:
    """pandas reads a level such as ``None`` as a blank, so beside real blanks it must be one."""
    theirs, features = _read_by_pandas(source, features)[0], features.copy()
    for name, column in features.items():
        if (lost := column[theirs[name].isna()]).nunique(dropna=False) > 1:
            features[name] = column.mask(theirs[name].isna())
            levels = listing(lost.dropna().unique())
            warn(DataWarning(f"The saved model takes {levels} in {name!r} as blank, like pandas."))
    return features


def for_pandas(model: Any, features: pd.DataFrame, source: Source) -> Any:
    """``model``, behind steps that turn pandas' reading into ``features``, where the two differ.

    The steps are methods of a DataFrame, so the pickle does not need this package.
    """
    theirs, names = _read_by_pandas(source, features)
    cells, marks, types = {}, {}, {}
    for name in features.columns:
        ours = features[name]
        if is_number := ours.dtype.kind in "iuf":
            rows = ours.isna() & theirs[name].notna()
            if theirs[name].dtype.kind not in "iuf":
                signs = {source.cells.thousands: "", source.cells.point: "."}
                marks[name] = {re.escape(sign): plain for sign, plain in signs.items() if sign}
        else:
            read, meant = theirs[name].astype(object), ours.astype(object)
            rows = (read != meant) & (read.notna() | meant.notna())
        spellings = dict(zip(theirs[name][rows].tolist(), ours[rows].tolist(), strict=True))
        # Other readers, ``audit --fitted`` among them, keep a level that was made a blank.
        typed = source.file.cells.loc[ours.index[ours.isna()], name].dropna()
        spellings |= dict.fromkeys(typed[~source.cells.is_blank(typed)], np.nan)
        if spellings:
            cells[name] = spellings
        if name in cells or name in marks:
            types[name] = float if is_number else ours.dtype
    if not types and not names:
        return model
    calls: dict[str, tuple[Any, Any]] = {
        "names": (pd.DataFrame.rename, {"columns": names}),
        "columns": (pd.DataFrame.filter, {"items": list(features)}),
        "any_type": (pd.DataFrame.astype, {"dtype": dict.fromkeys(types, object)}),
        "cells": (pd.DataFrame.replace, cells and {"to_replace": cells}),
        "marks": (pd.DataFrame.replace, marks and {"to_replace": marks, "regex": True}),
        "types": (pd.DataFrame.astype, {"dtype": types}),
    }
    steps = [(name, FunctionTransformer(f, kw_args=how)) for name, (f, how) in calls.items() if how]
    return Pipeline([*steps, ("model", model)])


def _read_by_pandas(source: Source, features: pd.DataFrame) -> tuple[pd.DataFrame, dict[Any, Any]]:
    """The same cells under our names, and our name for each column that pandas calls otherwise."""
    frame = source.file.as_pandas()
    names = dict(zip(frame, source.file.cells, strict=True))
    renamed = {their: our for their, our in names.items() if their != our and our in features}
    return frame.rename(columns=names).loc[features.index, list(features)], renamed
