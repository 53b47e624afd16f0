"""Which rows train a model, and which are held out to measure it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.alerts import argument
from .._utils.arrays import Ints


@dataclass(frozen=True)
class Splits:
    """Pairs of training and held-out rows. No row is held out twice, and some may never be.

    No subject has rows on both sides of a pair.
    """

    pairs: tuple[tuple[Ints, Ints], ...]

    @classmethod
    def stratified(
        cls, strata: Ints, subjects: Ints | None, count: int, rng: np.random.Generator
    ) -> Splits:
        """``count`` folds, each with its share of every stratum, however few rows that has."""
        rows = np.arange(len(strata))
        _, firsts, owners, sizes = np.unique(
            rows if subjects is None else subjects, True, return_inverse=True, return_counts=True
        )
        if len(firsts) < count:
            raise ValueError(
                f"The rows are those of {len(firsts)} subject(s), too few for {count} folds. "
                f"Give more rows, or check {argument('subjects')} and the table's index."
            )
        order = np.lexsort((rng.random(len(firsts)), sizes, strata[firsts]))
        folds = np.argsort(order)[owners] % count
        return cls(tuple((rows[folds != fold], rows[folds == fold]) for fold in range(count)))

    @classmethod
    def given(cls, pairs: Iterable[tuple[Any, Any]], rows: int, subjects: Ints | None) -> Splits:
        """A user's splits. Whoever has a row held out is taken out of that pair's training rows."""
        everyone, kept = np.arange(rows), []
        owners = everyone if subjects is None else subjects
        for train, test in ((everyone[train], everyone[test]) for train, test in pairs):
            apart = train[~np.isin(owners[train], owners[test])]
            if 2 * len(apart) <= len(train):
                raise ValueError(
                    f"Of {len(train):,} training rows in a split of cv, only {len(apart):,} are "
                    "of subjects who are not held out too. Give a number of folds, or GroupKFold."
                )
            kept.append((apart, test))
        splits = cls(tuple(kept))
        if not kept or not np.diff(splits.tested).all():
            raise ValueError(
                f"cv gives {len(kept)} splits, which must hold out some rows and none twice. "
                "Give a number of folds, KFold, TimeSeriesSplit, or a single split."
            )
        return splits

    def __len__(self) -> int:
        return len(self.pairs)

    def __iter__(self) -> Iterator[tuple[Ints, Ints]]:
        return iter(self.pairs)

    @cached_property
    def tested(self) -> Ints:
        """The rows that are held out, in order."""
        return np.sort(np.concatenate([test for _, test in self]))

    def pool(self, parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """Join an array for each pair's held-out rows into one for ``tested``."""
        return np.concatenate(parts)[np.argsort(np.concatenate([test for _, test in self]))]
