"""Find wrong labels without a checked sample, by comparing each group with a trusted one.

The code speaks of denials that should have been approvals. For the reverse supposition, both the
groups and the labels are swapped, and nothing else differs.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from ..._actions import Action
from ..._tables.problem import Problem
from ..._utils.alerts import argument
from ..._utils.arrays import Floats, Mask
from ..._utils.checks import listing
from ..stop_reason import StopReason
from ..task import Progress, Task
from .bias_model import wrong_denials
from .comparison import LEAST_ROWS, MatchedRows
from .cross_fit import CrossFit
from .diagnosis import SIGNIFICANCE, Z_95, Diagnosis, account, of_effects, unmatched_rows
from .overlap import Overlap

# A label less likely than this to be wrong is left alone.
NEGLIGIBLE = 0.02
# Whole rows are edited first where approval is deserved with at least this probability: there
# the bias can turn a model's decision.
DESERVING = 0.45


@dataclass(frozen=True)
class Finding:
    """A group's row in the table of effects. What was not tested, or not shown, is NaN."""

    rows: int
    unmatched: int = 0
    effect: float = np.nan
    effect_low: float = np.nan
    effect_high: float = np.nan
    e_value: float = np.nan
    p_value: float = np.nan
    evidence: bool = False
    in_pocket: float = np.nan
    wrong: float = np.nan
    wrong_low: float = np.nan
    wrong_high: float = np.nan


def diagnose_unchecked(task: Task, progress: Progress) -> Diagnosis:
    problem, groups = task.problem, task.problem.groups
    reverse = task.options.reference == "unprivileged"
    assert groups.privileged is not None
    trusted, approved = groups.privileged ^ reverse, problem.labels.favorable ^ reverse
    reference = np.isin(groups.codes, np.flatnonzero(trusted))
    _check_standard(problem, reference, task.options.reference)
    cross_fit = CrossFit.of(task)
    found, overlaps = _find_overlaps(problem, ~trusted & groups.compared, reference, cross_fit)
    progress("looked for counterparts")
    wrong, edit_sizes = np.zeros((2, len(problem)))
    if overlaps:
        dummies = np.column_stack([overlap.matched for overlap in overlaps.values()])
        learnt, denied = dummies.any(axis=1) | reference, dummies.any(axis=1) & ~approved

        def score(overlap: Overlap, expected: Floats) -> tuple[MatchedRows, float]:
            known = cross_fit.codes, overlap.matched, approved, cross_fit.weights
            everyone = MatchedRows(*known, expected, overlap.propensity, problem.owners)
            compared, rows = (
                everyone.take(overlap.compared),
                np.flatnonzero(overlap.matched & denied),
            )
            wrong[rows], uneven = wrong_denials(compared, everyone.take(rows))
            return compared, uneven

        # First, models that see the group predict everybody as one of the reference.
        expected = expit(
            cross_fit.logits(approved, learnt, denied, dummies, np.zeros_like(dummies))
        )
        for group, overlap in overlaps.items():
            compared, _ = score(overlap, expected)
            found[group] = _tested(found[group], compared, len(overlaps), reverse)
        # Then blind models learn from mended labels, so that every row teaches the standard.
        expected = expit(cross_fit.logits(approved | _evenly(wrong, wrong), learnt, denied))
        for group, overlap in overlaps.items():
            (_, uneven), rows = score(overlap, expected), overlap.matched & denied
            if found[group].evidence:
                found[group] = _counted(found[group], wrong[rows], uneven, reverse)
                rows &= (problem.weights > 0) & (wrong > NEGLIGIBLE)
                edit_sizes[rows] = _edit_sizes(task.action, wrong[rows], expected[rows])
    names = pd.Index([groups.names[group] for group in found], name="group")
    effects = pd.DataFrame([vars(each) for each in found.values()], names)
    doubt = StopReason.NO_EVIDENCE if overlaps else StopReason.NO_COUNTERPARTS
    whom = listing([groups.names[group] for group in np.flatnonzero(trusted)], 5)
    return Diagnosis(
        wrong,
        edit_sizes,
        None if effects["evidence"].any() else doubt,
        {"effects": effects},
        account(effects, whom),
        of_effects(effects, whom, reverse),
        list(unmatched_rows(effects, whom)),
    )


