"""Which rows are taken for one person."""

import numpy as np
import pandas as pd
import pytest
from helpers import people

from aif360_influence._tables.reading import read_problem

X, y, group = people(600)
TABLE = X.assign(y=y, group=group)
RNG = np.random.default_rng(0)


def subjects_of(table, **options):
    X = table.drop(columns=["y", "group"])
    return read_problem(X, table["y"], sensitive_features=table["group"], **options).subjects


def assert_same(found, ids):
    assert pd.factorize(found)[0].tolist() == pd.factorize(ids)[0].tolist()


def test_rows_that_repeat_an_index_label_are_one_subject():
    table = pd.concat([TABLE] * 3)
    table[list(X)] += RNG.normal(size=(1800, 4))
    assert_same(subjects_of(table), table.index)
    assert subjects_of(table, subjects=False) is None


def test_exact_copies_are_one_subject():
    rows = np.r_[np.arange(600), RNG.integers(600, size=50)]
    assert_same(subjects_of(TABLE.iloc[rows].reset_index(drop=True)), rows)


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        pd.concat([TABLE[:300], TABLE[300:].reset_index(drop=True)]),
        pd.concat([TABLE[k : k + 30].reset_index(drop=True) for k in range(0, 600, 30)]),
        TABLE.set_index("group", drop=False),
        TABLE.assign(**{name: X[name].clip(-1, 1).round() for name in X}),
        TABLE.assign(**{name: X[name].where(TABLE.index % 10 > 0, 0) for name in X}),
    ],
    ids=["plain", "concat", "many concats", "group index", "few values", "no history"],
)
def test_strangers_stay_apart(table):
    assert subjects_of(table) is None


def test_copies_in_a_table_of_few_columns_are_found_by_their_number():
    table = TABLE[["y", "group"]].assign(
        age=RNG.integers(18, 80, 600), pay=RNG.integers(200, size=600)
    )
    rows = np.repeat(np.arange(600), 5)
    found = subjects_of(table.iloc[rows].reset_index(drop=True)).reshape(600, 5)
    assert np.mean(np.ptp(found, axis=1) == 0) > 0.9


def test_columns_that_go_together_do_not_make_strangers_one():
    table = TABLE[["y", "group"]].assign(**dict.fromkeys("abc", RNG.integers(8, size=600)))
    table = table.assign(age=RNG.integers(18, 40, 600))
    found = subjects_of(table)
    assert table.duplicated().sum() > 150 and (found is None or found.max() > 570)


def test_ids_may_be_values_or_a_column_and_a_blank_is_nobody_else():
    ids = pd.Series(np.resize(["a", None, "b", ""], 600))
    for found in (
        subjects_of(TABLE, subjects=ids),
        subjects_of(TABLE.assign(id=ids), subjects="id"),
    ):
        assert sorted(np.bincount(found)) == [1] * 300 + [150, 150]
    with pytest.raises(ValueError, match="subjects names 'id', but X has"):
        subjects_of(TABLE, subjects="id")
