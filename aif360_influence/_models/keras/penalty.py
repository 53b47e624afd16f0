"""Choose the default ``l2``."""

from __future__ import annotations

import numpy as np

from .training import Examples

RARE_SHARE = 0.2


def penalty_for(examples: Examples) -> float:
    """The default ``l2``. Less lets the choice of seed swamp the effect of removing rows.

    A rare label flattens the loss, and the full penalty would then leave the model constant.
    """
    share = np.average(examples.y, weights=examples.weights)
    rarity = min(1.0, min(share, 1 - share) / RARE_SHARE)
    return float(rarity * np.clip(25 / np.count_nonzero(examples.weights), 0.002, 0.04))
