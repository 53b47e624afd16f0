"""Compare each group's labels with the reference group's, and score each label in doubt."""

from __future__ import annotations

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from scipy.special import expit

from ..._models.scoring import folds_of
from ..._tables.problem import Problem
from ..._utils.arrays import Floats, Ints, Mask, blocks, draw_seed
from ..task import Progress
from .bins import Bins
from .cross_fit import CrossFit
from .pairing import Pairing
from .shapes import Posterior, weigh_shapes
from .sides import Sides
from .tuning import (
    AUDIT_FOLDS,
    COUNTED_ROWS,
    LEAST_AUDITED_ROWS,
    MOST_AUDITED_ROWS,
    NEGLIGIBLE_CHANCE,
    SIGNIFICANCE,
)

Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Finding:
    """What was found of one group. What could not be tested is NaN."""

    rows: int
    unmatched: int = 0
    shortfall: float = np.nan
    shortfall_error: float = np.nan
    p_value: float = np.nan
    wrong: float = np.nan
    wrong_interval: tuple[float, float] = (np.nan, np.nan)
    # The probability that some of the bias is confined to a pocket.
    in_pocket: float = 0.0

    @property
    def evidence(self) -> bool:
        return self.p_value <= SIGNIFICANCE


@dataclass(frozen=True)
class Audit:
    """For each denial, the chance that it is ``wrong``, and the chance of approval that like
    rows ``deserved``. Other rows have zeros. ``findings`` are by the groups' codes."""

    wrong: Floats
    deserved: Floats
    findings: dict[int, Finding]


def audit_labels(
    problem: Problem, sides: Sides, seed: int, n_jobs: int | None, progress: Progress
) -> Audit:
    rng, approved = np.random.default_rng([seed, 3]), sides.approved
    weights = problem.weights * _sample(problem, rng)
    folds = [test for _, test in folds_of(replace(problem, weights=weights), AUDIT_FOLDS, rng)]
    cross_fit = CrossFit(Bins.of(problem, np.flatnonzero(weights)), folds, draw_seed(rng), n_jobs)
    findings, pairings = _pair_groups(problem, sides, weights, cross_fit)
    progress("looked for counterparts")
    wrong = np.zeros(len(problem))
    if not pairings:
        return Audit(wrong, wrong, findings)
    marks = np.column_stack([pairing.matched for pairing in pairings.values()])
    weights = weights * (marks.any(axis=1) | sides.reference)

    # First, models that see the group predict everybody as one of the reference.
    logits = cross_fit.logits(1.0 * approved, weights, weights > 0, marks)
    for group, pairing in pairings.items():
        contrast = pairing.contrast(approved, weights, logits)
        shortfall, error = contrast.shortfall()
        p_value = min(1.0, contrast.p_value() * len(pairings))
        findings[group] = replace(
            findings[group], shortfall=shortfall, shortfall_error=error, p_value=p_value
        )
        denied = np.flatnonzero(pairing.matched & ~approved & (weights > 0))
        wrong[denied] = _score(denied, pairing, weigh_shapes(contrast), logits)
    progress("tested for an effect")

    # Then models that do not see it learn from mended labels, so every row teaches the standard.
    doubted = marks.any(axis=1) & ~approved
    logits = cross_fit.logits(approved + wrong * (wrong > NEGLIGIBLE_CHANCE), weights, doubted)
    for group, pairing in pairings.items():
        posterior = weigh_shapes(pairing.contrast(approved, weights, logits))
        denied = np.flatnonzero(pairing.matched & ~approved)
        wrong[denied] = _score(denied, pairing, posterior, logits)
        total = float(wrong[denied].sum())
        some = pairing.rows_for(posterior, logits, rng.permutation(denied)[:COUNTED_ROWS])
        low, high = posterior.count_interval(some, total, rng)
        # That interval trusts the shapes, so it is widened to cover the one that needs none.
        found, matched = findings[group], int(pairing.matched.sum())
        low = min(low, matched * (found.shortfall - Z_95 * found.shortfall_error))
        high = max(high, matched * (found.shortfall + Z_95 * found.shortfall_error))
        interval = max(low, 0), min(high, len(denied))
        findings[group] = replace(
            found, wrong=total, wrong_interval=interval, in_pocket=posterior.in_pocket
        )
    progress("scored the labels")
    return Audit(wrong, expit(logits) * doubted, findings)


def _sample(problem: Problem, rng: np.random.Generator) -> Mask:
    """The rows to learn from. Only the largest groups lose any, and never by their labels."""
    codes = problem.groups.codes
    usable = rng.permutation(np.flatnonzero((problem.weights > 0) & (codes >= 0)))
    sizes = np.bincount(codes[usable])
    sampled, room = np.zeros(len(problem), bool), MOST_AUDITED_ROWS
    for done, group in enumerate(np.argsort(sizes)):
        rows = usable[codes[usable] == group][: room // (len(sizes) - done)]
        sampled[rows] = True
        room -= len(rows)
    return sampled


def _pair_groups(
    problem: Problem, sides: Sides, weights: Floats, cross_fit: CrossFit
) -> tuple[dict[int, Finding], dict[int, Pairing]]:
    """A first finding for every audited group, and a pairing for each that can be tested."""
    findings, pairings = {}, {}
    for group in map(int, sides.audited):
        member, unmatched = problem.groups.codes == group, 0
        sizes = np.count_nonzero(weights[member]), np.count_nonzero(weights[sides.reference])
        if min(sizes) >= LEAST_AUDITED_ROWS:
            pairing = Pairing.of(member, sides.reference, weights, cross_fit)
            unmatched = int(np.sum(member & ~pairing.matched))
            if pairing.is_testable:
                pairings[group] = pairing
        findings[group] = Finding(int(member.sum()), unmatched)
    return findings, pairings


def _score(denied: Ints, pairing: Pairing, posterior: Posterior, logits: Floats) -> Floats:
    wrong = np.zeros(len(denied))
    for block in blocks(len(denied), MOST_AUDITED_ROWS):
        wrong[block] = posterior.wrong(pairing.rows_for(posterior, logits, denied[block]))
    return wrong
