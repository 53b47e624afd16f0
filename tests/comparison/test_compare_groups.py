"""Comparisons of blind models, on gaps between groups."""

import joblib
import numpy as np
import pytest
from fairlearn.metrics import demographic_parity_difference, equalized_odds_difference
from helpers import MEN, WOMEN, as_dataset, biased_frame
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from aif360_influence import Technique, compare

REPAIRS = ["repair_remove", "repair_relabel", "repair_reweight"]
OPTIONS = {"model": LogisticRegression(), "splits": 1, "seed": 0}


def loans(rows):
    """The district gives sex away, so a blind model has a wide gap too."""
    frame, rng = biased_frame(rows, bias=3), np.random.default_rng(1)
    frame.insert(1, "district", 2 * frame["sex"] + rng.normal(size=rows))
    return frame


@pytest.fixture(scope="module")
def blind():
    techniques = ["full", "exponentiated_gradient", "threshold_optimizer", *REPAIRS]
    dataset = as_dataset(loans(6000))
    return compare(dataset, techniques=techniques, blind=True, test_size=0.6, **OPTIONS)


def test_the_repairs_and_their_rivals_close_a_blind_models_gap(blind):
    runs = blind.runs.set_index("technique")
    assert runs.loc["full", "parity_gap"] > 0.2
    assert (runs["parity_gap"].drop("full") < 0.08).all()
    assert (runs["accuracy"] > 0.68).all()
    assert runs.loc["repair_remove", "changed"] == pytest.approx(
        runs.loc["repair_remove", "removed"]
    )
    assert runs.index[runs["changed"] > 0].tolist() == list(REPAIRS)
    assert runs.loc["repair_relabel", "removed"] == 0


def test_only_the_threshold_optimizer_needs_the_group_and_is_marked(blind):
    runs = blind.runs.set_index("technique")
    for marked in (runs["needs_group"], runs["observed"] > 0):
        assert runs.index[marked].tolist() == ["threshold_optimizer"]
    assert repr(blind).endswith("need the group at prediction: threshold_optimizer")
    ax = blind.plot(ax=Figure().add_subplot())
    assert "parity gap" in ax.get_xlabel()
    assert ax.get_legend().texts[2].get_text() == "threshold_optimizer (needs the group)"


def test_every_technique_runs_blind_at_a_rate_and_reads_the_group_only_if_it_says_so():
    options = {"techniques": "all", "blind": True, "approval_rate": 0.3, **OPTIONS}
    runs = compare(as_dataset(loans(400)), **options).runs
    assert len(runs) == 14 and (runs["selection_rate"] == 0.3).all()
    needy = runs["technique"][runs["needs_group"]]
    assert needy.tolist() == ["disparate_impact_remover", "prejudice_remover"]


def test_the_target_reaches_the_rivals():
    frame = loans(4000)
    frame["income"] += frame["sex"] * frame["granted"]
    techniques = ["exponentiated_gradient", "threshold_optimizer"]
    parity, opportunity = (
        compare(as_dataset(frame), techniques=techniques, target=target, **OPTIONS).runs
        for target in ("statistical_parity", "equal_opportunity")
    )
    assert (parity["parity_gap"] < opportunity["parity_gap"] - 0.05).all()


class Peek(Technique):
    name = "peek"

    def fit(self, trial):
        self.train_ = trial.train
        return lambda X: (X[:, 0] + X[:, 1] + X[:, 2] > 1) * 1


def test_the_widest_gaps_are_fairlearns_over_every_combination():
    frame = loans(3000).assign(old=np.arange(3000) % 2)
    dataset, peek = as_dataset(frame, protected=("sex", "old")), Peek()
    ((_, run),) = compare(dataset, techniques=peek, blind=True, **OPTIONS).runs.iterrows()
    test = frame.drop(list(map(int, peek.train_.instance_names)))
    arguments = test["granted"], (test.iloc[:, :3].sum(axis=1) > 1) * 1
    groups = {"sensitive_features": test[["sex", "old"]]}
    assert run["parity_gap"] == pytest.approx(demographic_parity_difference(*arguments, **groups))
    assert run["odds_gap"] == pytest.approx(equalized_odds_difference(*arguments, **groups))
    assert run["needs_group"]  # It did not say so, but it splits twins.

    ((_, run),) = compare(dataset, WOMEN, MEN, techniques=peek, **OPTIONS).runs.iterrows()
    assert run["parity_gap"] == pytest.approx(abs(run["statistical_parity_difference"]))


