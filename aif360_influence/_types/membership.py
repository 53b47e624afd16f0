"""Who belongs to which group, as weights."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import listing

# Probabilities that are surer than they should be hide part of a gap. Where nothing checks them,
# an interval allows for a true gap of this many times the estimate.
OVERCONFIDENCE = 1.25


@dataclass(frozen=True)
class Guess:
    """Groups that are not on record for every row. Both arrays have the shape (rows, groups).

    Means weighted by ``weights`` estimate the groups' true rates, so a weight can be negative.
    ``usual`` are the customary weights, which tend to understate a gap.
    """

    weights: Floats
    usual: Floats
    # A sentence on what the estimate supposes.
    supposes: str
    # Whether nothing checks that supposition, so that intervals must cover the usual figure too.
    unchecked: bool = True

    def take(self, rows: Ints) -> Guess:
        return replace(self, weights=self.weights[rows], usual=self.usual[rows])


@dataclass(frozen=True)
class Membership:
    """Groups of one attribute are compared with each other. An intersection is one attribute.

    ``known`` has a column for each attribute, which holds the position in ``names`` of the
    row's recorded group, or -1 for a blank. A name reads as "sex: female, race: Black".
    ``attributes``, ``privileged`` and ``left_out`` have an entry for each group.
    """

    known: Ints
    names: tuple[str, ...]
    attributes: tuple[str, ...]
    # The reference groups, if the user named any.
    privileged: Mask | None = None
    # The groups that the user keeps out of the gaps on purpose.
    left_out: Mask | None = None
    guess: Guess | None = None
    # With several columns, the other way to combine them: each alone, or their intersections.
    beside: Membership | None = None
    # If groups are compared within strata: each row's place in ``stratum_names``.
    strata: Ints | None = None
    stratum_names: tuple[str, ...] = ()

    @classmethod
    def of_codes(
        cls,
        codes: Ints,
        names: tuple[str, ...],
        privileged: Mask | None = None,
        attribute: str = "group",
    ) -> Membership:
        """One attribute, in which row ``i`` has the group ``names[codes[i]]``."""
        return cls(np.asarray(codes)[:, None], names, (attribute,) * len(names), privileged)

    @cached_property
    def weights(self) -> sparse.csc_array:
        """Of shape (rows, groups): how much each row counts in each group's rates."""
        if self.guess is not None:
            return sparse.csc_array(self.guess.weights)
        rows, columns = np.nonzero(self.known >= 0)
        entries = np.ones(len(rows)), (rows, self.known[rows, columns])
        return sparse.csc_array(entries, shape=(len(self.known), len(self.names)))

    @property
    def by_attribute(self) -> dict[str, Ints]:
        """The groups of each attribute, in the order of the columns of ``known``."""
        each = np.array(self.attributes, object)
        return {name: np.flatnonzero(each == name) for name in dict.fromkeys(self.attributes)}

    @property
    def compared(self) -> Mask:
        return np.ones(len(self.names), bool) if self.left_out is None else ~self.left_out

    @property
    def named(self) -> Mask:
        """The compared groups that are privileged."""
        return self.compared & (self.privileged is not None and self.privileged)

    @cached_property
    def pairs(self) -> Ints:
        """Of shape (2, pairs): each two compared groups of one attribute, both ways round."""
        compared = (each[self.compared[each]] for each in self.by_attribute.values())
        pairs = [pair for groups in compared for pair in itertools.permutations(groups, 2)]
        return np.array(pairs, int).reshape(-1, 2).T

    @property
    def blank(self) -> dict[str, Mask]:
        """For each attribute, the rows that count in none of its groups."""
        if self.guess is None:
            return dict(zip(self.by_attribute, self.known.T < 0, strict=True))
        weights = self.guess.weights
        return {
            name: np.count_nonzero(weights[:, each], axis=1) == 0
            for name, each in self.by_attribute.items()
        }

    @property
    def codes(self) -> Ints:
        """Each row's place in ``combinations``, or -1 if nothing is on record. Never a guess."""
        return self._combined[0]

    @property
    def combinations(self) -> tuple[str, ...]:
        """The recorded groups that occur together, in words. With one attribute, its groups."""
        return self._combined[1]

    def usual(self) -> Membership:
        """These groups as they are customarily weighted."""
        if self.guess is None:
            return self
        return replace(self, guess=replace(self.guess, weights=self.guess.usual, unchecked=False))

    def layers(self, weights: Floats) -> list[sparse.csc_array]:
        """``weights`` and, for a guess that nothing checks, the others that intervals cover."""
        if self.guess is None or not self.guess.unchecked:
            return [self.weights]
        own, usual, stretched = self.guess.weights, self.guess.usual, self.guess.weights.copy()
        for attribute, groups in self.by_attribute.items():
            rows = np.flatnonzero(~self.blank[attribute])
            cells = rows[:, None], groups
            if weights[rows].any() and not np.array_equal(own[cells], usual[cells]):
                average = np.average(own[cells], axis=0, weights=weights[rows])
                stretched[cells] = average + OVERCONFIDENCE * (own[cells] - average)
        return [self.weights, sparse.csc_array(usual), sparse.csc_array(stretched)]

    def take(self, rows: Ints) -> Membership:
        guess = self.guess and self.guess.take(rows)
        beside = self.beside and self.beside.take(rows)
        strata = None if self.strata is None else self.strata[rows]
        return replace(self, known=self.known[rows], guess=guess, beside=beside, strata=strata)

    @cached_property
    def _combined(self) -> tuple[Ints, tuple[str, ...]]:
        if self.known.shape[1] == 1:
            return self.known[:, 0], self.names
        codes, found = combinations_in(self.known, self.known.max(axis=1) >= 0)
        return codes, joined(self.names, found)


def combinations_in(known: Ints, counted: Mask) -> tuple[Ints, Ints]:
    """Each ``counted`` row's place among the distinct rows, or else -1, and those rows in order."""
    rows, places = np.flatnonzero(counted), np.zeros(counted.sum(), np.int64)
    for column in known[rows].T + 1:
        places = pd.factorize(places * (column.max(initial=0) + 1) + column, sort=True)[0]
    codes, examples = np.full(len(known), -1), np.empty(places.max(initial=-1) + 1, int)
    codes[rows], examples[places] = places, rows
    return codes, known[examples]


def joined(names: Sequence[str], combinations: Ints) -> tuple[str, ...]:
    """A name for each combination of groups. Parts are quoted if two names would be the same."""
    parts = [[names[group] for group in each if group >= 0] for each in combinations]
    plain = tuple(", ".join(each) for each in parts)
    return plain if len(set(plain)) == len(plain) else tuple(listing(each) for each in parts)