def _check_standard(problem: Problem, reference: Mask, side: str) -> None:
    seen = np.unique(problem.labels.favorable[reference & (problem.weights > 0)])
    if len(seen) == 1:
        raise ValueError(
            f"Every {side} row has {'a ' if seen[0] else 'an un'}favourable label, so those rows "
            "show no standard by which to judge the others. Check that the label does not "
            f"restate the group, and that {argument('favorable')} names the right values."
        )


def _find_overlaps(
    problem: Problem, audited: Mask, reference: Mask, cross_fit: CrossFit
) -> tuple[dict[int, Finding], dict[int, Overlap]]:
    """A first finding for every audited group, and an overlap for each that can be tested."""
    found, overlaps = {}, {}
    for group in np.flatnonzero(audited).tolist():
        member, unmatched = problem.groups.codes == group, 0
        learnt = (problem.owners[(cross_fit.weights > 0) & side] for side in (member, reference))
        if min(len(np.unique(subjects)) for subjects in learnt) >= LEAST_ROWS:
            overlap = Overlap.of(member, reference, cross_fit)
            unmatched = int(np.sum(member & ~overlap.matched))
            if overlap.is_testable:
                overlaps[group] = overlap
        found[group] = Finding(int(member.sum()), unmatched)
    return found, overlaps


def _tested(found: Finding, comparison: MatchedRows, tests: int, reverse: bool) -> Finding:
    """The E-value is VanderWeele and Ding's, for the ratio of like rows' rate to the group's."""
    shortfall, error = comparison.shortfall()
    effect = shortfall if reverse else -shortfall
    rate = np.average(comparison.approved, weights=comparison.weights * comparison.member)
    ratio = 1 + max(shortfall, 0) / rate if rate else np.inf
    p_value = min(1.0, comparison.p_value() * tests)
    return replace(
        found,
        effect=effect,
        effect_low=max(effect - Z_95 * error, -1),
        effect_high=min(effect + Z_95 * error, 1),
        e_value=ratio + np.sqrt(ratio * (ratio - 1)),
        p_value=p_value,
        evidence=p_value <= SIGNIFICANCE,
    )


def _counted(found: Finding, wrong: Floats, uneven: float, reverse: bool) -> Finding:
    """The scores rest on a model of the bias, and the effect does not. The interval holds both."""
    matched = found.rows - found.unmatched
    counts = wrong.sum(), matched * (found.effect if reverse else -found.effect)
    margin = matched * (found.effect_high - found.effect_low) / 2
    low, high = max(min(counts) - margin, 0), min(max(counts) + margin, len(wrong))
    return replace(found, in_pocket=uneven, wrong=counts[0], wrong_low=low, wrong_high=high)


def _edit_sizes(action: Action, wrong: Floats, deserved: Floats) -> Floats:
    """The edits to one group's denials that turn as many decisions as they should.

    Take like rows, which deserve approval with probability p, and whose denials are wrong with
    probability q. Their odds of approval are restored by relabelling a share q of the denials, or
    by taking a share q / p of the denials' weight away.
    """
    due = 1 - deserved
    shares = action.size_to_lower(due / (1 - wrong), due)
    if action.divisible:
        return shares
    # Picking only the likeliest would mend rows that a model approves anyway, and leave the bias
    # where it turns decisions. So at least the number that is wrong is spread over deserving rows.
    deserving, least = deserved > DESERVING, wrong.sum()
    if deserving.sum() <= least:
        return 1.0 * (np.argsort(np.argsort(-wrong, kind="stable")) < round(least))
    shares = shares * deserving
    if shares.sum() < least:
        most = 1 / shares[deserving].min()
        shares = shares * brentq(lambda by: np.minimum(by * shares, 1).sum() - least, 1, most)
    return 1.0 * _evenly(np.minimum(shares, 1), wrong)


def _evenly(shares: Floats, wrong: Floats) -> Mask:
    """A systematic sample, in the order of ``wrong``, that takes each row by its share."""
    order, picked = np.argsort(-wrong, kind="stable"), np.zeros(len(wrong), bool)
    picked[order] = np.diff(np.floor(shares[order].cumsum() + 0.5), prepend=0) > 0
    return picked
