"""Find the rows, described by one column or two, in which a signal is strongest.

A decision tree would be shorter to write, but its first split binds every rule, and it cannot
see a band of a number or a pair of levels.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..._utils.arrays import Floats, Ints, Mask
from .conditions import Conditions
from .signals import Signal

# So many of the best single conditions are each given a partner.
BEAM = 6
# A second value in a condition, and a second column in a rule, must raise the score by these.
TERM_GAIN, COLUMN_GAIN = 1.05, 1.15

# For each column that a rule names, the number of its condition.
Rule = dict[int, int]


@dataclass
class Scan:
    """``codes`` holds the rows' bins in each column."""

    columns: list[Conditions]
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
                net = _discounted(np.array(score), self.columns[column].terms[condition], signal)
                tried.append((float(net) / COLUMN_GAIN - signal.luck, rule))
        rule = max(tried, key=lambda pair: pair[0])[1]
        return rule if rule and signal.is_worth_stating(self._meets(rule), left) else {}

    def _scores(self, signal: Signal, rows: Mask, among: Mask) -> list[Floats]:
        """For each column, the score of each of its conditions within ``rows``."""
        inside = np.flatnonzero(rows)
        masses, overall, scores = signal.masses[:, inside], signal.masses @ among, []
        for column, codes in zip(self.columns, self.codes, strict=True):
            bins, size = codes[inside], column.holds.shape[1]
            sums = np.array([np.bincount(bins, mass, size) for mass in masses]) @ column.holds.T
            scores.append(_discounted(signal.scores(sums, overall), column.terms, signal))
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
        holds = self.columns[column].holds
        if column not in earlier:
            return np.zeros(len(holds), bool)
        return np.asarray(~(holds @ holds[earlier[column]]))

    def _meets(self, rule: Rule) -> Mask:
        return np.all([self.columns[k].holds[c][self.codes[k]] for k, c in rule.items()], axis=0)


def _discounted(scores: Floats, terms: Floats, signal: Signal) -> Floats:
    """A condition with a second value has more ways to be lucky, and is harder to read."""
    return np.asarray(scores / TERM_GAIN ** (terms - 1) - signal.luck * (terms - 1) / 2)
