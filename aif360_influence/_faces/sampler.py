"""The selection as a step in an imbalanced-learn pipeline."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, Tags, _safe_indexing
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    column_or_1d,
    validate_data,
)

from .._core.checks import as_weights, check_size, listing
from .._core.classifier import binary_classes
from .._core.features import Category, FeatureSpace
from .._selection.problem import Options, Problem, as_removable
from .._selection.select import select
from .._tables.columns import CellFormat, read_column
from .._tables.encoding import with_text_names
from .._tables.errors import TableError
from .._tables.features import check_feature, encode
from .._tables.matching import as_list
from .cells import level_partition, warn_of_heavy_loss
from .protected import flippable, locate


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
        The favourable label, for the warning about group-and-label cells; by default the greater.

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
        table = _as_table(X)
        # A stand-in takes n_features_in_ and feature_names_in_ until the fit has succeeded.
        validate_data(described := BaseEstimator(), X, skip_check_array=True)
        labels = column_or_1d(y, warn=True)
        check_consistent_length(table, labels)
        weights = as_weights(sample_weight, len(labels))
        _, favorable = binary_classes(labels, weights, self.pos_label)
        features, space = _encode(table, self.prot_attr)
        problem = Problem(
            features, labels, favorable, weights, space, as_removable(removable, len(labels))
        )
        selection = select(problem, options)
        by_attribute = [
            level_partition(each.name, each.level_names or each.level_values, each.codes(features))
            for each in space.protected
        ]
        warn_of_heavy_loss(by_attribute, problem.favorable, selection.kept)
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


def _as_table(X: Any) -> pd.DataFrame:
    if len(shape := getattr(X, "shape", ())) == 2:
        check_size(*shape)
    if isinstance(X, pd.DataFrame):
        return with_text_names(X)
    return with_text_names(pd.DataFrame(check_array(X, ensure_all_finite="allow-nan")))


def _encode(table: pd.DataFrame, prot_attr: Any) -> tuple[NDArray[np.float64], FeatureSpace]:
    """The table as numbers, and its space with the protected attributes marked."""
    columns = {name: read_column(table[name], CellFormat()) for name in table.columns}
    holders = {}
    for name, values in _protected_values(table, prot_attr).items():
        if values.isna().any():
            raise ValueError(
                f"The protected attribute {name!r} is blank in {values.isna().sum():,} rows. "
                "Fill them in, or drop those rows first."
            )
        holders[name] = [name] if name in columns else _recodings(columns, values)
        if not holders[name]:
            columns[name], holders[name] = values, [name]
    for column in columns.values():
        try:
            check_feature(column)
        except TableError as error:
            raise ValueError(f"{error.problem} Drop it in an earlier step.") from None
    encoded = encode(columns.values())
    X = np.ascontiguousarray(encoded, dtype=np.float64)
    space = FeatureSpace.learn(X, list(encoded.columns))
    attributes = {name: _attribute(space, X, name, held) for name, held in holders.items()}
    return X, space.protecting(attributes)


def _protected_values(table: pd.DataFrame, prot_attr: Any) -> dict[str, pd.Series]:
    levels = {str(name): k for k, name in enumerate(table.index.names) if name is not None}
    found = {}
    for wanted in levels if prot_attr is None else as_list(prot_attr):
        name = str(wanted)
        if name not in table and isinstance(wanted, int) and 0 <= wanted < table.shape[1]:
            name = table.columns[wanted]
        if name in table:
            found[name] = read_column(table[name], CellFormat())
        elif name in levels:
            level = pd.Series(table.index.get_level_values(levels[name]), table.index, name=name)
            found[name] = read_column(level, CellFormat())
        else:
            found = {}
            break
    if not found:
        raise ValueError(
            f"prot_attr={prot_attr!r} is not in X. Name one of its columns ({listing(table, 20)}) "
            f"or index levels ({listing(levels) or 'none are named'})."
        )
    return found


def _recodings(columns: dict[str, pd.Series], values: pd.Series) -> list[str]:
    """The columns that vary, but not within a protected group."""
    groups = pd.factorize(values)[0]
    return [
        name
        for name, column in columns.items()
        if column.nunique() > 1 and column.groupby(groups).nunique(dropna=False).max() == 1
    ]


def _attribute(space: FeatureSpace, X: np.ndarray, name: str, holders: list[str]) -> Category:
    first = holders[0]
    if len(holders) > 1 and not space.block(first):
        # Dummies with a dropped level are only recognised as a block under names of this form.
        names = [f"{name}={each}" if each in holders else each for each in space.names]
        space, first = FeatureSpace.learn(X, names), name
    values = X[:, space.names.index(first)] if first in space.names else X[:, 0]
    return replace(flippable(locate(space, X, first, values), space, X, name), name=name)
