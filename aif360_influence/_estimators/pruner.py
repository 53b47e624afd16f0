"""The AIF360 transformer that removes the rows behind flips."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .._aif360.datasets import BinaryLabelDataset, check_dataset, coding_of, take
from .._aif360.groups import GroupList, Groups, label_names, summarise_removal, with_columns
from .._aif360.reading import read_dataset, with_predictions
from .._search.run import prepare
from .._storage import stored
from .._tables.problem import Problem
from .._utils.alerts import warn
from .._utils.arrays import Ints, Mask
from ..exceptions import DataWarning
from .deployed import NO_ROWS, state_without_rows
from .removal import Remover, removal_attributes
from .repair import carry_out
from .result import Repair, case_of
from .transformer import BaseTransformer, in_fitted_order


@stored
@dataclass(eq=False, repr=False)
class InfluencePruner(Remover, BaseTransformer):
    """Remove the training rows that make a model treat similar people differently.

    Parameters
    ----------
    unprivileged_groups, privileged_groups : list of dict, optional
        As everywhere in AIF360. The attributes that they name are the ones flipped. Without
        them, all the dataset's protected attributes are flipped, and the first defines the groups.
    method : {"greedy", "paper"}, default="greedy"
        "paper" is Algorithm 2 of Verma, Ernst and Just.
    model : MLP, keras.Model or classifier, optional
        The model to choose rows for; ``MLP()`` by default. It is copied, never changed.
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
        Added to the curvature. By default 1e-2 for "paper"; for "greedy" 1e-3, where
        only a network uses it.
    guards : bool, default=True
        ``False`` allows a selection that takes a group's last row with some label, collapses the
        model or measures worse than removing nothing. It is there to reproduce the paper.
    seed : int, optional
        The same seed gives the same rows.
    verbose : bool, default=False
        Show a progress bar on standard error.

    Attributes
    ----------
    result_ : Repair
        The whole result, with measures before and after on held-out rows. A pickle keeps only
        its :class:`RepairSummary`, and no ``removed_rows()``.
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

    unprivileged_groups: GroupList | None = None
    privileged_groups: GroupList | None = None
    kept_indices_: Ints = field(init=False)
    removed_indices_: Ints = field(init=False)
    model_: Any = field(init=False)
    full_model_: Any = field(init=False)
    _removed_rows: pd.DataFrame | None = field(init=False)
    _summary: pd.DataFrame = field(init=False)
    _feature_names: list[str] = field(init=False)
    _coding: tuple[float, float] = field(init=False)
    _removable: Mask = field(init=False)

    def fit(self, dataset: BinaryLabelDataset, removable: ArrayLike | None = None) -> Self:
        """Choose the rows to remove. Instance weights count in training and in influence.

        Parameters
        ----------
        dataset : BinaryLabelDataset
            The training set, with its protected attributes among the features.
        removable : boolean array of shape (rows,), optional
            The rows that may go; all by default.
        """
        options, problem = self._options(), self._read(dataset, removable)
        result = carry_out(prepare(problem, options))
        groups = Groups.resolve(dataset, self.unprivileged_groups, self.privileged_groups)
        names, changed = groups.names(dataset), case_of(result).changed
        self._keep(
            dataset,
            **removal_attributes(result),
            kept_indices_=np.flatnonzero(~changed),
            removed_indices_=np.flatnonzero(changed),
            model_=result.model,
            full_model_=result.full_model,
            _removed_rows=_removed_table(result, names),
            _summary=summarise_removal(names, problem.labels.favorable, ~changed),
            _feature_names=list(dataset.feature_names),
            _coding=tuple(coding_of(dataset)),
            _removable=problem.editable,
        )
        return self

    def fit_transform(
        self, dataset: BinaryLabelDataset, removable: ArrayLike | None = None
    ) -> BinaryLabelDataset:
        """:meth:`fit`, then :meth:`transform`.

        Parameters
        ----------
        dataset, removable
            As for :meth:`fit`.
        """
        return self.fit(dataset, removable).transform(dataset)

    def predict(self, dataset: BinaryLabelDataset) -> BinaryLabelDataset:
        """A copy of ``dataset`` with the labels and scores that :attr:`model_` predicts.

        Parameters
        ----------
        dataset : BinaryLabelDataset
        """
        model, (favorable, unfavorable) = self.model_, self._coding
        return with_predictions(dataset, model, self._feature_names, [favorable], [unfavorable])

    def removed_rows(self) -> pd.DataFrame:
        """The removed rows by instance name, in the order of :attr:`removed_indices_`.

        Categories are decoded, and the columns ``group``, ``label`` and ``score`` are added.
        Names can repeat, so reset your table's index before you drop its rows by these.
        """
        removed, names = self.removed_indices_, self._rows.names
        if self._removed_rows is None:
            raise ValueError(NO_ROWS)
        if shared := np.isin(names[self.kept_indices_], names[removed]).sum():
            warn(
                DataWarning(
                    f"{shared:,} kept rows have the same index as a removed row, so dropping by "
                    "index would lose them too. Reset the table's index before you convert it."
                )
            )
        return self._removed_rows.copy()

    def removal_summary(self) -> pd.DataFrame:
        """By ``group`` and ``label``: the ``rows``, those ``removed``, and their ``share``.

        Cells of fewer than five rows are summed in a last row, as a pickle keeps this table.
        """
        return self._summary.copy()

    def _apply(self, dataset: BinaryLabelDataset, positions: Ints) -> BinaryLabelDataset:
        return take(dataset, np.flatnonzero(~np.isin(positions, self.removed_indices_)))

    def _read(self, dataset: BinaryLabelDataset, removable: Any) -> Problem:
        check_dataset(dataset)
        groups = self.unprivileged_groups, self.privileged_groups
        return read_dataset(dataset, *groups, editable=removable, mask_name="removable")

    def __getstate__(self) -> dict[str, Any]:
        return state_without_rows(self, _removed_rows=None)


def result_of(transformer: Any, dataset: BinaryLabelDataset) -> Repair:
    """The result of a pruner or repairer that was fitted on ``dataset``, in any order."""
    rows = in_fitted_order(transformer, dataset)
    if isinstance(result := vars(transformer).get("result_"), Repair):
        return result
    if not isinstance(transformer, InfluencePruner):
        raise ValueError(NO_ROWS)
    problem = transformer._read(take(dataset, rows), transformer._removable)  # noqa: SLF001
    return transformer._rebuilt(problem, transformer.removed_indices_)  # noqa: SLF001


def _removed_table(result: Repair, group_names: NDArray[Any]) -> pd.DataFrame:
    case = case_of(result)
    problem, removed = case.task.problem, np.flatnonzero(case.changed)
    added = {
        "group": group_names[removed],
        "label": label_names(problem.labels.favorable[removed]),
        "score": case.outcome.scores[removed],
    }
    return with_columns(problem.table.take(removed).readable(), added)
