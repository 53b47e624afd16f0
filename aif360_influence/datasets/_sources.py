"""Where each dataset's file comes from: the package, a folder, or a checked download."""

from __future__ import annotations

import hashlib
import io
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pooch
from sklearn.datasets import fetch_openml

from .._utils.files import write_atomically

BUNDLED = Path(__file__).parent / "data"
FOLDER_VARIABLE = "AIF360_INFLUENCE_DATA"
CACHE_VARIABLE = "AIF360_INFLUENCE_CACHE"

Folder = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Source:
    """A published file. ``inside`` is its path through nested zip archives, if any."""

    name: str
    url: str
    sha256: str
    inside: tuple[str, ...] = ()


SOURCES = {
    "compas": Source(
        "compas-scores-two-years.csv",
        "https://raw.githubusercontent.com/propublica/compas-analysis/master/compas-scores-two-years.csv",
        "c451db85908b2f7fef1d83203bedf6b71ecda0d5af468d82ae62178f91d0cc7d",
    ),
    "student": Source(
        "student-por.csv",
        "https://archive.ics.uci.edu/static/public/320/student+performance.zip",
        "a7594a11d7771c0efe1a740824e0e833da9c4cad07c39a9766a874575563fb3f",
        inside=("student.zip", "student-por.csv"),
    ),
    "salary": Source(
        "salary.dat",
        "https://grodri.github.io/datasets/salary.dat",
        "8976df8c4bb6fdcc305c31e0377c7c9c47e0d0bd562919430a45a964b804ad83",
    ),
}

DEFAULT_FILE = "default_of_credit_card_clients.csv"
DEFAULT_OPENML_ID = 42477
DEFAULT_COLUMNS = [
    *["LIMIT_BAL", "SEX", "EDUCATION", "MARRIAGE", "AGE"],
    *[f"PAY_{month}" for month in (0, 2, 3, 4, 5, 6)],
    *[f"{kind}_AMT{month}" for kind in ("BILL", "PAY") for month in range(1, 7)],
    "default",
]


def locate(dataset: str, data_dir: Folder) -> Path:
    source = SOURCES[dataset]
    return _in_folder(data_dir, source.name) or _download(source)


def read_default(data_dir: Folder) -> pd.DataFrame:
    """Credit-card default, whose copy on OpenML has other column names and no ID."""
    if path := _in_folder(data_dir, DEFAULT_FILE, f"{DEFAULT_FILE}.gz"):
        table = pd.read_csv(path).drop(columns="ID", errors="ignore")
    else:
        try:
            table = fetch_openml(data_id=DEFAULT_OPENML_ID, data_home=_cache(), as_frame=True).frame
        except OSError as error:
            raise _unreachable(
                f"OpenML dataset {DEFAULT_OPENML_ID}", DEFAULT_FILE, error
            ) from error
    return table.set_axis(DEFAULT_COLUMNS, axis=1).astype(float)


def _in_folder(data_dir: Folder, *names: str) -> Path | None:
    folder = data_dir or os.environ.get(FOLDER_VARIABLE)
    if not folder:
        return None
    for name in names:
        if (path := Path(folder).expanduser() / name).is_file():
            return path
    raise FileNotFoundError(
        f"{names[0]} is not in {str(folder)!r}. Put it there, or leave out data_dir and unset "
        f"{FOLDER_VARIABLE} to download it."
    )


def _cache() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("aif360_influence"))


def _download(source: Source) -> Path:
    # pooch.retrieve would check the archive, but the known checksum is the data file's.
    path = _cache() / source.name
    if path.is_file() and pooch.file_hash(str(path)) == source.sha256:
        return path
    received = io.BytesIO()
    try:
        pooch.HTTPDownloader(timeout=60)(source.url, received, None)
        content = received.getvalue()
        for member in source.inside:
            content = zipfile.ZipFile(io.BytesIO(content)).read(member)
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise _unreachable(source.url, source.name, error) from error
    if (digest := hashlib.sha256(content).hexdigest()) != source.sha256:
        raise ValueError(
            f"{source.url} gave a file with the checksum {digest}, not {source.sha256}. "
            f"Put a copy of {source.name} that you trust in a folder, and pass that as data_dir."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
    return path


def _unreachable(origin: str, name: str, error: Exception) -> OSError:
    return OSError(
        f"Could not download {origin} ({error}). Put {name} in a folder, and pass that as data_dir."
    )