def test_the_reductions_are_held_to_the_ratio_between_groups():
    frame = loans(40_000).query("sex == 1 or index % 3 == 0")
    options = {"target": "disparate_impact", "test_size": 0.5, "blind": True, **OPTIONS}
    techniques = ["full", "exponentiated_gradient", "grid_search"]
    result = compare(as_dataset(frame), techniques=techniques, approval_rate=0.3, **options)
    full, mixture, grid = result.runs["impact_shortfall"]
    assert full > 0.33 and mixture == pytest.approx(0.2, abs=0.05) and grid < full


@pytest.mark.parametrize("rate", [0.2, 0.75])
def test_every_technique_approves_the_same_share_and_aims_at_the_gap_there(rate):
    techniques = ["full", "reweighing", "exponentiated_gradient", "repair_relabel"]
    options = {"approval_rate": rate, "test_size": 0.5, "blind": True, **OPTIONS}
    runs = compare(as_dataset(loans(6000)), techniques=techniques, **options).runs
    np.testing.assert_allclose(runs["selection_rate"], rate, atol=0.001)
    np.testing.assert_allclose(runs["parity_gap"], runs["statistical_parity_difference"].abs())
    assert runs["parity_gap"][0] > 0.15 and (runs["parity_gap"][2:] < 0.06).all()


def test_a_range_of_rates_gives_the_widest_gap_at_any_of_them():
    def gap(rate):
        result = compare(as_dataset(loans(1000)), techniques="full", approval_rate=rate, **OPTIONS)
        return result.runs["parity_gap"].item()

    assert gap((0.05, 0.85)) == pytest.approx(max(gap(0.05 + k / 10) for k in range(9)))


def test_a_technique_without_scores_is_not_measured_at_another_rate():
    with pytest.warns(UserWarning, match="decisions alone, and approval_rate=0.3 needs scores"):
        result = compare(as_dataset(loans(400)), techniques=Peek(), approval_rate=0.3, **OPTIONS)
    assert result.runs["accuracy"].isna().all()


class Same(Technique):
    name = "same"

    def fit(self, trial):
        return trial.fit_model(trial.train)


def test_a_users_technique_gets_a_blind_model():
    runs = compare(as_dataset(loans(400)), techniques=["full", Same()], blind=True, **OPTIONS).runs
    assert runs["accuracy"].nunique() == 1
    assert not runs["observed"].any() and not runs["needs_group"].any()


def test_a_users_technique_cannot_move_a_protected_column_into_sight():
    class Reversed(Same):
        def fit(self, trial):
            data = trial.train.copy()
            data.features, data.feature_names = data.features[:, ::-1], data.feature_names[::-1]
            return trial.fit_model(data)

    with pytest.warns(UserWarning, match="needs the features of trial.train"):
        compare(as_dataset(loans(400)), techniques=Reversed(), blind=True, **OPTIONS)


def test_a_blind_model_sees_no_protected_column_whether_or_not_the_features_hold_them():
    frame = loans(600).assign(old=lambda frame: frame["granted"])
    held, lacking = (as_dataset(frame, ("sex", "old")) for _ in range(2))
    lacking.features, lacking.feature_names = held.features[:, 1:-1], held.feature_names[1:-1]
    techniques = ["full", "repair_relabel", "threshold_optimizer", Same()]
    first, second = (
        compare(data, WOMEN, MEN, techniques=techniques, blind=True, **OPTIONS).runs
        for data in (held, lacking)
    )
    assert first["accuracy"].between(0.65, 0.9).all()  # "old" is the label
    np.testing.assert_allclose(first["accuracy"], second["accuracy"], atol=0.04)


def test_the_model_may_pick_its_columns_by_name():
    picker = make_column_transformer(("passthrough", ["income", "district"]))
    options = OPTIONS | {"model": make_pipeline(picker, LogisticRegression()), "blind": True}
    techniques = ["full", "repair_reweight", "grid_search", Same()]
    runs = compare(as_dataset(loans(400)), techniques=techniques, **options).runs
    assert (runs["accuracy"] > 0.6).all()


def test_the_multiprocessing_backend_gets_a_clear_error(biased):
    with joblib.parallel_config("multiprocessing"), pytest.raises(ValueError, match="'loky'"):
        compare(biased, techniques="full", n_jobs=2, **OPTIONS)
