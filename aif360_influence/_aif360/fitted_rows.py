"""Recognise the rows that a transformer was fitted on, by content: names are not unique."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._utils.alerts import warn
from .._utils.arrays import Ints, blocks, rows_per_block
from ..exceptions import DataWarning
from .datasets import BinaryLabelDataset, copy_of, is_favorable


@dataclass(frozen=True)
class FittedRows:
    """Digests of the whole dataset. One for each row would give its label and groups away.

    ``rows`` are of the content and ``outlines`` of the labels and groups alone, each as given and
    in any order. ``order`` sorts the rows by content, and ``names`` numbers their names.
    """

    rows: tuple[bytes, bytes]
    outlines: tuple[bytes, bytes]
    order: Ints
    names: Ints

    @classmethod
    def of(cls, dataset: BinaryLabelDataset) -> FittedRows:
        cells = _digests(_rows(is_favorable(dataset), dataset.protected_attributes))
        names = _digests(str(name).encode(errors="replace") for name in dataset.instance_names)
        return cls.of_digests(row_digests(dataset), cells, names)

    @classmethod
    def of_digests(cls, content: Ints, cells: Ints, names: Ints) -> FittedRows:
        # Names only break ties between identical rows, which may differ in weight.
        order = np.lexsort((names, content))
        parts = content, content[order], cells, np.sort(cells ^ names)
        a, b, c, d = (hashlib.blake2b(part.tobytes()).digest() for part in parts)
        return cls((a, b), (c, d), order, pd.factorize(names)[0])

    def positions_in_fit(self, dataset: BinaryLabelDataset) -> Ints | None:
        """Where each row stood at ``fit``, or ``None`` for another dataset."""
        given = FittedRows.of(dataset)
        if given.rows[0] == self.rows[0]:
            return np.arange(len(self.order))
        if given.rows[1] == self.rows[1]:
            return np.asarray(self.order[np.argsort(given.order)])
        if set(given.outlines) & set(self.outlines):
            raise ValueError(
                f"These {len(self.order):,} rows have the fitted labels and groups but other "
                "features, as if rescaled after fit. Transform first and scale afterwards, or "
                "fit again on the scaled dataset."
            )
        return None


def passed_through(dataset: BinaryLabelDataset, owner: object) -> BinaryLabelDataset:
    """What ``transform`` returns for a dataset that it was not fitted on."""
    message = (
        f"{type(owner).__name__} returned this dataset of {len(dataset.labels):,} rows unchanged: "
        "they are not the rows that it was fitted on. Only the training set is altered, since an "
        "altered test set would flatter the model."
    )
    warn(DataWarning(message))
    return copy_of(dataset)


def row_digests(dataset: BinaryLabelDataset) -> Ints:
    return _digests(_rows(dataset.features, is_favorable(dataset), dataset.protected_attributes))


def _rows(*parts: Any) -> Iterable[bytes]:
    for rows in blocks(len(parts[0]), rows_per_block(np.size(parts[0][0]))):
        # Adding zero turns -0.0 into 0.0.
        table = np.column_stack([part[rows] for part in parts]).astype("<f8") + 0.0
        yield from (row.tobytes() for row in table)


def _digests(items: Iterable[bytes]) -> Ints:
    digests = b"".join(hashlib.blake2b(item, digest_size=8).digest() for item in items)
    return np.frombuffer(digests, dtype="<u8").copy()
