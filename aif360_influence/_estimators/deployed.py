"""Pickle an estimator without its training rows, as it gets deployed and passed around."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from .._explain import wording
from .._measures.text import as_text
from .._search.stop_reason import StopReason
from .._storage import fields_of, state_of, stored
from .policy import NoPolicyError, Policy
from .result import Repair, case_of
from .storage import model_stand_ins
from .validation import Validation

NO_ROWS = (
    "A pickled estimator holds no one's rows. To keep them, call result_.save(path) before you "
    "pickle it, and open that file with Repair.load."
)


@stored
@dataclass(frozen=True, eq=False, repr=False)
class RepairSummary:
    """What an estimator's ``result_`` becomes in a pickle: a :class:`Repair` without any row.

    Its attributes are those of the result. ``verdict`` and ``measures`` are ``None`` if a repair
    of flips had not yet been measured.
    """

    target: str
    action: str
    tolerance: float
    threshold: float | None
    reached: bool
    stop_reason: StopReason
    history: pd.DataFrame
    notes: tuple[str, ...]
    record: dict[str, Any]
    verdict: str | None
    measures: pd.DataFrame | None
    validations: tuple[Validation, ...]
    _text: str
    # Or else the reason why there is none.
    _policy: Policy | str = "This estimator was saved before 0.4.0, with no policy. Fit it again."

    @property
    def policy(self) -> Policy:
        """:attr:`Repair.policy`."""
        if isinstance(self._policy, str):
            raise NoPolicyError(self._policy)
        return self._policy

    def summary(self) -> str:
        """What was done, and what had been measured, in plain words."""
        return self._text

    def __repr__(self) -> str:
        return self._text

    def __getattr__(self, name: str) -> Any:
        if name == "policy":  # Python has dropped the property's own error.
            return object.__getattribute__(self, name)
        why = f" {NO_ROWS}" if hasattr(Repair, name) else ""
        raise AttributeError(f"'RepairSummary' object has no attribute {name!r}.{why}")


def _summarised(result: Repair) -> RepairSummary:
    case = case_of(result)
    try:
        policy: Policy | str = result.policy
    except NoPolicyError as error:
        policy = str(error)
    always = ("target", "action", "tolerance", "reached", "stop_reason", "history", "notes")
    return RepairSummary(
        **{name: getattr(result, name) for name in (*always, "threshold", "record", "validations")},
        verdict=result.verdict if case.is_measured else None,
        measures=result.measures if case.is_measured else None,
        _policy=policy,
        _text=as_text(*wording.summary(case)),
    )


def state_without_rows(estimator: object, **replaced: Any) -> dict[str, Any]:
    """An estimator's pickle, with a summary for its result and the ``replaced`` attributes."""
    fields = fields_of(estimator) | replaced
    if not isinstance(result := fields.get("result_"), Repair):
        return state_of(fields)
    stand_ins = model_stand_ins(case_of(result).task)
    return state_of(fields | {"result_": _summarised(result)}, stand_ins)
