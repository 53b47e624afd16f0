"""What the package's AIF360 transformers share."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .._aif360.datasets import BinaryLabelDataset, NotFittedError, Transformer, check_dataset
from .._aif360.fitted_rows import FittedRows, passed_through
from .._utils.arrays import Ints

MODELS = ("model", "ranker")


class BaseTransformer(Transformer, BaseEstimator):
    """Alters the rows that it was fitted on, and no others. scikit-learn can clone it."""

    _rows: FittedRows

    def __post_init__(self) -> None:
        Transformer.__init__(self, **self._described())

    def transform(self, dataset: BinaryLabelDataset) -> BinaryLabelDataset:
        """A copy of the fitted rows, in the order given, with the changes made.

        Any other dataset, such as the test set, comes back as an unchanged copy with a warning.

        Parameters
        ----------
        dataset : BinaryLabelDataset
        """
        fitted = self._rows
        check_dataset(dataset, multiclass=True)
        positions = fitted.positions_in_fit(dataset)
        if positions is None:
            return passed_through(dataset, self)
        return self._apply(dataset, positions)

    @abstractmethod
    def _apply(self, dataset: BinaryLabelDataset, positions: Ints) -> BinaryLabelDataset:
        """The altered dataset. Its rows stood at ``positions`` in the fitted one."""

    def _keep(self, dataset: BinaryLabelDataset, **fitted: Any) -> None:
        """One update, so that an interruption leaves the transformer as it was."""
        self.__dict__.update(fitted, _rows=FittedRows.of(dataset), _params=self._described())

    def _described(self) -> dict[str, Any]:
        """What AIF360 attaches to every output dataset, so a model appears by name only."""
        return {
            name: type(value).__name__ if name in MODELS and value is not None else value
            for name, value in vars(self).items()
            if not name.startswith("_") and not name.endswith("_")
        }

    @staticmethod
    def _upgraded(fields: dict[str, Any]) -> dict[str, Any]:
        """Formats 1 and 2 hold digests of each row."""
        if hasattr(rows := fields.get("_rows"), "content"):
            return fields | {"_rows": FittedRows.of_digests(**vars(rows))}
        return fields

    def __getattr__(self, name: str) -> Any:
        is_fitted_state = name.startswith("_") != name.endswith("_")
        if is_fitted_state and "_rows" not in vars(self):
            raise NotFittedError.of(self)
        # Python has dropped the first error, which may be a property's own.
        return object.__getattribute__(self, name)


def in_fitted_order(transformer: BaseTransformer, dataset: BinaryLabelDataset) -> Ints:
    """The rows of ``dataset`` in the order that they had at ``fit``. Other rows are refused."""
    fitted = transformer._rows  # noqa: SLF001 (this module's own)
    check_dataset(dataset, multiclass=True)
    positions = fitted.positions_in_fit(dataset)
    if positions is None:
        raise ValueError(
            f"These {len(dataset.labels):,} rows are not those that the "
            f"{type(transformer).__name__} was fitted on. Give the whole training set."
        )
    return np.argsort(positions)
