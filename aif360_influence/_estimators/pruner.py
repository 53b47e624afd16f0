"""The AIF360 transformer."""

from __future__ import annotations

from dataclasses import fields
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._aif360.cells import (
    is_same_partition,
    label_names,
    level_partition,
    named_cells,
    summarise_cells,
    warn_of_heavy_loss,
    with_columns,
)
from .._aif360.datasets import (
    BinaryLabelDataset,
    NotFittedError,
    Transformer,
    as_labels,
    coding_of,
    copy_of,
    row_index,
    take,
)
from .._aif360.fitted_rows import FittedRows, passed_through
from .._aif360.groups import GroupList, Groups
from .._aif360.protected import ProtectedColumns
from .._aif360.validation import check_dataset, check_trainable, features_of
from .._aif360.wording import wording_of
from .._models.black_box import Coding, predict_favorable, predict_probability
from .._search.flips.problem import Options, Problem, as_removable
from .._search.flips.select import Selection
from .._search.flips.select import select
from .._storage import state_of, stored
from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import listing


@stored
class InfluencePruner(Transformer):
    """Remove the training rows that make a model treat similar people differently.

    Parameters
    ----------
    unprivileged_groups, privileged_groups : list of dict, optional
        As everywhere in AIF360. The attributes that they name are the ones flipped. Without
        them, all the dataset's protected attributes are flipped, and the first defines the groups.
    method : {"greedy", "paper"}
        "paper" is Algorithm 2 of Verma, Ernst and Just.
    model : MLP, keras.Model or classifier, optional
        The model to choose rows for; ``MLP()`` by default. It is copied, never changed.
    similarity : float
        The paper's λ: how far twins may differ in each numeric column, as a fraction of its range.
    max_removed : float
        The greatest fraction of the rows that may go, from 0 to 1.
    pairs_per_row : int
        Method "paper": the size of its pool. It doubles when ``similarity`` is above 0.
    chunk_size : float
        Method "paper": the fraction of the rows that each step drops.
    stop : {"first_minimum", "grid_minimum"}
        Method "paper": stop at the first local minimum, as printed, or take the least
        discrimination of all steps up to ``max_removed``, as its authors did.
    damping : float, optional
        Added to the curvature. By default 1e-2 for "paper"; for "greedy" 1e-4, or 1e-3 with a
        black box.
    guards : bool
        ``False`` allows a selection that empties a group-and-label cell, collapses the model or
        measures worse than removing nothing. It is there to reproduce the paper.
    seed : int, optional
        The same seed gives the same rows.
    verbose : bool
        Show a progress bar on standard error.

    Attributes
    ----------
    kept_indices_, removed_indices_ : ndarray of int
        Ascending positions in the fitted dataset.
    scores_ : ndarray of shape (rows,)
        From the full model. Positive where removal is predicted to lower discrimination.
    model_, full_model_ : classifier
        Trained on the kept rows and on all rows. They predict in the dataset's label coding.
    history_ : DataFrame
        A row per retraining, measured on the training data: ``removed_rows``, ``removed``,
        the flip rates ``observed`` and ``uniform``, ``accuracy``, ``accuracy_cost``,
        ``selection_rate`` and ``chosen``. Several attributes add ``observed:<name>`` and
        ``uniform:<name>``.
    stop_reason_ : str
        Why the search ended, and which guards acted.

    Examples
    --------
    >>> from aif360_influence import InfluencePruner
    >>> from aif360_influence.datasets import load_german
    >>> train, test = load_german().split([0.8])
    >>> pruner = InfluencePruner([{"sex": 0}], [{"sex": 1}], seed=0)
    >>> kept = pruner.fit_transform(train)
    >>> len(kept.labels) + len(pruner.removed_rows())
    800
    >>> pruner.predict(test).labels.shape
    (200, 1)
    """

    kept_indices_: Ints
    removed_indices_: Ints
    scores_: Floats
    model_: Any
    full_model_: Any
    history_: pd.DataFrame
    stop_reason_: str
    _rows: FittedRows
    _removed_rows: pd.DataFrame
    _summary: pd.DataFrame
    _named_cells: pd.DataFrame
    _feature_names: list[str]
    _coding: tuple[float, float]
    _removable: Mask
    _wording: dict[str, str]

    def __init__(
        self,
        unprivileged_groups: GroupList | None = None,
        privileged_groups: GroupList | None = None,
        *,
        method: str = "greedy",
        model: Any = None,
        similarity: float = 0.0,
        max_removed: float = 0.2,
        pairs_per_row: int = 100,
        chunk_size: float = 0.01,
        stop: str = "first_minimum",
        damping: float | None = None,
        guards: bool = True,
        seed: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.unprivileged_groups = unprivileged_groups
        self.privileged_groups = privileged_groups
        self.method = method
        self.model = model
        self.similarity = similarity
        self.max_removed = max_removed
        self.pairs_per_row = pairs_per_row
        self.chunk_size = chunk_size
        self.stop = stop
        self.damping = damping
        self.guards = guards
        self.seed = seed
        self.verbose = verbose

    @property
    def _params(self) -> dict[str, Any]:
        return self._output_metadata()

    def fit(self, dataset: BinaryLabelDataset, removable: ArrayLike | None = None) -> Self:
        """Choose the rows to remove. Instance weights count in training and in influence.

        Parameters
        ----------
        dataset : BinaryLabelDataset
            The training set, with its protected attributes among the features.
        removable : boolean array of shape (rows,), optional
            The rows that may go; all by default.
        """
        options = Options.of(self)
        check_trainable(dataset)
        groups = Groups.resolve(dataset, self.unprivileged_groups, self.privileged_groups)
        removable = as_removable(removable, len(dataset.labels))
        protected = ProtectedColumns.learn(dataset, groups.attributes)
        problem = Problem(
            features_of(dataset),
            np.asarray(dataset.labels, np.float64).ravel(),
            dataset.favorable_label,
            np.asarray(dataset.instance_weights, np.float64),
            protected.space,
            removable,
        )
        selection = select(problem, options)
        state = _fitted_state(dataset, problem, selection, protected, groups)
        warn_of_heavy_loss(state["_named_cells"])
        # One update, so that an interruption leaves the pruner as it was.
        self.__dict__.update(state)
        return self

    def transform(self, dataset: BinaryLabelDataset) -> BinaryLabelDataset:
        """The fitted rows, in the order given, without the removed ones.

        Any other dataset, such as the test set, comes back as an unchanged copy with a warning.
        """
        fitted = self._rows
        check_dataset(dataset)
        positions = fitted.positions_in_fit(dataset)
        if positions is None:
            return passed_through(dataset, self)
        return take(dataset, np.flatnonzero(~np.isin(positions, self.removed_indices_)))

    def fit_transform(
        self, dataset: BinaryLabelDataset, removable: ArrayLike | None = None
    ) -> BinaryLabelDataset:
        """:meth:`fit`, then :meth:`transform`."""
        return self.fit(dataset, removable).transform(dataset)

    def predict(self, dataset: BinaryLabelDataset) -> BinaryLabelDataset:
        """A copy of ``dataset`` with the labels and scores that :attr:`model_` predicts."""
        names, coding = self._feature_names, Coding(*self._coding)
        check_dataset(dataset)
        if list(dataset.feature_names) != names:
            odd = sorted(set(names) ^ set(dataset.feature_names))
            difference = f"differ in {listing(odd, 6)}" if odd else "are in another order"
            raise ValueError(
                f"The dataset's features and the fitted ones {difference}. Give the same "
                "columns in the same order; train.align_datasets(dataset) reorders them."
            )
        X, predicted = features_of(dataset), copy_of(dataset)
        predicted.labels = as_labels(dataset, predict_favorable(self.model_, X, names, coding))
        predicted.scores = predict_probability(self.model_, X, names, coding)[:, None]
        return predicted

    def removed_rows(self) -> pd.DataFrame:
        """The removed rows by instance name, in the order of :attr:`removed_indices_`.

        Categories are decoded, and the columns ``group``, ``label`` and ``score`` are added.
        """
        return self._removed_rows.copy()

    def removal_summary(self) -> pd.DataFrame:
        """By ``group`` and ``label``: the ``rows``, those ``removed``, and their ``share``."""
        return self._summary.copy()

    def _settings(self) -> dict[str, Any]:
        names = ["unprivileged_groups", "privileged_groups", *(f.name for f in fields(Options))]
        return {name: getattr(self, name) for name in names}

    def _output_metadata(self) -> dict[str, Any]:
        """What AIF360 attaches to every output dataset, so the model appears by name only."""
        model_name = None if self.model is None else type(self.model).__name__
        return {**self._settings(), "model": model_name}

    def __getattr__(self, name: str) -> Any:
        if name in InfluencePruner.__annotations__:
            raise NotFittedError.of(self)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __getstate__(self) -> dict[str, Any]:
        blueprint = getattr(vars(self).get("model_"), "blueprint", None)
        return state_of(self, [(self.model, blueprint)] if blueprint else [])


def _fitted_state(
    dataset: BinaryLabelDataset,
    problem: Problem,
    selection: Selection,
    protected: ProtectedColumns,
    groups: Groups,
) -> dict[str, Any]:
    group_names, words = groups.names(dataset), wording_of(dataset, groups)
    partitions = [
        level_partition(each.name, protected.level_names(each.name), each.codes(problem.X))
        for each in protected.space.protected
    ]
    # Groups that merge or cross the attributes' values have cells of their own.
    if not any(is_same_partition(group_names, each) for each in partitions):
        partitions.insert(0, pd.Series(group_names).map(words).to_numpy())
    removed = np.flatnonzero(~selection.kept)
    table = protected.decode(problem.X[removed])
    table.index = row_index(dataset, removed)
    added = {
        "group": group_names[removed],
        "label": label_names(problem.favorable[removed]),
        "score": selection.scores[removed],
    }
    return {
        "kept_indices_": np.flatnonzero(selection.kept),
        "removed_indices_": removed,
        "scores_": selection.scores,
        "model_": selection.model,
        "full_model_": selection.full_model,
        "history_": selection.history,
        "stop_reason_": selection.stop_reason,
        "_rows": FittedRows.of(dataset),
        "_removed_rows": with_columns(table, added),
        "_summary": summarise_cells(group_names, problem.favorable, selection.kept),
        "_feature_names": list(dataset.feature_names),
        "_coding": tuple(coding_of(dataset)),
        "_removable": problem.removable,
        "_wording": words,
        "_named_cells": named_cells(partitions, problem.favorable, selection.kept, words),
    }
