"""A repair of amounts as a scikit-learn regressor."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from .._models.adapter import predicts_amounts
from .._storage import stored
from .._types import ApprovalRate
from .deployed import state_without_rows
from .policy import Policy
from .repair import repair
from .result import Repair


@stored
@dataclass(eq=False, repr=False)
class RepairedRegressor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """A regressor that repairs its training amounts, and then trains on them.

    Parameters
    ----------
    estimator : regressor
        Any regressor or Pipeline. It is copied, never changed.
    target : {"equal_means", "statistical_parity"}, default="equal_means"
    tolerance, approval_rate, max_loss, allow_flips, higher_is_better
        As for :func:`repair`.
    privileged, combine, leave_out, cv, seed, n_jobs, verbose
        As for :func:`repair`.

    Attributes
    ----------
    estimator_ : regressor
        The copy of ``estimator`` that was trained on the repaired amounts.
    result_ : Repair
        The edits and the measures. A pickle keeps only its :class:`RepairSummary`.
    policy_ : Policy
        The rule behind the edits, for other rows.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from aif360_influence import RepairedRegressor
    >>> rng = np.random.default_rng(0)
    >>> group = rng.integers(2, size=2000)
    >>> X = rng.normal(size=(2000, 2)) + np.outer(group, [0, 1])
    >>> pay = 3000 + X @ [400, 200] + rng.normal(0, 200, 2000)
    >>> model = RepairedRegressor(Ridge(), tolerance=50, seed=0)
    >>> offers = model.fit(X, pay, sensitive_features=group).predict(X)
    >>> bool(abs(offers[group == 1].mean() - offers[group == 0].mean()) < 50)
    True
    """

    __metadata_request__fit: ClassVar = {"sensitive_features": True}

    estimator: Any
    _: KW_ONLY
    target: str = "equal_means"
    tolerance: float | None = None
    approval_rate: ApprovalRate = None
    max_loss: float | None = None
    allow_flips: bool = False
    higher_is_better: bool = True
    privileged: Any = None
    combine: str = "intersections"
    leave_out: Any = None
    cv: Any = None
    seed: int | None = None
    n_jobs: int | None = None
    verbose: bool = False
    estimator_: Any = field(init=False)
    result_: Repair = field(init=False)

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        *,
        sensitive_features: Any = None,
        sample_weight: ArrayLike | None = None,
        editable: ArrayLike | None = None,
        subjects: Any = None,
        control_features: Any = None,
    ) -> Self:
        """Repair the amounts, and train a copy of ``estimator`` on them.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
        y : array-like of shape (rows,)
        sensitive_features, sample_weight, editable, subjects, control_features
            As for :func:`repair`. The groups must be given.

        Returns
        -------
        self
        """
        if not predicts_amounts(self.estimator):
            raise ValueError(
                f"A {type(self.estimator).__name__} is no regressor. Give one, or for classes use "
                "RepairedClassifier."
            )
        settings = self.get_params(deep=False)
        result = repair(
            X,
            y,
            model=settings.pop("estimator"),
            sensitive_features=sensitive_features,
            sample_weight=sample_weight,
            editable=editable,
            subjects=subjects,
            control_features=control_features,
            **settings,
        )
        self.result_, self.estimator_ = result, result.model
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The amount for each row of ``X``, which needs no protected value.

        Parameters
        ----------
        X : DataFrame or array
        """
        check_is_fitted(self)
        return self.estimator_.predict(X)

    @property
    def policy_(self) -> Policy:
        return self.result_.policy

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    def __getstate__(self) -> dict[str, Any]:
        return state_without_rows(self)
