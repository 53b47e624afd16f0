"""What form the bias takes, and so how likely each denial is to be wrong.

A row that deserves approval with probability p is recorded as approved with probability P. A flat
rate of denial multiplies p by a factor, and a higher bar multiplies its odds. A denial is then
wrong with probability (p - P) / (1 - P). That is averaged over the forms and sizes of bias by
their posterior probability, in each leaf of a small tree.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit, logsumexp, softmax

from ..._utils.arrays import Floats, blocks
from .comparison import MatchedRows, split_sums
from .cross_fit import MOST_ROWS, Codes, fit_logistic

# The factors that are tried. The prior is even over them, and gives "no bias" as much as a form.
FACTORS = np.linspace(0.025, 0.975, 20)[:, None]
LOG_PRIOR = np.log(np.r_[len(FACTORS), np.ones(2 * len(FACTORS))] / (3 * len(FACTORS)))
# A subgroup is defined by at most this many conditions, such as "debt is above 20".
DEPTH = 2
# So many of the likeliest splits are averaged. Those with more than an even share split again.
SPLITS = 8
# The prior odds that bias differs between the sides of some split.
SPLIT_ODDS = 0.2
# The prior mean and standard deviation of the intercept and the slope that calibrate the log-odds.
CALIBRATION_PRIOR = ((0.0, 0.25), (1.0, 0.125))


def wrong_denials(compared: MatchedRows, denials: MatchedRows) -> tuple[Floats, float]:
    """The probability that each of the ``denials`` is wrong, and that the bias is uneven."""
    # A model that is too sure, or not sure enough, would pass for bias. So it is calibrated first.
    rows = ~compared.member
    design = np.c_[np.ones(rows.sum()), logit(compared.expected[rows])]
    labels = 1.0 * compared.approved[rows], compared.observations[rows]
    (shift, slope), _ = fit_logistic(design, *labels, *np.transpose(CALIBRATION_PRIOR))
    own, denials = (
        replace(each, expected=expit(shift + slope * logit(each.expected)))
        for each in (compared.take(np.flatnonzero(compared.member)), denials)
    )
    recorded = _recorded(own.expected)
    fits = np.log(np.where(own.approved, recorded, 1 - recorded))
    fits *= compared.observations[compared.member]
    return _averaged(fits, own.codes, denials, DEPTH)


def _averaged(fits: Floats, codes: Codes, denials: MatchedRows, depth: int) -> tuple[Floats, float]:
    """``fits`` holds the log-likelihood of each row's label, under each form and size."""
    posterior, p = LOG_PRIOR + fits.sum(axis=1), denials.expected
    # A denial is right with probability (1 - p) / (1 - P).
    parts = (_recorded(p[rows]) for rows in blocks(len(p), MOST_ROWS))
    right = np.concatenate([[], *(softmax(posterior) @ (1 / (1 - part)) for part in parts)])
    wrong = (1 - (1 - p) * right).clip(0)
    if not depth:
        return wrong, 0.0
    splits, sums = split_sums(codes, fits, np.ones(len(codes), bool))
    # The marginal likelihood of each split.
    evidence = logsumexp(LOG_PRIOR[:, None, None] + sums, axis=0).sum(axis=0)
    best = np.argsort(-evidence, kind="stable")[:SPLITS]
    log_prior = np.log(SPLIT_ODDS / (len(splits) or 1))
    shares = softmax(np.r_[logsumexp(posterior), log_prior + evidence[best]])
    wrong *= shares[0]
    for (column, last), share in zip(splits[best], shares[1:], strict=True):
        for side in (np.less_equal, np.greater):
            rows, asked = side(codes[:, column], last), side(denials.codes[:, column], last)
            within = fits[:, rows], codes[rows], denials.take(np.flatnonzero(asked))
            wrong[asked] += share * _averaged(*within, (depth - 1) * (share > 1 / SPLITS))[0]
    return wrong, float(1 - shares[0])


def _recorded(p: Floats) -> Floats:
    """P without bias, under each flat rate, and under each bar."""
    return np.vstack([p, FACTORS * p, FACTORS * p / (FACTORS * p + 1 - p)])
