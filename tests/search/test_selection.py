import numpy as np
import pytest
from helpers import as_dataset, assert_same_rows, biased_dataset, biased_frame, chosen
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from aif360_influence import MLP, IndividualFairnessMetric, InfluencePruner

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")
both_methods = pytest.mark.parametrize("method", ["greedy", "paper"])


def flips_after_training(model, rows, test):
    model.fit(rows.features, rows.labels.ravel())
    return IndividualFairnessMetric(test, model, seed=0).individual_discrimination("uniform")


def test_top_ranked_rows_matter_more_than_random_or_bottom_ranked_ones(german):
    train, test = german
    ranking = np.argsort(-InfluencePruner(method="paper", seed=0).fit(train).scores_)
    orders = (ranking, np.random.default_rng(0).permutation(800), ranking[::-1])
    top, random, bottom = (
        flips_after_training(MLP(seed=1), train.subset(order[12:]), test) for order in orders
    )
    assert 2 * top < random < bottom


def test_greedy_carries_over_to_models_that_it_never_saw(german):
    train, test = german
    kept = InfluencePruner(seed=0).fit_transform(train)
    assert len(kept.labels) > 0.95 * 800
    for model, factor in ((MLP(seed=99), 10), (MLP((), l2=0.002), 4)):
        before, after = (flips_after_training(model, rows, test) for rows in (train, kept))
        assert after < before / factor


def test_greedy_goes_on_while_it_helps_a_heavily_biased_table():
    pruner = InfluencePruner(seed=0).fit(biased_dataset(2000, bias=2))
    history = pruner.history_
    assert history["observed"][0] > 0.25
    assert chosen(pruner)["removed"] > 0.08 and chosen(pruner)["observed"] < 0.01
    np.testing.assert_allclose(
        history["accuracy_cost"], history["accuracy"][0] - history["accuracy"]
    )


def test_with_similarity_greedy_reports_that_rate_but_does_not_chase_it(biased, fitted):
    pruner = InfluencePruner(similarity=0.1, seed=0).fit(biased)
    assert chosen(pruner)["observed"] > 5 * chosen(fitted)["observed"] + 0.02
    assert len(pruner.removed_indices_) == pytest.approx(len(fitted.removed_indices_), abs=8)


def test_algorithm_2_drops_chunks_of_one_ranking_until_the_first_local_minimum(biased):
    pruner = InfluencePruner(method="paper", seed=0).fit(biased)
    rates, count = pruner.history_["uniform"].to_numpy(), len(pruner.removed_indices_)
    assert pruner.history_["removed_rows"].tolist() == list(range(0, 4 * len(rates), 4))
    assert (np.diff(rates[:-1]) < 0).all() and rates[-1] >= rates[-2]
    assert count == 4 * (len(rates) - 2) > 0
    assert set(pruner.removed_indices_) == set(np.argsort(-pruner.scores_)[:count])


def test_the_grid_is_searched_to_the_end(biased):
    pruner = InfluencePruner(method="paper", stop="grid_minimum", chunk_size=0.03, seed=0).fit(
        biased
    )
    assert pruner.history_["removed_rows"].tolist() == [0, 12, 24, 36, 48, 60, 72, 80]
    assert chosen(pruner)["uniform"] == pruner.history_["uniform"].min()


@both_methods
def test_no_discriminatory_pair_is_a_result(method):
    frame = biased_frame()[["sex", "job=cook", "granted"]].assign(granted=lambda f: f["job=cook"])
    pruner = InfluencePruner(method=method, seed=0)
    assert_same_rows(pruner.fit_transform(as_dataset(frame)), as_dataset(frame))
    assert "no discriminatory pair" in pruner.stop_reason_


@both_methods
@pytest.mark.parametrize(("max_removed", "rows"), [(0, 0), (0.0125, 5)])
def test_the_budget_holds(biased, method, max_removed, rows):
    pruner = InfluencePruner(method=method, max_removed=max_removed, seed=0).fit(biased)
    assert len(pruner.removed_indices_) == rows
    assert "max_removed" in pruner.stop_reason_


@both_methods
def test_only_removable_rows_go(biased, method):
    removable = (biased.features[:, 0] == 0) & (biased.labels.ravel() == 0)
    pruner = InfluencePruner(method=method, seed=0).fit(biased, removable)
    assert len(pruner.removed_indices_) and removable[pruner.removed_indices_].all()


@both_methods
def test_the_last_row_of_a_cell_stays(method):
    frame = biased_frame(300, bias=0)
    denied_women = frame.query("sex == 0").nlargest(3, "income").assign(granted=0.0)
    frame = frame.query("sex == 1 or granted == 1 and income < 0.3")
    dataset = as_dataset(
        frame.drop(index=denied_women.index, errors="ignore").T.join(denied_women.T).T
    )
    removable = (dataset.features[:, 0] == 0) & (dataset.labels.ravel() == 0)
    dataset.instance_weights[removable] = 20
    guarded, free = (
        InfluencePruner(method=method, guards=guards, seed=0).fit(dataset, removable)
        for guards in (True, False)
    )
    assert (guarded.history_["removed_rows"].max(), free.history_["removed_rows"].max()) == (2, 3)
    assert "last row of a group-and-label cell" in guarded.stop_reason_


class Brittle(LogisticRegression):
    """Turns into ``self.after`` as soon as any of the 400 rows is missing."""

    def fit(self, X, y):
        self.whole_ = len(X) == 400
        return super().fit(X, y)

    def predict(self, X):
        return super().predict(X) if self.whole_ else self.after(X)


class Collapsing(Brittle):
    def after(self, X):
        return np.ones(len(X))


