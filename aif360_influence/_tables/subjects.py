"""Tell which rows belong to one person, so that they share a fold and count once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._utils.arrays import Ints
from .columns import FEW_LEVELS
from .frames import codes_of, sample_rows

# Rows under one index label are strangers if no column correlates this much between them, in
# enough pairs to tell.
_LEAST_CORRELATION = 0.3
_LEAST_PAIRS = 100
# Copies are one subject if a row like theirs is expected fewer times than this by chance.
_BY_CHANCE = 0.01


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
    """Rows that agree in every column, where the values are too rare for that to be chance."""
    count = len(columns[0])
    rows, keys = np.arange(count), np.zeros(count, np.int64)
    for column in columns:
        keys = pd.factorize(keys * count + codes_of(column.iloc[rows]))[0]
        repeated = np.bincount(keys)[keys] > 1
        rows, keys = rows[repeated], keys[repeated]
        if not len(rows):
            return _pairs()
    copies = np.bincount(keys)[keys]
    expected = np.full(len(rows), float(count))
    for codes in map(codes_of, columns):
        expected *= (np.bincount(codes)[codes[rows]] - copies + 1) / (count - copies + 1)
    # Very many equal rows are a kind of person, such as those with no history, and not one.
    unlikely = (expected < _BY_CHANCE) & (copies <= np.sqrt(count) / 2)
    return rows[unlikely][_pairs(keys[unlikely])]
