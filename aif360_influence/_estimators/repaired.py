"""A repair as a scikit-learn classifier or regressor."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .._models.adapter import predicts_amounts
from .._search.options import RepairSettings, is_amount
from .._search.run import prepare
from .._storage import stored
from .._tables.reading import read_problem
from .._types import ApprovalRate
from .deployed import state_without_rows
from .policy import Policy
from .repair import carry_out, repair
from .result import Repair


@dataclass(eq=False, repr=False)
class Repaired(MetaEstimatorMixin, BaseEstimator):
    """An estimator that answers by a copy of ``estimator``, trained on repaired rows."""

    estimator: Any
    _: KW_ONLY
    privileged: Any = None
    combine: str = "intersections"
    leave_out: Any = None

    estimator_: Any = field(init=False)
    result_: Repair = field(init=False)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class or the amount of each row. It needs no protected value.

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

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return self.estimator_.feature_names_in_

    def __getstate__(self) -> dict[str, Any]:
        return state_without_rows(self)


def _estimator_has(method: str) -> Callable[[RepairedClassifier], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


@stored
@dataclass(eq=False, repr=False)
class RepairedClassifier(RepairSettings, ClassifierMixin, Repaired):
    """A classifier that repairs its training rows, and then trains on them.

    Its ``fit`` does what :func:`repair` does, so cross-validation repairs each training fold and
    leaves each test fold whole. It needs no protected value to predict.

    Parameters
    ----------
    estimator : classifier
        Any classifier or Pipeline, an :class:`MLP` or a Keras model. It is copied, never changed.
    target, action, favorable, privileged, combine, leave_out
        As for :func:`repair`.
    tolerance, approval_rate, max_loss, max_changed, allow_flips
        As for :func:`repair`. With one ``approval_rate``, ``predict`` applies that cut-off.
    reference, method, similarity, cv, seed, n_jobs, verbose
        As for :func:`repair`.

    Attributes
    ----------
    estimator_ : classifier
        The copy of ``estimator`` that was trained on the repaired rows.
    result_ : Repair
        The edits and the measures. It holds the training rows, so a pickle of this classifier
        keeps only its :class:`RepairSummary`.
    policy_ : Policy
        For a gap, the rule behind the edits, for other rows. A pickle keeps it.
    classes_ : ndarray of shape (classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Those of ``estimator_``, where it has them.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.model_selection import cross_validate
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from aif360_influence import RepairedClassifier
    >>> from aif360_influence.datasets import load_german
    >>> X, _ = load_german().convert_to_dataframe()
    >>> y, sex = X.pop("credit"), X.pop("sex")
    >>> blind = make_pipeline(StandardScaler(), LogisticRegression())
    >>> model = RepairedClassifier(blind, tolerance=0.03, seed=0)
    >>> scores = cross_validate(model, X, y, params={"sensitive_features": sex}, cv=3)
    >>> bool(scores["test_score"].mean() > 0.7)
    True
    """

    # With metadata routing on, the groups arrive without a call to set_fit_request.
    __metadata_request__fit: ClassVar = {
        "sensitive_features": True,
        "group_probabilities": True,
        "control_features": True,
    }

    _: KW_ONLY
    favorable: Any = None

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
        counts: Any = None,
        group_probabilities: Any = None,
        checked: Any = None,
        **fit_params: Any,
    ) -> Self:
        """Repair the rows, and train a copy of ``estimator`` on them.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            What the estimator sees. It gets it as given.
        y : array-like of shape (rows,)
        sensitive_features, sample_weight, editable, subjects, group_probabilities, checked
            As for :func:`repair`. The groups must be given. In ``cross_validate`` they go in
            ``params={"sensitive_features": groups}``.
        control_features, counts
            As for :func:`repair`.
        **fit_params
            Go to every ``fit`` of the estimator. An ``eval_set`` is in the form of ``X`` and ``y``.
        """
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None.")
        if isinstance(y, np.ndarray):
            y = column_or_1d(y, warn=True)
        options = self._options(self.estimator, fit_params or None)
        if is_amount(options):
            raise ValueError("A regressor or 'equal_means' is for amounts. Use RepairedRegressor.")
        problem = read_problem(
            X,
            y,
            sensitive_features=sensitive_features,
            sample_weight=sample_weight,
            editable=editable,
            subjects=subjects,
            control_features=control_features,
            counts=counts,
            group_probabilities=group_probabilities,
            checked=checked,
            favorable=self.favorable,
            privileged=self.privileged,
            combine=self.combine,
            leave_out=self.leave_out,
        )
        result = carry_out(prepare(problem, options))
        self.result_, self.estimator_ = result, result.model
        return self

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> NDArray[Any]:
        """Probabilities of shape (rows, classes), in the order of ``classes_``.

        Parameters
        ----------
        X : DataFrame or array
        """
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    @available_if(_estimator_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> NDArray[Any]:
        """The logarithms of :meth:`predict_proba`.

        Parameters
        ----------
        X : DataFrame or array
        """
        check_is_fitted(self)
        return self.estimator_.predict_log_proba(X)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: Any) -> NDArray[Any]:
        """The estimator's own scores.

        Parameters
        ----------
        X : DataFrame or array
        """
        check_is_fitted(self)
        return self.estimator_.decision_function(X)

    @property
    def classes_(self) -> NDArray[Any]:
        return self.estimator_.classes_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, BaseEstimator):
            inner = deepcopy(get_tags(self.estimator))
            tags.input_tags = inner.input_tags
            tags.classifier_tags = inner.classifier_tags or tags.classifier_tags
            tags.classifier_tags.multi_label = False
        return tags


@stored
@dataclass(eq=False, repr=False)
class RepairedRegressor(RegressorMixin, Repaired):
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

    __metadata_request__fit: ClassVar = {"sensitive_features": True, "control_features": True}

    _: KW_ONLY
    target: str = "equal_means"
    tolerance: float | None = None
    approval_rate: ApprovalRate = None
    max_loss: float | None = None
    allow_flips: bool = False
    higher_is_better: bool = True
    cv: Any = None
    seed: int | None = None
    n_jobs: int | None = None
    verbose: bool = False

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
