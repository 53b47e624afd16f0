"""The models of ``--model``, ``--fitted`` and ``--save-model``. Ours are plain scikit-learn."""

from __future__ import annotations

import inspect
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from .._files.table_file import as_spelt
from .._models.adapter import FittedModel, can_be_trained, predicts_amounts
from .._tables.errors import TableError
from .._tables.problem import Labels
from .._tables.table import Table
from .._utils.alerts import warn
from .._utils.checks import listing
from ..exceptions import DataWarning
from .source import Rows, Source

_NAMES = (
    "Choose mlp, logistic or trees. Or write module:name, for a classifier, or a function without "
    "arguments that returns one, in a module that is installed or in this folder."
)


@dataclass(frozen=True)
class ChosenModel:
    """``for_numbers`` treats numeric columns first, if we must encode the table for the model."""

    model: Any
    for_numbers: Any = None

    @property
    def is_own(self) -> bool:
        """Whether the user has set it up for this table."""
        return self.model is not None and self.for_numbers is None

    def for_table(self, features: pd.DataFrame) -> Any:
        if self.for_numbers is None:
            return self.model
        numbers = list(features.select_dtypes("number"))
        text = [name for name in features if name not in numbers]
        one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        parts = [("numbers", self.for_numbers, numbers), ("text", one_hot, text)]
        return Pipeline([("encoder", ColumnTransformer(parts)), ("classifier", self.model)])

    def for_encoded(self) -> Any:
        if isinstance(self.for_numbers, Pipeline):
            return make_pipeline(StandardScaler(), self.model)
        return self.model


def model_named(name: str | None, *, amount: bool = False) -> ChosenModel:
    if amount and name in (None, "trees"):
        return ChosenModel(HistGradientBoostingRegressor(), _filled())
    chosen = ChosenModel(Ridge(), _standardised()) if name == "linear" else _model_named(name)
    check_outcome(chosen.model, f"--model {name!r}", amount)
    return chosen


def check_outcome(model: Any, what: str, amount: bool) -> None:
    if amount and not predicts_amounts(model):
        raise ValueError(
            f"{what} predicts classes. For an amount, give a regressor, such as linear."
        )
    if not amount and predicts_amounts(model):
        raise ValueError(f"{what} predicts amounts. Give --amount COLUMN in place of --label.")


def _model_named(name: str | None) -> ChosenModel:
    if name is None or name == "mlp":
        return ChosenModel(None)
    if name == "trees":
        # These trees take blanks, but fail on a column that is all blank, as it may be in a fold.
        return ChosenModel(HistGradientBoostingClassifier(), _filled())
    if name == "logistic":
        return ChosenModel(LogisticRegression(max_iter=1000), _standardised())
    _import_from_working_folder()
    try:
        found = pkgutil.resolve_name(name)
        model = found() if inspect.isclass(found) or inspect.isroutine(found) else found
    except (ImportError, AttributeError, SyntaxError, ValueError, TypeError) as error:
        raise ValueError(f"--model {name!r} cannot be made ({error}). {_NAMES}") from None
    if not can_be_trained(model):
        raise ValueError(f"--model {name!r} is {model!r}, which cannot be trained. {_NAMES}")
    # A bare class cannot have been set up for this table's text and blanks.
    is_bare = inspect.isclass(found) and not found.__module__.startswith("aif360_influence")
    return ChosenModel(model, _standardised() if is_bare else None)


def load_fitted(path: str) -> Any:
    _import_from_working_folder()
    try:
        model = joblib.load(path)
    except Exception as error:  # Unpickling runs the file's own code, which may raise anything.
        raise ValueError(
            f"--fitted {path!r} cannot be opened ({error!r}). Give a file that pickle.dump or "
            "joblib.dump wrote, and install the libraries that the model was made with."
        ) from None
    if not hasattr(model, "predict"):
        raise ValueError(f"--fitted {path!r} holds a {type(model).__name__}. Save just the model.")
    return model


def rows_for_fitted(source: Source, model: Any, *, blind: bool) -> Rows:
    """The columns that the model names, if it does, with their text as the file spells it."""
    check_outcome(model, "The fitted model", bool(source.options.amount))
    cells, allowed = source.file.cells, source.features(blind=blind)
    wanted = [str(name) for name in getattr(model, "feature_names_in_", allowed)]
    names = as_spelt(wanted, allowed)
    if absent := [name for name in names if name not in allowed]:
        raise TableError(
            f"The fitted model takes {listing(absent)}, but the columns that it may be given are "
            f"{listing(allowed)}. Add them to the file, or leave out --ignore or --blind."
        )
    table = source.read(names, own_model=True, trains=False)
    features = table.features.copy()
    for name in names:
        column = features[name]
        if pd.api.types.infer_dtype(column) == "string":
            features[name] = cells.loc[column.index, name].where(column.notna()).infer_objects()
    return replace(table, features=features.set_axis(wanted, axis=1))


def in_classes_of(model: Any, table: Rows, source: Source, good: str | None) -> Rows:
    """A threshold says which outcomes are good, and not which of a fitted model's classes is.

    We code them 1, as ``--save-model`` does. The model's decisions must bear that out.
    """
    if table.favorable == source.options.favorable:
        if good is not None:
            raise ValueError("--favorable already names the class. Leave out --fitted-favorable.")
        return table
    classes = {str(each): each for each in np.asarray(getattr(model, "classes_", [0, 1])).tolist()}
    if len(classes) == 2 and good in classes:
        bad = next(each for name, each in classes.items() if name != good)
        labels = table.labels.map({1: classes[good], 0: bad})
        return replace(table, labels=labels, favorable=[classes[good]])
    if good is None and set(classes.values()) == {0, 1}:
        coding = Labels(np.arange(0), np.arange(2), np.array([False, True]))
        ones = FittedModel.of(model, coding, seed=0).decide(Table.read(table.features))
        known = table.labels.notna().to_numpy()
        if np.cov(ones[known], table.labels[known])[0, 1] > 0:
            return table
    raise ValueError(
        f"Which of the fitted model's classes, {listing(classes.values(), 6)}, is favourable? "
        f"--favorable {listing(source.options.favorable)} speaks only of the column "
        f"{source.label!r}. Add --fitted-favorable CLASS, with one of two classes."
    )


@contextmanager
def explaining_failures(name: str | None, features: pd.DataFrame) -> Iterator[None]:
    """The error of a user's own model seldom says what it was given. ``name`` is None for ours."""
    try:
        yield
    except (ValueError, TypeError, KeyError) as error:
        *_, (raiser, _) = traceback.walk_tb(error.__traceback__)
        if name is None or raiser.f_globals["__name__"].startswith("aif360_influence."):
            raise
        text = list(features.select_dtypes(exclude=["number", "bool"]))
        blank = list(features.columns[features.isna().any()])
        raise ValueError(
            f"The model {name!r} failed with {error!r}. It is given the columns "
            f"{listing(features)}, with text in {listing(text) or 'none'} and blanks in "
            f"{listing(blank) or 'none'}. Put it in a Pipeline that takes them."
        ) from error


def _filled() -> SimpleImputer:
    return SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)


def _standardised() -> Pipeline:
    return make_pipeline(_filled(), StandardScaler())


def _import_from_working_folder() -> None:
    """``python -m`` looks there, and an installed command does not. Libraries still come first."""
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)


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
