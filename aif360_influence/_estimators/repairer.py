"""The AIF360 transformer for every target and action."""

from __future__ import annotations

from typing import Any, Self

from numpy.typing import ArrayLike

from .._aif360.datasets import BinaryLabelDataset
from .._aif360.groups import GroupList
from .._aif360.predicted import with_predictions
from .._aif360.reading import read_dataset, with_edits
from .._search.options import Options
from .._search.run import prepare
from .._storage import stored
from .._targets import TARGETS
from .._utils.arrays import Ints
from .._utils.checks import check_choice
from .face import options_of, state_of_face
from .result import Repair, carry_out, case_of
from .transformer import BaseTransformer


@stored
class InfluenceRepairer(BaseTransformer):
    """Edit the training rows behind a model's unfairness, as an AIF360 pre-processor.

    It takes a ``BinaryLabelDataset`` or a ``MulticlassLabelDataset``, and gives back one of the
    same class and coding, with rows removed, labels changed or instance weights multiplied.

    Parameters
    ----------
    unprivileged_groups, privileged_groups : list of dict, optional
        As everywhere in AIF360; by default those of the dataset's first protected attribute.
        For "flips", the attributes that they name are flipped, and without them all are.
    target : str, default="statistical_parity"
        Or "disparate_impact", "equal_opportunity", "equalized_odds", "label_bias" or "flips".
    action : {"reweight", "remove", "relabel"}, default="reweight"
        What is done to a row. AIF360's in-processors ignore weights, so give them another.
    model : MLP, keras.Model or classifier, optional
        The model to repair the rows for; ``MLP()`` by default. It is copied, never changed.
    blind : bool, default=False
        Keep all the protected attributes' columns from the model. They stay among the output's
        features, so leave them out of any model that you train on it yourself.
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
    result_ : Repair
        The edits and the measures. Its ``rows`` are in the order of the fitted dataset.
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

    result_: Repair

    def __init__(
        self,
        unprivileged_groups: GroupList | None = None,
        privileged_groups: GroupList | None = None,
        *,
        target: str = "statistical_parity",
        action: str = "reweight",
        model: Any = None,
        blind: bool = False,
        tolerance: float | None = None,
        max_changed: float | None = None,
        reference: str = Options.reference,
        method: str = Options.method,
        similarity: float = Options.similarity,
        seed: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.unprivileged_groups = unprivileged_groups
        self.privileged_groups = privileged_groups
        self.target = target
        self.action = action
        self.model = model
        self.blind = blind
        self.tolerance = tolerance
        self.max_changed = max_changed
        self.reference = reference
        self.method = method
        self.similarity = similarity
        self.seed = seed
        self.n_jobs = n_jobs
        self.verbose = verbose
        super().__init__()

    def fit(self, dataset: BinaryLabelDataset, editable: ArrayLike | None = None) -> Self:
        """Choose the edits. Instance weights count in training and in the measures.

        Parameters
        ----------
        dataset : BinaryLabelDataset or MulticlassLabelDataset
            The training set.
        editable : boolean array of shape (rows,), optional
            The rows that may change; all by default.
        """
        options = options_of(self)
        check_choice("blind", self.blind, (True, False))
        problem = read_dataset(
            dataset,
            self.unprivileged_groups,
            self.privileged_groups,
            twins=TARGETS[options.target].needs_twins,
            blind=self.blind,
            editable=editable,
        )
        self._keep(dataset, result_=carry_out(prepare(problem, options)))
        return self

    def fit_transform(
        self, dataset: BinaryLabelDataset, editable: ArrayLike | None = None
    ) -> BinaryLabelDataset:
        """:meth:`fit`, then :meth:`transform`."""
        return self.fit(dataset, editable).transform(dataset)

    def predict(self, dataset: BinaryLabelDataset) -> BinaryLabelDataset:
        """A copy of ``dataset`` with the labels and scores that :attr:`model_` predicts."""
        labels = case_of(self.result_).task.problem.labels
        sides = labels.classes[labels.favored].tolist(), labels.classes[~labels.favored].tolist()
        return with_predictions(dataset, self.model_, self.feature_names_, *sides)

    @property
    def model_(self) -> Any:
        return self.result_.model

    @property
    def full_model_(self) -> Any:
        return self.result_.full_model

    @property
    def feature_names_(self) -> list[str]:
        return list(case_of(self.result_).task.problem.table.names)

    def _apply(self, dataset: BinaryLabelDataset, positions: Ints) -> BinaryLabelDataset:
        case = case_of(self.result_)
        return with_edits(dataset, case.task.problem.labels, case.edits.take(positions))

    def __getstate__(self) -> dict[str, Any]:
        return state_of_face(self)
