"""What the verdict of an audit does not cover."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .._targets import Target
from .._targets.rates import AMONG, LEAST_ROWS, EqualRates
from .concerns import nothing_learnt
from .measures import Measurement
from .wording import figure

# So many groups that were left out get a sentence each.
MOST_NAMED = 10


def left_out(measured: Measurement, target: Target) -> list[tuple[int, bool | None]]:
    """The group and recorded label of each rate that is too small to count in the distance."""
    if not isinstance(target, EqualRates):
        return []
    problem = measured.counted_by(target)
    return [
        (int(group), label) for label in target.among for group in target.too_small(problem, label)
    ]


def cautions(measured: Measurement, target: Target) -> Iterator[str]:
    if message := nothing_learnt(measured):
        yield message
    groups, small = measured.problem.groups, left_out(measured, target)
    for group, label in small[:MOST_NAMED]:
        rate = figure("selection_rate", measured.rate(measured.members[group], label))
        yield (
            f"'{groups.names[group]}' is left out of the gap, as it has under {LEAST_ROWS} "
            f"{AMONG[label]}. Their approval rate is {rate}."
        )
    if len(small) > MOST_NAMED:
        yield f"{len(small) - MOST_NAMED:,} more rates rest on too few rows, and are left out."
    space = measured.problem.space
    if target.needs_twins and space and len(space.protected) > 1:
        yield (
            f"The flips are a mean over {len(space.protected)} protected attributes, so one of "
            "them can be over the tolerance. Audit each on its own to bound it."
        )
    if outside := np.count_nonzero(groups.codes < 0):
        yield f"{outside:,} row(s) with a blank protected value are in no group, and in no gap."
    if measured.unlabelled is not None:
        yield (
            f"{measured.unlabelled.sum():,} row(s) have a blank label. They count in approval "
            "rates, but not in accuracy, AUC, or true and false positive rates."
        )
