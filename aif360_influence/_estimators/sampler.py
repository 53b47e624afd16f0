"""The removal of the rows behind flips, as a step in an imbalanced-learn pipeline."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Collection, Hashable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, Tags, _safe_indexing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    column_or_1d,
    validate_data,
)

from .._models.learners import as_learner
from .._search.run import prepare
from .._storage import stored
from .._tables import frames
from .._tables.alignment import as_mask, warn_of_other_index
from .._tables.columns import FEW_LEVELS
from .._tables.matching import as_list
from .._tables.problem import Edits, Problem
from .._tables.reading import read_problem
from .._tables.table import Table
from .._tables.twins import holders
from .._utils.arrays import Ints
from .._utils.checks import listing
from .deployed import state_without_rows
from .removal import Remover, removal_attributes
from .repair import carry_out
from .result import case_of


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
        problem = _suited(self._read(X, y, sample_weight, removable), self.model)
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
        """The kept rows of ``X`` and ``y``, in order, with their types, dtypes and index.

        Parameters
        ----------
        X, y, sample_weight, removable
            As for :meth:`fit`.
        """
        rows = self.fit(X, y, sample_weight, removable).sample_indices_
        return _safe_indexing(X, rows), _safe_indexing(y, rows)

    def _read(self, X: Any, y: Any, sample_weight: Any, removable: Any) -> Problem:
        """As in any scikit-learn pipeline, rows go by position."""
        if not frames.has_names(X):
            X = check_array(X, dtype=None, ensure_all_finite=False)
        labels = pd.Series(column_or_1d(y, warn=True), name=getattr(y, "name", None))
        check_consistent_length(X, labels)
        check_classification_targets(labels)
        if self.pos_label is None and len(classes := np.unique(labels)) > 2:
            raise ValueError(
                f"y has {len(classes)} classes, {listing(classes, 6)}. Name the favourable one in "
                "pos_label."
            )
        table = frames.as_pandas(frames.as_table(X))
        warn_of_other_index(table.index, y=y, sample_weight=sample_weight, removable=removable)
        groups = _protected_values(table, self.prot_attr)
        for name, values in groups.items():
            if name not in table and not holders(table, name, pd.factorize(values)[0]):
                X = table = table.assign(**{name: np.asarray(values)})
        return read_problem(
            X,
            labels.set_axis(table.index),
            sensitive_features=groups,
            favorable=labels.max() if self.pos_label is None else self.pos_label,
            sample_weight=None if sample_weight is None else np.asarray(sample_weight),
            editable=as_mask(removable, "removable", len(table)),
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "sampler"
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return state_without_rows(self)


def _protected_values(table: pd.DataFrame, prot_attr: Any) -> dict[str, pd.Series]:
    """Each attribute's groups. The index has them if both do, as a column may hold the raw age."""
    levels = {str(name): k for k, name in enumerate(table.index.names) if name is not None}
    found = {}
    for wanted in as_list(list(levels) if prot_attr is None and levels else prot_attr):
        name = str(wanted)
        if name not in table and isinstance(wanted, int) and 0 <= wanted < table.shape[1]:
            name = table.columns[wanted]
        if name in levels:
            found[name] = pd.Series(table.index.get_level_values(levels[name]), table.index)
        elif name in table:
            # Every value of a named number is a group, however many there are.
            many = table[name].nunique() > FEW_LEVELS
            found[name] = table[name].astype("category") if many else table[name]
        else:
            raise ValueError(
                f"prot_attr={prot_attr!r} is not in X. Name one of its columns "
                f"({listing(table, 20)}) or index levels ({listing(levels) or 'none are named'})."
            )
    return found


def _suited(problem: Problem, model: Any) -> Problem:
    """The problem with the user's own table or, if the model can take only that, its encoding."""
    table = problem.table
    learner = as_learner(model, len(table.names))
    if table.is_encoded or learner.differentiable:
        return problem
    encoded = replace(problem, table=Table.of_numbers(table.numbers, table.names, table.index))
    for form in (problem, encoded):
        # Each library has its own error for text or blanks, so only trying can tell.
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(Exception):
            learner.fit(form, Edits.none(form), 0)
            break
    else:
        return problem
    if form is encoded:
        table.check_all_encoded()
    return form
