"""What a schema remembers of each column, and how that turns its cells into numbers and back."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._utils.arrays import Floats, Ints
from .._utils.checks import listing
from .columns import CellFormat, fold, is_text, read_numbers

BLANK_LEVEL = "(blank)"
# The median of a complete column only fills blanks in later rows, so a sample of it will do.
_MEDIAN_ROWS = 20_000


def blank_flag(name: str) -> str:
    """The name of the column that marks where a number was blank."""
    return f"{name} is blank"


@dataclass(frozen=True)
class NumberField:
    """A blank becomes the ``median``, beside a flag column if the fitted rows had blanks."""

    name: str
    median: float
    flagged: bool
    # How the user's table writes a blank, and whether it holds its numbers as text or as booleans.
    blank: Any = None
    written: bool = False
    boolean: bool = False

    @classmethod
    def learn(cls, raw: pd.Series, column: pd.Series) -> NumberField:
        values = column.to_numpy()
        blank = np.isnan(values)
        sample = values[~blank] if blank.any() else values[:: 1 + len(values) // _MEDIAN_ROWS]
        return cls(
            str(column.name),
            float(np.median(sample)),
            bool(blank.any()),
            _plain(raw.iloc[int(blank.argmax())]) if blank.any() else None,
            isinstance(raw.iloc[int(blank.argmin())], str),
            raw.dtype.kind == "b",
        )

    @property
    def names(self) -> list[str]:
        return [self.name, blank_flag(self.name)] if self.flagged else [self.name]

    def encode(self, raw: pd.Series, cells: CellFormat, out: Floats) -> str | None:
        """Fill ``out``, and describe whatever the fitted rows did not have."""
        values = read_numbers(raw, cells).to_numpy()
        blank = np.isnan(values)
        out[:, 0] = np.where(blank, self.median, values)
        out[:, 1:] = blank[:, None]
        if blank.any() and not self.flagged:
            return f"blanks in {self.name!r}, which count as its median"
        return None

    def blanks(self, numbers: Floats) -> int:
        return int(numbers[:, 1:].sum())

    def restores(self, raw: pd.Series) -> bool:
        """Whether :meth:`decode` would give these very cells back."""
        return self.flagged or not raw.hasnans

    def decode(self, numbers: Floats, cells: CellFormat) -> NDArray[Any]:
        values: NDArray[Any] = numbers[:, 0] > 0.5 if self.boolean else numbers[:, 0]
        if self.written:
            texts = [f"{value:.15g}".replace(".", cells.point) for value in values]
            values = np.array(texts, dtype=object)
        if self.flagged and (blank := numbers[:, 1] > 0.5).any():
            values = values.astype(object)
            values[blank] = self.blank
        return values


@dataclass(frozen=True)
class CategoryField:
    """A dummy for each level. ``values`` holds a cell of the user's table for each."""

    name: str
    levels: tuple[str, ...]
    values: tuple[Any, ...]

    @classmethod
    def learn(cls, raw: pd.Series, column: pd.Series) -> CategoryField:
        column = column.cat.remove_unused_categories()
        levels, codes = list(column.cat.categories), column.cat.codes.to_numpy(int)
        if (codes < 0).any():
            codes = np.where(codes < 0, len(levels), codes)
            levels.append(BLANK_LEVEL)
        # Of a level's spellings take the commonest, which the user's model knows best.
        spellings = pd.factorize(raw, use_na_sentinel=False)[0]
        counts = pd.Series(np.bincount(spellings)[spellings])
        examples = raw.iloc[counts.groupby(codes).idxmax().to_numpy()]
        return cls(str(column.name), tuple(levels), tuple(map(_plain, examples)))

    @property
    def names(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels]

    def encode(self, raw: pd.Series, cells: CellFormat, out: Floats) -> str | None:
        """Fill ``out``, and describe whatever the fitted rows did not have."""
        spellings, distinct = pd.factorize(raw)
        texts = [BLANK_LEVEL if fold(cell) in cells.blanks else cell for cell in distinct]
        texts.append(BLANK_LEVEL)
        known = {_key(level): code for code, level in enumerate(self.levels)}
        known |= {fold(level): code for code, level in enumerate(self.levels)}
        found = [known.get(fold(text), known.get(_key(text), -1)) for text in texts]
        codes: Ints = np.array(found)[spellings]
        out[:] = 0
        out[codes >= 0, codes[codes >= 0]] = 1
        if unseen := [texts[k] for k in np.unique(spellings[codes < 0])]:
            return f"{listing(unseen, 6)} in {self.name!r}, which count as none of its levels"
        return None

    def blanks(self, numbers: Floats) -> int:
        return int(numbers[:, -1].sum()) if self.levels[-1] == BLANK_LEVEL else 0

    def restores(self, raw: pd.Series) -> bool:
        """Whether :meth:`decode` would give these very cells back."""
        known = raw.isin(self.values) | (raw.isna() & pd.isna(self.values[-1]))
        return bool(known.all())

    def decode(self, numbers: Floats, cells: CellFormat) -> NDArray[Any]:
        return np.fromiter(self.values, object)[numbers.argmax(axis=1)]


def learn_field(raw: pd.Series, column: pd.Series) -> NumberField | CategoryField:
    """``column`` is what :func:`read_column` made of ``raw``."""
    return (CategoryField if is_text(column) else NumberField).learn(raw, column)


def _key(level: object) -> str:
    """One blank turns a column of whole codes into floats, so 3.0 must find the level 3."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", fold(level))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
