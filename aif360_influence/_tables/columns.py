"""Read a column's cells as numbers or as text, and refuse to guess where it is unclear."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .._utils.checks import listing
from .errors import Remedy, TableError

BLANKS = frozenset(["", "?", "na", "n/a", "#n/a", "nan", "null"])
MAX_LEVELS = 500
# Up to this many levels a column is never taken for an ID, however short the table.
FEW_LEVELS = 20
_FIRST_ROWS = 5_000

# Anything a person would call a number: with a currency, a unit sign or grouped digits.
_NUMBER_LIKE = r"[(\-+−]?\s*[$€£¥]?\s*[\-+−]?[.,]?\d[\d.,'’\s]*(?:e[\-+]?\d+)?\s*[%$€£¥)]?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR = r"(?:19|20)\d\d"
_DATE_LIKE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](?:\d\d?|[a-z]{3,9})[-/. ]\d{2,4})(?:[t ]\d.*)?"
    rf"|{_MONTH}[-/. ]+(?:\d\d?,? )?\d{{2,4}}|\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?"
    rf"|{_YEAR}[-/](?:0[1-9]|1[0-2]|{_MONTH})|(?:0?[1-9]|1[0-2])[-/]{_YEAR}"
    rf"|{_YEAR}[- ]?(?:q[1-4]|w\d\d)|q[1-4][- ]?{_YEAR}"
)
# More values than this that differ only in a number are amounts. In a code such as A91 it is none.
_MOST_CODES = 12
# A number and then a unit, as in "12 months", "1 year" or "70kg". The group is the unit.
_AMOUNT = r"^-?\d[\d.,]*\s*([^\W\d]{2,}?|(?<=\s)[^\W\d])s?\.?$"
# Fullwidth letters and digits become plain ones, and marks that cannot be seen are dropped.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x200B: None, 0xFEFF: None}
_ORDINALS = frozenset(["st", "nd", "rd", "th"])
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
        if self.decimal not in (None, ".", ","):
            raise TableError(f"The decimal mark {self.decimal!r} is not known. Use '.' or ','.")
        if self.thousands is not None and (
            len(self.thousands) != 1 or self.thousands == self.decimal
        ):
            raise TableError(
                f"The thousands mark {self.thousands!r} cannot be used. Give one character that "
                "is not the decimal mark."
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
        mark = self.point
        digits = r"\d+"
        if self.thousands:
            digits = rf"(?:\d{{1,3}}(?:{re.escape(self.thousands)}\d{{3}})+|\d+)"
        point = re.escape(mark)
        pattern = rf"[+-]?(?:{digits}(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?"
        valid = text.where(text.str.fullmatch(pattern), "nan")
        if self.thousands:
            valid = valid.str.replace(self.thousands, "", regex=False)
        return valid.str.replace(mark, ".", regex=False).astype(float)


def fold(value: object) -> str:
    """Text as it is compared: letter case, width and stray spaces make no difference."""
    return _tidy(value).translate(_PLAIN).casefold()


def _tidy(value: object) -> str:
    """Without stray spaces, and with an accented letter always written in the same way."""
    return unicodedata.normalize("NFC", " ".join(str(value).split()))


def read_column(
    column: pd.Series, cells: CellFormat, *, categorical: bool = False, names: bool = False
) -> pd.Series:
    """Floats with NaN for blanks, or a Categorical of text with NaN for blanks.

    Where cells are ``names`` of groups, text such as "district 12" is never taken for an amount.
    """
    name, dtype = str(column.name), column.dtype
    categorical = categorical or isinstance(dtype, pd.CategoricalDtype)
    if dtype.kind == "c":
        raise TableError(f"Column {name!r} holds complex numbers. Give real ones.")
    if (dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype)) and not categorical:
        raise _dates(name, column.dropna().iloc[0] if column.notna().any() else pd.NaT)
    if dtype.kind in "iuf" and not categorical:
        return _finite(column, cells)
    if not categorical and (plain := _plain_numbers(column, cells)) is not None:
        return _finite(plain, cells)

    # Only the distinct cells are read, which keeps long tables quick.
    try:
        codes, distinct = pd.factorize(column)
    except TypeError as error:
        raise TableError(
            f"Column {name!r} holds collections ({error}). Give each cell one value.",
            Remedy("leave the column out", "ignore", name),
        ) from None
    text = pd.Series([_tidy(cell) for cell in distinct], dtype=object)
    counts = np.bincount(codes[codes >= 0], minlength=len(text))
    filled = ~cells.is_blank(text)
    if not categorical:
        numbers = cells.numbers(text).where(filled)
        if numbers[filled].notna().all():
            _refuse_ambiguous_point(name, text[filled], cells)
            values = np.append(numbers.to_numpy(), np.nan)[codes]
            return _finite(pd.Series(values, index=column.index, name=name), cells)
        if not names or text.str.fullmatch(_NUMBER_LIKE).mean() > 0.5:
            unread = numbers[filled].isna()
            _refuse_disguised_numbers(name, text[filled], counts[filled], unread, cells)
    return _as_categories(column, text.where(filled), codes, counts)


def read_feature(raw: pd.Series, cells: CellFormat, *, categorical: bool = False) -> pd.Series:
    """As :func:`read_column`, but refuse an ID or free text, which a model could only memorise."""
    name = str(raw.name)
    # A million different texts take many seconds to read, and their first rows tell as much.
    head = raw.iloc[:_FIRST_ROWS]
    if raw.dtype.kind == "O" and len(raw) > len(head) and head.map(str).nunique() > 4 * MAX_LEVELS:
        read_feature(head, cells, categorical=categorical)
    column = read_column(raw, cells, categorical=categorical)
    if is_text(column):
        filled, distinct = int(column.notna().sum()), column.nunique()
        all_differ = distinct == filled > FEW_LEVELS / 2
        if distinct > MAX_LEVELS or distinct > max(FEW_LEVELS, filled / 2) or all_differ:
            raise TableError(
                f"Column {name!r} looks like an ID or free text: it has {distinct:,} different "
                f"values in {filled:,} rows (categories may have up to {MAX_LEVELS}).",
                Remedy("leave it out", "ignore", name),
            )
    return column


def read_numbers(column: pd.Series, cells: CellFormat) -> pd.Series:
    """A column that is known to hold numbers, as floats with NaN for blanks."""
    if column.dtype.kind in "iufb":
        return _finite(column, cells)
    codes, distinct = pd.factorize(column)
    # One blank turns a column of booleans into objects.
    plain = (int(cell) if isinstance(cell, bool | np.bool_) else cell for cell in distinct)
    text = pd.Series([_tidy(cell) for cell in plain], dtype=object)
    numbers = cells.numbers(text)
    if (unread := numbers.isna() & ~cells.is_blank(text)).any():
        raise TableError(
            f"Column {column.name!r} held numbers when it was fitted, but now holds "
            f"{listing(text[unread], 6)}. Give numbers or blanks."
        )
    values = np.append(numbers.to_numpy(), np.nan)[codes]
    return _finite(pd.Series(values, index=column.index, name=column.name), cells)


def _plain_numbers(column: pd.Series, cells: CellFormat) -> pd.Series | None:
    """Text that is all numbers as Python writes them, read at once and not cell by cell."""
    head = column.iloc[:1000].dropna().astype(str)
    if cells.thousands or cells.point != "." or not head.str.contains(r"\d").any():
        return None
    if head.str.fullmatch(r"\s*-?\d{1,3}(?:\.\d{3})?\s*").all():
        return None  # The point may be a thousands mark.
    if pd.api.types.infer_dtype(column) != "string":
        return None
    filled = column.notna() & ~column.isin([*cells.blanks, *map(str.upper, cells.blanks)])
    text, values = column[filled].to_numpy(object), np.full(len(column), np.nan)
    try:
        values[filled] = numbers = text.astype(float)
    except ValueError:
        return None
    # Python also takes "inf" and "1_2" for numbers.
    plain = np.isfinite(numbers).all() and "_" not in "".join(text)
    return pd.Series(values, column.index, name=column.name) if plain else None


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def _as_categories(
    column: pd.Series, text: pd.Series, codes: np.ndarray, counts: np.ndarray
) -> pd.Series:
    """Spellings that differ only in case become one level, under the commonest of them."""
    keys = text.map(fold, na_action="ignore")
    commonest_first = np.argsort(-counts, kind="stable")
    spelling = text.iloc[commonest_first].groupby(keys.iloc[commonest_first]).first()
    level = np.append(spelling.index.get_indexer(pd.Index(keys)), -1)
    values = pd.Categorical.from_codes(level[codes], categories=pd.Index(spelling, dtype=object))
    return pd.Series(values, index=column.index, name=str(column.name))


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
    if cells.decimal or cells.thousands:
        return
    grouped, small = text.str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}"), text.str.fullmatch(r"-?\d{1,3}")
    if grouped.any() and small.any() and (grouped | small).all():
        raise TableError(
            f"Column {name!r} holds {text[grouped].iloc[0]!r} beside {text[small].iloc[0]!r}, "
            "so its point could be either mark.",
            Remedy("read it as a thousands mark", "thousands", "."),
            Remedy("read it as a decimal mark", "decimal", "."),
        )


def _refuse_disguised_numbers(
    name: str, text: pd.Series, counts: np.ndarray, unread: pd.Series, cells: CellFormat
) -> None:
    """A column that is mostly numbers or dates must not pass for categories."""

    def mostly(pattern: str) -> bool:
        matches = text.str.fullmatch(pattern, case=False).to_numpy(bool)
        # Many different numbers among a very common word, such as "none", count too.
        return bool(2 * counts[matches].sum() > counts.sum() or 2 * matches.sum() > len(text))

    if mostly(_DATE_LIKE):
        raise _dates(name, text.iloc[0])
    shapes = text.str.casefold().str.replace(r"(?<![\w-])-?\d[\d.,]*", "0", regex=True)
    alike = shapes.value_counts().max()
    # Where every cell differs it is more likely an ID, which has its own message.
    amounts = alike > max(_MOST_CODES, len(text) / 2) and counts.max() > 1
    units = text.str.casefold().str.extract(_AMOUNT)[0]
    one_unit = units.notna().all() and units.nunique() == 1 and units.iloc[0] not in _ORDINALS
    amounts = amounts or (one_unit and len(text) > 1)
    if not (amounts or mostly(_NUMBER_LIKE)):
        return
    cell = text[unread].iloc[0]
    remedies = _formats_that_read(cell, cells)
    words = text[unread & (~text.str.contains(r"\d") | text.str.match(r"#\D"))]
    categories = Remedy("treat the column as categories", "categorical", name)
    # A real word, such as "yes" among 1 and 0, must not be advised away as a blank.
    if len(words) and words.str.fullmatch(_NO_VALUE, case=False).all():
        remedies += [Remedy(f"count {word!r} as blank", "missing", word) for word in words[:5]]
    elif len(words) and not remedies:
        raise TableError(
            f"Column {name!r} looks numeric, but also holds {listing(words, 6)}. Write them as "
            "numbers, or leave the cells empty if they mean that there is no value.",
            categories,
        )
    raise TableError(
        f"Column {name!r} looks numeric, but {cell!r} is not a plain number"
        + ("." if remedies else ": remove any units and symbols from the cells."),
        *remedies,
        categories,
        *([] if remedies else [Remedy("leave it out", "ignore", name)]),
    )


def _formats_that_read(cell: str, cells: CellFormat) -> list[Remedy]:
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
        Remedy("leave the column out", "ignore", name),
    )


# For labels and groups that come as Python values: "NA" is a name there, and None is the blank.
LITERAL = CellFormat(not_missing=tuple(sorted(BLANKS - {""})))
