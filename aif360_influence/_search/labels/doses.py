"""Turn the chances that labels are wrong into edits."""

from __future__ import annotations

import bisect

import numpy as np

from ..._actions import Action, edits_from
from ..._tables.problem import Problem
from ..._utils.arrays import Floats
from .audit import Audit


def wanted_doses(audit: Audit, action: Action, problem: Problem) -> Floats:
    """The doses that undo the bias in each group that shows any, if every row may change.

    Among like rows, they bring the share of denials down to what was deserved. An action that
    is all or nothing gives the same total to the rows most likely to be wrong.
    """
    doses = np.zeros(len(problem))
    for group in (group for group, finding in audit.findings.items() if finding.evidence):
        rows = np.flatnonzero((problem.groups.codes == group) & (audit.wrong > 0.01))
        wrong, due = audit.wrong[rows], 1 - audit.deserved[rows]
        recorded = np.minimum(due / (1 - wrong), 1 - 1e-6)
        own, other = action.dose_to_lower(recorded, recorded * (1 - wrong))
        # Approvals are not in doubt and stay as they are, so the denials make up for that.
        mean = 1 - (1 - own) / (1 - other)
        if action.divisible:
            doses[rows] = mean
        else:
            order = np.argsort(-wrong, kind="stable")
            weights = problem.weights[rows]
            middles = np.cumsum(weights[order]) - weights[order] / 2
            doses[rows[order[middles < weights @ mean]]] = 1
    return doses


def within_budget(
    doses: Floats, wrong: Floats, action: Action, problem: Problem, max_changed: float
) -> Floats:
    """As many of these doses as ``max_changed`` allows, for the likeliest rows first."""
    rows = np.flatnonzero(doses)
    rows = rows[np.argsort(-wrong[rows], kind="stable")]

    def first(count: int) -> Floats:
        kept = np.zeros(len(doses))
        kept[rows[:count]] = doses[rows[:count]]
        return kept

    def share(count: int) -> float:
        return edits_from(first(count), action, problem).share(problem)

    return first(bisect.bisect_right(range(1, len(rows) + 1), max_changed + 1e-12, key=share))
