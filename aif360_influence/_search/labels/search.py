"""Audit the labels, and edit those likely to be wrong."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..._actions import edits_from
from ..._tables.problem import Edits
from ..._types import Scores
from ..._utils.alerts import warn
from ..._utils.arrays import Floats
from ...exceptions import DataWarning
from ..guards import sparing_last_rows
from ..stop_reason import StopReason
from ..task import Outcome, Progress, Rehearsal, Task
from .audit import Audit, audit_labels
from .doses import wanted_doses, within_budget
from .sides import Sides
from .tuning import ENOUGH_MENDED
from .wording import account, effects_table, omissions, supposition, verdicts


def mend_labels(task: Task, progress: Progress) -> Outcome:
    """The user's model has no say in the edits. It is trained only to show what they do."""
    problem = task.problem
    sides = Sides.of(problem, task.options.reference)
    audit = audit_labels(problem, sides, task.seed, task.options.n_jobs, progress)
    findings = {problem.groups.names[group]: found for group, found in audit.findings.items()}
    effects, omitted = (
        effects_table(findings, sides.reverse),
        list(omissions(findings, sides.trusted)),
    )
    if omitted:
        warn(DataWarning(" ".join(omitted)))
    doses, reason = choose_doses(audit, task)
    # Round 0 is the rows as they were recorded, without even a reviewer's confirmed edits.
    rounds, edits = [np.zeros_like(doses)], [Edits.none(problem)]
    if (delivered := edits_from(doses, task.action, problem)).changed(problem).any():
        rounds, edits = [*rounds, doses], [*edits, delivered]
    twins = problem.space is not None
    seen = [task.out_of_fold(each, twins=twins) for each in edits]
    return Outcome(
        doses,
        audit.wrong,
        _history(task, edits, seen),
        rounds,
        reason,
        reached=reason in (StopReason.MENDED, StopReason.ALL_REJECTED, StopReason.NO_EVIDENCE),
        account=tuple(account(effects, sides.trusted)),
        notes=(supposition(sides), *verdicts(findings, sides), *omitted),
        rehearsal=Rehearsal(task.tested_rows, seen[0], seen[-1], True),
        findings={"effects": effects},
    )


def choose_doses(audit: Audit, task: Task) -> tuple[Floats, StopReason]:
    problem, action, findings = task.problem, task.action, audit.findings.values()
    wanted = wanted_doses(audit, action, problem)
    if not any(finding.evidence for finding in findings):
        tested = any(not np.isnan(finding.p_value) for finding in findings)
        return wanted, StopReason.NO_EVIDENCE if tested else StopReason.NO_COUNTERPARTS
    # A row that may not change is not replaced by another, whose label is more likely right.
    allowed = sparing_last_rows(wanted * problem.candidates, action, problem, audit.wrong)
    doses = within_budget(allowed, audit.wrong, action, problem, task.max_changed)
    if np.any(doses != allowed):
        return doses, StopReason.BUDGET
    given = np.maximum(doses, 0 if problem.confirmed is None else problem.confirmed)
    # A rejected row is settled: its label is no longer in doubt.
    due = wanted if problem.rejected is None else wanted * ~problem.rejected
    if wanted.any() and not due.any() and not given.any():
        return doses, StopReason.ALL_REJECTED
    enough = problem.weights @ given >= ENOUGH_MENDED * (problem.weights @ due)
    return doses, StopReason.MENDED if enough else StopReason.NO_CANDIDATES


def _history(task: Task, edits: list[Edits], seen: list[Scores]) -> pd.DataFrame:
    tested = task.problem.take(task.tested_rows)
    favorable, weights = tested.labels.favorable, tested.weights
    return pd.DataFrame(
        {
            "changed": each.share(task.problem),
            "distance": task.target.distance(tested, predictions),
            "accuracy": np.average(predictions.decisions == favorable, weights=weights),
            "selection_rate": np.average(predictions.decisions, weights=weights),
            "chosen": each is edits[-1],
        }
        for each, predictions in zip(edits, seen, strict=True)
    ).rename_axis("round")
