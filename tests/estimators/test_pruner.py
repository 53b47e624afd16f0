import numpy as np
import pandas as pd
import pytest
from aif360.algorithms import Transformer
from aif360.algorithms.preprocessing import LFR, Reweighing
from aif360.algorithms.transformer import NotFittedError
from aif360.metrics import ClassificationMetric
from helpers import (
    MEN,
    WOMEN,
    as_dataset,
    assert_same_rows,
    biased_dataset,
    biased_frame,
    chosen,
    loans_table,
)
from sklearn.preprocessing import StandardScaler

from aif360_influence import MLP, InfluencePruner, from_dataframe
from aif360_influence._estimators import repair as repair_module
from aif360_influence.datasets import load_german
from aif360_influence.exceptions import DataWarning


def test_the_output_is_an_ordered_subset_and_the_input_is_unchanged(biased):
    metadata, pruner = dict(biased.metadata), InfluencePruner(WOMEN, MEN, seed=0)
    kept = pruner.fit_transform(biased)
    assert isinstance(pruner, Transformer)
    assert 0 < len(pruner.removed_indices_) < 80
    assert_same_rows(kept, biased_dataset().subset(pruner.kept_indices_))
    assert_same_rows(biased, biased_dataset())
    assert all(biased.metadata[key] is value for key, value in metadata.items())
    assert kept.metadata["transformer"] == "InfluencePruner.fit_transform"
    assert kept.ignore_fields is not biased.ignore_fields


def test_transform_knows_rows_in_any_order_with_any_weights_and_names(fitted, biased):
    order = np.random.default_rng(0).permutation(400)
    shuffled = biased.subset(order)
    shuffled.instance_weights, shuffled.instance_names = np.arange(400.0), ["same"] * 400
    survivors = np.flatnonzero(np.isin(order, fitted.kept_indices_))
    assert_same_rows(fitted.transform(shuffled), shuffled.subset(survivors))


def test_transform_tells_duplicate_rows_apart_by_name():
    frame = biased_frame(150)
    doubled = as_dataset(frame.loc[frame.index.repeat(2)].reset_index(drop=True))
    pruner = InfluencePruner(seed=0).fit(doubled, removable=np.arange(300) % 2 == 1)
    kept = pruner.transform(doubled.subset(np.arange(300)[::-1]))
    assert len(pruner.removed_indices_)
    assert sorted(map(int, kept.instance_names)) == pruner.kept_indices_.tolist()


def test_another_dataset_comes_back_as_a_copy_with_a_warning(fitted):
    other = biased_dataset(seed=1)
    with pytest.warns(UserWarning, match="not the rows that it was fitted on"):
        result = fitted.transform(other)
    assert_same_rows(result, other)
    assert not np.shares_memory(result.features, other.features)


@pytest.mark.parametrize("step", [1, -1])
def test_rescaling_after_fit_is_an_error(fitted, biased, step):
    biased.features = 2 * biased.features
    with pytest.raises(ValueError, match="rescaled after fit"):
        fitted.transform(biased.subset(np.arange(400)[::step]))


@pytest.mark.parametrize(("favorable", "unfavorable"), [(1, 2), (0, 1)])
def test_label_coding_and_scaling_change_nothing(fitted, biased, favorable, unfavorable):
    frame = biased_frame()
    frame["granted"] = np.where(frame["granted"], favorable, unfavorable)
    recoded = as_dataset(frame, favorable_label=favorable, unfavorable_label=unfavorable)
    recoded.features = StandardScaler().fit_transform(recoded.features)
    pruner = InfluencePruner(seed=0).fit(recoded)
    np.testing.assert_array_equal(pruner.removed_indices_, fitted.removed_indices_)
    predicted, expected = pruner.predict(recoded), fitted.predict(biased)
    np.testing.assert_array_equal(predicted.labels == favorable, expected.labels == 1)
    np.testing.assert_allclose(predicted.scores, expected.scores, atol=1e-3)
    assert ClassificationMetric(recoded, predicted).accuracy() > 0.75


def test_it_stands_before_and_after_reweighing(fitted, biased):
    reweighed = Reweighing(WOMEN, MEN).fit_transform(biased)
    pruner = InfluencePruner(seed=0)
    kept = pruner.fit_transform(reweighed)
    assert pruner.history_["uniform"][0] < fitted.history_["uniform"][0] / 2
    assert_same_rows(kept, reweighed.subset(pruner.kept_indices_))
    after = Reweighing(WOMEN, MEN).fit_transform(fitted.transform(biased))
    assert after.instance_weights.sum() == pytest.approx(len(fitted.kept_indices_))


