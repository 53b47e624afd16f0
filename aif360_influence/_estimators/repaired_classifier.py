"""A repair as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .._search.options import Options
from .._search.run import prepare
from .._storage import stored
from .._tables.reading import read_problem
from .._utils.alerts import warn
from ..exceptions import RepairWarning
from .face import options_of, state_of_face
from .result import Repair, carry_out


def _estimator_has(method: str) -> Callable[[RepairedClassifier], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


@stored
class RepairedClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """A classifier that repairs its training rows, and then trains on them.

    Its ``fit`` does what :func:`repair` does, so cross-validation repairs each training fold and
    leaves each test fold whole. It needs no protected value to predict.

    Parameters
    ----------
    estimator : classifier
        Any classifier or Pipeline, an :class:`MLP` or a Keras model. It is copied, never changed.
    target : str, default="statistical_parity"
        Or "disparate_impact", "equal_opportunity", "equalized_odds", "label_bias" or "flips".
    action : {"reweight", "remove", "relabel"}, default="reweight"
        What is done to a row. "reweight" needs an estimator that takes ``sample_weight``.
    favorable : label or list of labels, optional
        The good outcome; 1 or True by default.
    privileged : value or list of values, optional
        The reference group. "label_bias" needs it; otherwise all groups are compared.
    tolerance : float, optional
        The widest gap allowed, 0.01 by default. For "disparate_impact" it is one minus the least
        ratio, and must be under 0.5. The default, 0.2, is the four-fifths rule.
    max_changed : float, optional
        The greatest share of the rows removed or relabelled, or of the effective sample size
        lost to weights. By default 0.2 for "flips", and otherwise 0.35.
    reference : {"privileged", "unprivileged"}, default="privileged"
        For "label_bias": the group whose labels are taken to be right.
    method : {"greedy", "paper"}, default="greedy"
        For "flips": "paper" is Algorithm 2 of Verma, Ernst and Just.
    similarity : float, default=0.0
        For "flips": how far twins may differ in each numeric column, as a fraction of its range.
    seed : int, optional
        The same seed gives the same edits and the same model.
    n_jobs : int, optional
        How many models to train at once; one by default, and -1 for all cores.
    verbose : bool, default=False
        Show a progress bar on standard error.

    Attributes
    ----------
    estimator_ : classifier
        The copy of ``estimator`` that was trained on the repaired rows. Deploy this one.
    result_ : Repair
        The edits and the measures. It holds the training rows, and so does a pickle of this
        classifier. It is ``None`` after a fit without ``sensitive_features``.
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
    __metadata_request__fit: ClassVar = {"sensitive_features": True}

    estimator_: Any
    result_: Repair | None

    def __init__(
        self,
        estimator: Any,
        *,
        target: str = "statistical_parity",
        action: str = "reweight",
        favorable: Any = None,
        privileged: Any = None,
        tolerance: float | None = None,
        max_changed: float | None = None,
        reference: str = Options.reference,
        method: str = Options.method,
        similarity: float = Options.similarity,
        seed: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.target = target
        self.action = action
        self.favorable = favorable
        self.privileged = privileged
        self.tolerance = tolerance
        self.max_changed = max_changed
        self.reference = reference
        self.method = method
        self.similarity = similarity
        self.seed = seed
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        *,
        sensitive_features: Any = None,
        sample_weight: ArrayLike | None = None,
        editable: ArrayLike | None = None,
    ) -> Self:
        """Repair the rows, and train a copy of ``estimator`` on them.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            What the estimator sees. It gets it as given.
        y : array-like of shape (rows,)
        sensitive_features : array-like, DataFrame, or names of columns of ``X``
            The groups. scikit-learn requires that ``fit(X, y)`` works, so without them the
            estimator is trained on the rows as they are, with a ``RepairWarning``.
        sample_weight : array-like of shape (rows,), optional
        editable : boolean array of shape (rows,), optional
            The rows that may change; all by default.
        """
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None.")
        if isinstance(y, np.ndarray):
            y = column_or_1d(y, warn=True)
        if sensitive_features is None:
            result, model = None, self._fit_unrepaired(X, y, sample_weight)
        else:
            options = options_of(self, model=self.estimator)
            problem = read_problem(
                X,
                y,
                sensitive_features=sensitive_features,
                favorable=self.favorable,
                privileged=self.privileged,
                sample_weight=sample_weight,
                editable=editable,
            )
            result = carry_out(prepare(problem, options))
            model = result.model
        self.result_, self.estimator_ = result, model
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        check_is_fitted(self)
        return self.estimator_.predict(X)

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> NDArray[Any]:
        """Probabilities of shape (rows, classes), in the order of ``classes_``."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    @available_if(_estimator_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> NDArray[Any]:
        """The logarithms of :meth:`predict_proba`."""
        check_is_fitted(self)
        return self.estimator_.predict_log_proba(X)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: Any) -> NDArray[Any]:
        """The estimator's own scores."""
        check_is_fitted(self)
        return self.estimator_.decision_function(X)

    @property
    def classes_(self) -> NDArray[Any]:
        return self.estimator_.classes_

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return self.estimator_.feature_names_in_

    def _fit_unrepaired(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> Any:
        advice = (
            "fit got no sensitive_features. Call fit(X, y, sensitive_features=groups), or give "
            "cross_validate params={'sensitive_features': groups}."
        )
        if not hasattr(self.estimator, "get_params"):
            raise ValueError(advice)
        warn(RepairWarning(f"Nothing was repaired, because {advice}"))
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        model = clone(self.estimator)
        model.fit(X, y, **weights)
        return model

    def __getstate__(self) -> dict[str, Any]:
        return state_of_face(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, BaseEstimator):
            inner = deepcopy(get_tags(self.estimator))
            tags.input_tags = inner.input_tags
            tags.classifier_tags = inner.classifier_tags or tags.classifier_tags
            tags.classifier_tags.multi_label = False
        return tags
