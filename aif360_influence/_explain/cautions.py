"""What the verdict of an audit does not cover."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .._targets import Target
from .._targets.rates import EqualRates
from .concerns import nothing_learnt
from .measures import Measurement


def left_out(measured: Measurement, target: Target) -> list[tuple[int, bool | None]]:
    """The group and recorded label of each rate that is too small to count in the distance."""
    if not isinstance(target, EqualRates):
        return []
    contrasts = target.contrasts(measured.counted_by(target))
    return [
        (contrasts.groups[k], contrasts.labels[k]) for k in np.flatnonzero(contrasts.sizes() == 0)
    ]


def cautions(measured: Measurement, target: Target) -> Iterator[str]:
    if message := nothing_learnt(measured):
        yield message
    groups = measured.problem.groups
    if outside := np.count_nonzero(groups.codes < 0):
        yield f"{outside:,} row(s) with a blank protected value are in no group, and in no gap."
    if measured.unlabelled is not None:
        yield (
            f"{measured.unlabelled.sum():,} row(s) have a blank label. They count in approval "
            "rates, but not in accuracy, AUC, or true and false positive rates."
        )
