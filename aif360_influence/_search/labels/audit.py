"""Compare each group's labels with the reference group's, and score each label in doubt."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ..._models.predictions import split_into_folds
from ..._tables.problem import Problem
from ..._utils.arrays import Floats, Ints, Mask, blocks, draw_seed
from ..task import Progress
from ..tuning import AUDIT_FOLDS, LEAST_AUDITED_ROWS, MOST_AUDITED_ROWS, SIGNIFICANCE
from .bins import Bins
from .chances import CrossFit
from .contrast import Contrast
from .overlap import likeness_limit
from .shapes import Posterior, Rows, weigh_shapes
from .sides import Sides

DRAWS = 400


@dataclass(frozen=True)
class Finding:
    """What was found of one group. A group that could not be tested has NaN."""

    rows: int
    unmatched: int = 0
    effect: float = np.nan
    effect_error: float = np.nan
    p_value: float = np.nan
    wrong: float = np.nan
    wrong_interval: tuple[float, float] = (np.nan, np.nan)

    @property
    def evidence(self) -> bool:
        return self.p_value <= SIGNIFICANCE


@dataclass(frozen=True)
class Audit:
    """For each row, the chance that its label is ``wrong`` and that it ``deserved`` approval."""

    wrong: Floats
    deserved: Floats
    findings: dict[int, Finding]


@dataclass(frozen=True)
class Pairing:
    """A group's rows that have counterparts, and the rows on which it is tested."""

    matched: Mask
    compared: Ints
    likeness: Floats


def audit_labels(
    problem: Problem, sides: Sides, seed: int, n_jobs: int | None, progress: Progress
) -> Audit:
    rng = np.random.default_rng([seed, 3])
    codes, approved = problem.groups.codes, sides.approved
    sampled = _sample(problem, rng)
    weights = problem.weights * sampled
    bins = Bins.of(problem, np.flatnonzero(sampled))
    folds = split_into_folds(replace(problem, weights=weights), AUDIT_FOLDS, rng)
    cross_fit = CrossFit(bins, folds, draw_seed(rng) // 2, n_jobs)

    findings, pairings = {}, {}
    for group in map(int, sides.audited):
        member = codes == group
        findings[group] = Finding(int(member.sum()))
        if _enough(sampled & member, sampled & sides.reference):
            pairing = _pair(cross_fit, member, sides.reference, weights)
            findings[group] = Finding(int(member.sum()), int(np.sum(member & ~pairing.matched)))
            if _enough(member[pairing.compared], ~member[pairing.compared]):
                pairings[group] = pairing
        progress(f"matched {problem.groups.names[group]}")
    wrong = np.zeros(len(problem))
    if not pairings:
        return Audit(wrong, wrong, findings)
    matched = np.any([pairing.matched for pairing in pairings.values()], axis=0)
    weights = weights * (matched | sides.reference)

    def contrast(group: int, logits: Floats) -> Contrast:
        rows, likeness = pairings[group].compared, pairings[group].likeness
        mass = weights[rows] * weights[rows].sum() / (weights[rows] @ weights[rows])
        member = codes[rows] == group
        return Contrast(
            bins.codes[rows], member, approved[rows], mass, logits[rows], likeness[rows]
        )

    def read(group: int, posterior: Posterior, logits: Floats, rows: Ints) -> Rows:
        likeness = pairings[group].likeness[rows]
        return Rows.of(
            posterior.pockets, bins.codes[rows], logits[rows], likeness, np.ones(len(rows))
        )

    # First a model that sees the group predicts everybody as one of the reference.
    marks = codes[:, None] == np.array(list(pairings))
    logits = cross_fit.logits(1.0 * approved, weights, weights > 0, marks)
    for group, pairing in pairings.items():
        first = contrast(group, logits)
        effect, error = first.effect()
        p_value = min(1.0, first.p_value() * len(pairings))
        findings[group] = replace(
            findings[group], effect=effect, effect_error=error, p_value=p_value
        )
        posterior, denied = (
            weigh_shapes(first),
            np.flatnonzero(pairing.matched & ~approved & sampled),
        )
        wrong[denied] = posterior.wrong(read(group, posterior, logits, denied))
    progress("tested for an effect")

    # Then one that does not see it learns from the mended labels, so every row teaches it.
    logits = cross_fit.logits(approved + wrong * (wrong > 0.01), weights, matched & ~approved)
    deserved = np.zeros(len(problem))
    for group, pairing in pairings.items():
        posterior = weigh_shapes(contrast(group, logits))
        denied = np.flatnonzero(pairing.matched & ~approved)
        for block in blocks(len(denied), MOST_AUDITED_ROWS):
            wrong[denied[block]] = posterior.wrong(read(group, posterior, logits, denied[block]))
        deserved[denied] = expit(logits[denied])
        some = read(group, posterior, logits, rng.permutation(denied)[:2000])
        total = float(wrong[denied].sum())
        interval = _count_interval(posterior, some, len(denied), total, rng)
        findings[group] = replace(findings[group], wrong=total, wrong_interval=interval)
    progress("scored the labels")
    return Audit(wrong, deserved, findings)


def _enough(*sides: Mask) -> bool:
    return all(side.sum() >= LEAST_AUDITED_ROWS for side in sides)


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


def _pair(cross_fit: CrossFit, member: Mask, reference: Mask, weights: Floats) -> Pairing:
    weights = weights * (member | reference)
    likeness = expit(cross_fit.logits(1.0 * member, weights, member))
    within = likeness < likeness_limit(likeness[weights > 0], member[weights > 0])
    return Pairing(member & within, np.flatnonzero(within & (weights > 0)), likeness)


def _count_interval(
    posterior: Posterior, some: Rows, denials: int, total: float, rng: np.random.Generator
) -> tuple[float, float]:
    """A 95% interval for the number of wrong labels, whose expected ``total`` is known."""
    if not denials:
        return 0.0, 0.0
    drawn = np.array([posterior.draw(some, rng) for _ in range(DRAWS)])
    scale = total / (posterior.wrong(some).sum() or 1)
    luck = np.sqrt(scale * np.sum(drawn * (1 - drawn), axis=1)) * rng.normal(size=DRAWS)
    low, high = np.quantile(scale * drawn.sum(axis=1) + luck, [0.025, 0.975]).clip(0, denials)
    return float(min(low, total)), float(max(high, total))
