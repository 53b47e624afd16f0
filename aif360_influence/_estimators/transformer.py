"""What the package's AIF360 transformers share."""

from __future__ import annotations

from typing import Any

from sklearn.base import BaseEstimator

from .._aif360.datasets import Transformer

MODELS = ("model", "ranker")


class BaseTransformer(Transformer, BaseEstimator):
    """An AIF360 transformer with scikit-learn's ``get_params``, ``clone`` and ``repr``."""

    def __init__(self) -> None:
        """Call it last, once the options are attributes."""
        super().__init__(**self._described())

    def _keep(self, **fitted: Any) -> None:
        """One update, so that an interruption leaves the transformer as it was."""
        vars(self).update(fitted, _params=self._described())

    def _described(self) -> dict[str, Any]:
        """What AIF360 attaches to every output dataset, so a model appears by name only."""
        return {
            name: type(value).__name__ if name in MODELS and value is not None else value
            for name, value in vars(self).items()
            if not name.startswith("_") and not name.endswith("_")
        }
