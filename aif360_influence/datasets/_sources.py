"""Where each dataset's file comes from: the package, a folder, or a checked download."""

from __future__ import annotations

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pooch
from sklearn.datasets import fetch_openml

BUNDLED = Path(__file__).parent / "data"
FOLDER_VARIABLE = "AIF360_INFLUENCE_DATA"
CACHE_VARIABLE = "AIF360_INFLUENCE_CACHE"

Folder = str | os.PathLike[str] | None


class Source(NamedTuple):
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
    name, url, sha256, inside = SOURCES[dataset]

    def download(url: str, path: str, _: object) -> None:
        """The known checksum is the data file's, and not its archive's."""
        pooch.HTTPDownloader(timeout=60)(url, path, None)
        for member in inside:
            archive = zipfile.ZipFile(io.BytesIO(Path(path).read_bytes()))
            Path(path).write_bytes(archive.read(member))

    if path := _in_folder(data_dir, name):
        return path
    with _naming_the_remedy(url, name):
        return Path(pooch.retrieve(url, sha256, name, _cache(), downloader=download))


def read_default(data_dir: Folder) -> pd.DataFrame:
    """Credit-card default, whose copy on OpenML has other column names and no ID."""
    if path := _in_folder(data_dir, DEFAULT_FILE, f"{DEFAULT_FILE}.gz"):
        table = pd.read_csv(path).drop(columns="ID", errors="ignore")
    else:
        with _naming_the_remedy(f"OpenML dataset {DEFAULT_OPENML_ID}", DEFAULT_FILE):
            table = fetch_openml(data_id=DEFAULT_OPENML_ID, data_home=_cache(), as_frame=True).frame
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


@contextmanager
def _naming_the_remedy(origin: str, name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise OSError(
            f"Could not get {origin} ({error}). Put {name} in a folder, and pass that as data_dir."
        ) from error
