"""Turn the chances that denials are wrong into edits that turn as many decisions as they should.

Take like rows, which deserve approval with chance p, and whose denials are wrong with chance q.
Their odds of approval are restored by relabelling a share q of the denials, or by taking a share
q / p of the denials' weight away.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import brentq

from ..._actions import Action
from ..._utils.arrays import Floats, Mask
from .tuning import DESERVING_CHANCE, NEGLIGIBLE_CHANCE


def doses_for_denials(action: Action, wrong: Floats, deserved: Floats) -> Floats:
    """The doses for one group's denials. Approvals are not in doubt, and stay as they are."""
    doses = np.zeros(len(wrong))
    rows = np.argsort(-wrong, kind="stable")[: np.sum(wrong > NEGLIGIBLE_CHANCE)]
    wrong, deserved = wrong[rows], deserved[rows]
    # Where p is low a model denies anyway, and q / p would cost many right labels to no end.
    due, right = 1 - np.maximum(deserved, 0.5), (1 - wrong).clip(1e-9)
    recorded = (due / right).clip(max=1 - 1e-6)
    own, other = action.dose_to_lower(recorded, recorded * right)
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
