"""Read a column's cells as numbers or as text, and refuse to guess where it is unclear."""

from __future__ import annotations

import contextlib
import re
import unicodedata
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .._utils.arrays import Ints
from .._utils.checks import listing
from .errors import Remedy, TableError

BLANKS = frozenset(["", "?", "na", "n/a", "#n/a", "nan", "null"])
MAX_LEVELS = 500
# Up to this many levels a column is never taken for an ID, however short the table.
FEW_LEVELS = 20
_FIRST_ROWS = 5_000

# More values than this that differ only in a number are amounts. In a code such as A91 it is none.
_MOST_CODES = 12
# With its number as 0 and no plural: "12 months" or "70kg", but neither "2b" nor "4th".
_WITH_UNIT = r"0(?:\s+[^\W\d]+|(?!(?:st|nd|rd|th)$)[^\W\d]{2,})\.?"
# Fullwidth letters and digits become plain ones, and marks that cannot be seen are dropped.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x200B: None, 0xFEFF: None}
# Among numbers, these words can only mean that there is none.
_NO_VALUE = r"[\W_]+|#\D.*|none|nil|unknown|missing|n\.?[ad]\.?|not (?:known|available|given)"


@dataclass(frozen=True)
class CellFormat:
    """How the cells of a table are written."""

    decimal: str | None = None
    thousands: str | None = None
    missing: Collection[str] = ()
    not_missing: Collection[str] = ()

    def __post_init__(self) -> None:
        one_mark = self.thousands is None or len(self.thousands) == 1
        if self.decimal not in (None, ".", ",") or not one_mark or self.thousands == self.point:
            raise TableError(
                f"Numbers cannot have the decimal mark {self.point!r} and the thousands mark "
                f"{self.thousands!r}. Use '.' or ',' for the first, and another for the second."
            )

    @property
    def blanks(self) -> frozenset[str]:
        """The ways of writing a blank, as :func:`fold` spells them."""
        return (BLANKS | set(map(fold, self.missing))) - set(map(fold, self.not_missing))

    @property
    def point(self) -> str:
        return self.decimal or ("," if self.thousands == "." else ".")

    def is_blank(self, text: pd.Series) -> pd.Series:
        return text.map(fold).isin(self.blanks)

    def numbers(self, text: pd.Series) -> pd.Series:
        """The cells as numbers; NaN where one is not written in this format."""
        digits, point = r"\d+", re.escape(self.point)
        if self.thousands:
            digits = rf"(?:\d{{1,3}}(?:{re.escape(self.thousands)}\d{{3}})+|\d+)"
        pattern = rf"[+-]?(?:{digits}(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?"
        plain = str.maketrans(self.point, ".", self.thousands or "")
        return text.where(text.str.fullmatch(pattern), "nan").str.translate(plain).astype(float)


# For labels and groups that come as Python values: "NA" is a name there, and None is the blank.
LITERAL = CellFormat(not_missing=tuple(sorted(BLANKS - {""})))


def fold(value: object) -> str:
    """Text as it is compared: case, width, stray spaces and a last full stop do not count."""
    text = _tidy(value).translate(_PLAIN).casefold()
    return text.rstrip(".,;") or text


