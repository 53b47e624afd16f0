import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_rows, loans_table

from aif360_influence import IndividualFairnessMetric, InfluencePruner, from_dataframe
from aif360_influence._comparison.split import split_dataset

ROLES = {
    "label": "deny",
    "favorable": "no",
    "protected": "sex",
    "privileged": "male",
    "ignore": "id",
}


def convert(table, **options):
    return from_dataframe(table, **ROLES | options)


def test_every_kind_of_column_and_the_index():
    table = pd.DataFrame(
        {
            "town": ["b", "a", "b"],
            "grade": pd.Categorical([3, 1, 3]),
            "owner": [True, False, True],
            "kids": pd.array([0, 2, 1], dtype="Int64"),
            "age": [20.0, 30.0, 40.0],
            "ok": [True, True, False],
        },
        index=["x", "y", "x"],
    )
    before = table.copy()
    data = from_dataframe(table, label="ok", favorable=True, protected="age", privileged=">=30")
    assert data.feature_names == [
        *("town=a", "town=b", "grade=1", "grade=3", "owner=False", "owner=True", "kids", "age")
    ]
    assert data.features.tolist() == [
        [0, 1, 0, 1, 0, 1, 0, 0],
        [1, 0, 1, 0, 1, 0, 2, 1],
        [0, 1, 0, 1, 0, 1, 1, 1],
    ]
    assert (data.labels.ravel().tolist(), data.instance_names) == ([1, 1, 0], ["x", "y", "x"])
    pd.testing.assert_frame_equal(table, before)


def test_case_spaces_and_numbers_held_as_text_change_nothing():
    clean = loans_table()
    messy = clean.astype(str)
    for name in ("sex", "job", "deny", "debt"):
        messy.loc[::3, name] = " " + messy.loc[::3, name].str.upper() + " "
    assert_same_rows(convert(messy), convert(clean))


@pytest.mark.parametrize(("column", "mark"), [("sex", "."), ("sex", ";"), ("deny", ".")])
def test_a_last_mark_makes_no_difference(column, mark):
    table = loans_table()
    table.loc[:5, column] += mark
    assert_same_rows(convert(table), convert(loans_table()))


def test_a_misspelt_value_is_named_at_the_users_line():
    table = loans_table()
    table.loc[0, "sex"] = "mael"
    with pytest.warns(UserWarning, match=r"'mael' \(1\)") as caught:
        convert(table)
    assert caught[0].filename == __file__


def test_blanks_are_handled_and_counted():
    table = loans_table()
    table.loc[[0, 1], "deny"], table.loc[2, "sex"] = None, "?"
    table.loc[[3, 4], "income"], table.loc[5, "job"] = np.nan, " "
    with pytest.warns(UserWarning, match="3 row"), pytest.warns(UserWarning, match="2 in 'income'"):
        data = convert(table)
    assert data.metadata["skipped_rows"] == 3
    assert data.metadata["blank_cells"] == {"income": 2, "job": 1}
    rows = data.convert_to_dataframe()[0]
    assert rows.loc["3", ["income", "income is blank"]].tolist() == [
        table["income"][3:].median(),
        1,
    ]
    assert rows.loc["5", "job=(blank)"] == 1
    train, _ = split_dataset(data, np.arange(20), np.arange(20, 197))
    assert train.features[0, 1] == table["income"][3:23].median()


def test_several_values_attributes_functions_and_weights():
    table = loans_table()
    privileged = {"job": ["cook", "nurse"], "income": lambda value: value > 40}
    data = convert(table, protected=["job", "income"], privileged=privileged, weights="debt")
    expected = np.c_[table["job"] != "clerk", table["income"] > 40]
    np.testing.assert_array_equal(data.protected_attributes, expected)
    np.testing.assert_array_equal(data.instance_weights, table["debt"])


