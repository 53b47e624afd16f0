"""A repair as a rule that can be approved, kept, and applied to other rows."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from .._explain import wording
from .._explain.case import Case
from .._measures.text import amount, as_html, as_text, percent
from .._storage import Fields, fields_of, stored
from .._storage.documents import digest_of, from_json, to_json
from .._utils.alerts import warn
from .._utils.checks import listing
from .._utils.files import check_writable, write_atomically
from ..exceptions import DataWarning
from .editor import Editor

KIND, FORMAT = "aif360_influence policy", 1
_READING = ("weights", "counts", "missing", "not_missing")
_WHY_NOT = {
    "flips": "A repair of flips picks single rows by their influence on one trained model",
    "labels": "A repair of label bias judges each label by models that were fitted without its row",
}


class NoPolicyError(ValueError, AttributeError):
    """An AttributeError too, so that ``hasattr`` can ask."""


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """The rule behind a repair of a gap, which edits any rows with no new search.

    A row's edit depends on its own columns and label alone. The policy holds no one's row, and
    prints as a statement of what it does. Get one from :attr:`Repair.policy` or :meth:`load`.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> from aif360_influence import repair
    >>> rng = np.random.default_rng(0)
    >>> group = rng.choice(["a", "b"], 4000)
    >>> X = rng.normal(size=(4000, 2)) + np.outer(group == "a", [0, 1])
    >>> y = X @ [2, 1] + rng.logistic(size=4000) > 0
    >>> old, new = slice(3000), slice(3000, None)
    >>> result = repair(
    ...     X[old], y[old], sensitive_features=group[old], model=LogisticRegression(), seed=0
    ... )
    >>> edits = result.policy.apply(X[new], y[new])
    >>> model = LogisticRegression().fit(X[new], edits["label"], sample_weight=edits["weight"])
    """

    # The JSON that ``save`` writes, so a loaded policy is the very one that was approved.
    _document: Fields

    @property
    def fingerprint(self) -> str:
        """The SHA-256 of the rule and of all that :meth:`summary` says, but for the date."""
        return str(self._document["fingerprint"])

    @property
    def target(self) -> str:
        """What the repair aimed at."""
        return str(self._about["target"])

    @property
    def action(self) -> str:
        """How rows are changed."""
        return str(self._about["action"])

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of ``X``."""
        return self._editor.columns

    @property
    def statement(self) -> tuple[str, ...]:
        """The aim and the cut-offs, and what an edit depends on, in words."""
        return tuple(self._about["statement"])

    @property
    def changes(self) -> pd.DataFrame:
        """:attr:`Repair.changes`: how the edits fell on the repair's own rows."""
        table = pd.DataFrame(self._about["changes"])
        return table.set_index([name for name in ("group", "label") if name in table])

    def apply(
        self,
        X: Any,
        y: Any = None,
        *,
        sensitive_features: Any = None,
        sample_weight: Any = None,
        editable: Any = None,
    ) -> Any:
        """Edit these rows. Their order, and how they are split among calls, make no difference.

        Parameters
        ----------
        X : DataFrame, array, Dask frame or AIF360 dataset
            The repair's columns, in any order, and no others but those that the next arguments
            name. A dataset brings its own labels and weights.
        y : array-like or str
            The recorded labels, or the name of their column.
        sensitive_features : array-like, DataFrame, str or list of str, optional
            No edit depends on them. They let :meth:`drift` see a proxy that has changed.
        sample_weight : array-like or str, optional
            The weights that the rows already have, times their ``counts`` if the repair had those.
        editable : boolean array-like, optional
            The rows that may change; all by default.

        Returns
        -------
        DataFrame
            With the index of ``X``: the ``label`` and ``weight`` to train on (0 is removed), and
            ``changed``. For a Dask frame it is lazy, and drift is left to :meth:`drift`.

        Warns
        -----
        DataWarning
            If :meth:`drift` finds any.
        """
        if editable is None and self._about["restricted"]:
            warn(DataWarning("The repair could edit only some rows. Give editable= here too."))
        by_row = y, sensitive_features, sample_weight, editable
        if _is_lazy(X, *by_row):
            # Without rows, it still refuses the wrong columns now.
            empty = self._edits_of(pd.DataFrame(columns=X.columns), *by_row)
            return X.map_partitions(self._edits_of, *by_row, meta=empty)
        edits, sums = self._run(X, *by_row)
        warn_of_drift(self._editor.drift(sums))
        return edits

    def drift(
        self,
        X: Any,
        y: Any = None,
        *,
        sensitive_features: Any = None,
        sample_weight: Any = None,
        editable: Any = None,
    ) -> tuple[str, ...]:
        """How these rows differ from the repair's, so much that a new search is wise.

        Parameters
        ----------
        X, y, sensitive_features, sample_weight, editable
            As for :meth:`apply`. A Dask frame is read once, now.

        Returns
        -------
        tuple of str
            A sentence for each finding. It is empty if the policy still suits the rows.
        """
        by_row = y, sensitive_features, sample_weight, editable
        if self._editor.rule and _is_lazy(X, *by_row):
            empty = pd.DataFrame(self._editor.reference)[:0]
            return self._editor.drift(
                X.map_partitions(self._sums_of, *by_row, meta=empty).compute()
            )
        return self._editor.drift(self._run(X, *by_row)[1]) if self._editor.rule else ()

    def summary(self) -> str:
        """What the policy is for, whose rows it edits and by how much, and its fingerprint."""
        return as_text(*self._parts())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy as JSON, whole or not at all.

        Parameters
        ----------
        path : path
        """
        check_writable(path)
        write_atomically(path, content_of(self))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Policy:
        """Open what :meth:`save` wrote. No code in the file is run.

        Parameters
        ----------
        path : path

        Returns
        -------
        Policy
        """
        name, remedy = repr(str(path)), "Give a file that Policy.save or --save-policy wrote."
        with Path(path).open("rb") as file:
            # A table that is given by mistake may be very large.
            is_json = file.read(8).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{")
        try:
            document = json.loads(Path(path).read_bytes()) if is_json else {}
        except ValueError as error:
            raise ValueError(f"{name} is damaged or cut short ({error}). {remedy}") from None
        if document.get("kind") != KIND:
            raise ValueError(f"{name} is not a policy. {remedy}")
        if document.get("format") != FORMAT:
            raise ValueError(
                f"{name} is a policy in format {document.get('format')!r}, and this version reads "
                f"format {FORMAT}. Upgrade aif360_influence to open it."
            )
        if document.get("fingerprint") != _fingerprint(document):
            raise ValueError(
                f"{name} was changed after it was saved, as its fingerprint shows. {remedy}"
            )
        return cls(document)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return as_html(*self._parts())

    @property
    def _about(self) -> Fields:
        return self._document["about"]

    @cached_property
    def _editor(self) -> Editor:
        return Editor(**from_json(self._document["rule"]))

    def _run(
        self, X: Any, y: Any, groups: Any, weights: Any, editable: Any, watch: bool = True
    ) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        if hasattr(X, "protected_attribute_names"):
            # Only those who hold such a dataset wait for AIF360 to load.
            from .._aif360.reading import arguments_of

            X, y, weights = arguments_of(X, self.columns, y, groups, weights)
        if y is None:
            raise ValueError("An edit depends on the row's label. Give y.")
        return self._editor.run(X, y, groups, weights, editable, watch)

    def _edits_of(self, X: pd.DataFrame, *by_row: Any) -> pd.DataFrame:
        y, groups, weights, editable = by_row
        return self._run(X, y, groups, weights, editable, watch=False)[0]

    def _sums_of(self, X: pd.DataFrame, *by_row: Any) -> pd.DataFrame:
        sums = self._run(X, *by_row)[1]
        return pd.DataFrame(self._editor.reference)[:0] if sums is None else sums

    def _parts(self) -> list[Any]:
        changes, about = self.changes, self._about
        if "weight_after" in changes:
            shares = changes["weight_after"] / changes["weight_before"] - 1
            table = changes[["rows", "changed"]].map("{:,}".format)
            table["weight"] = shares.fillna(0).map("{:+.1%}".format)
        else:
            table = changes.map(amount)
        return [
            f"Policy for {self.target.replace('_', ' ')}, fitted on {self._document['date'][:10]}.",
            *self.statement,
            about["result"],
            table,
            f"Fingerprint: {self.fingerprint}",
        ]


def policy_of(case: Case) -> Policy:
    task, problem = case.task, case.task.problem
    if why := _WHY_NOT.get(task.target.method):
        raise NoPolicyError(f"{why}, so it has no rule for other rows. Repair those afresh.")
    if not case.outcome.policies and (case.changed & problem.candidates).any():
        raise NoPolicyError(
            "This result keeps no rule for its edits, like any from before 0.4.0. Repair again."
        )
    editor = Editor.of(case)
    reviewed = [each != 0 for each in (problem.confirmed, problem.rejected) if each is not None]
    about = {
        "target": task.options.target,
        "action": task.options.action,
        "statement": _statement(case, editor),
        "result": f"{wording.headline(case)} {case.verdict.sentence}",
        "changes": case.changes.reset_index().to_dict("records"),
        "restricted": not (problem.editable + sum(reviewed)).all(),
        "sha256": case.record["sha256"],
        # How the command read the repair's file, so that it reads later ones alike.
        "file": {k: v for k, v in case.record.get("file", {}).items() if k in _READING},
    }
    head = {"kind": KIND, "format": FORMAT} | {k: case.record[k] for k in ("date", "versions")}
    body = to_json({"about": about, "rule": fields_of(editor)})
    return Policy(head | {"fingerprint": _fingerprint(body)} | body)


def content_of(policy: Policy) -> bytes:
    return json.dumps(policy._document, indent=1).encode() + b"\n"  # noqa: SLF001


def warn_of_drift(findings: tuple[str, ...]) -> None:
    if findings:
        advice = "The policy may no longer close the gap, so a new repair is wise."
        warn(DataWarning(" ".join(["These rows have drifted.", *findings, advice])))


def _statement(case: Case, editor: Editor) -> list[str]:
    """The aim, and what the rule reads and does."""
    task, rate = case.task, case.task.options.approval_rate
    within = f"{percent(task.tolerance)}, at "
    if isinstance(rate, tuple):
        within += f"every cut-off that approves from {percent(rate[0])} to {percent(rate[1])}"
    elif rate:
        within += f"the cut-off that approves {percent(rate)}"
    elif task.problem.amounts is None:
        share = case.before.overall["selection_rate"].value
        within += f"the model's own threshold, which approved {percent(share)}"
    else:
        within = amount(task.tolerance)
    given = f", given {listing(controls)}" if (controls := task.problem.rules.controls) else ""
    aim = (
        f"The aim is to {task.target.purpose}{given}, within {within}. It "
        f"suits this model: {case.record['settings']['model']}."
    )
    if editor.rule is None:
        return [aim, "It changes no row."]
    does = f"Some rows are {task.action.done}"
    if task.problem.amounts is not None:
        does = "Amounts are shifted up or down"
    elif task.action.divisible:
        low, high = case.edits.factors.min(), case.edits.factors.max()
        does = (
            f"Rows are reweighted, on the repair's own table by factors of {low:.2g} to {high:.2g}"
        )
    reads = listing(dict.fromkeys(each.name.partition("=")[0] for each in editor.fields), 30)
    return [aim, f"{does}. Each edit depends on nothing but the row's label and its {reads}."]


def _fingerprint(document: Fields) -> str:
    return digest_of([document.get("about"), document.get("rule")])


def _is_lazy(X: Any, *beside: Any) -> bool:
    if not hasattr(X, "map_partitions"):
        return False
    for each in beside:
        names = isinstance(each, list) and all(isinstance(name, str) for name in each)
        if not (each is None or isinstance(each, str) or names or hasattr(each, "map_partitions")):
            raise ValueError(
                f"X is a Dask frame, and a {type(each).__name__} beside it has no partitions. Give "
                "the name of one of its columns, or a Dask series."
            )
    return True
