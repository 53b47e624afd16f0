"""The two things that a scan can look for. Each scores a set of rows from two sums over it.

``masses``, of shape (2, rows), is what is summed, and ``luck`` is how much one more column would
add to a score by chance.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from ..._utils.arrays import Floats, Ints, Mask

# Less is not worth a sentence: a share of the edits, its ratio to the share expected, and rows.
LEAST_SHARE, LEAST_LIFT, LEAST_ROWS = 0.05, 1.5, 10
# Five standard errors, since a pocket is the best of many thousands of sets.
LEAST_CHI_SQUARED = 25


@dataclass(frozen=True)
class Concentration:
    """Rows that hold the share c of the edits, where e was to be expected.

    The score is Kulldorff's: c log(c / e) + (1 − c) log((1 − c) / (1 − e)), if c > e.
    """

    masses: Floats
    luck: float = 0.0

    @classmethod
    def of(cls, edits: Floats, groups: Ints, weights: Floats) -> Concentration:
        """Edits are expected evenly within a group, or a rule would name the group's proxies."""
        codes, shares = np.unique(groups, return_inverse=True)[1], edits / edits.sum()
        per_weight = np.bincount(codes, shares) / np.bincount(codes, weights)
        return cls(np.array([shares, weights * per_weight[codes]]))

    def scores(self, sums: Floats, overall: Floats) -> Floats:
        c, e = np.clip(sums / np.maximum(overall, 1e-12)[:, None], 1e-12, 1 - 1e-12)
        scores = (c > e + 1e-9) * (rel_entr(c, e) + rel_entr(1 - c, 1 - e))
        # A set too broad to be stated must not hide one that is not, but may yet be narrowed.
        return np.asarray(scores * np.where(_is_dense(*sums), 1, 0.01))

    def is_worth_stating(self, rows: Mask, among: Mask) -> bool:
        return bool(rows.sum() >= LEAST_ROWS and _is_dense(*self.masses @ rows))


@dataclass(frozen=True)
class Pocket:
    """Rows in which a group's effect on the label is stronger than elsewhere.

    With y and g what the other columns leave unexplained of the label and of membership, the
    effect in a set is Σyg / Σg². The score is χ² for its difference from that in the other rows.
    """

    masses: Floats
    edits: Floats
    luck: float = 8.0

    @classmethod
    def of(cls, y: Floats, g: Floats, weights: Floats, edits: Floats) -> Pocket:
        products, squares = weights * y * g, weights * g * g
        # In these units, a sum of squares is the variance of the sum of products.
        unit = max(float(products @ products), 1e-300) / max(float(squares.sum()), 1e-12)
        return cls(np.array([products, squares]) / unit, edits / edits.sum())

    def scores(self, sums: Floats, overall: Floats) -> Floats:
        both = np.array([sums, overall[:, None] - sums])
        information = np.maximum(both[:, 1], 1e-9)
        inside, outside = both[:, 0] / information
        chi_squared = (inside - outside) ** 2 / (1 / information).sum(axis=0)
        return np.asarray(chi_squared * (np.abs(inside) > np.abs(outside)))

    def is_worth_stating(self, rows: Mask, among: Mask) -> bool:
        score = self.scores((self.masses @ rows)[:, None], self.masses @ among)[0]
        enough = rows.sum() >= LEAST_ROWS and self.edits @ rows >= LEAST_SHARE
        return bool(enough and score >= LEAST_CHI_SQUARED)


Signal = Concentration | Pocket


def _is_dense(edits: Floats, expected: Floats) -> Mask:
    return np.asarray(edits >= np.maximum(LEAST_SHARE, LEAST_LIFT * expected))
