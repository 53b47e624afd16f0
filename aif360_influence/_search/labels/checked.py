"""Find wrong labels from a sample whose true labels are known. No group need be trusted."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, softmax

from ..._actions import edits_from
from ..._tables.problem import Problem
from ..._utils.arrays import Floats, Ints, Mask, blocks
from ..._utils.intervals import proportion
from ..stop_reason import StopReason
from ..task import Progress, Task
from ..tilting import tilt
from .cross_fit import MOST_ROWS, Codes, CrossFit, fit_logistic
from .diagnosis import LABELS, LEAST_ERRORS, Diagnosis, of_errors, unsampled_labels

# The prior mean and standard deviation of the error model's intercept and slopes. For a denial
# whose probability of approval was P, a higher bar makes the log-odds of an error log P plus a
# constant, and a flat rate log P - log(1 - P).
ERROR_PRIOR = ((-3.0, 3.0), (1.0, 0.5), (0.5, 0.5))
# Prior standard deviations of a group's effect, and of all columns' together.
GROUP_SDS, COLUMN_SDS = (0.5, 2.0), (0.1, 0.5, 1.5)
# The error model reads at most this many columns.
ERROR_COLUMNS = 200


def diagnose_checked(task: Task, progress: Progress) -> Diagnosis:
    problem, cross_fit = task.problem, CrossFit.of(task)
    favorable, groups = problem.labels.favorable, problem.groups.codes
    sample = problem.is_checked & (problem.weights > 0)
    truth = problem.verified
    mistaken = sample & (truth.labels.favorable != favorable)
    everyone, dummies = np.ones(len(problem), bool), groups[:, None] == np.unique(groups)
    logits = cross_fit.logits(favorable, everyone, everyone, dummies, dummies)
    progress("learnt the recorded labels")

    # Each row's probability of an error if its label were unfavourable, and if it were favourable.
    # Only the ``doubted`` part has evidence enough for edits.
    wrong, doubted = np.zeros((2, 2, len(problem)))
    # A subject counts once. Whether a row is checked depends only on what the error model
    # sees, and so needs no weight.
    observations = 1 / np.bincount(problem.owners, sample).clip(1)[problem.owners]
    for label in np.unique(favorable[sample]).astype(int):
        known = sample & (favorable == label)
        evidence = groups, cross_fit.codes, mistaken, observations * known
        found = _error_probabilities(logits * (1 - 2 * label), *evidence)
        wrong[label] = found * np.isin(groups, groups[known])
        if len(np.unique(problem.owners[known & mistaken])) >= LEAST_ERRORS:
            doubted[label] = found * np.isin(groups, groups[known & mistaken])
    corrected = truth.labels.codes != problem.labels.codes
    locked = corrected & ~edits_from(1.0 * corrected, task.action, problem).changed(problem)
    errors = _error_rates(problem, truth.weights, sample, mistaken)
    return Diagnosis(
        np.where(problem.is_checked, corrected, np.where(favorable, wrong[1], wrong[0])),
        corrected + _edit_sizes(task, expit(logits), doubted),
        None if doubted.any() else StopReason.FEW_ERRORS,
        {"errors": errors},
        [f"Of {sample.sum():,} checked labels, {mistaken.sum():,} were wrong."],
        of_errors(errors, drawn=problem.check_weights is not None),
        list(unsampled_labels(errors, int(np.sum(locked & sample)))),
    )


def _error_probabilities(
    logits: Floats, groups: Ints, codes: Codes, wrong: Mask, observations: Floats
) -> Floats:
    """For every row, if it had the recorded label of the checked rows that have ``observations``.

    ``logits`` are the log-odds of the other label. They were learnt from all rows, so the checked
    ones need only settle a few slopes. How much the groups and columns add is averaged over several
    priors, by their marginal likelihood.
    """
    known, sample = np.flatnonzero(observations), codes[:: 1 + len(codes) // MOST_ROWS]
    columns = np.argsort(-sample.std(axis=0), kind="stable")[:ERROR_COLUMNS]
    centre, spread = sample[:, columns].mean(axis=0), sample[:, columns].std(axis=0).clip(1e-9)
    terms = np.c_[log_expit(logits), -log_expit(-logits)]
    terms = np.c_[np.ones(len(terms)), terms - terms[known].mean(axis=0)]
    present = np.unique(groups[known])

    def design(rows: Ints | slice) -> Floats:
        scaled = ((codes[rows][:, columns] - centre) / spread).clip(-3, 3) / np.sqrt(len(columns))
        return np.c_[terms[rows], groups[rows, None] == present, scaled]

    sample_rows, (means, sds) = design(known), np.transpose(ERROR_PRIOR)
    means, fits = np.r_[means, np.zeros(len(present) + len(columns))], []
    for others in product(GROUP_SDS, COLUMN_SDS):
        prior = means, np.r_[sds, np.repeat(others, [len(present), len(columns)])]
        fits.append(fit_logistic(sample_rows, 1.0 * wrong[known], observations[known], *prior))
    slopes, evidence = (np.array(each) for each in zip(*fits, strict=True))
    parts = (expit(design(rows) @ slopes.T) for rows in blocks(len(groups), MOST_ROWS))
    return np.concatenate([part @ softmax(evidence) for part in parts])


def _edit_sizes(task: Task, recorded: Floats, wrong: Floats) -> Floats:
    """Tilt each group's unchecked rows from the recorded rate of approval to the true one."""
    problem, edit_sizes = task.problem, np.zeros(len(recorded))
    true = recorded + (1 - recorded) * wrong[0] - recorded * wrong[1]
    unchecked = replace(problem, editable=~problem.is_checked)
    for group in np.unique(problem.groups.codes[wrong.any(axis=0)]):
        rows = np.flatnonzero(problem.groups.codes == group)
        edit_sizes[rows] = tilt(unchecked.take(rows), task.action, recorded[rows], true[rows])
    return edit_sizes


def _error_rates(problem: Problem, weights: Floats, sample: Mask, mistaken: Mask) -> pd.DataFrame:
    names, found = (*problem.groups.names, "no group"), {}
    for group, label in product(np.unique(problem.groups.codes), (0, 1)):
        rows = (problem.groups.codes == group) & (problem.labels.favorable == label)
        known = rows & sample
        rate = proportion(mistaken[known], weights[known], subjects=problem.owners[known])
        found[names[group], LABELS[label]] = rows.sum(), known.sum(), mistaken[known].sum(), *rate
    index = pd.MultiIndex.from_tuples(found, names=["group", "label"])
    columns = ["rows", "checked", "wrong", "rate", "rate_low", "rate_high"]
    return pd.DataFrame(list(found.values()), index, columns).query("rows > 0")