@pytest.mark.parametrize(
    ("cells", "advice", "option", "values"),
    [
        (["1,5", "2"], "decimal=','", {"decimal": ","}, [1.5, 2]),
        (["1,234.5", "2"], "thousands=','", {"thousands": ","}, [1234.5, 2]),
        (["1.234,5", "2"], r"thousands='\.'", {"thousands": "."}, [1234.5, 2]),
        (["1.169", "950"], "could be either mark", {"thousands": "."}, [1169, 950]),
        (["1", "3", "-", "2"], r"missing='-'", {"missing": "-"}, [1, 3, 2, 2]),
    ],
)
@pytest.mark.filterwarnings("ignore:Blank cells")
def test_numbers_are_never_taken_for_categories(cells, advice, option, values):
    table = loans_table().assign(income=np.resize(cells, 200))
    with pytest.raises(ValueError, match=advice):
        convert(table)
    assert convert(table, **option).features[: len(values), 1].tolist() == values


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"ignore": ()}, r"'id' looks like an ID.*ignore='id'"),
        ({}, {"label": "denied"}, "no column 'denied'. Its columns: 'id', 'sex'"),
        ({}, {"favorable": "maybe"}, "'maybe' matches no row.*'no', 'yes'"),
        ({}, {"favorable": ["no", "yes"]}, "one class"),
        ({}, {"protected": "deny"}, "'deny' is named twice"),
        ({}, {"protected": ["sex", "job"]}, "Give a dict"),
        ({"income": np.inf}, {}, "'income' holds inf"),
        ({"income": ["$5", "$6"] * 100}, {}, "remove any units"),
        ({"income": [f"{k % 90} zł" for k in range(200)]}, {}, "remove any units"),
        ({"income": [f"R$ {k % 15}k" for k in range(200)]}, {}, "remove any units"),
        ({"income": ["1", "2", "-", "-", "-"] * 40}, {}, r"missing='-'"),
        ({"tags": [[1]] * 200}, {}, "'tags' holds collections"),
        ({"when": ["Jan 5, 2020", "Apr-2011"] * 100}, {}, "'when' holds dates"),
        ({"when": ["10:30", "9:15"] * 100}, {}, "'when' holds dates or times"),
        ({"when": pd.Period("2020-01")}, {}, "'when' holds dates"),
        ({"when": pd.Timestamp("2020-01-01")}, {}, "'when' holds dates"),
        ({"when": ["01/02/2024", "03/02/2024"] * 100}, {}, "'when' holds dates"),
    ],
)
def test_mistakes_are_named(columns, options, message):
    with pytest.raises(ValueError, match=message):
        convert(loans_table().assign(**columns), **options)


def test_a_shuffled_number_that_identifies_rows_draws_a_warning():
    with pytest.warns(UserWarning, match="'case' numbers the rows"):
        convert(loans_table().assign(case=3 * np.random.default_rng(0).permutation(200)))


def test_groups_with_a_gap_are_described_with_it():
    table = loans_table().assign(age=18 + np.arange(200) % 60)
    data = convert(table, protected="age", privileged=["<25", ">=60"])
    assert data.metadata["protected_attribute_maps"] == [{0: "25 to 59", 1: "18 to 24, 60 to 77"}]


def test_booleans_and_numeric_categories_match_as_python_values():
    table = loans_table()
    odd = table.assign(
        deny=table["deny"] == "yes", sex=pd.Categorical(1.0 * (table["sex"] == "male"))
    )
    assert_same_rows(convert(odd, favorable=lambda deny: not deny, privileged=1), convert(table))


@pytest.mark.filterwarnings("ignore:The cell", "ignore:1 row")
def test_removed_rows_can_be_dropped_from_a_table_with_an_integer_index():
    table = loans_table().set_axis(range(500, 100, -2))
    table.loc[500, "deny"] = None
    pruner = InfluencePruner(seed=0).fit(convert(table))
    kept = table.drop(pruner.removed_rows().index)
    assert kept.index.tolist() == [500, *table.index[1:][pruner.kept_indices_]] != list(table.index)


@pytest.mark.filterwarnings("ignore:Blank cells")
def test_a_made_up_blank_holds_what_real_blanks_hold():
    table = loans_table()
    table.loc[:3, "income"] = np.nan
    metric = IndividualFairnessMetric(convert(table), lambda X: X[:, 0], similarity=0.1)
    blanks = metric.discriminatory_pairs("uniform").query("`income is blank` == 1")
    assert {*blanks["income"], *blanks["twin:income"]} == {table["income"].median()}
