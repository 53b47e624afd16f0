"""From a text file to its lines. Its size is checked first, without holding it in memory."""

from __future__ import annotations

import codecs
import gzip
import io
import itertools
import string
import zlib
from pathlib import Path
from typing import IO, cast

from .._tables.errors import Remedy, TableError
from .._utils.checks import MAX_ROWS
from .contract import Layout, check_bytes
from .formats import is_gzip, is_tab_separated
from .records import reader

_CHUNK = 2**22


def read_lines(path: Path, layout: Layout) -> tuple[list[str], str]:
    """The lines with their endings and any byte-order mark, and the codec that restores them."""
    try:
        with _open(path) as file:
            codec = _exact_codec(layout.encoding, file.read(4))
            while file.read(_CHUNK):
                check_bytes(path, file.tell())
        with io.TextIOWrapper(_open(path), codec, newline="") as text:
            _check_shape(path, text, layout)
        with io.TextIOWrapper(_open(path), codec, newline="") as text:
            return text.readlines(), codec
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise TableError(
            f"{str(path)!r} is not a whole gzip file ({error}). Copy it again."
        ) from None
    except LookupError:
        raise TableError(
            f"The encoding {layout.encoding!r} is not known. Try utf-8 or cp1252."
        ) from None
    except UnicodeDecodeError as error:
        cause = f"it holds the byte 0x{error.object[error.start]:02x}"
        raise _not_text(path, layout.encoding, cause) from None


def _open(path: Path) -> IO[bytes]:
    return cast("IO[bytes]", gzip.open(path)) if is_gzip(path) else path.open("rb")


def _exact_codec(encoding: str, start: bytes) -> str:
    """Three codecs drop a file's mark and write their own. Their plain forms change nothing."""
    name = codecs.lookup(encoding).name
    if name in ("utf-16", "utf-32"):
        big_endian = start.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
        return f"{name}-be" if big_endian else f"{name}-le"
    return name.removesuffix("-sig")


def _check_shape(path: Path, text: IO[str], layout: Layout) -> None:
    """Counting quotes is several times quicker than parsing, and tells where rows end."""
    separator = "\t" if is_tab_separated(path) else layout.separator
    filler = separator + string.whitespace + '"'
    rows, width, quotes = -(layout.columns is None), 0, 0
    for line in itertools.islice(text, layout.skip_rows, None):
        if "\0" in line:
            raise _not_text(path, layout.encoding, "it holds zero bytes")
        quotes += line.count('"')
        if not quotes & 1 and line.lstrip(filler):
            rows += 1
            if not width:
                width = len(next(reader([line], separator)))
                layout.check_size(0, width)
            if rows > MAX_ROWS:
                raise TableError(
                    f"{str(path)!r} has more than the limit of {MAX_ROWS:,} rows. Use a sample "
                    "of the rows."
                )
    layout.check_size(rows, width)


def _not_text(path: Path, encoding: str, cause: str) -> TableError:
    return TableError(
        f"{str(path)!r} is not text in the encoding {encoding} ({cause}). A workbook's name must "
        "end in .xlsx, and a Parquet file's in .parquet.",
        Remedy("read a Windows CSV", "encoding", "cp1252"),
        Remedy("read Excel's 'Unicode Text'", "encoding", "utf-16"),
    )
