"""A file's format, which its name alone decides."""

from __future__ import annotations

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from .._tables.errors import TableError

Format = Literal["text", "parquet", "excel"]

_BY_SUFFIX: dict[str, Format] = {".parquet": "parquet", ".pq": "parquet", ".xlsx": "excel"}
_LIBRARIES = {"parquet": "pyarrow", "excel": "openpyxl"}
# Delimited text goes by too many names to list (.data, .txt, .dat), so the others are listed.
_OTHERS = {
    "an Excel workbook of another kind": ".xls .xlsb .xlsm .xltx",
    "an OpenDocument or Numbers spreadsheet": ".ods .fods .numbers",
    "a JSON file": ".json .jsonl .ndjson",
    "an Arrow, Avro or ORC file": ".arrow .feather .ipc .avro .orc",
    "a statistics package's file": ".arff .dta .mat .rda .rdata .rds .sas7bdat .sav .xpt",
    "a Python or HDF file": ".h5 .hdf .hdf5 .joblib .npy .npz .pickle .pkl",
    "a database": ".accdb .db .dbf .duckdb .mdb .sqlite .sqlite3",
    "a document": ".doc .docx .htm .html .pdf .xml",
    "an archive": ".7z .bz2 .rar .tar .tgz .xz .zip .zst",
}
_OTHER_BY_SUFFIX = {suffix: kind for kind, each in _OTHERS.items() for suffix in each.split()}


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def is_tab_separated(path: Path) -> bool:
    return _suffix(path) == ".tsv"


def format_of(path: str | os.PathLike[str]) -> Format:
    """Raise if the format is not one of ours, or its library is not installed."""
    path = Path(path)
    suffix = _suffix(path)
    found = _BY_SUFFIX.get(suffix, "text")
    other = _OTHER_BY_SUFFIX.get(suffix)
    if is_gzip(path) and found != "text":
        other = "a gzipped file that is not text"
    if other:
        raise TableError(
            f"{str(path)!r} names {other} ({suffix}), which is neither read nor written. Use "
            "delimited text (.csv, .tsv, which may end in .gz), .parquet or .xlsx."
        )
    if found != "text" and find_spec(_LIBRARIES[found]) is None:
        raise ModuleNotFoundError(
            f"{str(path)!r} needs {_LIBRARIES[found]}. Run: pip install 'aif360_influence[{found}]'"
        )
    return found


def _suffix(path: Path) -> str:
    return (path.with_suffix("") if is_gzip(path) else path).suffix.lower()
