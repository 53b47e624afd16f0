"""Each dataset's columns, label and privileged groups, as the paper's Table 2 has them."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._tables.matching import as_list
from .._utils.checks import check_choice
from ..exceptions import DataWarning
from . import _german_codes
from ._sources import BUNDLED, Folder, locate, read_default

if TYPE_CHECKING:
    from .._aif360.datasets import BinaryLabelDataset

Protected = str | Sequence[str]

_ADULT_COLUMNS = [
    *["age", "workclass", "fnlwgt", "education", "education-num", "marital-status", "occupation"],
    *["relationship", "race", "sex", "capital-gain", "capital-loss", "hours-per-week"],
    *["native-country", "income"],
]
# The top of each bin but the last.
_ADULT_BINS = {
    "age": (25, 35, 45, 55),
    "capital-gain": (0, 3471, 7443, 9562),
    "capital-loss": (0, 1594, 1887, 2179),
    "hours-per-week": (20, 35, 45, 60),
}
_COMPAS_FEATURES = [
    *["sex", "age", "race", "juv_fel_count", "juv_misd_count", "juv_other_count"],
    *["priors_count", "c_charge_degree"],
]
_COMPAS_STAYS = {
    "jail_days": ("c_jail_in", "c_jail_out"),
    "custody_days": ("in_custody", "out_custody"),
}


def load_adult(protected: Protected = "sex") -> BinaryLabelDataset:
    """Adult (Becker and Kohavi, 1996): 45,222 people; an income over $50K is favourable.

    Incomplete rows, ``relationship`` and ``education-num`` are dropped. Age, hours, capital gain
    and capital loss become bins 0 to 4. ``protected`` is "sex" (male), "race" (White) or both.

    Parameters
    ----------
    protected : str or list of str
    """
    return _adult(_read_adult(), protected)


def load_german(protected: Protected = "sex") -> BinaryLabelDataset:
    """German credit (Hofmann, 1994): 1,000 applicants; good credit is favourable.

    ``protected`` is "sex" (male), "age" (over 25) or both. Code A92 is taken as female, as the
    data's own notes say, though that coding is disputed.

    Parameters
    ----------
    protected : str or list of str

    Examples
    --------
    >>> from aif360_influence.datasets import load_german
    >>> german = load_german(["sex", "age"])
    >>> german.features.shape, german.protected_attribute_names
    ((1000, 58), ['sex', 'age'])
    """
    table = pd.read_csv(BUNDLED / "german.data", sep=" ", names=_german_codes.COLUMNS)
    table = table.replace(_german_codes.LEVELS)
    table["credit"] = np.where(table["credit"] == 1, "good", "bad")
    return _dataset(table, "credit", "good", protected, {"sex": "male", "age": ">25"})


def load_student(protected: Protected = "sex", *, data_dir: Folder = None) -> BinaryLabelDataset:
    """Student performance (Cortez and Silva, 2008): 649 pupils; ``G3 >= 12`` is favourable.

    The earlier grades ``G1`` and ``G2`` nearly give the label away. Male is privileged.

    Parameters
    ----------
    protected : str or list of str
    data_dir : path, optional
        A folder that holds the file, so that nothing is downloaded.
    """
    table = pd.read_csv(locate("student", data_dir), sep=";")
    return _dataset(table, "G3", ">=12", protected, {"sex": "M"})


def load_compas(
    protected: Protected = "race", *, label: str = "two_year_recid", data_dir: Folder = None
) -> BinaryLabelDataset:
    """COMPAS (ProPublica, 2016): 6,150 African-American and Caucasian defendants.

    With ``label="two_year_recid"`` no re-offence is favourable, and the days in custody partly
    leak it; with ``"decile_score"``, a score under 5. ``protected`` is "race" (Caucasian),
    "sex" (female) or both.

    Parameters
    ----------
    protected : str or list of str
    label : {"two_year_recid", "decile_score"}
    data_dir : path, optional
        A folder that holds the file, so that nothing is downloaded.
    """
    favorable = {"two_year_recid": 0, "decile_score": "<5"}
    check_choice("label", label, favorable)
    rows = pd.read_csv(locate("compas", data_dir))
    rows = rows[rows["race"].isin(["African-American", "Caucasian"])]
    table = rows[[*_COMPAS_FEATURES, label]].copy()
    for name, (start, end) in _COMPAS_STAYS.items():
        stay = pd.to_datetime(rows[end]) - pd.to_datetime(rows[start])
        table[name] = stay.fillna(stay.mean()).dt.days
    return _dataset(
        table, label, favorable[label], protected, {"race": "Caucasian", "sex": "Female"}
    )


def load_default(protected: Protected = "sex", *, data_dir: Folder = None) -> BinaryLabelDataset:
    """Credit-card default (Yeh, 2009): 30,000 clients; no default is favourable.

    Male is privileged.

    Parameters
    ----------
    protected : str or list of str
    data_dir : path, optional
        A folder that holds the file, so that nothing is downloaded.
    """
    table = read_default(data_dir).rename(columns={"SEX": "sex"})
    table["sex"] = np.where(table["sex"] == 1, "male", "female")
    return _dataset(table, "default", 0, protected, {"sex": "male"})


def load_salary(protected: Protected = "sex", *, data_dir: Folder = None) -> BinaryLabelDataset:
    """Faculty salaries (Weisberg, 1985): 52 professors; $23,719 or more is favourable.

    Male is privileged.

    Parameters
    ----------
    protected : str or list of str
    data_dir : path, optional
        A folder that holds the file, so that nothing is downloaded.
    """
    names = {"sx": "sex", "rk": "rank", "yr": "years_in_rank", "dg": "degree"}
    names |= {"yd": "years_since_degree", "sl": "salary"}
    table = pd.read_csv(locate("salary", data_dir), sep=r"\s+").rename(columns=names)
    return _dataset(table, "salary", ">=23719", protected, {"sex": "male"})


_EXPERIMENTS: dict[str, Callable[[Folder], BinaryLabelDataset]] = {
    "D1": lambda _: load_adult(),
    "D2": lambda _: _adult(_read_adult().query("race in ['White', 'Black']"), "race"),
    "D3": lambda _: load_german(),
    "D4": lambda folder: load_student(data_dir=folder),
    "D5": lambda folder: load_compas(data_dir=folder),
    "D6": lambda folder: load_compas(label="decile_score", data_dir=folder),
    "D7": lambda folder: load_default(data_dir=folder),
    "D8": lambda folder: load_salary(data_dir=folder),
}
EXPERIMENTS = tuple(_EXPERIMENTS)


def load_experiment(name: str, *, data_dir: Folder = None) -> BinaryLabelDataset:
    """One of the paper's experiments, which ``EXPERIMENTS`` lists.

    "D1" is Adult by sex, and "D2" its White and Black rows by race. "D3" is German credit and
    "D4" Student. "D5" is COMPAS by re-offence and "D6" by score. "D7" is Default, "D8" Salary.

    Parameters
    ----------
    name : str
    data_dir : path, optional
        A folder that holds the file, so that nothing is downloaded.
    """
    check_choice("name", name, EXPERIMENTS)
    return _EXPERIMENTS[name](data_dir)


def adult_table() -> pd.DataFrame:
    """Adult as it was published: 48,842 rows with text and blanks. ``income`` is the label."""
    parts = [
        pd.read_csv(
            BUNDLED / name,
            names=_ADULT_COLUMNS,
            skiprows=title,
            skipinitialspace=True,
            na_values="?",
        )
        for name, title in (("adult.data.gz", 0), ("adult.test.gz", 1))
    ]
    table = pd.concat(parts, ignore_index=True)
    table["income"] = table["income"].str.rstrip(".")
    return table


def _read_adult() -> pd.DataFrame:
    table = adult_table().dropna().drop(columns=["relationship", "education-num"])
    for name, tops in _ADULT_BINS.items():
        table[name] = np.digitize(table[name], tops, right=True)
    return table


def _adult(table: pd.DataFrame, protected: Protected) -> BinaryLabelDataset:
    return _dataset(table, "income", ">50K", protected, {"sex": "Male", "race": "White"})


def _dataset(
    table: pd.DataFrame, label: str, favorable: Any, protected: Protected, known: dict[str, str]
) -> BinaryLabelDataset:
    # AIF360 loads TensorFlow, which ``adult_table`` does not need.
    from .._aif360.dataframe import from_dataframe

    names = as_list(protected)
    for name in names:
        check_choice("protected", name, known)
    privileged = {name: known[name] for name in names}
    # The loaders' own pages say which values are merged.
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return from_dataframe(
            table, label=label, favorable=favorable, protected=names, privileged=privileged
        )
