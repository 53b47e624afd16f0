"""From an AIF360 dataset to plain values, and back."""

import numpy as np
import pandas as pd
import pytest
from aif360.datasets import BinaryLabelDataset
from aif360.datasets.multiclass_label_dataset import MulticlassLabelDataset
from helpers import MEN, WOMEN, as_dataset, biased_frame, loans_table

from aif360_influence import from_dataframe
from aif360_influence._aif360.reading import features_named, read_dataset, with_edits
from aif360_influence._tables.problem import Edits

pytestmark = pytest.mark.filterwarnings("error::aif360_influence.exceptions.DataWarning")


def two_attributes(**options):
    table = loans_table().assign(race=np.resize(["Black", "White", "White"], 200))
    privileged = {"sex": "male", "race": "White"}
    roles = {"label": "deny", "favorable": "no", "ignore": "id"}
    return from_dataframe(
        table, protected=list(privileged), privileged=privileged, **roles | options
    )


@pytest.mark.parametrize("keep", [False, True])
def test_flips_are_counted_in_every_intersection_and_gaps_between_the_two_groups(keep):
    data = two_attributes(keep_protected=keep)
    problem = read_dataset(data)
    names = np.array(problem.groups.names)
    assert sorted(names[problem.groups.privileged]) == [
        *("sex: male, race: Black", "sex: male, race: White")
    ]
    rows = problem.table.readable()
    assert names[problem.groups.codes].tolist() == list("sex: " + rows.sex + ", race: " + rows.race)
    assert problem.labels.names == ("deny: yes", "deny: no")
    np.testing.assert_array_equal(problem.table.given, data.features)

    groups = read_dataset(data, [{"sex": 0, "race": 0}], MEN, twins=False).groups
    assert groups.names == ("sex: female and race: Black", "sex: male")
    assert ((groups.codes == -1) == ((rows.sex == "female") & (rows.race == "White"))).all()


@pytest.mark.parametrize("keep", [False, True])
def test_a_blind_model_sees_no_protected_column_then_or_later(keep):
    data = two_attributes(keep_protected=keep)
    problem = read_dataset(data, WOMEN, MEN, twins=False, blind=True)
    assert problem.space is None and list(problem.table.readable()) == ["income", "debt", "job"]
    np.testing.assert_array_equal(features_named(data, problem.table.names), problem.table.given)
    with pytest.raises(ValueError, match="no protected column to flip"):
        read_dataset(data, blind=True)


def test_a_later_datasets_columns_are_matched_by_name():
    frame = biased_frame(50)
    first, reordered = as_dataset(frame), as_dataset(frame.iloc[:, ::-1])
    np.testing.assert_array_equal(features_named(reordered, first.feature_names), first.features)
    with pytest.raises(ValueError, match=r"differ in 'debt'.*schema="):
        features_named(as_dataset(frame.drop(columns="debt")), first.feature_names)


def test_edits_are_written_into_a_copy_with_several_classes():
    frame = biased_frame(30).assign(granted=np.resize([1.0, 2.0, 3.0], 30))
    data = MulticlassLabelDataset(
        [2.0, 3.0], [1.0], df=frame, label_names=["granted"], protected_attribute_names=["sex"]
    )
    problem = read_dataset(data, twins=False)
    assert problem.labels.favored.tolist() == [False, True, True]
    codes, factors = problem.labels.codes.copy(), np.r_[1, 0, 2.5, np.ones(27)]
    codes[0] = 2
    edited = with_edits(data, problem.labels, Edits(codes, factors))
    assert edited.instance_names[:3] == ["0", "2", "3"]
    assert np.c_[edited.labels, edited.scores, edited.instance_weights][:3].tolist() == [
        *([3, 1, 1], [3, 1, 2.5], [1, 0, 1])
    ]
    assert data.labels[0] == 1 and (data.instance_weights == 1).all()


@pytest.mark.parametrize(
    ("order", "names"), [(["sex", "age"], "sex: Female"), (["age", "sex"], "sex: 0")]
)
def test_default_maps_are_trusted_only_for_the_default_attributes(order, names):
    maps = {"protected_attribute_maps": [{1.0: "Male", 0.0: "Female"}, {1.0: "Old", 0.0: "Young"}]}

    class LikeGerman(BinaryLabelDataset):
        def __init__(self, protected_attribute_names=("sex", "age"), metadata=maps):
            frame = biased_frame(60).assign(age=np.resize([0.0, 1.0, 1.0], 60))
            roles = {"label_names": ["granted"], "metadata": metadata}
            super().__init__(df=frame, protected_attribute_names=protected_attribute_names, **roles)

    assert read_dataset(LikeGerman(order), WOMEN, MEN, twins=False).groups.names[0] == names


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(200) / 8),
        pd.MultiIndex.from_product([range(100), ["a", "b"]]),
        pd.date_range("2020-01-01", periods=200),
    ],
)
def test_rows_keep_their_index_labels_through_a_split(index):
    table = loans_table().set_axis(index)
    roles = {"label": "deny", "favorable": "no", "protected": "sex", "privileged": "male"}
    part = from_dataframe(table, ignore="id", **roles).split([0.5], shuffle=True, seed=0)[0]
    rows = read_dataset(part).table.readable()
    assert table.loc[rows.index, "income"].tolist() == rows["income"].tolist()
    assert len(table.drop(rows.index)) == 100
