"""Whose labels are supposed right, and which labels are in doubt."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..._tables.problem import Problem
from ..._utils.arrays import Ints, Mask
from ..._utils.checks import listing


@dataclass(frozen=True)
class Sides:
    """``audited`` holds the codes of the groups that are compared with the ``reference`` rows.

    ``approved`` marks the label that is never in doubt: the unfavourable one if ``reverse``.
    ``trusted`` names the groups of the reference rows, for a reader.
    """

    reference: Mask
    audited: Ints
    approved: Mask
    reverse: bool
    trusted: str

    @classmethod
    def of(cls, problem: Problem, reference: str) -> Sides:
        groups, reverse = problem.groups, reference == "unprivileged"
        assert groups.privileged is not None
        trusted = groups.privileged ^ reverse
        sides = cls(
            np.isin(groups.codes, np.flatnonzero(trusted)),
            np.flatnonzero(~trusted & groups.compared),
            problem.labels.favorable ^ reverse,
            reverse,
            listing([groups.names[group] for group in np.flatnonzero(trusted)], 5),
        )
        seen = np.unique(problem.labels.favorable[sides.reference & (problem.weights > 0)])
        if len(seen) == 1:
            raise ValueError(
                f"Every {reference} row has {'a ' if seen[0] else 'an un'}favourable label, so "
                "those rows show no standard by which to judge the others. Check that the label "
                "does not restate the group, and that favorable= names the right values."
            )
        return sides