def test_after_lfr_it_says_what_a_twin_is(biased):
    represented = LFR(WOMEN, MEN, Ax=0.1, Az=2, seed=0).fit_transform(biased, maxfun=300)
    represented.labels = biased.labels
    with pytest.warns(UserWarning, match="varies within its protected groups"):
        InfluencePruner(seed=0).fit(represented)


@pytest.mark.parametrize("method", ["greedy", "paper"])
def test_weights_count_in_influence(biased, method):
    biased.instance_weights[::2] = 0
    pruner = InfluencePruner(method=method, seed=0).fit(biased)
    assert not pruner.scores_[::2].any()
    assert len(pruner.removed_indices_) and (pruner.removed_indices_ % 2 == 1).all()


def test_removed_rows_and_summary_are_readable(german):
    train = german[0]
    pruner = InfluencePruner(seed=0).fit(train)
    rows, summary = pruner.removed_rows(), pruner.removal_summary()
    assert list(map(str, rows.index)) == [train.instance_names[k] for k in pruner.removed_indices_]
    assert set(rows["housing"]) <= {"owns", "rents", "free"}
    assert ((rows["sex"] == "male") == (rows["group"] == "privileged")).all()
    np.testing.assert_array_equal(rows["score"], pruner.scores_[pruner.removed_indices_])
    assert (summary["rows"].sum(), summary["removed"].sum()) == (800, len(rows))


def test_a_protected_column_that_is_not_flipped_is_readable_too():
    dataset = load_german(["sex", "age"])
    dataset.features = 3 * dataset.features - 1
    pruner = InfluencePruner([{"age": 0}], [{"age": 1}], seed=0).fit(dataset)
    assert set(pruner.removed_rows()["sex"]) == {"male", "female"}


def test_a_feature_named_like_one_of_our_columns_is_kept():
    pruner = InfluencePruner(seed=0).fit(
        as_dataset(biased_frame().rename(columns={"debt": "score"}))
    )
    assert {"score", "score (feature)"} <= set(pruner.removed_rows())


def test_a_heavy_loss_in_one_cell_warns():
    with pytest.warns(UserWarning, match="over a quarter"):
        InfluencePruner(seed=0).fit(biased_dataset(bias=3))


def test_several_attributes_of_several_values_are_all_reduced():
    rng = np.random.default_rng(0)
    frame = biased_frame(2000, bias=0.8)
    frame.insert(0, "region", rng.integers(3, size=2000))
    harmed = (frame["region"] == 2) | (frame["job=cook"] == 1)
    frame.loc[harmed & (rng.random(2000) < 0.12), "granted"] = 0
    dataset = as_dataset(frame, ["sex", "region", "job=cook"])
    pruner = InfluencePruner(seed=0).fit(dataset)
    for name in ("sex", "region", "job"):
        assert chosen(pruner)[f"observed:{name}"] < pruner.history_[f"observed:{name}"][0] / 3


def test_progress_goes_to_standard_error_only_when_verbose(biased, capsys):
    InfluencePruner(max_removed=0).fit(biased)
    assert capsys.readouterr() == ("", "")
    InfluencePruner(max_removed=0, verbose=True).fit(biased)
    assert "Choosing rows: 1" in capsys.readouterr().err


def put(field, value, where=(3, 1)):
    return lambda dataset: getattr(dataset, field).__setitem__(where, value)


def drop_sex(update_names):
    def change(dataset):
        dataset.features = dataset.features[:, 1:]
        dataset.feature_names = dataset.feature_names[update_names:]

    return change


