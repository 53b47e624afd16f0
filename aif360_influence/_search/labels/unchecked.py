"""Find wrong labels without a checked sample, by comparing each group with a trusted one.

The code speaks of denials that should have been approvals. For the reverse supposition,
``Sides`` swaps both the groups and the labels, and nothing else differs.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from ..._tables.problem import Problem
from ..._utils.arrays import Floats, Ints
from ..stop_reason import StopReason
from ..task import Progress, Task
from .comparison import Comparison
from .cross_fit import CrossFit
from .diagnosis import Diagnosis
from .doses import doses_for_denials
from .overlap import Overlap
from .shapes import wrong_denials
from .sides import Sides
from .tuning import LEAST_ROWS, NEGLIGIBLE_CHANCE, SIGNIFICANCE
from .wording import Z_95, account, of_effects, unmatched_rows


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
    problem, cross_fit = task.problem, CrossFit.of(task)
    sides = Sides.of(problem, task.options.reference)
    found, overlaps = _find_overlaps(problem, sides, cross_fit)
    progress("looked for counterparts")
    approved, (wrong, doses) = sides.approved, np.zeros((2, len(problem)))
    if overlaps:
        dummies = np.column_stack([overlap.matched for overlap in overlaps.values()])
        weights = cross_fit.weights * (dummies.any(axis=1) | sides.reference)

        def compare(overlap: Overlap, logits: Floats, denied: Ints) -> list[Comparison]:
            known = cross_fit.bins.codes, overlap.matched, approved, weights
            everyone = Comparison(*known, logits, overlap.propensity, problem.owners)
            return [everyone.take(overlap.compared), everyone.take(denied)]

        # First, models that see the group predict everybody as one of the reference.
        logits = cross_fit.logits(1.0 * approved, weights, weights > 0, dummies)[1]
        for group, overlap in overlaps.items():
            denied = np.flatnonzero(overlap.matched & ~approved & (weights > 0))
            comparison, denials = compare(overlap, logits, denied)
            found[group] = _tested(found[group], comparison, len(overlaps), sides.reverse)
            wrong[denied], _ = wrong_denials(comparison, denials)
        progress("tested for an effect")

        # Then blind models learn from mended labels, so that every row teaches the standard.
        mended = approved + wrong * (wrong > NEGLIGIBLE_CHANCE)
        logits = cross_fit.logits(mended, weights, dummies.any(axis=1) & ~approved)[0]
        for group, overlap in overlaps.items():
            denied = np.flatnonzero(overlap.matched & ~approved)
            wrong[denied], in_pocket = wrong_denials(*compare(overlap, logits, denied))
            if found[group].evidence:
                found[group] = _counted(found[group], wrong[denied], in_pocket, sides)
                rows = denied[problem.weights[denied] > 0]
                doses[rows] = doses_for_denials(task.action, wrong[rows], expit(logits[rows]))
    names = pd.Index([problem.groups.names[group] for group in found], name="group")
    effects = pd.DataFrame([vars(each) for each in found.values()], names)
    doubt = StopReason.NO_EVIDENCE if overlaps else StopReason.NO_COUNTERPARTS
    return Diagnosis(
        wrong,
        doses,
        None if effects["evidence"].any() else doubt,
        {"effects": effects},
        account(effects, sides.trusted),
        of_effects(effects, sides),
        list(unmatched_rows(effects, sides.trusted)),
    )


def _find_overlaps(
    problem: Problem, sides: Sides, cross_fit: CrossFit
) -> tuple[dict[int, Finding], dict[int, Overlap]]:
    """A first finding for every audited group, and an overlap for each that can be tested."""
    found, overlaps = {}, {}
    for group in map(int, sides.audited):
        member, unmatched = problem.groups.codes == group, 0
        learnt = (
            problem.owners[(cross_fit.weights > 0) & side] for side in (member, sides.reference)
        )
        if min(len(np.unique(subjects)) for subjects in learnt) >= LEAST_ROWS:
            overlap = Overlap.of(member, sides.reference, cross_fit)
            unmatched = int(np.sum(member & ~overlap.matched))
            if overlap.is_testable:
                overlaps[group] = overlap
        found[group] = Finding(int(member.sum()), unmatched)
    return found, overlaps


def _tested(found: Finding, comparison: Comparison, tests: int, reverse: bool) -> Finding:
    """The E-value is VanderWeele and Ding's, for the ratio of like rows' rate to the group's."""
    shortfall, error = comparison.shortfall()
    effect = shortfall if reverse else -shortfall
    ratio = 1 + max(shortfall, 0) / comparison.rate if comparison.rate else np.inf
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


def _counted(found: Finding, wrong: Floats, in_pocket: float, sides: Sides) -> Finding:
    """The scores trust the shapes, and the effect needs none. The interval allows for either."""
    matched = found.rows - found.unmatched
    counts = wrong.sum(), matched * (found.effect if sides.reverse else -found.effect)
    margin = matched * (found.effect_high - found.effect_low) / 2
    low, high = max(min(counts) - margin, 0), min(max(counts) + margin, len(wrong))
    return replace(found, in_pocket=in_pocket, wrong=counts[0], wrong_low=low, wrong_high=high)
