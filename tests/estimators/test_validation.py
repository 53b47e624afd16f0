"""A repair's verdict, the rows that it rests on, and its trial on other rows."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from helpers import MEN, WOMEN, biased_dataset, people
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit

from aif360_influence import InfluenceRepairer, repair, write_report

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")


def repaired(X, y, group, **options):
    options = {"model": LogisticRegression(), "action": "relabel", "seed": 0} | options
    return repair(X, y, sensitive_features=group, **options)


def gap(decisions, group):
    return np.ptp(pd.Series(decisions).groupby(np.asarray(group)).mean().to_numpy())


@pytest.mark.parametrize("seed", range(4))
def test_a_few_rows_carry_no_claim(seed):
    result = repaired(*people(500, seed))
    assert result.verdict == "inconclusive" and not result.passed
    assert result.summary().startswith("Inconclusive") and " met" not in result.summary()
    assert result.rows_needed is None or result.rows_needed > 2 * 500


def test_enough_rows_pass_and_an_unrepaired_gap_fails():
    result = repaired(*people(8000), target="disparate_impact")
    assert result.passed and result.summary().startswith("Pass: the target is met.")
    assert repaired(*people(2000), max_changed=0).summary().startswith("Fail")


def test_a_small_group_that_is_wholly_refused_fails_and_is_named():
    X, y, group = people(1029)
    X.iloc[:29, 0], group.iloc[:29] = -6, "few"
    result = repaired(X, y & (group != "few"), group, tolerance=0.05, editable=group != "few")
    assert result.verdict == "fail" and "few" in result.summary().split("\n\n")[0]


@pytest.mark.parametrize("told_by", ["subjects", "index", "copies", "cv"])
def test_the_rows_of_one_person_stay_in_one_fold(told_by):
    person = np.tile(np.arange(400), 5)
    X, y, group = (each.iloc[person] for each in people(400))
    if told_by != "copies":
        X = X + np.random.default_rng(0).normal(0, 0.001, X.shape)
    if told_by != "index":
        X, y, group = (each.reset_index(drop=True) for each in (X, y, group))
    options = {"subjects": {"subjects": person}, "cv": {"subjects": person, "cv": GroupKFold(3)}}
    forest = RandomForestClassifier(15)
    result = repaired(X, y, group, model=forest, max_changed=0, **options.get(told_by, {}))
    accuracy = result.measures.loc["accuracy"]
    assert accuracy["before"] < 0.85
    assert accuracy["before_high"] - accuracy["before_low"] > 0.07


def test_a_time_series_is_measured_on_later_rows_only():
    result = repaired(*people(4000), cv=TimeSeriesSplit(3), tolerance=0.03)
    assert result.groups["rows"].sum() == 3000 and "3,000 held-out rows" in result.measures_note
    assert result.measures.loc["statistical_parity", "after"] < 0.08
    assert "TimeSeriesSplit" in result.record["settings"]["cv"]


def test_cv_may_be_a_number_a_splitter_or_its_splits():
    X, y, group = people(1000)
    splitter, splits = (repaired(X, y, group, cv=cv) for cv in (KFold(2), KFold(2).split(X)))
    pd.testing.assert_frame_equal(splitter.rows, splits.rows)
    assert splits.stability(1).max() == 1
    assert not repaired(X, y, group, cv=2).measures.equals(splitter.measures)
    with pytest.raises(ValueError, match="cv=1 "):
        repaired(X, y, group, cv=1)


@pytest.mark.parametrize("rate", [None, 0.7])
def test_a_validation_measures_the_delivered_models(rate):
    result = repaired(*people(3000), approval_rate=rate, tolerance=0.08)
    X, y, group = people(20_000, seed=1)
    found = result.validate(X, y, sensitive_features=group)
    for when, model in ("before", result.full_model), ("after", result.model):
        decisions, measures = model.predict(X), found.measures[when]
        assert measures["statistical_parity"] == pytest.approx(gap(decisions, group))
        assert measures["accuracy"] == pytest.approx(np.mean(decisions == y))
    assert found.verdict == ("pass" if found.passed else "inconclusive") and found.rows == 20_000
    assert pickle.loads(pickle.dumps(result)).validations[0].summary() == found.summary()
    assert len(pickle.dumps(found)) < 20_000


def test_training_rows_validate_nothing():
    X, y, group = people(4000)
    result = repaired(X[:3000], y[:3000], group[:3000], tolerance=0.2)
    found = result.validate(X, y, sensitive_features=group)
    assert found.verdict == "inconclusive" and "75.0% of these rows trained" in found.headline


def test_training_rows_are_known_in_a_coarse_table_too():
    (X, y, group), new = people(4000), people(4000, seed=1)
    result = repaired(X.round(), y, group, tolerance=0.5)
    found = result.validate(X.round(), y, sensitive_features=group)
    assert found.verdict == "inconclusive" and "100.0% of these rows trained" in found.headline
    assert result.validate(new[0].round(), new[1], sensitive_features=new[2]).passed


def test_a_transformer_is_validated_on_a_dataset():
    repairer = InfluenceRepairer(WOMEN, MEN, model=LogisticRegression(), seed=0)
    test = biased_dataset(2000, seed=1)
    measures = repairer.fit(biased_dataset(1500)).result_.validate(test).measures
    assert measures.loc["selection_rate", "after"] == repairer.predict(test).labels.mean()
    assert measures.loc["flips", "after"] < measures.loc["flips", "before"]


@pytest.mark.parametrize("option", [{"approval_rate": 0.5}, {"max_loss": 0.01}])
def test_an_option_without_meaning_for_the_target_is_refused(option):
    with pytest.raises(ValueError, match="no meaning for target='label_bias'"):
        repaired(*people(300), target="label_bias", privileged="m", **option)


@pytest.fixture(scope="module")
def watched():
    """A repair for two attributes, and later rows on which it passes."""

    def rows(count, seed):
        X, y, sex = people(count, seed)
        region = pd.Series(np.resize(["north", "south", "west"], count))
        return X, y, pd.DataFrame({"sex": sex, "region": region})

    return repaired(*rows(2000, 0), combine="each", tolerance=0.12), *rows(9000, 1)


def test_a_deployed_model_is_watched_before_outcomes_are_known(watched):
    result, X, y, groups = watched
    known, early = (result.validate(X, each, sensitive_features=groups) for each in (y, None))
    assert early.passed and early.headline == known.headline
    assert early.measures.equals(known.measures.loc[early.measures.index])
    assert "accuracy" not in early.measures.index and "Approval rate" in early.summary()


def test_a_target_of_errors_needs_every_label():
    result, (X, y, group) = repaired(*people(1000), target="equal_opportunity"), people(500, 1)
    for labels, blank in (None, 500), (y.where(X.index >= 20), 20):
        with pytest.raises(ValueError, match=f"compares errors, and {blank} of the 500 rows"):
            result.validate(X, labels, sensitive_features=group)


def test_a_validation_needs_the_repairs_own_attributes(watched):
    result, X, y, groups = watched
    for wrong in (groups["region"], groups.rename(columns={"sex": "age"}), groups.assign(age=y)):
        with pytest.raises(ValueError, match="came from 'sex', 'region'"):
            result.validate(X, y, sensitive_features=wrong)
    for same in (groups[["region", "sex"]], groups.to_numpy()):
        assert result.validate(X, y, sensitive_features=same).passed


def test_a_series_of_another_name_is_another_attribute():
    X, y, group = people(1000)
    with pytest.raises(ValueError, match=r"came from 'sex'.*from 'branch'"):
        repaired(X, y, group.rename("sex")).validate(
            X, y, sensitive_features=group.rename("branch")
        )


def test_no_pass_without_one_of_the_groups_and_the_worst_validation_leads(watched, tmp_path):
    result, X, y, groups = watched
    result, rows = result.at(0), groups["region"] != "west"
    failed = result.validate(X[rows], y[rows], sensitive_features=groups[rows])
    found = watched[0].validate(X[rows], y[rows], sensitive_features=groups[rows])
    assert (failed.verdict, found.verdict) == ("fail", "inconclusive")
    assert "lack 1 of the groups that the repair compared, such as 'region: west'" in found.headline
    assert watched[0].validate(X, y, sensitive_features=groups).passed
    write_report(watched[0], tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.search('class="verdict (\\w+)', page)[1] == "inconclusive"


def test_a_validation_asks_for_subjects_if_the_repair_had_them():
    result = repaired(*people(1000), subjects=np.arange(1000) // 2)
    X, y, group = people(1000, seed=1)
    with pytest.raises(ValueError, match="Give subjects for these rows too"):
        result.validate(X, y, sensitive_features=group)
    assert result.validate(X, y, sensitive_features=group, subjects=False).rows == 1000


def test_groups_that_x_does_not_hold_are_asked_for():
    X, y, group = people(600)
    with pytest.raises(ValueError, match="Give these rows' own, as sensitive_features"):
        repaired(X, y, group).validate(X, y)
