"""What a schema remembers of each column, and how that turns its cells into numbers and back."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import listing
from .columns import BLANKS, LITERAL, CellFormat, fold, is_text, read_column, read_numbers
from .errors import TableError
from .matching import as_list, bands_of, is_range, matching_any, split_by, warn_of_merged

BLANK_LEVEL = "(blank)"
# The median of a complete column only fills blanks in later rows, so a sample of it will do.
_MEDIAN_ROWS = 20_000
_EXAMPLES = 40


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
        known = {key(level): k for key in (_key, fold, str) for k, level in enumerate(self.levels)}
        blanks = cells.blanks - set(known)  # A group may be called NA.
        texts = [*(BLANK_LEVEL if fold(cell) in blanks else cell for cell in distinct), BLANK_LEVEL]
        keys = ((str(text), fold(text), _key(text)) for text in texts)
        found = [next((known[key] for key in own if key in known), -1) for own in keys]
        codes: Ints = np.array(found)[spellings]
        out[:] = 0
        out[codes >= 0, codes[codes >= 0]] = 1
        if unseen := [texts[k] for k in np.unique(spellings[codes < 0])]:
            return f"{listing(unseen, 6)} in {self.name!r}, which count as none of its levels"
        return None

    def decode(self, numbers: Floats, cells: CellFormat) -> NDArray[Any]:
        return np.fromiter(self.values, object)[numbers.argmax(axis=1)]


@dataclass(frozen=True)
class SideField:
    """A label or a protected column: 1 where a cell is among the ``wanted``, and 0 elsewhere.

    A function cannot be stored, so ``wanted`` then holds the values or bands that it accepted.
    ``others`` holds what the fitted rows had on the other side, or is ``None`` after a threshold.
    """

    name: str
    text: bool
    wanted: tuple[Any, ...]
    others: tuple[Any, ...] | None
    words: tuple[str, str]
    # Cells of the user's table from each side, evenly ranked: just one if all are the same.
    examples: tuple[tuple[Any, ...], tuple[Any, ...]]

    @classmethod
    def learn(
        cls, raw: pd.Series, column: pd.Series, wanted: Any, role: str, cells: CellFormat
    ) -> SideField:
        matches, words = split = split_by(column, wanted, role, cells)
        warn_of_merged(column, wanted, matches, role)
        wanted, others = tuple(as_list(wanted)), None
        if is_text(column) or not any(map(is_range, wanted)):
            wanted, others = (tuple(column[side].unique().tolist()) for side in (matches, ~matches))
        elif any(map(callable, wanted)):
            wanted, others = map(tuple, bands_of(column, split))
        examples = _examples(raw, column, ~matches), _examples(raw, column, matches)
        return cls(str(column.name), is_text(column), wanted, others, words, examples)

    @property
    def names(self) -> list[str]:
        return [self.name]

    @property
    def merges(self) -> bool:
        """Whether a side stands for several of the user's values."""
        is_cut = not self.text and any(map(is_range, self.wanted))
        return is_cut or len(self.wanted + (self.others or ())) > 2

    def read(self, raw: pd.Series, cells: CellFormat) -> pd.Series:
        if not self.text:
            return read_numbers(raw, cells)
        names = BLANKS & set(map(fold, self.wanted + (self.others or ())))
        cells = replace(cells, not_missing=[*cells.not_missing, *names])
        return read_column(raw, cells, categorical=True)

    def knows(self, values: pd.Series) -> bool:
        """Whether these are values of the column itself, and not its codes 1 and 0."""
        if values.empty or not (self.text or values.dtype.kind in "iufb"):
            return False
        if self.others is None:
            return not values.isin([0, 1, False, True]).all()
        return all(matching_any(self.read(values, LITERAL), self.wanted + self.others, LITERAL))

    def encode(self, raw: pd.Series, cells: CellFormat, out: Floats) -> str | None:
        """Fill ``out``, and describe whatever the fitted rows did not have."""
        column = self.read(raw, cells)
        if column.isna().any():
            raise TableError(f"Column {self.name!r} has blanks. Fill them in, or drop those rows.")
        out[:, 0] = matches = matching_any(column, self.wanted, cells)
        if self.others and (new := ~matches & ~matching_any(column, self.others, cells)).any():
            unseen = listing(column[new].unique(), 6)
            return f"{unseen} in {self.name!r}, which count as {self.words[0]}"
        return None

    def decode(self, numbers: Floats, cells: CellFormat) -> NDArray[Any]:
        low, high = (np.fromiter(each, object) for each in self.examples)
        ranks = np.random.default_rng(0).integers(_EXAMPLES, size=len(numbers))
        return np.where(numbers[:, 0] > 0.5, high[ranks % len(high)], low[ranks % len(low)])


def learn_field(raw: pd.Series, column: pd.Series) -> NumberField | CategoryField:
    """``column`` is what :func:`read_column` made of ``raw``."""
    return (CategoryField if is_text(column) else NumberField).learn(raw, column)


def _examples(raw: pd.Series, column: pd.Series, side: Mask) -> tuple[Any, ...]:
    rows = np.flatnonzero(side)[column[side].argsort().to_numpy()]
    cells = raw.iloc[rows[((np.arange(_EXAMPLES) + 0.5) * len(rows) / _EXAMPLES).astype(int)]]
    return tuple(cells.tolist()[: 1 if cells.nunique() == 1 else None])


def _key(level: object) -> str:
    """One blank turns a column of whole codes into floats, so 3.0 must find the level 3."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", fold(level))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
