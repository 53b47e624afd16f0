"""Turn the chances that labels are wrong into edits.

Take like rows, which deserve approval with chance p, and whose denials are wrong with chance q.
Their odds of approval are restored by relabelling a share q of the denials, or by taking a share
q / p of the denials' weight away.
"""

from __future__ import annotations

import bisect

import numpy as np
from scipy.optimize import brentq

from ..._actions import Action, edits_from
from ..._tables.problem import Problem
from ..._utils.arrays import Floats, Mask
from .audit import Audit
from .tuning import DESERVING_CHANCE, NEGLIGIBLE_CHANCE


def wanted_doses(audit: Audit, action: Action, problem: Problem) -> Floats:
    """The doses that undo the bias in each group that shows any, if every row may change."""
    doses = np.zeros(len(problem))
    doubted = (audit.wrong > NEGLIGIBLE_CHANCE) & (problem.weights > 0)
    for group in (group for group, finding in audit.findings.items() if finding.evidence):
        rows = np.flatnonzero(doubted & (problem.groups.codes == group))
        rows = rows[np.argsort(-audit.wrong[rows], kind="stable")]
        wrong, deserved = audit.wrong[rows], audit.deserved[rows]
        # Where p is low a model denies anyway, and q / p would cost many right labels to no end.
        due = 1 - np.maximum(deserved, 0.5)
        recorded = (due / (1 - wrong).clip(1e-9)).clip(max=1 - 1e-6)
        own, other = action.dose_to_lower(recorded, recorded * (1 - wrong).clip(1e-9))
        # Approvals are not in doubt and stay as they are, so the denials make up for that.
        shares = 1 - (1 - own) / (1 - other)
        deserving = deserved > DESERVING_CHANCE
        doses[rows] = shares if action.divisible else _whole_rows(shares, deserving, wrong.sum())
    return doses


def _whole_rows(shares: Floats, deserving: Mask, least: float) -> Mask:
    """Pick at least about ``least`` rows, of some that come likeliest to be wrong first.

    Picking only from the top would mend rows that a model approves anyway, and leave the bias
    where it turns decisions. So the picks are spread over the ``deserving`` rows by their shares.
    """
    if deserving.sum() <= least:
        return np.arange(len(shares)) < round(least)
    shares = shares * deserving
    if shares.sum() < least:
        most = 1 / shares[deserving].min()
        shares = shares * brentq(lambda by: np.minimum(by * shares, 1).sum() - least, 1, most)
    return np.diff(np.floor(np.minimum(shares, 1).cumsum() + 0.5), prepend=0) > 0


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
