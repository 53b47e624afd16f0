"""Tables are stored as plain values, and come back as they were."""

import decimal
import pickle

import numpy as np
import pandas as pd
import pytest

from aif360_influence._storage.plain import Flattener, Restorer

PLAIN = {
    "number": [1.5, np.nan, -3.0],
    "small": np.array([1, 2, 3], np.int8),
    "flag": [True, False, True],
    "text": ["a", np.nan, "NA"],
    "nullable text": pd.array(["a", None, ""], dtype="string"),
    "no text": pd.array([None] * 3, dtype="string"),
    "words as objects": pd.Series(["a", "b", None], dtype=object),
    "mixed": [(1, 2), decimal.Decimal("1.10"), None],
    "ordered": pd.Categorical(["low", None, "high"], ["low", "mid", "high"], ordered=True),
    "day": pd.to_datetime(["2020-01-01", None, "2021-06-01"]),
}
RARE = {
    "count": pd.array([1, None, 3], dtype="Int64"),
    "zoned": pd.date_range("2020-01-01", periods=3, tz="UTC"),
    "band": pd.cut([1, 5, 9], 2),
}
INDEXES = [
    pd.RangeIndex(9, 0, -3, name="row"),
    pd.Index([7, 7, 1]),
    pd.Index([0.5, np.nan, 2.0]),
    pd.Index(["a", "b", "a"], name=("two", "parts")),
    pd.Index([(1, 2), (3, 4), (5, 6)], tupleize_cols=False),
    pd.CategoricalIndex(["a", "b", "a"]),
    pd.MultiIndex.from_arrays([["a", None, "a"], [1, 2, 3]], names=["sex", None]),
]


def stored(value):
    return pickle.dumps(Flattener().flatten(value))


def round_trip(value):
    return Restorer().restore(pickle.loads(stored(value)))


@pytest.mark.parametrize("index", INDEXES, ids=lambda index: str(index.dtype))
def test_a_table_keeps_its_values_types_and_index(index):
    table = pd.DataFrame(PLAIN | RARE).set_axis(index)
    for each in (table, table.iloc[:0], table[[]], table[["text", "text"]]):
        pd.testing.assert_frame_equal(round_trip(each), each, check_index_type=True)
    pd.testing.assert_series_equal(round_trip(table["text"]), table["text"])
    assert b"pandas" not in stored(table[list(PLAIN)])


def test_one_hot_features_are_stored_without_their_zeros():
    features = (
        np.eye(20)[np.arange(1000) % 20] * np.where(np.arange(1000) % 7, 2.5, np.nan)[:, None]
    )
    features[np.isnan(features) & (np.arange(20) > 0)] = 0
    np.testing.assert_array_equal(round_trip(features), features, strict=True)
    assert len(stored(features)) < features.nbytes / 10


def test_what_was_shared_stays_shared_and_a_pair_is_not_taken_for_a_tag():
    table = pd.DataFrame(PLAIN)
    first, (second,), pair = round_trip([table, (table,), ("table", [])])
    assert first is second and pair == ("table", [])
