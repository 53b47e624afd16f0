"""Audit the labels, and edit those most likely to be wrong."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..._actions import edits_from
from ..._tables.problem import Edits
from ..._utils.alerts import warn
from ..._utils.arrays import Floats
from ...exceptions import DataWarning
from ..stop_reason import StopReason
from ..task import Outcome, Progress, Task
from ..tuning import ENOUGH_MENDED
from .audit import Audit, audit_labels
from .doses import wanted_doses, within_budget
from .sides import Sides
from .wording import effects_table, omissions, supposition, verdicts


def mend_labels(task: Task, progress: Progress) -> Outcome:
    """The user's model has no say in the edits. It is trained only to show what they do."""
    problem = task.problem
    sides = Sides.of(problem, task.options.reference)
    audit = audit_labels(problem, sides, task.seed, task.options.n_jobs, progress)
    findings = {problem.groups.names[group]: found for group, found in audit.findings.items()}
    effects, omitted = effects_table(findings, sides.reverse), list(omissions(findings))
    if omitted:
        warn(DataWarning(" ".join(omitted)))
    doses, reason = choose_doses(audit, task)
    rounds, edits = [np.zeros(len(problem))], [Edits.none(problem)]
    chosen = edits_from(doses, task.action, problem)
    if chosen.changed(problem).any():
        rounds, edits = [*rounds, doses], [*edits, chosen]
    return Outcome(
        doses,
        audit.wrong,
        _history(task, edits),
        rounds,
        reason,
        reached=reason in (StopReason.MENDED, StopReason.NO_EVIDENCE),
        notes=(supposition(sides.reverse), *verdicts(effects), *omitted),
        findings={"effects": effects},
    )


def choose_doses(audit: Audit, task: Task) -> tuple[Floats, StopReason]:
    problem, findings = task.problem, audit.findings.values()
    wanted = wanted_doses(audit, task.action, problem)
    if not any(finding.evidence for finding in findings):
        tested = any(not np.isnan(finding.p_value) for finding in findings)
        return wanted, StopReason.NO_EVIDENCE if tested else StopReason.NO_COUNTERPARTS
    # A row that may not change is not replaced by another, whose label is more likely right.
    allowed = wanted * problem.candidates
    doses = within_budget(allowed, audit.wrong, task.action, problem, task.max_changed)
    if np.any(doses != allowed):
        return doses, StopReason.BUDGET
    given = np.maximum(doses, 0 if problem.confirmed is None else problem.confirmed)
    enough = problem.weights @ given >= ENOUGH_MENDED * (problem.weights @ wanted)
    return doses, StopReason.MENDED if enough else StopReason.NO_CANDIDATES


def _history(task: Task, rounds: list[Edits]) -> pd.DataFrame:
    problem, rows = task.problem, []
    for edits in rounds:
        seen = task.out_of_fold(edits)
        right = seen.decisions == problem.labels.favorable
        rows.append(
            {
                "changed": edits.share(problem),
                "distance": task.target.distance(problem, seen),
                "accuracy": np.average(right, weights=problem.weights),
                "selection_rate": np.average(seen.decisions, weights=problem.weights),
                "chosen": edits is rounds[-1],
            }
        )
    return pd.DataFrame(rows).rename_axis("round")
