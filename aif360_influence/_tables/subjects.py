"""Tell which rows belong to one person, so that they share a fold and count once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammainc

from .._utils.arrays import Ints
from .columns import FEW_LEVELS
from .frames import codes_of, sample_rows

# Rows under one index label are strangers if no column correlates this much between them, in
# enough pairs to tell.
_LEAST_CORRELATION = 0.3
_LEAST_PAIRS = 100


def numbered(ids: pd.Series) -> Ints | None:
    """A number for each ID, or ``None`` if none repeats. A blank is a subject of its own."""
    codes, distinct = pd.factorize(ids)
    blank = np.append(distinct.isin([""]), True)[codes]
    codes[blank] = len(distinct) + np.arange(blank.sum())
    codes = pd.factorize(codes)[0]
    return codes if codes.max() + 1 < len(codes) else None


def likely_subjects(
    index: pd.Index, features: Sequence[pd.Series], others: Sequence[pd.Series]
) -> Ints | None:
    """Join the rows that repeat an index label, and exact copies. ``others`` are not features."""
    columns = [*features, *others]
    links = np.hstack([_namesakes(index, columns), _copies(columns) if features else _pairs()])
    if not links.size:
        return None
    from scipy.sparse.csgraph import connected_components  # It is slow to load, and seldom needed.

    graph = sparse.coo_array((np.ones(links.shape[1]), tuple(links)), shape=(len(index),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def _pairs(keys: Ints | Sequence[int] = ()) -> Ints:
    """Of shape (2, pairs): each position beside the next one that has the same key."""
    order = np.argsort(keys, kind="stable")
    return np.array([order[:-1], order[1:]])[:, np.diff(np.take(keys, order)) == 0]


def _namesakes(index: pd.Index, columns: Sequence[pd.Series]) -> Ints:
    """Rows that share a label, unless it is a category, or a row number that concat repeated."""
    labels = None if index.is_unique else numbered(pd.Series(index.to_flat_index()))
    if labels is None or labels.max() < FEW_LEVELS:
        return _pairs()
    pairs = _pairs(labels)
    if pairs.shape[1] < _LEAST_PAIRS:
        return pairs
    sample = pairs[:, sample_rows(pairs.shape[1])].ravel()
    for column in columns:
        cells = column.iloc[sample]
        values = cells if cells.dtype.kind in "iuf" else pd.Series(codes_of(cells))
        first, second = values.rank(na_option="top").to_numpy(float).reshape(2, -1)
        spread = first.std() * second.std()
        if spread and np.cov(first, second)[0, 1] > _LEAST_CORRELATION * spread:
            return pairs
    return _pairs()


def _copies(columns: Sequence[pd.Series]) -> Ints:
    """Rows that agree in every column, where chance would not give so many of them.

    Chance that makes copies also makes near copies, which differ in one column. So the number to
    expect is the greatest that any column's near copies suggest, or that independence does.
    """
    count = len(columns[0])
    keys = np.zeros(count, np.uint64)
    for position, column in enumerate(columns):
        keys += _hashed(codes_of(column), position)
        if (copies := _counts(keys)).max() == 1:
            return _pairs()
    independent, near = np.full(count, float(count)), np.zeros(count)
    for position, codes in enumerate(map(codes_of, columns)):
        others = _counts(codes) - copies
        # A value that no other row has is as likely as ties are in its column.
        share = (others + np.mean(others > 0) + 1 / count) / (count - copies + 3)
        near_copies = _counts(keys - _hashed(codes, position)) - copies
        independent, near = independent * share, np.maximum(near, near_copies * share / (1 - share))
    # The number of distinct rows that would have so many further copies by chance (Poisson).
    expected = gammainc(copies - 1, np.maximum(independent, near)) * np.sum(1 / copies)
    # Very many equal rows are a kind of person, such as those with no history, and not one.
    rows = np.flatnonzero((expected < 1) & (copies <= np.sqrt(count) / 2))
    return rows[_pairs(pd.factorize(keys[rows])[0])]


def _hashed(codes: Ints, position: int) -> Ints:
    """The sum of these over some columns is a key for the row's cells in them."""
    return pd.util.hash_array(codes + position * len(codes))


def _counts(keys: Ints) -> Ints:
    codes = pd.factorize(keys)[0]
    return np.bincount(codes)[codes]
