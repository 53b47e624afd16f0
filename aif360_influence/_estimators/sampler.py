"""The removal of the rows behind flips, as a step in an imbalanced-learn pipeline."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, Tags, _safe_indexing
from sklearn.utils.validation import validate_data

from .._search.run import prepare
from .._storage import stored
from .._tables.problem import Problem
from .._utils.arrays import Ints
from .._utils.checks import listing
from .deployed import state_without_rows
from .removal import Remover, removal_attributes
from .result import carry_out, case_of
from .sampler_table import read_for_sampler


@stored
@dataclass(eq=False, repr=False)
class InfluenceSampler(Remover, BaseEstimator):
    """A sampler that removes the rows that make a model treat similar people differently.

    In an ``imblearn.pipeline.Pipeline`` it acts during ``fit`` only, so test folds stay whole.

    Parameters
    ----------
    prot_attr : name or position, or a list of them, optional
        The protected attributes: columns of ``X``, or levels of its index as in
        ``aif360.sklearn``. By default every named level of the index. For one that is only in
        the index, the columns that recode it (its dummies, say) are flipped; if there are none,
        it is added as a feature of the model that chooses the rows.
    pos_label : label, optional
        The favourable label. With two classes it is by default the greater.
    model : MLP, keras.Model or classifier, optional
        The model to choose rows for; ``MLP()`` by default. It is copied, never changed. A
        classifier gets ``X`` as given, or with text as dummies if it can take only numbers.
    method, similarity, max_removed, pairs_per_row, chunk_size, stop, damping, guards, seed, verbose
        As for :class:`InfluencePruner`.

    Attributes
    ----------
    sample_indices_ : ndarray of int
        The positions of the kept rows, ascending.
    result_, scores_, history_, stop_reason_
        As for :class:`InfluencePruner`.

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

    prot_attr: Hashable | Collection[Hashable] | None = None
    _: KW_ONLY
    pos_label: Any = None
    sample_indices_: Ints = field(init=False)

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
        options = self._options()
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
        result = carry_out(prepare(problem, options))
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
        return state_without_rows(self)


def _check_two_classes(problem: Problem) -> None:
    classes = problem.labels.classes[np.unique(problem.labels.codes[problem.weights > 0])]
    if len(classes) > 2:
        raise ValueError(
            f"y has {len(classes)} classes, {listing(classes, 6)}. Name the favourable one in "
            "pos_label."
        )
