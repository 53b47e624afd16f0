"""Ask a model that the user has trained for its decisions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from .._tables.alignment import column_beside
from .._tables.frames import has_names, lined_up
from .._tables.problem import Labels, Problem
from .._tables.table import Table
from .._types import Scores
from .._utils.arrays import Floats, Mask
from .._utils.checks import listing


@dataclass(frozen=True)
class FittedModel:
    model: Any
    labels: Labels

    def __post_init__(self) -> None:
        if not hasattr(self.model, "predict"):
            raise TypeError(f"model={self.model!r} has no predict. Give a fitted classifier.")

    def decide(self, table: Table) -> Mask:
        predicted = np.ravel(self.model.predict(self._input(table)))
        return self._favored(predicted)

    def logits(self, table: Table) -> Floats:
        """Only their order is used, so probabilities serve."""
        if hasattr(self.model, "predict_proba"):
            favored = self._favored(getattr(self.model, "classes_", self.labels.classes))
            return np.asarray(self.model.predict_proba(self._input(table))) @ favored
        return self.decide(table) * 1.0

    def _input(self, table: Table) -> Any:
        """The columns that the model names, in its order. LightGBM would take them by position."""
        names = [str(name) for name in getattr(self.model, "feature_names_in_", ())]
        # LightGBM makes up names for an array's columns, and writes "_" for a space.
        if not names or names[0] == "Column_0" or not has_names(table.given):
            return table.given
        own = table.schema.columns
        spelling = {name.replace(" ", "_"): name for name in own} | {name: name for name in own}
        return lined_up(table.given, [spelling.get(name, name) for name in names])

    def _favored(self, classes: Any) -> Mask:
        return _favored(classes, self.labels, f"{type(self.model).__name__} predicts")


def given_decisions(decisions: Any, problem: Problem) -> Scores:
    column = column_beside(decisions, "decisions", len(problem), problem.table.index)
    favorable = _favored(column.to_numpy(), problem.labels, "decisions holds")
    return Scores(1.0 * favorable, favorable)


def is_fitted(model: Any) -> bool:
    if model is None:
        return False
    if not isinstance(model, BaseEstimator):
        raise TypeError(
            f"A {type(model).__name__} does not say whether it has been trained. Give fitted=True "
            "to audit it as it is, or fitted=False to train copies of it out of fold."
        )
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def _favored(classes: Any, labels: Labels, subject: str) -> Mask:
    known = np.isin(classes, labels.classes)
    if not known.all():
        raise ValueError(
            f"{subject} {listing(pd.unique(np.asarray(classes)[~known]), 6)}, but y holds "
            f"{listing(labels.classes, 6)}. Give labels, in the same coding for both."
        )
    return np.isin(classes, labels.classes[labels.favored])
