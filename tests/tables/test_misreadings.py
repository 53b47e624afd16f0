"""Tables that could be read wrongly without any error, and what is right for each."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import as_dataset, assert_same_rows, biased_frame, loans_table
from sklearn.tree import DecisionTreeClassifier

from aif360_influence import IndividualFairnessMetric, from_dataframe
from aif360_influence._tables.reading import read_problem
from aif360_influence.exceptions import DataWarning

pytestmark = pytest.mark.filterwarnings("error::aif360_influence.exceptions.DataWarning")
ROLES = {"label": "deny", "favorable": "no", "protected": "sex", "privileged": "male"}


@pytest.fixture
def table():
    return loans_table(400).drop(columns="id").assign(age=18 + np.arange(400) * 7 % 60)


def convert(table, **options):
    return from_dataframe(table, **ROLES | options)


def quietly(function, *args, **kwargs):
    with warnings.catch_warnings(action="ignore"):
        return function(*args, **kwargs)


def flips(data, rule, pool="observed"):
    return IndividualFairnessMetric(data, rule, seed=0).individual_discrimination(pool)


def test_columns_that_only_look_like_dummies_are_flipped_apart(table):
    male = table.pop("sex") == "male"
    table.insert(0, "applicant_sex", 1 * male)
    table.insert(1, "applicant_pregnant", 1 * (~male & (table["age"] < 30)))
    data = convert(table, protected="applicant_sex", privileged=1)
    with pytest.warns(DataWarning, match="flipped alone"):
        assert flips(data, lambda X: X[:, 1]) == 0
    del data.metadata["schema"]
    with pytest.warns(DataWarning, match=r"\('applicant_sex', 'applicant_pregnant'\) were guessed"):
        flips(data, lambda X: X[:, 1])


def test_a_schema_lines_up_the_test_rows_and_one_unlabelled_applicant(table):
    whole = convert(
        table, protected=["sex", "age"], privileged={"sex": "male", "age": lambda a: a > 25}
    )
    schema = pickle.loads(pickle.dumps(whole)).metadata["schema"]
    rows = np.flatnonzero(table["job"] != "cook")
    assert_same_rows(from_dataframe(table.iloc[rows, ::-1], schema=schema), whole.subset(rows))
    one = from_dataframe(table.iloc[7].drop("deny"), schema=schema)
    assert one.features.tolist() == [whole.features[7].tolist()] and one.instance_names == ["7"]
    assert [each.tolist() for each in one.privileged_protected_attributes] == [[1], [1]]
    with pytest.warns(DataWarning) as caught:
        from_dataframe(table[:1].assign(job="pilot", deny="maybe"), schema=schema)
    assert "'maybe' in 'deny'" in str(caught[0].message) and "'pilot'" in str(caught[1].message)
    with pytest.raises(TypeError, match="no other option"):
        from_dataframe(table, schema=schema, label="deny")


def test_a_polars_frame_makes_the_same_dataset(table):
    assert_same_rows(convert(pl.from_pandas(table)), convert(table))


@pytest.mark.parametrize("privileged", ["<60", "25..60"])
def test_a_kept_number_is_varied(privileged, table):
    def under_70(X):
        return X[:, -1] < 70

    options, age = {"protected": "age", "privileged": privileged}, table["age"]
    assert flips(convert(table, **options), under_70) == 0
    inside = age < 60 if privileged == "<60" else age.between(25, 60)
    expected = (age >= 70).mean() + inside.mean() * (age[~inside] >= 70).mean()
    kept = convert(table, keep_protected=True, **options)
    assert flips(kept, under_70) == pytest.approx(expected, abs=0.05)
    assert flips(kept, lambda X: np.isin(X[:, -1], age[inside]), "observed") == 1


@pytest.mark.parametrize("band", ["25..60", "25 to 60", "25-60", pd.Interval(25, 60, "both")])
def test_a_band_includes_its_ends(band, table):
    data = convert(table, protected="age", privileged=band)
    assert data.protected_attributes.ravel().tolist() == table["age"].between(25, 60).tolist()


@pytest.mark.parametrize("value", [5000, -9999])
def test_a_wild_value_is_named_and_does_not_widen_the_uniform_pool(value, table):
    def rule(X):
        return X[:, 1] > 45 - 5 * X[:, 0]

    clean = flips(convert(table), rule, "uniform")
    table.loc[17, "income"] = value
    with pytest.warns(DataWarning, match=f"'income' is {value} in row 17"):
        data = convert(table)
    assert flips(data, rule, "uniform") == pytest.approx(clean, abs=0.005)


def test_a_totals_row_is_named_in_any_dataset_but_a_long_tail_is_not():
    frame = biased_frame().assign(debt=np.exp(np.random.default_rng(0).normal(8, 1.2, 400)))
    flips(as_dataset(frame), lambda X: X[:, 0])
    frame.loc[399, ["income", "debt"]] = frame[["income", "debt"]].abs().sum()
    with pytest.warns(DataWarning, match="'income' is .* in row '399'.*'debt' is .* in row '399'"):
        flips(as_dataset(frame), lambda X: X[:, 0])


@pytest.mark.parametrize(("column", "value"), [("income", None), ("job", None), ("job", "pilot")])
def test_one_rare_value_is_drawn_rarely(column, value, table):
    table.loc[5, column] = value
    data = quietly(convert, table)
    rare = np.flatnonzero(data.features.sum(axis=0) == 1).item()
    assert 0 < flips(data, lambda X: X[:, 0] * X[:, rare], "uniform") < 0.01


@pytest.mark.parametrize("column", ["deny", "sex"])
@pytest.mark.parametrize("value", ["None", "-", "unknown", "#VALUE!"])
def test_values_that_are_merged_into_one_side_are_named(column, value, table):
    table.loc[::10, column] = value
    with pytest.warns(DataWarning, match=rf"'{column}'.*count as un.*'{value}' \(40\)"):
        convert(table)


@pytest.mark.parametrize(
    ("protected", "privileged", "restated"),
    [
        ("sex", "male", lambda table: 1 + (table["sex"] == "male")),
        ("sex", "male", lambda table: np.where(table["sex"] == "male", "Mr", ["Ms", "Mrs"] * 200)),
        ("age", ">=30", lambda table: 2020 - table["age"]),
    ],
)
def test_a_column_that_restates_the_protected_one_flips_too(protected, privileged, restated, table):
    options = {"protected": protected, "privileged": privileged, "keep_protected": True}
    data = convert(table.assign(other=restated(table)), **options)
    copies = [k for k, name in enumerate(data.feature_names) if name.startswith("other")]
    tree = DecisionTreeClassifier().fit(data.features[:, copies], data.protected_attributes)
    for pool in ("observed", "uniform"):
        assert flips(data, lambda X: tree.predict(X[:, copies]), pool) == 1


def test_a_column_that_restates_the_label_is_named(table):
    data = convert(table.assign(out=table["deny"]))
    with pytest.warns(DataWarning, match="^Column 'out' restates the label"):
        flips(data, lambda X: X[:, 0] > 0)


def test_a_group_may_be_called_na(table):
    table["sex"] = np.where(table["sex"] == "male", "NA", "EU")
    assert (
        convert(table, privileged="NA").protected_attributes.sum() == (table["sex"] == "NA").sum()
    )
    for keep in (False, True):
        data = convert(table, privileged="EU", keep_protected=keep)
        assert data.protected_attributes.ravel().tolist() == (table["sex"] == "EU").tolist()
        assert_same_rows(from_dataframe(table, schema=data.metadata["schema"]), data)
    table.loc[:9, "sex"] = "APAC"
    with pytest.warns(DataWarning, match="blank 'deny' or 'sex'"):
        assert len(convert(table, privileged="EU", missing="NA").labels) == sum(table.sex != "NA")


def test_a_group_called_na_leaves_na_a_blank_in_other_columns(table):
    table["sex"] = np.where(table["sex"] == "male", "NA", "EU")
    table["debt"] = table["debt"].astype(str).mask(table.index < 5, "NA")
    assert quietly(convert, table, privileged="NA").metadata["blank_cells"] == {"debt": 5}
    X, y = table.drop(columns="deny"), table["deny"]
    encoded = read_problem(X, y, sensitive_features="sex", favorable="no").table
    assert {"sex=NA", "debt is blank"} < set(encoded.names)


def test_every_bad_column_is_named_at_once(table):
    bad = {"id": [f"L{k}" for k in range(400)], "when": pd.Timestamp("2020-01-01"), "fee": "$5"}
    with pytest.raises(ValueError) as caught:
        convert(table.assign(**bad))
    message = str(caught.value)
    assert "3 problems" in message and all(f"Column {name!r}" in message for name in bad)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2020-06", "2020-07", "2021-01"], "holds dates"),
        (["06/2020", "07/2020"], "holds dates"),
        (["2020Q1", "2020-Q2"], "holds dates"),
        (["Jan-20", "Feb-20"], "holds dates"),
        (["3 March 2020", "1.2.2020", "2020-01-02T10:00Z"], "holds dates"),
        (["9:30", "1:15 pm"], "holds dates"),
        (["₹1,200", "₹950"], "remove any units"),
        (["12 months", "24 months", "36 months"], "remove any units"),
        (["1 year", "2 years", "3 years"], "remove any units"),
        (["70kg", "82.5kg"], "remove any units"),
    ],
)
def test_dates_and_amounts_are_not_taken_for_categories(cells, message, table):
    table["odd"] = np.resize(cells, 400)
    with pytest.raises(ValueError, match=message):
        convert(table)
    assert f"odd={cells[0]}" in convert(table, categorical="odd").feature_names


@pytest.mark.parametrize(
    "cells",
    [
        ["A91", "A92"],
        ["1st", "2nd"],
        ["2 door", "4 door", "van"],
        ["1-40", "11-50"],
        ["May", "now"],
    ],
)
def test_codes_with_digits_are_categories(cells, table):
    assert f"odd={cells[0]}" in convert(table.assign(odd=np.resize(cells, 400))).feature_names


def test_a_real_word_among_numbers_is_not_first_offered_as_a_blank(table):
    def remedies(cells):
        with pytest.raises(ValueError) as caught:
            convert(table.assign(odd=np.resize(cells, 400)))
        return [each.option for each in caught.value.remedies]

    assert remedies(["1", "0", "1", "0", "yes", "no"]) == ["categorical"]
    for mark in ("-", "#DIV/0!"):
        assert remedies(["1", "0", "1", mark]) == ["missing", "categorical"]


def test_an_accent_is_one_level_however_it_is_written(table):
    data = convert(table.assign(town=np.resize(["Li\u00e8ge", "Lie\u0300ge", "Gent"], 400)))
    assert data.feature_names[-2:] == ["town=Gent", "town=Li\u00e8ge"]
