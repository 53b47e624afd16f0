"""A user's table in both forms, and the schema between them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import loans_table
from scipy import sparse

from aif360_influence import Schema
from aif360_influence._tables import frames
from aif360_influence._tables.pairs import ObservedPool, UniformPool
from aif360_influence._tables.reading import read_problem
from aif360_influence._tables.table import Table
from aif360_influence.exceptions import DataWarning


def raw_table():
    table = loans_table().drop(columns="deny")
    table.loc[3, "income"], table.loc[5, "job"] = np.nan, None
    return table.assign(
        grade=pd.Categorical(np.resize([3, 1, 2], 200), categories=[3, 2, 1, 0]),
        owner=np.resize([True, False, False, False, True], 200),
        kids=pd.array(np.resize([0, 1, None, 4, 2, 2, 1], 200), dtype="Int64"),
        when=pd.date_range("2020-01-01", periods=200),
    )


FORMS = {
    "pandas": lambda table: table,
    "polars": pl.from_pandas,
    "objects": lambda table: table.to_numpy(object),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_numbers_and_keeps_what_cannot_be_encoded(form):
    X = FORMS[form](raw_table().drop(columns="grade"))
    table, expected = Table.read(X), Table.read(raw_table().drop(columns="grade"))
    np.testing.assert_array_equal(table.numbers, expected.numbers)
    assert list(expected.schema.unused) == ["id", "when"]
    part = table.take(np.array([5, 3]))
    assert type(part.given) is type(X) and part.given.shape == (2, 8)
    assert part.readable().iloc[:, 0].tolist() == ["L-0005", "L-0003"]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(part)).numbers, table.numbers[[5, 3]])


def test_a_network_is_refused_all_the_columns_that_it_could_not_see():
    with pytest.raises(ValueError, match=r"(?s)'id' looks like an ID.*'when' holds dates"):
        Table.read(raw_table()).check_all_encoded()


@pytest.mark.parametrize("form", FORMS)
def test_twins_differ_from_the_users_rows_in_the_protected_cell_alone(form):
    X = FORMS[form](raw_table())
    name = 1 if form == "objects" else "sex"
    problem = read_problem(X, np.arange(200) % 2, sensitive_features=name)
    table, space = problem.table, problem.space
    (pairs,) = ObservedPool(space, 0, 0, table.numbers, problem.weights).pairs(space.protected[0])
    twins = table.altered(pairs.individual, pairs.second).given
    swapped = raw_table().replace({"sex": {"male": "female", "female": "male"}})
    expected = FORMS[form](swapped)
    assert type(twins) is type(X) and list(getattr(twins, "dtypes", ())) == list(
        getattr(X, "dtypes", ())
    )
    pd.testing.assert_frame_equal(frames.as_pandas(twins), frames.as_pandas(expected))


@pytest.mark.parametrize("form", FORMS)
def test_drawn_individuals_keep_the_types_and_encode_to_their_numbers(form):
    X = FORMS[form](raw_table().astype({"debt": float}))
    problem = read_problem(X, np.arange(200) % 2, sensitive_features=raw_table()["sex"])
    table = problem.table
    space = read_problem(
        X, np.arange(200) % 2, sensitive_features=1 if form == "objects" else "sex"
    ).space
    (pairs,) = UniformPool(space, 0, 0, 2000).pairs(space.protected[0])
    drawn = table.altered(pairs.individual % 200, pairs.first).given
    assert list(getattr(drawn, "dtypes", ())) == list(getattr(X, "dtypes", ()))
    np.testing.assert_allclose(table.schema.encode(drawn), pairs.first)


def test_a_long_table_of_numbers_is_neither_copied_nor_encoded_for_a_part(monkeypatch):
    monkeypatch.setattr(frames, "SMALL", 100)
    X = np.random.default_rng(0).normal(size=(300, 4))
    assert Table.read(X).numbers is X
    table = Table.read(raw_table())
    assert table.take(np.arange(5)).numbers.shape == (5, len(table.names))
    assert "numbers" not in vars(table)


def test_later_changes_to_the_users_table_do_not_reach_ours():
    frame, array = raw_table(), np.ones((5, 2))
    tables = Table.read(frame), Table.read(array)
    frame.loc[0, "debt"], array[0, 0] = -1, -1
    assert tables[0].given.loc[0, "debt"] > 0 and tables[1].given[0, 0] == 1


def test_a_sparse_matrix_reaches_the_model_as_one():
    X = sparse.random(50, 4, density=0.3, format="coo", random_state=0)
    part = Table.read(X).take(np.array([1, 7]))
    assert sparse.issparse(part.given)
    np.testing.assert_array_equal(part.numbers, X.toarray()[[1, 7]])


@pytest.mark.parametrize("form", ["pandas", "polars"])
def test_new_rows_are_matched_by_name(form):
    raw = raw_table()
    table = Table.read(FORMS[form](raw))
    shuffled = raw.iloc[[3, 9], ::-1].assign(deny="no")
    for rows, count in ((shuffled, 2), (raw.iloc[3], 1), (raw.iloc[3].to_dict(), 1)):
        new = table.like(rows)
        np.testing.assert_array_equal(new.numbers, table.numbers[[3, 9][:count]])
        assert type(new.given) is type(table.given) and list(new.given.columns) == list(raw)
    with pytest.raises(ValueError, match=r"lack the column\(s\) 'sex', 'debt'"):
        table.like(raw.drop(columns=["sex", "debt"]))


def test_a_stored_schema_encodes_what_it_has_not_seen_and_says_so():
    train = pd.DataFrame({"job": ["cook", "clerk", "cook"], "zip": [1, 2, 1], "pay": [1, 2, 9]})
    schema = pickle.loads(pickle.dumps(Schema.learn(train, categorical="zip")))
    new = pd.DataFrame({"pay": [None, 4], "zip": [2.0, None], "job": ["pilot", " COOK"]}, [7, 8])
    with pytest.warns(DataWarning, match=r"'pilot' in 'job'.*blanks in 'pay'"):
        encoded = schema.encode(new)
    assert encoded.to_dict("index") == {
        7: {"job=clerk": 0, "job=cook": 0, "zip=1": 0, "zip=2": 1, "pay": 2},
        8: {"job=clerk": 0, "job=cook": 1, "zip=1": 0, "zip=2": 0, "pay": 4},
    }
    with pytest.raises(ValueError, match=r"'pay' held numbers.*'lots'"):
        schema.encode(new.assign(pay="lots"))


@pytest.mark.parametrize("blank", ["NA", "N/a", " ?"])
def test_a_long_column_of_numbers_as_text_is_read_to_its_end(blank):
    cells = [*map(str, np.arange(6000) / 8), blank]
    schema = Schema.learn(table := pd.DataFrame({"pay": cells}))
    assert schema.encode(table).iloc[-2:].to_numpy().tolist() == [[749.875, 0], [374.9375, 1]]
    assert "'lots'" in Schema.learn(pd.DataFrame({"pay": [*cells, "lots"]})).unused["pay"]
