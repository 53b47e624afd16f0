"""Find the ``Repair`` in whatever the user holds."""

from __future__ import annotations

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._estimators.result import Repair


def result_in(source: Any, dataset: Any = None) -> Repair:
    """``dataset``, if given, must hold the rows that the AIF360 transformer was fitted on."""
    if dataset is not None:
        return _result_for(source, dataset)
    if isinstance(source, Repair):
        return source
    if isinstance(source, BaseEstimator):
        check_is_fitted(source)
    if isinstance(result := getattr(source, "result_", None), Repair):
        return result
    raise TypeError(
        f"This {type(source).__name__} holds no Repair. Give the result of repair(), or a fitted "
        "estimator with a result_. Of those that were pickled, a pruner needs its dataset too, and "
        "the others keep no rows: use Repair.save."
    )


def _result_for(transformer: Any, dataset: Any) -> Repair:
    # These load AIF360, which other reports do without.
    from .._estimators.pruner import InfluencePruner, result_of
    from .._estimators.repairer import InfluenceRepairer

    if not isinstance(transformer, InfluencePruner | InfluenceRepairer):
        raise TypeError(
            f"pruner is a {type(transformer).__name__}. Give a fitted InfluencePruner or "
            "InfluenceRepairer with a dataset, or a Repair without one."
        )
    return result_of(transformer, dataset)