def _tidy(value: object) -> str:
    """Without stray spaces, and with an accented letter always written in the same way."""
    return unicodedata.normalize("NFC", " ".join(str(value).split()))


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def read_column(
    column: pd.Series, cells: CellFormat, *, categorical: bool = False, names: bool = False
) -> pd.Series:
    """Floats with NaN for blanks, or a Categorical of text with NaN for blanks.

    Where text ``names`` groups, "district 12" is no amount, and "NA" is no blank.
    """
    name, dtype = str(column.name), column.dtype
    categorical = categorical or is_text(column)
    if dtype.kind == "c":
        raise TableError(f"Column {name!r} holds complex numbers. Give real ones.")
    if (dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype)) and not categorical:
        raise _dates(name, column.max())
    if dtype.kind in "iuf" and not categorical:
        return _finite(column, cells)
    # A million different cells take seconds to read one by one.
    is_plain = cells.point == "." and not cells.thousands and not categorical
    head = column.head(_FIRST_ROWS)
    if is_plain and len(head) < len(column) and not is_text(read_column(head, cells, names=names)):
        with contextlib.suppress(ValueError, TypeError):
            blank = column.isin([*cells.blanks, *map(str.upper, cells.blanks)])
            return _finite(column.mask(blank).astype(float), cells)

    codes, text = _distinct(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(text))
    filled = ~cells.is_blank(text)
    if not categorical:
        numbers = cells.numbers(text).where(filled)
        if numbers[filled].notna().all():
            _refuse_ambiguous_point(name, text[filled], cells)
            return _finite(_spread(numbers, codes, column), cells)
        if not names or _like_numbers(text).mean() > 0.5:
            _refuse_disguised_numbers(name, text[filled], counts[filled], cells)
    if names and cells.numbers(text[filled]).hasnans:
        filled |= ~text.map(fold).isin({"", "?", *map(fold, cells.missing)})
    # Spellings that differ only in case become one level, under the commonest of them.
    keys, order = text.map(fold).where(filled), np.argsort(-counts, kind="stable")
    spelling = text.iloc[order].groupby(keys.iloc[order]).first()
    level = np.append(spelling.index.get_indexer(pd.Index(keys)), -1)
    values = pd.Categorical.from_codes(level[codes], categories=pd.Index(spelling, dtype=object))
    return pd.Series(values, index=column.index, name=name)


def read_feature(raw: pd.Series, cells: CellFormat, *, categorical: bool = False) -> pd.Series:
    """As :func:`read_column`, but refuse an ID or free text, which a model could only memorise."""
    head = raw.head(_FIRST_ROWS)
    if raw.dtype.kind == "O" and len(head) < len(raw) and head.map(str).nunique() > 4 * MAX_LEVELS:
        read_feature(head, cells, categorical=categorical)  # It tells as much, and sooner.
    column = read_column(raw, cells, categorical=categorical)
    if is_text(column):
        filled, distinct = int(column.notna().sum()), column.nunique()
        all_differ = distinct == filled > FEW_LEVELS / 2
        if distinct > MAX_LEVELS or distinct > max(FEW_LEVELS, filled / 2) or all_differ:
            raise TableError(
                f"Column {column.name!r} looks like an ID or free text: it has {distinct:,} "
                f"different values in {filled:,} rows (categories may have up to {MAX_LEVELS}).",
                Remedy("leave it out", "ignore", str(raw.name)),
            )
    return column


def read_numbers(column: pd.Series, cells: CellFormat) -> pd.Series:
    """A column that is known to hold numbers, as floats with NaN for blanks."""
    if column.dtype.kind in "iufb":
        return _finite(column, cells)
    codes, text = _distinct(column)
    # One blank turns a column of booleans into objects.
    numbers = cells.numbers(text.replace({"True": "1", "False": "0"}))
    if (unread := numbers.isna() & ~cells.is_blank(text)).any():
        raise TableError(
            f"Column {column.name!r} held numbers when it was fitted, but now holds "
            f"{listing(text[unread], 6)}. Give numbers or blanks."
        )
    return _finite(_spread(numbers, codes, column), cells)


def _distinct(column: pd.Series) -> tuple[Ints, pd.Series]:
    """Only the distinct cells are read, which keeps long tables quick."""
    try:
        codes, distinct = pd.factorize(column)
    except TypeError as error:
        raise TableError(
            f"Column {column.name!r} holds collections ({error}). Give each cell one value.",
            Remedy("leave it out", "ignore", str(column.name)),
        ) from None
    return codes, pd.Series([_tidy(cell) for cell in distinct], dtype=object)


def _spread(numbers: pd.Series, codes: Ints, column: pd.Series) -> pd.Series:
    return pd.Series(np.append(numbers, np.nan)[codes], column.index, name=column.name)


def _finite(column: pd.Series, cells: CellFormat) -> pd.Series:
    numbers = np.ascontiguousarray(column.to_numpy(float, na_value=np.nan))
    values = pd.Series(numbers, column.index, name=str(column.name), copy=False)
    if cells.missing:
        markers = cells.numbers(pd.Series([str(marker) for marker in cells.missing], dtype=object))
        values = values.mask(values.isin(markers))
    if (infinite := np.isinf(values.to_numpy())).any():
        raise TableError(
            f"Column {values.name!r} holds {values[infinite].iloc[0]} in row "
            f"{values.index[infinite][0]}. Give a finite number or leave the cell blank."
        )
    return values


