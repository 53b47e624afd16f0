"""Ask a model that the user has trained for its decisions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from .._tables.problem import Labels
from .._tables.table import Table
from .._utils.arrays import Floats, Mask
from .._utils.checks import listing


@dataclass(frozen=True)
class FittedModel:
    model: Any
    labels: Labels

    def decide(self, table: Table) -> Mask:
        predicted = np.ravel(self.model.predict(table.given))
        return self._favored(predicted)

    def logits(self, table: Table) -> Floats:
        """Only their order is used, so probabilities serve."""
        if hasattr(self.model, "predict_proba"):
            favored = self._favored(getattr(self.model, "classes_", self.labels.classes))
            return np.asarray(self.model.predict_proba(table.given)) @ favored
        return self.decide(table) * 1.0

    def _favored(self, classes: Any) -> Mask:
        codes = pd.Index(self.labels.classes).get_indexer(classes)
        if codes.min() < 0:
            raise ValueError(
                f"{type(self.model).__name__} predicts {listing(pd.unique(classes), 6)}, but y "
                f"holds {listing(self.labels.classes, 6)}. Give y in the model's own coding."
            )
        return np.asarray(self.labels.favored[codes])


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
