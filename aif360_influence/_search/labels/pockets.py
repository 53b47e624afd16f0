"""Pockets are parts of a table, such as "debt is above 20". Bias may be confined to one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..._utils.arrays import Floats, Mask
from .bins import Codes
from .tuning import LEAST_ROWS


@dataclass(frozen=True)
class Pocket:
    """The rows that meet every condition: (column, bin, whether above it). None means all."""

    conditions: tuple[tuple[int, int, bool], ...] = ()

    def holds(self, codes: Codes) -> Mask:
        inside = np.ones(len(codes), bool)
        for column, code, above in self.conditions:
            inside &= (codes[:, column] > code) == above
        return inside

    def narrowed(self, by: Pocket) -> Pocket:
        return Pocket(self.conditions + by.conditions)


@dataclass(frozen=True)
class Sums:
    """A row for each row of a test: its term, and that term's variance as seen and expected."""

    terms: Floats

    def z(self) -> float:
        return float(_z(self.terms.sum(axis=0)))

    def only(self, rows: Mask) -> Sums:
        return Sums(self.terms * rows[:, None])

    def centred(self) -> Sums:
        """Less the share of each row in what the whole group shows."""
        total, _, variance = self.terms.sum(axis=0)
        shift = self.terms[:, 2] * total / (variance or 1)
        return Sums(self.terms - np.outer(shift, [1, 0, 0]))

    def by_pocket(self, codes: Codes, member: Mask) -> dict[Pocket, float]:
        """The z-score of each pocket of one condition that splits the group's rows."""
        parts = [*self.terms.T, member & (self.terms[:, 2] > 0)]
        found = {}
        for column, values in enumerate(codes.T):
            by_bin = np.stack([np.bincount(values, part) for part in parts])
            below = by_bin.cumsum(axis=1)
            above = below[:, -1:] - below
            splits = np.minimum(below[3], above[3]) >= LEAST_ROWS
            for is_above, sums in (False, below), (True, above):
                scores = _z(sums[:3])
                for code in np.flatnonzero(splits & (by_bin[3] > 0)):
                    found[Pocket(((column, int(code), is_above),))] = float(scores[code])
        return found


def _z(sums: Floats) -> Floats:
    # Either variance alone is too small somewhere: the one seen where approvals are rare, and
    # the one expected where denials are.
    total, seen, expected = sums
    return np.asarray(total / np.sqrt(np.maximum(seen, expected).clip(1e-12)))
