"""Find the rows, described by one column or two, in which a signal is strongest.

A decision tree would be shorter to write, but its first split binds every rule, and it cannot
see a band of a number or a pair of levels.

A signal scores a set of rows from two sums over it. Its ``masses``, of shape (2, rows), are what is
summed, and its ``penalty`` is how much one more column would add to a score by chance.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.special import rel_entr

from .._utils.arrays import Floats, Ints, Mask
from .binning import Binned

# Less is not worth a sentence: a share of the edits, its ratio to the share expected, and rows.
LEAST_SHARE, LEAST_LIFT, LEAST_ROWS = 0.05, 1.5, 10
# Five standard errors, since a subgroup is the best of many thousands of sets.
LEAST_CHI_SQUARED = 25
# So many of the best single conditions are each given a partner.
BEAM = 6
# A second value in a condition, and a second column in a rule, must raise the score by these.
TERM_GAIN, COLUMN_GAIN = 1.05, 1.15

# For each column that a rule names, the number of its condition.
Rule = dict[int, int]


@dataclass(frozen=True)
class Concentration:
    """Rows that hold the share c of the edits, where e was to be expected.

    The score is Kulldorff's: c log(c / e) + (1 − c) log((1 − c) / (1 − e)), if c > e.
    """

    masses: Floats
    penalty: float = 0.0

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
class Interaction:
    """Rows in which a group's effect on the label is stronger than elsewhere.

    With y and g what the other columns leave unexplained of the label and of membership, the
    effect in a set is Σyg / Σg². The score is χ² for its difference from that in the other rows.
    """

    masses: Floats
    edits: Floats
    penalty: float = 8.0

    @classmethod
    def of(cls, y: Floats, g: Floats, weights: Floats, edits: Floats) -> Interaction:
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


Signal = Concentration | Interaction


def _is_dense(edits: Floats, expected: Floats) -> Mask:
    return np.asarray(edits >= np.maximum(LEAST_SHARE, LEAST_LIFT * expected))


@dataclass
class Scan:
    """``codes`` holds the rows' bins in each column."""

    columns: list[Binned]
    codes: list[Ints]
    found: list[Rule] = field(default_factory=list)

    def rules(self, signal: Signal) -> Iterator[Rule]:
        """Again and again, the best rule that no row could meet together with an earlier one."""
        while rule := self._best(signal):
            self.found.append(rule)
            yield rule

    def _best(self, signal: Signal) -> Rule:
        # A later rule describes what is left, so it is judged among the rows that are left.
        left = np.ones(len(self.codes[0]), bool)
        for rule in self.found:
            left &= ~self._meets(rule)
        singles = self._scores(signal, left, left)
        tried = [self._extend({}, singles)]
        for rule in self._starts(singles):
            # Choose the second condition given the first, the first given that, and so on.
            for _ in range(3):
                kept = dict([list(rule.items())[-1]])
                scores = self._scores(signal, left & self._meets(kept), left)
                score, rule = self._extend(kept, scores)
                if not rule or any(rule == other for _, other in tried):
                    break
                ((column, condition),) = kept.items()
                net = _discounted(
                    np.array(score), self.columns[column].conditions[1][condition], signal
                )
                tried.append((float(net) / COLUMN_GAIN - signal.penalty, rule))
        rule = max(tried, key=lambda pair: pair[0])[1]
        return rule if rule and signal.is_worth_stating(self._meets(rule), left) else {}

    def _scores(self, signal: Signal, rows: Mask, among: Mask) -> list[Floats]:
        """For each column, the score of each of its conditions within ``rows``."""
        inside = np.flatnonzero(rows)
        masses, overall, scores = signal.masses[:, inside], signal.masses @ among, []
        for column, codes in zip(self.columns, self.codes, strict=True):
            bins, size, (holds, terms) = codes[inside], column.count + 2, column.conditions
            sums = np.array([np.bincount(bins, mass, size) for mass in masses]) @ holds.T
            scores.append(_discounted(signal.scores(sums, overall), terms, signal))
        return scores

    def _starts(self, singles: list[Floats]) -> list[Rule]:
        """The best columns' best conditions, and the best that set a rule apart from the others."""
        best = [(scores.max(), {k: int(scores.argmax())}) for k, scores in enumerate(singles)]
        starts = [rule for _, rule in sorted(best, key=lambda pair: -pair[0])[:BEAM]]
        for earlier in self.found:
            for k in earlier:
                apart = self._apart(k, earlier)
                starts.append({k: int(np.argmax(np.where(apart, singles[k], -1)))})
        return starts

    def _extend(self, rule: Rule, scores: list[Floats]) -> tuple[float, Rule]:
        """The best rule with one more column that overlaps no earlier rule."""
        overlapped = [
            earlier
            for earlier in self.found
            if not any(self._apart(k, earlier)[c] for k, c in rule.items())
        ]
        best: tuple[float, Rule] = 0.0, {}
        for k, allowed in enumerate(scores):
            for earlier in overlapped:
                allowed = allowed * self._apart(k, earlier)
            if k not in rule and allowed.max() > best[0]:
                best = float(allowed.max()), rule | {k: int(allowed.argmax())}
        return best

    def _apart(self, column: int, earlier: Rule) -> Mask:
        """Which of a column's conditions contradict an earlier rule."""
        holds = self.columns[column].conditions[0]
        if column not in earlier:
            return np.zeros(len(holds), bool)
        return np.asarray(~(holds @ holds[earlier[column]]))

    def _meets(self, rule: Rule) -> Mask:
        return np.all(
            [self.columns[k].conditions[0][c][self.codes[k]] for k, c in rule.items()], axis=0
        )


def _discounted(scores: Floats, terms: Floats, signal: Signal) -> Floats:
    """A condition with a second value has more ways to be lucky, and is harder to read."""
    return np.asarray(scores / TERM_GAIN ** (terms - 1) - signal.penalty * (terms - 1) / 2)