def enlarge(rows, width):
    return lambda dataset: setattr(dataset, "features", np.broadcast_to(0.0, (rows, width)))


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(repair_module, "run", lambda *_: pytest.fail("training began"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (put("features", np.nan), "NaN in dataset.features at row 3, column 'income'"),
        (put("features", -np.inf), "-inf in dataset.features"),
        (put("labels", 1, ...), "one class"),
        (put("labels", 7, 0), "7.0.*Use the dataset's coding"),
        (put("instance_weights", -1, 5), "-1 at row 5"),
        (put("features", 0, (..., 0)), "nothing to flip"),
        (drop_sex(True), "'sex' is not among the features"),
        (drop_sex(False), "5 columns but dataset.feature_names has 6"),
        (enlarge(10**10, 6), "the limit is 5,000,000"),
        (enlarge(400, 10**5), "the limit is 2,000"),
        (enlarge(10**6, 10**3), "the limit is 250,000,000"),
    ],
)
def test_bad_data_is_named_before_training(biased, no_training, spoil, message):
    spoil(biased)
    with pytest.raises(ValueError, match=message):
        InfluencePruner().fit(biased)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (([{"sex": 2}], MEN), r"\[{'sex': 2}\] matches no row.*'sex' has 0.0, 1.0"),
        (([{"race": 0}], MEN), "names 'race'.*Choose from 'sex'"),
        (([{"sex": "female"}], MEN), "the value 'female'"),
        (({"sex": 0}, MEN), "not a list of dicts"),
        ((WOMEN, None), "Give both groups"),
        ((MEN, MEN), "disjoint"),
    ],
)
def test_bad_groups_are_named_before_training(biased, no_training, groups, message):
    with pytest.raises(ValueError, match=message):
        InfluencePruner(*groups).fit(biased)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("method", "best"), ("similarity", 1.5), ("max_removed", 20), ("max_removed", np.nan)],
        *[("pairs_per_row", 0), ("chunk_size", 0), ("stop", "never"), ("seed", -1), ("seed", 0.5)],
    ],
)
def test_bad_options_are_named_before_training(biased, no_training, name, value):
    with pytest.raises(ValueError, match=f"{name}={value!r}"):
        InfluencePruner(**{name: value}).fit(biased)


def test_other_mistakes_are_named(biased, fitted, no_training):
    with pytest.raises(TypeError, match=r"is a DataFrame.*from_dataframe"):
        InfluencePruner().fit(biased_frame())
    with pytest.raises(ValueError, match="removable has 3 rows"):
        InfluencePruner().fit(biased, removable=[1, 2, 3])
    with pytest.raises(ValueError, match="differ in 'debt'"):
        fitted.predict(as_dataset(biased_frame().drop(columns="debt")))


@pytest.mark.parametrize("use", ["transform", "predict", "removed_rows", "removal_summary"])
def test_use_before_fit(biased, use):
    arguments = [biased] if use in ("transform", "predict") else []
    with pytest.raises(NotFittedError, match="Call fit"):
        getattr(InfluencePruner(), use)(*arguments)
    assert not hasattr(InfluencePruner(), "scores_")


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(200) / 4),
        pd.MultiIndex.from_product([["north", "south"], range(100)]),
        pd.date_range("2020-01-01", periods=200),
        pd.Index(np.arange(200) % 100),
    ],
    ids=["floats", "levels", "dates", "repeats"],
)
def test_removed_rows_are_found_in_a_table_with_any_index(index):
    table = loans_table().drop(columns="id").set_axis(index)
    data = from_dataframe(table, label="deny", favorable="no", protected="sex", privileged="male")
    pruner = InfluencePruner(model=MLP(()), seed=0).fit(data)
    kept = table.iloc[pruner.kept_indices_]
    assert len(kept) < 200
    income = pruner.transform(data).features[:, data.feature_names.index("income")]
    assert kept["income"].tolist() == income.tolist()
    if index.is_unique:
        pd.testing.assert_frame_equal(table.drop(pruner.removed_rows().index), kept)
    else:
        with pytest.warns(DataWarning, match=r"same index.*Reset"):
            assert pruner.removed_rows().index.equals(index[pruner.removed_indices_])


def test_the_result_agrees_with_the_pruners_own_attributes(fitted):
    result = fitted.result_
    assert (result.target, result.action, result.model) == ("flips", "remove", fitted.model_)
    assert np.flatnonzero(result.rows["changed"]).tolist() == fitted.removed_indices_.tolist()
    assert result.history["distance"].equals(fitted.history_["observed"])


def test_the_summary_shows_no_cell_of_a_few_people():
    frame = biased_frame(300)
    refused_men = frame.index[(frame["sex"] == 1) & (frame["granted"] == 0)]
    pruner = InfluencePruner(WOMEN, MEN, seed=0).fit(as_dataset(frame.drop(refused_men[2:])))
    summary = pruner.removal_summary().set_index(["group", "label"])
    assert ("privileged", "unfavorable") not in summary.index
    assert summary.loc[("small cells, together", "any"), "rows"] == 2
