"""Read and write a table in the format that a file's name says."""

from __future__ import annotations

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import pandas as pd

from .._tables.errors import TableError
from .table_file import Changes, Layout, TableFile, check_bytes, suffix

# Each format is a module here, with ``read`` and ``content``, and an extra to install.
_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".xlsx": "excel"}
_LIBRARIES = {"parquet": "pyarrow", "excel": "openpyxl"}
# Delimited text goes by too many names to list (.data, .txt, .dat), so the others are listed.
_OTHERS = """
    .xls .xlsb .xlsm .ods .numbers .json .jsonl .arrow .feather .avro .orc .arff .dta .rds .sav
    .sas7bdat .h5 .npy .npz .pickle .pkl .db .sqlite .html .pdf .xml .7z .bz2 .tar .xz .zip .zst
"""


def format_of(path: str | os.PathLike[str]) -> str:
    """Raise if the format is not one of ours, or its library is not installed."""
    path = Path(path)
    found = _FORMATS.get(suffix(path), "text")
    if suffix(path) in _OTHERS.split() or (found != "text" and path.suffix.lower() == ".gz"):
        raise TableError(
            f"{str(path)!r} names a format that is neither read nor written. Use delimited text "
            "(.csv, .tsv, which may end in .gz), .parquet or .xlsx."
        )
    if found != "text" and find_spec(_LIBRARIES[found]) is None:
        raise ModuleNotFoundError(
            f"{str(path)!r} needs {_LIBRARIES[found]}. Run: pip install 'aif360_influence[{found}]'"
        )
    return found


def read_file(path: Path, layout: Layout) -> TableFile:
    module = _module(path)
    check_bytes(path, path.stat().st_size)
    return module.read(path, layout)


def edited(file: TableFile, changes: Changes, path: Path) -> bytes:
    """The file with its edits, or the edited table alone if ``path`` cannot hold that."""
    content = file.edited(changes, path)
    return table_content(changes.applied_to(file.values()), path) if content is None else content


def table_content(values: pd.DataFrame, path: Path) -> bytes:
    """A new file that holds these columns."""
    return _module(path).content(values, path)


def check_output(file: TableFile, path: Path) -> None:
    """Fail before a long search if the format of ``path`` cannot hold the file's cells."""
    if format_of(path) == "excel":
        _module(path).check_fits(file.cells)


def _module(path: Path) -> ModuleType:
    return import_module(f".{format_of(path)}", __package__)
