"""The result of a repair, which everything else reads."""

from __future__ import annotations

import copy
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from .._explain import wording
from .._explain.amount_case import FOR_CLASSES, AmountCase
from .._explain.case import Case
from .._explain.person import Explanation, explain_in_repair
from .._explain.proxies import find_proxies
from .._explain.review import check_replaceable, make_sheet, reviewed
from .._explain.rules import find_rules
from .._explain.stability import share_of_reruns
from .._explain.trade_off import TradeOff
from .._files import write_sheet
from .._measures.by_group import gains_and_losses
from .._measures.verdict import Judged, Verdict
from .._models.cutoff import CutoffClassifier
from .._search.stop_reason import StopReason
from .._storage import Fields, load, save, state_of, stored
from .._tables.reading import read_like
from .._tables.schema import Schema
from . import storage
from .policy import Policy, policy_of
from .validation import Validation, check_subjects, validate


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Repair(Judged):
    """The edits that :func:`repair` chose, the model trained on them, and what they achieve.

    It cannot be changed, and each table that it gives is a copy. A model is trained, and a
    measure taken, when first asked for.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from aif360_influence import repair
    >>> X, y = make_classification(2000, 6, shuffle=False, random_state=0)
    >>> group = X[:, 1] + 8 * X[:, 5] > 0
    >>> result = repair(X, y, sensitive_features=group, model=LogisticRegression(), seed=0)
    >>> list(result.rows)
    ['label', 'weight', 'changed', 'score']
    >>> gap = result.measures.loc["statistical_parity"]
    >>> bool(gap["after"] < gap["before"])
    True
    """

    _case: Case

    @property
    def rows(self) -> pd.DataFrame:
        """A row for every row of ``X``, with its index, the ``label`` and ``weight`` to train on
        (0 is removed), ``changed``, and ``score``, which is higher for a row more to blame.

        For ``"label_bias"`` the score is the probability that the label is wrong. Without
        ``checked``, that supposes that the trusted group's labels are right.
        """
        case, problem = self._case, self._case.task.problem
        columns = {
            "label": case.edits.labels(problem),
            "weight": problem.weights * case.edits.factors,
            "changed": case.changed,
            "score": case.outcome.scores,
        }
        return pd.DataFrame(columns, problem.table.index, copy=True)

    @property
    def model(self) -> Any:
        """A copy of the model, fitted to the repaired rows.

        With an ``approval_rate``, a :class:`CutoffClassifier` around it calibrates its
        probabilities and approves that share or, for a range, the share approved before.
        """
        return self._case.trained.model

    @property
    def threshold(self) -> float | None:
        """With an ``approval_rate``, the probability of a favourable label above which
        :attr:`model` approves; the ``decision_function``, if it has no probabilities."""
        return self.model.threshold if isinstance(self.model, CutoffClassifier) else None

    @property
    def full_model(self) -> Any:
        """A copy of the model, fitted to the rows as they were recorded."""
        return self._case.full.model

    @cached_property
    def policy(self) -> Policy:
        """For a gap, the rule behind the edits, which can be kept and applied to other rows."""
        return policy_of(self._case)

    @property
    def schema(self) -> Schema:
        """How the columns of ``X`` were read."""
        return self._case.task.problem.table.schema

    @property
    def target(self) -> str:
        """What the repair aimed at."""
        return self._case.task.options.target

    @property
    def action(self) -> str:
        """How rows were changed."""
        return self._case.task.options.action

    @property
    def tolerance(self) -> float:
        """The greatest distance from the target that meets it."""
        return self._case.task.tolerance

    @property
    def reached(self) -> bool:
        """Whether the search found edits within the tolerance on these rows."""
        return self._case.outcome.reached

    @property
    def stop_reason(self) -> StopReason:
        """Why the search ended."""
        return self._case.outcome.stop_reason

    @property
    def history(self) -> pd.DataFrame:
        """For each round, the share ``changed``, the ``distance``, and ``accuracy`` or ``r2``."""
        return self._case.outcome.history.copy()

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on the guards that acted, and on what the result supposes."""
        return self._case.outcome.notes

    @property
    def findings(self) -> dict[str, pd.DataFrame]:
        """Tables that only one target has, by name."""
        return {name: table.copy() for name, table in self._case.outcome.findings.items()}

    @property
    def record(self) -> dict[str, Any]:
        """The ``date``, ``versions``, ``settings`` and the ``sha256`` of the input's values."""
        return copy.deepcopy(self._case.record)

    @property
    def measures(self) -> pd.DataFrame:
        """``before`` and ``after``, each with its 95% interval (``before_low``, ...).

        The rows are ``statistical_parity``, ``equal_opportunity`` and ``equalized_odds`` (the
        widest gaps), ``disparate_impact`` (the least ratio), ``selection_rate``, ``accuracy`` and
        ``auc``. A model that sees a protected column adds ``flips``. No model is measured on its
        own training rows; :attr:`measures_note` says more.
        """
        return self._case.measures.copy()

    @property
    def measures_note(self) -> str:
        """Whether the measures come from cross-validating the whole repair, and on which rows."""
        return wording.measures_note(self._case)

    @property
    def group_measures(self) -> pd.DataFrame:
        """Each group's rates, accuracy and AUC, in the columns of :attr:`measures`.

        A group outside the reference (see :attr:`groups`) also has ``disparate_impact``, its
        approval rate over the reference's, and ``equal_opportunity``, its true positive rate
        less the reference's.
        """
        return self._case.group_measures.copy()

    @property
    def groups(self) -> pd.DataFrame:
        """Each group's measured ``rows``, and the shares that ``gained`` and ``lost`` approval.

        ``reference`` marks the privileged groups or, without any, the most approved before.
        """
        if isinstance(self._case, AmountCase):
            return self._case.figures[1].groups.droplevel("attribute")
        return gains_and_losses(self._case.before, self._case.after)

    @property
    def strata(self) -> pd.DataFrame | None:
        """With ``control_features``, the table of :attr:`Audit.strata` after the repair."""
        return self._case.strata

    @property
    def changes(self) -> pd.DataFrame:
        """The delivered edits by group and recorded label, with ``rows``, how many ``changed``, and
        the ``share`` of their weight that was lost, from ``weight_before`` to ``weight_after``.
        """
        return self._case.changes.copy()

    def validate(
        self,
        X: Any,
        y: Any = None,
        *,
        sensitive_features: Any = None,
        sample_weight: Any = None,
        subjects: Any = None,
        control_features: Any = None,
        counts: Any = None,
        group_probabilities: Any = None,
    ) -> Validation:
        """Measure :attr:`full_model` and :attr:`model` on other rows, such as later ones.

        The answer is also kept in :attr:`validations`, and goes into the report.

        Parameters
        ----------
        X : DataFrame, array or AIF360 dataset
            With the repair's columns. A dataset brings its own labels, groups and weights.
        y : array-like, optional
            Needed only for a target that compares errors. Without it there is no accuracy or AUC.
        sensitive_features, group_probabilities
            The same attributes as the repair had. No pass is given if one of its groups is absent.
        subjects
            As for :func:`repair`. If the repair had them, give these rows' own, or ``False``.
        sample_weight, control_features, counts
            As for :func:`repair`.

        Returns
        -------
        Validation
        """
        problem = self._case.task.problem
        check_subjects(problem, subjects)
        if hasattr(X, "protected_attribute_names"):
            # Only those who hold such a dataset wait for AIF360 to load.
            from .._aif360.reading import read_dataset_like, refuse_beside

            refuse_beside(y, sensitive_features, sample_weight, group_probabilities)
            other = read_dataset_like(problem, X, subjects, control_features, counts)
        else:
            other = read_like(
                problem,
                X,
                y,
                sensitive_features=sensitive_features,
                sample_weight=sample_weight,
                subjects=subjects,
                control_features=control_features,
                counts=counts,
                group_probabilities=group_probabilities,
            )
        self._validations.append(validate(self._case, other))
        return self._validations[-1]

    @property
    def validations(self) -> tuple[Validation, ...]:
        """Each answer of :meth:`validate`, the latest last."""
        return tuple(self._validations)

    def rules(self, max_rules: int = 3, *, significance: float = 0.01) -> pd.DataFrame:
        """Short descriptions of the changed rows, best first. No row meets two of them.

        ``rule`` holds for ``rows`` rows, at ``positions``, which are the share ``support`` of
        all. Of them ``changed`` were changed: that is ``share_of_edits``, ``mostly`` of one group
        and label. Retraining with those edits alone moves the target's distance from ``before``
        to ``after``, by the share ``effect``, and these rows' approval by ``approval_change``.
        Gaps are measured out of fold, and flips on the training rows' twins.

        In a ``pocket``, the recorded labels differ between the groups more than in other rows
        with a like probability of approval.

        Parameters
        ----------
        max_rules : int
        significance : float
            No rule is given unless the groups' recorded labels differ at this level; 1 is any.
        """
        if (asked := (max_rules, significance)) not in self._rules:
            self._rules[asked] = find_rules(self._of_classes, *asked)
        found = self._rules[asked]
        return found.assign(positions=found["positions"].map(copy.copy))

    def stability(self, runs: int = 5, *, n_jobs: int | None = None) -> pd.Series:
        """For each row, the share of ``runs`` more searches, on other seeds, that change it.

        For a point from :meth:`at`, each search's point of the nearest size counts.

        Parameters
        ----------
        runs : int
            Each costs as much as the repair did.
        n_jobs : int, optional
            How many run at once, through joblib.
        """
        return share_of_reruns(self._case, runs, n_jobs)

    def explain(
        self, row: Any, count: int = 5, *, repaired: bool = False, about: str = "decision"
    ) -> Explanation:
        """:func:`explain` for one of the two models, with the decisions of both.

        Parameters
        ----------
        row, count, about
            As for :func:`explain`.
        repaired : bool
            Whether the pushes are those on :attr:`model`, and not on :attr:`full_model`.

        Returns
        -------
        Explanation
        """
        return explain_in_repair(self._case, row, about, count, repaired)

    def proxies(self) -> pd.DataFrame:
        """How well the other columns predict the group: all together, then each, best first.

        ``auc`` is 0.5 for chance, and lies from ``low`` to ``high``. ``importance`` is how much
        of the AUC of all columns is lost when that one is shuffled.
        """
        return self._proxies.copy()

    def trade_off(self) -> pd.DataFrame:
        """The repairs from none to this one, a row a point, without another search.

        Each has the share ``changed``, and on held-out rows its ``distance`` from the target, the
        least ``ratio`` of approval rates, ``accuracy``, ``auc`` and ``selection_rate``.
        ``rehearsal`` says whether each fold's edits were chosen without its held-out rows.
        """
        return self._trade_off.table.copy()

    def at(
        self,
        point: int | None = None,
        *,
        tolerance: float | None = None,
        max_loss: float | None = None,
    ) -> Repair:
        """A lighter repair from :meth:`trade_off`, chosen in one of three ways.

        Parameters
        ----------
        point : int
        tolerance : float
            The lightest repair within it. The target ``"label_bias"`` has none.
        max_loss : float
            The repair nearest to the target that loses at most so much AUC.
        """
        return Repair(self._trade_off.at(point, tolerance, max_loss))

    def write_sheet(self, path: str | os.PathLike[str], *, check: int | None = None) -> None:
        """Write the edits to a .csv or .xlsx file, with a column ``verdict`` for a reviewer.

        Parameters
        ----------
        path : path
            A file is replaced only if it is a sheet that nobody has filled in.
        check : int, optional
            For ``"label_bias"``: instead draw so many rows at random, favouring those most worth
            checking, with a column ``true label``. Either sheet goes back to :meth:`review`.
        """
        check_replaceable(path)
        write_sheet(make_sheet(self._of_classes, check), path)

    def review(
        self,
        *,
        confirm: Any = None,
        reject: Any = None,
        sheet: str | os.PathLike[str] | None = None,
    ) -> Repair:
        """Repair again, keeping the confirmed edits and leaving the rejected rows alone.

        Parameters
        ----------
        confirm, reject : boolean array-like of shape (rows,), optional
            Only a changed row can be confirmed. A point from :meth:`at` gives one of like size.
        sheet : path, optional
            From :meth:`write_sheet`, with ``confirm``, ``reject`` or nothing as each verdict, or
            with true labels, which serve as ``checked``, allowing for how each row was drawn.
        """
        return Repair(reviewed(self._of_classes, confirm, reject, sheet))

    @property
    def _of_classes(self) -> Case:
        if isinstance(self._case, AmountCase):
            raise ValueError(FOR_CLASSES)
        return self._case

    @cached_property
    def _verdict(self) -> Verdict:  # type: ignore[override]
        return self._case.verdict

    @cached_property
    def _validations(self) -> list[Validation]:
        return []

    @cached_property
    def _rules(self) -> dict[tuple[int, float], pd.DataFrame]:
        return {}

    @cached_property
    def _proxies(self) -> pd.DataFrame:
        return find_proxies(self._case.task.problem, self._case.task.seed)

    @cached_property
    def _trade_off(self) -> TradeOff:
        return TradeOff.of(self._of_classes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result to a pickle, whole or not at all. It holds all the training rows.

        Parameters
        ----------
        path : path
        """
        save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Repair:
        """Open what :meth:`save` wrote. A pickle can run code: open only files that you trust.

        Parameters
        ----------
        path : path
        """
        return load(cls, path)

    def __getstate__(self) -> Fields:
        # Trained now, since other versions of its libraries might train another model.
        _ = self.model
        record = storage.to_record(self._case) | {"validations": self._validations}
        return state_of(record, storage.model_stand_ins(self._case.task))

    @staticmethod
    def _upgraded(record: Fields) -> Fields:
        return {"_case": storage.from_record(record), "_validations": record["validations"]}

    def __repr__(self) -> str:
        return f"<{wording.headline(self._case)} {wording.ending(self._case)}>"

    def _parts(self) -> list[Any]:
        return wording.summary(self._case)


def case_of(result: Repair) -> Case:
    """The inner side of a result, for the package's own use."""
    return result._case  # noqa: SLF001
