"""Recognise the rows that a transformer was fitted on, by content: names are not unique."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils.alerts import warn
from .._utils.arrays import Ints, blocks, rows_per_block
from ..exceptions import DataWarning
from .datasets import BinaryLabelDataset, copy_of, is_favorable


@dataclass(frozen=True)
class FittedRows:
    """A 64-bit digest of each row's content, of its label and groups alone, and of its name."""

    content: Ints
    cells: Ints  # of the label and groups; stored pruners fix its name
    names: Ints

    @classmethod
    def of(cls, dataset: BinaryLabelDataset) -> FittedRows:
        outcomes = [is_favorable(dataset), dataset.protected_attributes]
        return cls(
            _digests(_rows(dataset.features, *outcomes)),
            _digests(_rows(*outcomes)),
            _digests(str(name).encode(errors="replace") for name in dataset.instance_names),
        )

    def positions_in_fit(self, dataset: BinaryLabelDataset) -> Ints | None:
        """Where each row stood at ``fit``, or ``None`` for another dataset."""
        given = FittedRows.of(dataset)
        if np.array_equal(given.content, self.content):
            return np.arange(len(self.content))
        # Names only break ties between identical rows, which may differ in weight.
        ours, theirs = (np.lexsort((rows.names, rows.content)) for rows in (self, given))
        if np.array_equal(self.content[ours], given.content[theirs]):
            return np.asarray(ours[np.argsort(theirs)])
        ours, theirs = (np.sort(rows.cells ^ rows.names) for rows in (self, given))
        if np.array_equal(given.cells, self.cells) or np.array_equal(ours, theirs):
            raise ValueError(
                f"These {len(self.content):,} rows have the fitted labels and groups but other "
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


def _rows(*parts: Any) -> Iterable[bytes]:
    for rows in blocks(len(parts[0]), rows_per_block(np.size(parts[0][0]))):
        # Adding zero turns -0.0 into 0.0.
        table = np.column_stack([part[rows] for part in parts]).astype("<f8") + 0.0
        yield from (row.tobytes() for row in table)


def _digests(items: Iterable[bytes]) -> Ints:
    digests = b"".join(hashlib.blake2b(item, digest_size=8).digest() for item in items)
    return np.frombuffer(digests, dtype="<u8").copy()
