"""The arguments of ``repair``, read into labels, groups and weights."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import loans_table

from aif360_influence._tables.pairs import ObservedPool
from aif360_influence._tables.reading import read_problem
from aif360_influence.exceptions import DataWarning

pytestmark = pytest.mark.filterwarnings("error::aif360_influence.exceptions.DataWarning")
TABLE = loans_table().assign(
    race=np.resize(["Black", "White", "White"], 200), age=18 + np.arange(200) * 7 % 60
)
X, DENY, SEX = TABLE[["income", "debt", "job"]], TABLE["deny"], TABLE["sex"]
GOOD = (DENY == "no").to_numpy()


def read(X=X, y=DENY, **options):
    return read_problem(X, y, **{"sensitive_features": SEX, "favorable": "no"} | options)


def group_of_each_row(problem):
    return [problem.groups.names[code] if code >= 0 else None for code in problem.groups.codes]


def twins_of(problem):
    table, space = problem.table, problem.space
    pool = ObservedPool(space, 0, 0, table.numbers, problem.weights)
    return [table.altered(p.individual, p.second).given for p in pool.pairs(space.protected[0])]


@pytest.mark.parametrize(
    ("y", "favorable"),
    [
        (DENY, "NO"),
        (DENY.astype("category"), "no"),
        (DENY.to_frame(), ["no"]),
        (DENY.tolist(), "no"),
        (pl.Series(DENY.tolist()), "no"),
        (GOOD, None),
        (pd.array(GOOD, "boolean"), True),
        (1.0 * GOOD, None),
        (pd.array(2 - GOOD, "Int64"), 1),
        (np.where(GOOD, 14, 8), ">=12"),
    ],
)
def test_labels_of_any_type_keep_their_values(y, favorable):
    labels = read(y=y, favorable=favorable).labels
    assert labels.favorable.tolist() == GOOD.tolist()
    assert labels.classes[labels.codes].tolist() == np.ravel(y).tolist()


def test_several_classes_may_be_favourable_and_merged_ones_are_named():
    y = np.resize(["grant", "refer", "deny"], 200)
    assert read(y=y, favorable=["grant", "refer"]).labels.favored.tolist() == [False, True, True]
    with pytest.warns(DataWarning, match=r"unfavorable: 'refer' \(67\), 'deny' \(66\)"):
        read(y=y, favorable="grant")


@pytest.mark.parametrize(
    ("X", "given"),
    [
        (X, TABLE[["sex", "race"]]),
        (X, pl.from_pandas(TABLE[["sex", "race"]])),
        (X, [SEX, TABLE["race"]]),
        (X, {"sex": SEX.to_numpy(), "race": TABLE["race"]}),
        (TABLE.drop(columns="deny"), ["sex", "race"]),
        (X.set_index([SEX, TABLE["race"]]), ["sex", "race"]),
    ],
)
def test_several_columns_make_intersections(X, given):
    privileged = {"sex": "male", "race": "White"}
    problem = read(X, DENY.to_numpy(), sensitive_features=given, privileged=privileged)
    assert group_of_each_row(problem) == list("sex: " + SEX + ", race: " + TABLE["race"])
    assert problem.groups.privileged.tolist() == [False, False, False, True]
    assert (problem.space is not None) == ("sex" in X)


def test_a_column_that_is_also_in_x_can_be_flipped():
    (twins,) = twins_of(read(X.assign(sex=SEX)))
    assert (twins["sex"] != SEX).all()


@pytest.mark.parametrize("dtype", [bool, int])
def test_the_users_own_dummies_change_together_and_it_is_said(dtype):
    dummies = pd.get_dummies(X, dtype=dtype)
    with pytest.warns(DataWarning, match="guessed to be the dummies"):
        problem = read(dummies, sensitive_features="job_cook")
    for twins in twins_of(problem):
        assert (twins.filter(like="job").sum(axis=1) == 1).all()
        assert twins.dtypes.equals(dummies.dtypes)


def test_a_band_makes_two_groups_and_twins_take_real_ages_of_the_other():
    problem = read(X.assign(age=TABLE["age"]), sensitive_features="age", privileged="25..60")
    assert problem.groups.names == ("age: 18 to 24, 61 to 77", "age: 25 to 60")
    (twins,) = twins_of(problem)
    assert (twins["age"].between(25, 60) != TABLE["age"].between(25, 60)).all()
    assert twins["age"].dtype == TABLE["age"].dtype and twins["age"].nunique() > 30


@pytest.mark.parametrize("values", [["NA", "EU", None], [1.0, 2.0, np.nan]])
def test_a_blank_is_in_no_group_and_no_twin_is_blank(values):
    region = pd.Series(values * 66 + values[:2], name="region")
    problem = read(X.assign(region=region), sensitive_features="region")
    assert problem.groups.blank["region"].sum() == 66
    assert len(problem.groups.names) == 2
    assert (problem.groups.codes < 0).tolist() == region.isna().tolist()
    (twins,) = twins_of(problem)
    assert twins["region"].notna().all() and (twins["region"] != region).all()


def test_a_restated_group_is_named():
    with pytest.warns(DataWarning, match="'gender_id' restates.*not blind"):
        read(X.assign(gender_id=1 * (SEX == "male")))


@pytest.mark.parametrize("copy", [DENY, GOOD, 1.0 * ~GOOD, GOOD + TABLE["income"] / 1000])
def test_a_column_that_restates_the_label_is_named(copy):
    with pytest.warns(DataWarning, match="^Column 'out' restates the label") as caught:
        read(X.assign(out=copy))
    assert len(caught) == 1


def test_a_good_predictor_does_not_restate_the_label():
    read(X.assign(score=GOOD ^ (np.arange(200) % 10 == 0)))


def test_indexes_are_matched_by_label_or_refused():
    table = TABLE.set_index("id").assign(weight=np.arange(200.0), may=GOOD)
    other = table[::-1]
    problem = read(
        table[list(X)],
        other["deny"],
        sensitive_features=other["sex"],
        sample_weight=other["weight"],
        editable=other["may"],
    )
    assert problem.labels.favorable.tolist() == problem.editable.tolist() == GOOD.tolist()
    assert problem.weights.tolist() == list(range(200))
    assert group_of_each_row(problem) == list("sex: " + SEX)
    with pytest.raises(ValueError, match=r"index of y disagrees.*y\.to_numpy\(\)"):
        read(X[::-1], sensitive_features=SEX[::-1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"favorable": None}, "'no', 'yes'. Say which"),
        ({"y": DENY.mask(TABLE.index == 4)}, r"blank in 1 row\(s\): 4"),
        ({"y": TABLE["income"]}, "Cut it in two"),
        ({"y": DENY[:10]}, "y has 10 rows, and not 200"),
        ({"y": ["no"] * 200}, "one class"),
        ({"sensitive_features": "sex"}, "names 'sex', but X has 'income'"),
        ({"sensitive_features": None}, "sensitive_features is None"),
        ({"sensitive_features": TABLE["age"]}, "too many to be groups"),
        ({"sensitive_features": TABLE[["sex", "race"]], "privileged": "male"}, "Give a dict"),
        ({"privileged": "man"}, "'man' matches no row.*'female', 'male'"),
        ({"sample_weight": 1.0 * (SEX == "male")}, "zero in all groups but one"),
        ({"checked": ["no", "maybe"] * 100}, "'maybe', in row 1 .* is not a label.*'no', 'yes'"),
        ({"editable": np.arange(200)}, "a mask, not positions"),
        ({"sample_weight": SEX}, "sample_weight must hold numbers"),
        ({"favorable": "ok", "privileged": "man", "editable": [1]}, "3 problems"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        read(**options)


@pytest.mark.parametrize(
    ("y", "favorable", "checked"),
    [
        (DENY, "no", [" YES", None, "no", ""]),
        (~GOOD, False, [1.0, np.nan, 0.0, np.nan]),
        (~GOOD, False, ["TRUE", "", "0", "n/a"]),
        (1.0 * ~GOOD, 0, ["1", None, "0.0", None]),
    ],
)
def test_checked_labels_are_found_however_a_blank_made_them_be_written(y, favorable, checked):
    problem = read(y=y, favorable=favorable, checked=checked * 50)
    assert problem.checked.tolist() == [1, -1, 0, -1] * 50
    assert problem.take(np.array([2, 0])).checked.tolist() == [0, 1]


def test_an_audit_needs_no_table_and_no_labels():
    bare = read_problem(None, None, sensitive_features=SEX, outcomes=X["income"])
    assert (len(bare), bare.table.names, bare.labels.known.any()) == (200, (), False)
    labels = read(None, DENY.where(X.index >= 50), outcomes=GOOD, blank_labels=True).labels
    assert labels.known.sum() == 150 and labels.favorable.sum() == GOOD[50:].sum()
