"""The removal of the rows behind flips, as a step in an imbalanced-learn pipeline."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, Tags, _safe_indexing
from sklearn.utils.validation import validate_data

from .._search.options import Options
from .._storage import stored
from .._tables.problem import Problem
from .._utils.arrays import Floats, Ints
from .._utils.checks import listing
from .face import state_of_face
from .removal import MAX_REMOVED, removal_attributes, removal_options, remove_rows
from .result import Repair, case_of
from .sampler_table import read_for_sampler


@stored
class InfluenceSampler(BaseEstimator):
    """A sampler that removes the rows that make a model treat similar people differently.

    In an ``imblearn.pipeline.Pipeline`` it acts during ``fit`` only, so test folds stay whole.

    Parameters
    ----------
    prot_attr : name or position, or a list of them, optional
        The protected attributes: columns of ``X``, or levels of its index as in
        ``aif360.sklearn``. By default every named level of the index. For one that is only in
        the index, the columns that recode it (its dummies, say) are flipped; if there are none,
        it is added as a feature of the model that chooses the rows.
    method : {"greedy", "paper"}, default="greedy"
        "paper" is Algorithm 2 of Verma, Ernst and Just.
    model : MLP, keras.Model or classifier, optional
        The model to choose rows for; ``MLP()`` by default. It is copied, never changed. A
        classifier gets ``X`` as given, or with text as dummies if it can take only numbers.
    similarity : float, default=0.0
        The paper's λ: how far twins may differ in each numeric column, as a fraction of its range.
    max_removed : float, default=0.2
        The greatest fraction of the rows that may go, from 0 to 1.
    pairs_per_row : int, default=100
        Method "paper": the size of its pool. It doubles when ``similarity`` is above 0.
    chunk_size : float, default=0.01
        Method "paper": the fraction of the rows that each step drops.
    stop : {"first_minimum", "grid_minimum"}, default="first_minimum"
        Method "paper": stop at the first local minimum, as printed, or take the least
        discrimination of all steps up to ``max_removed``, as its authors did.
    damping : float, optional
        Added to the curvature. By default 1e-2 for "paper"; for "greedy" 1e-4, where
        only a network uses it.
    guards : bool, default=True
        ``False`` allows a selection that takes a group's last row with some label, collapses the
        model or measures worse than removing nothing. It is there to reproduce the paper.
    pos_label : label, optional
        The favourable label. With two classes it is by default the greater.
    seed : int, optional
        The same seed gives the same rows.
    verbose : bool, default=False
        Show a progress bar on standard error.

    Attributes
    ----------
    result_ : Repair
        The whole result, with measures before and after on held-out rows.
    sample_indices_ : ndarray of int
        The positions of the kept rows, ascending.
    scores_ : ndarray of shape (rows,)
        From the full model. Positive where removal is predicted to lower discrimination.
    history_ : DataFrame
        A row per retraining, measured on the training data: ``removed_rows``, ``removed``,
        the flip rates ``observed`` and ``uniform``, ``accuracy``, ``accuracy_cost``,
        ``selection_rate`` and ``chosen``.
    stop_reason_ : str
        Why the search ended, and which guards acted.

    Examples
    --------
    >>> from aif360_influence import InfluenceSampler
    >>> from aif360_influence.datasets import load_german
    >>> X, _ = load_german().convert_to_dataframe()
    >>> y = X.pop("credit")
    >>> X_kept, y_kept = InfluenceSampler("sex", seed=0).fit_resample(X, y)
    >>> 900 < len(X_kept) < 1000 and X_kept.index.equals(y_kept.index)
    True
    """

    result_: Repair
    sample_indices_: Ints
    scores_: Floats
    history_: pd.DataFrame
    stop_reason_: str

    def __init__(
        self,
        prot_attr: Hashable | Collection[Hashable] | None = None,
        *,
        method: str = Options.method,
        model: Any = None,
        similarity: float = Options.similarity,
        max_removed: float = MAX_REMOVED,
        pairs_per_row: int = Options.pairs_per_row,
        chunk_size: float = Options.chunk_size,
        stop: str = Options.stop,
        damping: float | None = None,
        guards: bool = Options.guards,
        pos_label: Any = None,
        seed: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.prot_attr = prot_attr
        self.method = method
        self.model = model
        self.similarity = similarity
        self.max_removed = max_removed
        self.pairs_per_row = pairs_per_row
        self.chunk_size = chunk_size
        self.stop = stop
        self.damping = damping
        self.guards = guards
        self.pos_label = pos_label
        self.seed = seed
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        removable: ArrayLike | None = None,
    ) -> Self:
        """Choose the rows to keep.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            It may hold text and blanks.
        y : array-like of shape (rows,)
        sample_weight : array-like of shape (rows,), optional
        removable : boolean array of shape (rows,), optional
            The rows that may go; all by default.
        """
        options = removal_options(self)
        # A stand-in takes n_features_in_ and feature_names_in_ until the fit has succeeded.
        validate_data(described := BaseEstimator(), X, skip_check_array=True)
        problem = read_for_sampler(
            X,
            y,
            prot_attr=self.prot_attr,
            pos_label=self.pos_label,
            sample_weight=sample_weight,
            removable=removable,
            model=self.model,
        )
        if self.pos_label is None:
            _check_two_classes(problem)
        result = remove_rows(problem, options)
        # One update, so that an interruption leaves the sampler as it was.
        self.__dict__.update(
            vars(described) | removal_attributes(result),
            sample_indices_=np.flatnonzero(~case_of(result).changed),
        )
        return self

    def fit_resample(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        removable: ArrayLike | None = None,
    ) -> tuple[Any, Any]:
        """The kept rows of ``X`` and ``y``, in order, with their types, dtypes and index."""
        rows = self.fit(X, y, sample_weight, removable).sample_indices_
        return _safe_indexing(X, rows), _safe_indexing(y, rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "sampler"
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return state_of_face(self)


def _check_two_classes(problem: Problem) -> None:
    classes = problem.labels.classes[np.unique(problem.labels.codes[problem.weights > 0])]
    if len(classes) > 2:
        raise ValueError(
            f"y has {len(classes)} classes, {listing(classes, 6)}. Name the favourable one in "
            "pos_label."
        )
