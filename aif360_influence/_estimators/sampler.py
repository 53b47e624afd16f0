"""The selection as a step in an imbalanced-learn pipeline."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, Tags, _safe_indexing
from sklearn.utils.validation import (
    validate_data,
)

from .._aif360.cells import level_partition, named_cells, phrase, warn_of_heavy_loss
from .._search.flips.problem import Options, Problem
from .._search.flips.select import select
from .._storage import stored
from .sampler_table import read_for_sampler


@stored
class InfluenceSampler(BaseEstimator):
    """:class:`InfluencePruner`'s selection, as an imbalanced-learn style sampler.

    In an ``imblearn.pipeline.Pipeline`` it acts during ``fit`` only, so test folds stay whole.

    Parameters
    ----------
    prot_attr : name or position, or a list of them, optional
        The protected attributes: columns of ``X``, or levels of its index as in
        ``aif360.sklearn``. By default every named level of the index. For one that is only in
        the index, the columns that recode it (its dummies, say) are flipped; if there are none,
        it is added as a feature of the model that chooses the rows.
    method, model, similarity, max_removed, seed, verbose
        As for :class:`InfluencePruner`. ``model`` sees text columns as dummies.
    pos_label : optional
        The label whose probability the model puts out; by default the greater.

    Attributes
    ----------
    sample_indices_ : ndarray of int
        The positions of the kept rows, ascending.
    scores_, history_, stop_reason_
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

    def __init__(
        self,
        prot_attr: Hashable | Collection[Hashable] | None = None,
        *,
        method: str = "greedy",
        model: Any = None,
        similarity: float = 0.0,
        max_removed: float = 0.2,
        pos_label: Any = None,
        seed: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.prot_attr = prot_attr
        self.method = method
        self.model = model
        self.similarity = similarity
        self.max_removed = max_removed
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
        """Choose the rows to keep. ``removable`` is a boolean mask of the rows that may go."""
        options = Options.of(self)
        read = read_for_sampler(
            X,
            y,
            prot_attr=self.prot_attr,
            pos_label=self.pos_label,
            sample_weight=sample_weight,
            removable=removable,
        )
        # A stand-in takes n_features_in_ and feature_names_in_ until the fit has succeeded.
        validate_data(described := BaseEstimator(), X, skip_check_array=True)
        features, space, labels = read.table.numbers, read.space, read.labels
        assert space is not None
        problem = Problem(
            features,
            labels.classes[labels.codes],
            labels.classes[labels.favored][0],
            read.weights,
            space,
            read.editable,
        )
        selection = select(problem, options)
        by_attribute = [
            level_partition(each.name, each.level_names or each.level_values, each.codes(features))
            for each in space.protected
        ]
        words = {side: phrase("label", label) for side, label in problem.coding._asdict().items()}
        warn_of_heavy_loss(named_cells(by_attribute, problem.favorable, selection.kept, words))
        # One update, so that an interruption leaves the sampler as it was.
        self.__dict__.update(
            vars(described),
            sample_indices_=np.flatnonzero(selection.kept),
            scores_=selection.scores,
            history_=selection.history,
            stop_reason_=selection.stop_reason,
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
        tags.input_tags.allow_nan = True
        return tags
