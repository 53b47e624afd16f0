"""The AIF360 transformer for every target and action."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import HistGradientBoostingRegressor

from .._aif360.datasets import BinaryLabelDataset, RegressionDataset
from .._aif360.groups import GroupList
from .._aif360.reading import read_dataset, with_edits, with_predictions
from .._search.options import EVERY_CUTOFF, RepairSettings, is_amount
from .._search.run import prepare
from .._storage import stored
from .._tables.problem import Edits, Labels
from .._targets import TARGETS
from .._types import ApprovalRate
from .._utils.arrays import Ints
from .._utils.checks import check_choice
from .deployed import state_without_rows
from .policy import Policy
from .repair import carry_out
from .result import Repair, case_of
from .transformer import BaseTransformer

# Each is worked out when first needed, or for a pickle, which loses the result.
_FROM_RESULT = ("model_", "full_model_", "feature_names_", "_labels", "_edits")


@stored
@dataclass(eq=False, repr=False)
class InfluenceRepairer(RepairSettings, BaseTransformer):
    """Edit the training rows behind a model's unfairness, as an AIF360 pre-processor.

    It takes a ``BinaryLabelDataset``, a ``MulticlassLabelDataset`` or a ``RegressionDataset``, and
    gives back one of the same class and coding, with rows removed, labels changed or instance
    weights multiplied.

    Parameters
    ----------
    unprivileged_groups, privileged_groups : list of dict, optional
        As everywhere in AIF360; by default those of the dataset's first protected attribute.
        For "flips", the attributes that they name are flipped, and without them all are.
    model : MLP, keras.Model or classifier, optional
        The model to repair the rows for; ``MLP()`` by default. It is copied, never changed.
    blind : bool, default=False
        Keep all the protected attributes' columns from the model. They stay among the output's
        features, so leave them out of any model that you train on it yourself.
    combine : {"intersections", "each"}, default="intersections"
        "each" bounds the gap between the values of each attribute that the groups name, or
        without groups of every protected attribute, and not just that between the two groups.
    approval_rate : float, pair of floats or None, default=(0.1, 0.9)
        As for :func:`repair`. By default a gap is closed at every cut-off that approves from 10%
        to 90%, so that you can choose the threshold afterwards.
    target, action, tolerance, max_loss, max_changed, allow_flips
        As for :func:`repair`. AIF360's in-processors ignore weights, so give them another action.
    reference, method, similarity, cv, seed, n_jobs, verbose
        As for :func:`repair`.

    Attributes
    ----------
    result_ : Repair
        The edits and the measures. Its ``rows`` are in the order of the fitted dataset. A
        pickle keeps only its :class:`RepairSummary`.
    policy_ : Policy
        For a gap, the rule behind the edits, for other rows. A pickle keeps it.
    model_, full_model_ : classifier
        Trained on the repaired rows and on the recorded ones. They take the columns in
        ``feature_names_``, and predict in the dataset's label coding.
    feature_names_ : list of str
        The features that the model sees.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from aif360_influence import InfluenceRepairer
    >>> from aif360_influence.datasets import load_german
    >>> train, test = load_german("age").split([0.8])
    >>> model = make_pipeline(StandardScaler(), LogisticRegression())
    >>> repairer = InfluenceRepairer([{"age": 0}], [{"age": 1}], model=model, blind=True, seed=0)
    >>> repaired = repairer.fit_transform(train)
    >>> bool((repaired.instance_weights != 1).any()), "age" in repairer.feature_names_
    (True, False)
    >>> repairer.predict(test).labels.shape
    (200, 1)
    """

    unprivileged_groups: GroupList | None = None
    privileged_groups: GroupList | None = None
    _: KW_ONLY
    model: Any = None
    action: str | None = None  # type: ignore[assignment]
    blind: bool = False
    combine: str = "intersections"
    approval_rate: ApprovalRate = EVERY_CUTOFF
    result_: Repair = field(init=False)

    def fit(
        self,
        dataset: BinaryLabelDataset,
        editable: ArrayLike | None = None,
        *,
        subjects: Any = None,
        control_features: Any = None,
        counts: Any = None,
        checked: Any = None,
        group_probabilities: Any = None,
    ) -> Self:
        """Choose the edits. Instance weights count in training and in the measures.

        Parameters
        ----------
        dataset : BinaryLabelDataset or MulticlassLabelDataset
            The training set.
        editable : boolean array of shape (rows,), optional
            The rows that may change; all by default.
        subjects, checked, control_features, counts : array of shape (rows,), optional
            As for :func:`repair`.
        group_probabilities : DataFrame, optional
            As for :func:`repair`. Its groups are compared in place of the dataset's.
        """
        amount = isinstance(dataset, RegressionDataset)
        model = HistGradientBoostingRegressor() if amount and self.model is None else self.model
        action = self.action or ("relabel" if amount else "reweight")
        options = replace(self, action=action)._options(model)  # noqa: SLF001
        if is_amount(options) != amount:
            raise ValueError(
                "A regressor goes with a RegressionDataset, and a classifier with any other."
            )
        target = TARGETS[options.target]
        if options.approval_rate == EVERY_CUTOFF and "approval_rate" not in target.options:
            options = replace(options, approval_rate=None)
        check_choice("blind", self.blind, (True, False))
        problem = read_dataset(
            dataset,
            self.unprivileged_groups,
            self.privileged_groups,
            twins=target.needs_twins,
            blind=self.blind,
            editable=editable,
            subjects=subjects,
            control_features=control_features,
            counts=counts,
            checked=checked,
            combine=self.combine,
            group_probabilities=group_probabilities,
        )
        result = carry_out(prepare(problem, options))
        for name in _FROM_RESULT:
            self.__dict__.pop(name, None)
        self._keep(dataset, result_=result)
        return self

    def fit_transform(
        self, dataset: BinaryLabelDataset, editable: ArrayLike | None = None, **by_row: Any
    ) -> BinaryLabelDataset:
        """:meth:`fit`, then :meth:`transform`.

        Parameters
        ----------
        dataset, editable, **by_row
            As for :meth:`fit`.
        """
        return self.fit(dataset, editable, **by_row).transform(dataset)

    def predict(self, dataset: BinaryLabelDataset, *, repaired: bool = True) -> BinaryLabelDataset:
        """A copy of ``dataset`` with the labels and scores that :attr:`model_` predicts or, if not
        ``repaired``, that :attr:`full_model_` does.

        Parameters
        ----------
        dataset : BinaryLabelDataset
        repaired : bool
        """
        labels, model = self._labels, self.model_ if repaired else self.full_model_
        sides = labels.classes[labels.favored].tolist(), labels.classes[~labels.favored].tolist()
        return with_predictions(dataset, model, self.feature_names_, *sides)

    @property
    def policy_(self) -> Policy:
        return self.result_.policy

    @cached_property
    def model_(self) -> Any:
        return self.result_.model

    @cached_property
    def full_model_(self) -> Any:
        return self.result_.full_model

    @cached_property
    def feature_names_(self) -> list[str]:
        return list(case_of(self.result_).task.problem.table.names)

    @cached_property
    def _labels(self) -> Labels:
        """The classes alone."""
        return replace(case_of(self.result_).task.problem.labels, codes=np.zeros(0, int))

    @cached_property
    def _edits(self) -> Edits:
        """With the class -1 for each row that keeps its label."""
        case = case_of(self.result_)
        kept = case.edits.codes == case.task.problem.labels.codes
        return Edits(np.where(kept, -1, case.edits.codes), case.edits.factors, case.edits.amounts)

    def _apply(self, dataset: BinaryLabelDataset, positions: Ints) -> BinaryLabelDataset:
        return with_edits(dataset, self._labels, self._edits.take(positions))

    def __getstate__(self) -> dict[str, Any]:
        names = _FROM_RESULT if "result_" in vars(self) else ()
        return state_without_rows(self, **{name: getattr(self, name) for name in names})