class WorseOnRealRows(Brittle):
    def after(self, X):
        is_real = np.isin(X[:, 1], biased_frame()["income"])
        return np.where(is_real, X[:, 0], X[:, 1] > 0)


@pytest.mark.parametrize(
    ("method", "model", "guard"),
    [
        ("greedy", Collapsing(), "collapsed"),
        ("paper", Collapsing(), "collapsed"),
        ("paper", WorseOnRealRows(), "worse than changing nothing"),
    ],
)
def test_a_false_gain_is_refused_unless_guards_are_off(biased, method, model, guard):
    guarded, free = (
        InfluencePruner(method=method, model=model, guards=guards, seed=0).fit(biased)
        for guards in (True, False)
    )
    assert len(guarded.removed_indices_) == 0 < len(free.removed_indices_)
    assert guard in guarded.stop_reason_


@pytest.mark.parametrize("rare", [0.0, 1.0])
def test_on_a_lopsided_table_the_flips_go_and_the_rare_decision_stays(rare):
    frame = biased_frame(12_000)
    frame = frame[(frame["granted"] != rare) | (frame.index % 10 == 0)][:2000]
    pruner = InfluencePruner(seed=0).fit(as_dataset(frame))
    full, best = pruner.history_.iloc[0], chosen(pruner)
    assert best["observed"] < full["observed"] / 5
    was, now = (abs(each["selection_rate"] - (1 - rare)) for each in (full, best))
    assert now > 0.6 * was > 0.01


@both_methods
def test_a_model_that_predicts_one_class_is_named_as_such(method):
    frame = biased_frame().assign(granted=1.0 * (np.arange(400) % 12 > 0))
    pruner = InfluencePruner(method=method, seed=0).fit(as_dataset(frame))
    assert len(pruner.removed_indices_) == 0 and "the same decision" in pruner.stop_reason_


def test_a_row_of_weight_zero_does_not_stretch_the_uniform_pool(biased):
    biased.instance_weights[0] = 0
    wild = biased.copy(deepcopy=True)
    wild.features[0, 1] = 1e4
    plain, odd = (InfluencePruner(max_removed=0, seed=0).fit(d).history_ for d in (biased, wild))
    assert odd["uniform"][0] == pytest.approx(plain["uniform"][0], abs=0.002)


@both_methods
@settings(derandomize=True, max_examples=4, deadline=None, database=None)
@given(seed=st.integers(0, 10_000), bias=st.floats(1.5, 2.5), sign=st.sampled_from([-1, 1]))
def test_a_biased_table_loses_rows_that_follow_the_bias_and_most_of_its_flips(
    method, seed, bias, sign
):
    train, test = biased_dataset(300, seed, sign * bias), biased_dataset(seed=seed + 1)
    pruner = InfluencePruner(method=method, seed=seed).fit(train)
    removed = train.subset(pruner.removed_indices_)
    with_the_bias = (removed.features[:, 0] == removed.labels.ravel()) == (sign > 0)
    assert with_the_bias.mean() > 0.8
    before, after = (
        flips_after_training(LogisticRegression(), rows, test)
        for rows in (train, pruner.transform(train))
    )
    assert after < before / 2


QUIRKS = {
    "plain": lambda f: f,
    "7 rows": lambda f: f[:7].assign(sex=[0, 1, 0, 1, 0, 1, 1], granted=[0, 1, 1, 0, 0, 1, 1]),
    "constant column": lambda f: f.assign(same=4.0),
    "duplicate column": lambda f: f.assign(again=f["income"]),
    "duplicate rows": lambda f: f.iloc[np.arange(len(f)) % 40],
    "zero weights": lambda f: f,
    "1% minority": lambda f: f.assign(sex=1.0 * (np.arange(len(f)) >= 3)),
    "1% favourable": lambda f: f.assign(granted=1.0 * (f["income"].rank() > 297)),
}


@both_methods
@pytest.mark.parametrize("quirk", QUIRKS)
@settings(derandomize=True, max_examples=2, deadline=None, database=None)
@given(
    seed=st.integers(0, 10_000),
    bias=st.floats(-3, 3),
    max_removed=st.sampled_from([0.2, 0.03, 1.0]),
    unit=st.sampled_from([1024.0, 1 / 64]),
)
def test_properties_on_random_tables(method, quirk, seed, bias, max_removed, unit):
    frame = QUIRKS[quirk](biased_frame(300, seed, bias))
    other = frame.assign(income=frame["income"] * unit, granted=2 - frame["granted"])
    datasets = as_dataset(frame), as_dataset(other, favorable_label=1, unfavorable_label=2)
    weights = np.arange(len(frame)) % 4 * 1.0 if quirk == "zero weights" else np.ones(len(frame))
    for dataset in datasets:
        dataset.instance_weights = weights
    pruner, twin = (
        InfluencePruner(method=method, max_removed=max_removed, seed=seed).fit(dataset)
        for dataset in datasets
    )
    kept, full, best = pruner.kept_indices_, pruner.history_.iloc[0], chosen(pruner)

    assert (np.diff(kept) > 0).all()
    assert sorted([*kept, *pruner.removed_indices_]) == list(range(len(frame)))
    assert_same_rows(pruner.transform(datasets[0]), datasets[0].subset(kept))
    assert np.isfinite(pruner.scores_).all()
    assert len(pruner.removed_indices_) <= max_removed * len(frame)
    cells = np.where(weights > 0, 2 * frame["sex"] + frame["granted"], -1)
    assert set(cells[kept]) == set(cells)
    assert best["observed"] + best["uniform"] <= full["observed"] + full["uniform"]
    was, now = (min(r["selection_rate"], 1 - r["selection_rate"]) for r in (full, best))
    assert now >= was / 4
    np.testing.assert_array_equal(twin.kept_indices_, kept)