def _refuse_ambiguous_point(name: str, text: pd.Series, cells: CellFormat) -> None:
    """1.169 beside 950 may be 1169, unless some cell shows the point to be a decimal mark."""
    grouped, small = text.str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}"), text.str.fullmatch(r"-?\d{1,3}")
    is_open = not (cells.decimal or cells.thousands)
    if is_open and grouped.any() and small.any() and (grouped | small).all():
        raise TableError(
            f"Column {name!r} holds {text[grouped].iloc[0]!r} beside {text[small].iloc[0]!r}, "
            "so its point could be either mark.",
            *_marks_that_read(text[grouped].iloc[0], cells),
        )


def _refuse_disguised_numbers(name: str, text: pd.Series, counts: Ints, cells: CellFormat) -> None:
    """A column that is mostly numbers or dates must not pass for categories."""

    def mostly(test: Callable[[pd.Series], pd.Series]) -> bool:
        matches, rows = test(text[:MAX_LEVELS]).to_numpy(bool), counts[:MAX_LEVELS]
        # Many different numbers among a very common word, such as "none", count too.
        return bool(2 * rows[matches].sum() > rows.sum() or matches.mean() > 0.5)

    if mostly(_like_dates):
        raise _dates(name, text.iloc[0])
    shapes = text.str.casefold().str.replace(r"(?<![\w-])-?\d[\d.,]*", "0", regex=True)
    alike = shapes.str.replace(r"(?<=\w\w)s\b", "", regex=True).value_counts()
    one_unit = alike.iloc[0] == len(text) > 1 and re.fullmatch(_WITH_UNIT, alike.index[0])
    # Where every cell differs it is more likely an ID, which has its own message.
    many = alike.iloc[0] > max(_MOST_CODES, len(text) / 2) and counts.max() > 1
    if one_unit or many or mostly(_like_numbers):
        unread = text[cells.numbers(text).isna()]
        blanks = unread[unread.str.fullmatch(_NO_VALUE, case=False)][:5]
        raise TableError(
            f"Column {name!r} looks numeric, but holds {listing(unread, 3)}. Write plain numbers: "
            "remove any units and symbols.",
            *_marks_that_read(unread.iloc[0], cells),
            *(Remedy(f"count {word!r} as blank", "missing", word) for word in blanks),
            Remedy("treat the column as categories", "categorical", name),
        )


def _like_numbers(text: pd.Series) -> pd.Series:
    """The cells that are numbers but for a currency, a unit sign or grouped digits."""
    signs = {c: None for c in set("".join(text)) if unicodedata.category(c) == "Sc"}
    bare = text.str.translate(str.maketrans(signs | dict.fromkeys(".,'’ %()−")))
    return pd.to_numeric(bare, errors="coerce").abs() < np.inf


def _like_dates(text: pd.Series) -> pd.Series:
    """pandas would also take "11-50", "34,14" and "1st", which lack a year, a day or an hour."""
    with warnings.catch_warnings(action="ignore"):  # It warns of time zones that it does not know.
        dates = pd.to_datetime(text, errors="coerce", format="mixed", utc=True)
    is_month = pd.to_datetime(text, errors="coerce", format="%b-%y").notna()
    is_whole = text.str.contains(r"^\d{4}[^\d.,]|[^\d.,]\d{4}|\d\W\w+\W\d|\d:\d")
    return is_month | (dates.dt.year.between(1900, 2100) & is_whole)


def _marks_that_read(cell: str, cells: CellFormat) -> list[Remedy]:
    """The marks that the cell holds, and under which it would be a number."""
    marks = [("thousands", mark) for mark in ".,' "] + [("decimal", mark) for mark in ".,"]
    return [
        Remedy(f"read {mark!r} as the {option} mark", option, mark)
        for option, mark in marks
        if mark in cell
        and mark not in (cells.thousands, cells.decimal)
        and replace(cells, **{option: mark}).numbers(pd.Series([cell], dtype=object)).notna().all()
    ]


def _dates(name: str, example: object) -> TableError:
    return TableError(
        f"Column {name!r} holds dates or times, such as {str(example)!r}. Turn them into a "
        "number, such as an age in days.",
        Remedy("leave it out", "ignore", name),
    )
