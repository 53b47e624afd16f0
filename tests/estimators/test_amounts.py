"""Pay, prices and limits: audited and repaired as amounts."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aif360_influence import (
    InfluenceRepairer,
    Policy,
    Repair,
    RepairedClassifier,
    RepairedRegressor,
    audit,
    plot_search,
    repair,
    write_report,
)
from aif360_influence.exceptions import ModelWarning

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")
TREES = {"max_iter": 40, "learning_rate": 0.2, "max_leaf_nodes": 15, "min_samples_leaf": 40}


def people(rows, seed=0, counts=False):
    """Pay, or a count with 40% zeros and a long tail. ``area`` is a proxy for the group."""
    rng = np.random.default_rng(seed)
    group = np.where(rng.random(rows) < 0.4, "a", "b")
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["skill", "area", "age"])
    X["area"] += group == "a"
    mean = np.exp(0.4 + 0.5 * X["skill"] + 0.25 * X["area"])
    if counts:
        return X, pd.Series(rng.negative_binomial(0.8, 0.8 / (0.8 + mean))), group
    return X, (1000 * mean * rng.lognormal(0, 0.3, rows)).round(2).rename("pay"), group


X, PAY, GROUP = people(4000)
NEW_X, NEW_PAY, NEW_GROUP = people(40_000, 1)


def lead(values, group=NEW_GROUP):
    return values[group == "a"].mean() - values[group == "b"].mean()


def widest(values, rates=None):
    cutoffs = np.quantile(values, np.linspace(0.1, 0.9, 9) if rates is None else rates)
    return max(abs(lead(values > cutoff)) for cutoff in cutoffs)


def repaired(X=X, y=PAY, **options):
    usual = {"sensitive_features": GROUP, "model": Ridge(), "target": "equal_means", "seed": 0}
    return repair(X, y, **usual | options)


@pytest.fixture(scope="module")
def result():
    return repaired(tolerance=200)


def test_the_verdict_is_in_the_amounts_unit_and_holds_on_new_rows(result):
    before, after = (lead(model.predict(NEW_X)) for model in (result.full_model, result.model))
    gap = result.measures.loc["equal_means"]
    assert gap["before_low"] < before < gap["before_high"] and before > 400
    assert gap["after_low"] <= abs(after) <= gap["after_high"] <= 200
    assert result.passed and "the tolerance of 200" in result.headline
    r2 = result.measures.loc["r2"]
    assert r2["after"] == pytest.approx(result.model.score(NEW_X, NEW_PAY), abs=0.05)
    later = result.validate(NEW_X, NEW_PAY, sensitive_features=NEW_GROUP)
    assert later.measures.loc["equal_means", "after"] == pytest.approx(abs(after))
    unpaid = result.validate(NEW_X, sensitive_features=NEW_GROUP)
    assert unpaid.measures.equals(later.measures.drop("r2"))
    assert later.passed and "mean amounts" in later.summary()


def test_amounts_keep_their_total_their_range_and_their_cents(result):
    new = result.rows["label"]
    assert new.sum() == pytest.approx(PAY.sum(), abs=0.05) and (result.rows["weight"] == 1).all()
    assert new.between(PAY.min(), PAY.max()).all() and np.allclose(new, new.round(2), 0, 1e-9)
    assert Ridge().fit(X, new).predict(X) == pytest.approx(result.model.predict(X))
    assert result.changes["mean_after"].to_list() == pytest.approx(list(new.groupby(GROUP).mean()))


@pytest.mark.parametrize("target", ["equal_means", "statistical_parity"])
@pytest.mark.parametrize(
    "model", [PoissonRegressor(alpha=0), HistGradientBoostingRegressor(loss="poisson", **TREES)]
)
def test_a_skewed_count_with_many_zeros_stays_a_count(target, model):
    X, y, group = people(6000, counts=True)
    assert (y == 0).mean() > 0.38
    result = repaired(X, y, sensitive_features=group, model=model, target=target)
    new, gap = result.rows["label"], lead if target == "equal_means" else widest
    assert new.min() == 0 and (new % 1 == 0).all() and abs(new.sum() - y.sum()) <= 1
    before, after = (abs(gap(each.predict(NEW_X))) for each in (result.full_model, result.model))
    assert after < before / 4


@pytest.mark.filterwarnings("ignore:Wild values")
def test_a_few_huge_amounts_do_not_move_the_others():
    y, model = PAY.mask(PAY.index < 3, 1e8), HistGradientBoostingRegressor(loss="absolute_error")
    result = repaired(y=y, model=model.set_params(**TREES))
    assert result.tolerance < 50 and result.rows["label"][:3].to_numpy() == pytest.approx(1e8, 1e-3)
    assert abs(lead(result.model.predict(NEW_X))) < lead(result.full_model.predict(NEW_X)) / 4


def test_where_less_is_better_the_lowest_amounts_are_the_approved_share():
    options = {"target": "statistical_parity", "approval_rate": 0.2, "higher_is_better": False}
    result = repaired(model=HistGradientBoostingRegressor(**TREES), **options)
    prices = result.model.predict(NEW_X)
    assert widest(prices, [0.2]) < 0.04 < widest(prices, [0.8]) and result.threshold is None
    assert result.groups.loc["group: b", "role"] == "reference"


def test_one_amount_for_everybody_is_no_pass():
    assert repaired(model=DummyRegressor(), tolerance=100).verdict == "inconclusive"


def test_the_budget_is_a_share_of_the_variance_explained():
    result = repaired(max_loss=0.05)
    before, after = (each.score(NEW_X, NEW_PAY) for each in (result.full_model, result.model))
    assert 0.01 < 1 - after / before <= 0.05 and result.stop_reason == "max_loss"
    assert repaired(max_loss=0.9).reached


def test_a_model_that_sees_the_group_is_not_taught_to_use_it():
    seen, y = X.assign(a=1 * (GROUP == "a")), PAY + 500 * (GROUP == "a")
    direct = [
        repaired(seen, y, sensitive_features="a", allow_flips=allowed).model.coef_[-1]
        for allowed in (False, True)
    ]
    assert abs(direct[0]) < 60 and direct[1] < -300


def test_a_repair_leaves_what_the_controls_explain_and_the_rows_that_may_not_change():
    editable, y = X.index % 4 > 0, PAY + 1000 * X["age"].add(GROUP == "a")
    seen = X.assign(age=X["age"] + (GROUP == "a"))
    result = repaired(seen, y, control_features="age", editable=editable)
    assert not result.rows["changed"][~editable].any()
    assert result.rows["label"].sum() == pytest.approx(y.sum())
    design = np.c_[GROUP == "a", seen["age"], np.ones(len(X))]
    assert abs(np.linalg.lstsq(design, result.model.predict(seen), rcond=None)[0][0]) < 60
    assert result.measures.loc["raw_gap", "after"] > 600


def test_a_result_is_stored_and_its_policy_edits_other_rows(result, tmp_path):
    result.save(tmp_path / "r.pkl")
    again = Repair.load(tmp_path / "r.pkl")
    assert again.rows.equals(result.rows) and again.summary() == result.summary()
    again.policy.save(tmp_path / "policy.json")
    policy = Policy.load(tmp_path / "policy.json")
    assert policy.apply(X, PAY)["label"].equals(result.rows["label"])
    assert policy.drift(NEW_X, NEW_PAY, sensitive_features=NEW_GROUP) == ()
    assert policy.drift(NEW_X, 1.5 * NEW_PAY) and "within 200" in " ".join(policy.statement)
    model = Ridge().fit(NEW_X, policy.apply(NEW_X, NEW_PAY)["label"])
    assert abs(lead(model.predict(NEW_X))) < 200


def test_the_report_draws_the_groups_before_and_after(result, tmp_path):
    write_report(result, path := tmp_path / "r.html")
    page = path.read_text("utf-8")
    assert 'id="distributions"' in page and "before the repair" in page and "group: a" in page


def test_the_regressor_repairs_each_fold_and_pickles_without_rows():
    model = RepairedRegressor(make_pipeline(StandardScaler(), Ridge()), seed=0)
    params = {"sensitive_features": GROUP}
    fitted = cross_validate(model, X, PAY, cv=2, params=params, return_estimator=True)["estimator"]
    stored = pickle.dumps(fitted[0])
    assert abs(lead(pickle.loads(stored).predict(NEW_X))) < 150 and len(stored) < 20_000


def test_the_transformer_takes_a_regression_dataset():
    from aif360.datasets import RegressionDataset

    data = RegressionDataset(X.assign(a=1.0 * (GROUP == "a"), pay=PAY), "pay", ["a"], [[1]])
    repairer = InfluenceRepairer(model=Ridge(), blind=True, target="equal_means", seed=0)
    edited = pickle.loads(pickle.dumps(repairer.fit(data))).transform(data)
    assert type(edited) is RegressionDataset and (edited.labels != data.labels).any()
    assert edited.labels.sum() == pytest.approx(data.labels.sum())
    before, after = (lead(repairer.predict(data, repaired=k).labels, GROUP) for k in (False, True))
    assert abs(after) < before / 20


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"action": "reweight"}, "cannot serve amounts.*action='relabel'"),
        ({"model": LogisticRegression()}, "predicts classes. Give a regressor"),
        ({"model": LogisticRegression(), "target": "statistical_parity"}, "give a regressor"),
        ({"y": PAY > 2000}, "classes and not amounts. Give a classifier"),
        ({"y": np.where(PAY > 2000, "yes", "no")}, "give a classifier"),
        ({"y": PAY.mask(PAY.index == 7)}, "blank in 1 row"),
        ({"target": "equal_opportunity"}, "target='equal_means'"),
        ({"approval_rate": 0.5}, "there is no approval_rate"),
        ({"favorable": ">=2000"}, "there is no favorable"),
        ({"max_changed": 0.1}, "there is no max_changed"),
        ({"model": None}, "Give a regressor"),
    ],
)
def test_a_mistake_names_the_way_that_was_meant(options, message):
    with pytest.raises(ValueError, match=message):
        repaired(**options)


def test_what_needs_classes_is_refused(result):
    for method in (result.trade_off, result.rules, result.review):
        with pytest.raises(ValueError, match="for repairs of classes"):
            method()
    with pytest.raises(ValueError, match="Use RepairedRegressor"):
        RepairedClassifier(Ridge()).fit(X, PAY, sensitive_features=GROUP)


def pay_audit(y=PAY, groups=GROUP, **options):
    return audit(y=y, sensitive_features=groups, target="equal_means", **options)


def test_a_pay_audit_is_the_regression_with_robust_errors():
    from scipy.stats import t
    from statsmodels.formula.api import wls

    table = X.assign(pay=PAY, g=GROUP, job=np.resize([*"xyz"], len(X)), w=1 + X.index % 3 / 2)[:300]
    controls = table[["area", "skill", "job"]]
    found = pay_audit(
        table.pay, table.g, control_features=controls, privileged="a", sample_weight=table.w
    )
    fit = wls("pay ~ g + area + skill + job", table, weights=table.w).fit(cov_type="HC3")
    reach = t.ppf(0.975, (table.g == "a").sum() - 1) * fit.bse["g[T.b]"]
    own = found.groups.loc["g", "g: b"].filter(like="adjusted")
    assert list(own) == pytest.approx(fit.params["g[T.b]"] + np.array([0, -reach, reach]))
    plain = pay_audit().groups
    assert list(plain["median"]) == pytest.approx(list(PAY.groupby(GROUP).median()))
    assert plain["difference"].min() == pytest.approx(-lead(PAY, GROUP))


def test_a_persons_rows_count_once():
    once, rows = pay_audit(PAY[:400], GROUP[:400]), np.tile(np.arange(400), 4)
    repeated = pay_audit(PAY.to_numpy()[rows], GROUP[rows], subjects=rows)
    assert repeated.measures.to_numpy() == pytest.approx(once.measures.to_numpy(), rel=0.01)


def test_controls_that_tell_the_groups_apart_settle_nothing():
    found = pay_audit(control_features=np.char.add("job ", GROUP), tolerance=1e6)
    assert found.verdict == "inconclusive" and "nobody is alike in both" in found.headline


def test_one_persons_pay_is_never_shown_and_still_counts(tmp_path):
    groups, y = np.where(PAY.index == 5, "Zed", GROUP), PAY.mask(PAY.index == 5, 7777.0)
    found = pay_audit(y, groups, tolerance=1e5)
    write_report(found, tmp_path / "a.html")
    told = found.summary() + json.dumps(found.to_dict(), allow_nan=False)
    told += Path(tmp_path, "a.html").read_text("utf-8").partition("base64")[0]
    assert "Zed" not in told and "7777" not in told and "7,777" not in told
    assert found.verdict == "inconclusive" and found.distance == pytest.approx(lead(y, groups))
    assert pay_audit(y, groups, tolerance=1e5, leave_out="Zed").passed


def test_the_interval_does_not_give_away_a_small_groups_pay():
    groups = np.where(PAY.index < 3, "Zed", "a")
    audits = (pay_audit(PAY.mask(PAY.index < 3, pay), groups) for pay in (7000, 7400))
    told = [each.to_dict()["interval"] for each in audits]
    assert told[0] == told[1] and told[0][0] < 7000 - PAY.mean() < told[0][1]


def test_opposite_gaps_in_two_jobs_do_not_cancel_to_a_pass():
    job = pd.Series(np.resize(["cook", "nurse"], len(X)), name="job")
    fair = 3000 + 500 * X["skill"] + 100 * X["age"]
    options = {"control_features": X[["skill"]].assign(job=job), "tolerance": 200}
    assert pay_audit(fair, **options).passed
    found = pay_audit(fair + (GROUP == "a") * np.where(job == "cook", 400, -420), **options)
    assert found.distance < 50 and found.verdict == "fail"
    assert "in 'job: nurse' the mean for 'group: b' is 4" in found.headline


def test_a_policy_holds_no_extreme_amount_and_sees_another_unit(result, tmp_path):
    result.policy.save(path := tmp_path / "policy.json")
    assert not any(f" {pay}," in path.read_text("utf-8") for pay in (PAY.min(), PAY.max()))
    assert "'pay' are outside" in " ".join(result.policy.drift(X, 12 * PAY))


def test_a_regressor_is_audited_as_it_is_or_out_of_fold():
    model = Ridge().fit(X, PAY)
    found = audit(NEW_X, NEW_PAY, sensitive_features=NEW_GROUP, model=model)
    assert found.verdict == "fail" and found.distance == pytest.approx(widest(model.predict(NEW_X)))
    folds = audit(X, PAY, sensitive_features=GROUP, model=Ridge(), target="equal_means", seed=0)
    assert folds.distance == pytest.approx(lead(model.predict(X), GROUP), rel=0.02)


def test_the_groups_and_the_controls_are_routed_to_the_regressor():
    requests = RepairedRegressor(Ridge()).get_metadata_routing().fit.requests
    assert requests["sensitive_features"] is requests["control_features"] is True


def test_the_search_tells_nothing_of_a_group_of_one(tmp_path):
    group, rich = GROUP.astype(object), X.copy()
    group[11], rich.loc[11, "skill"] = "solo", 4
    result = repaired(rich, sensitive_features=group)
    assert result.history["distance"][0] == pytest.approx(
        repaired(rich).history["distance"][0], rel=0.02
    )

    result.policy.save(tmp_path / "policy.json")
    rule = json.loads((tmp_path / "policy.json").read_text())["rule"]["rule"]["of"]
    coefficients = np.array(rule["contrasts"]["of"]["coefficients"]["of"][0])
    assert coefficients.any(axis=0).tolist() == [True, True, False]


def test_a_policy_states_its_controls():
    result = repaired(control_features="age")
    assert "the same mean amount, given 'age', within" in result.policy.statement[0]


def test_what_is_left_of_a_protected_columns_effect_is_stated():
    sees, pay = X.assign(a=1.0 * (GROUP == "a")), PAY + 500 * (GROUP == "a")
    result = repaired(sees, pay, sensitive_features="a")
    after, before = (f"{abs(model.coef_[-1]):.3g}" for model in (result.model, result.full_model))
    words = " ".join(result.summary().split())
    assert f"by {after} on average; without the repair, by {before}." in words


def test_a_regressor_that_learnt_nothing_is_warned_of():
    with pytest.warns(ModelWarning, match="no better than the mean"):
        repaired(y=np.random.default_rng(0).permutation(PAY))


def test_more_rows_would_settle_a_small_gap_of_trees():
    result = repaired(model=HistGradientBoostingRegressor(**TREES))
    assert result.verdict == "inconclusive" and result.rows_needed > len(X)


def test_drift_is_in_the_amounts_own_unit():
    paid = NEW_PAY + 1000 * (NEW_GROUP == "a")
    findings = repaired().policy.drift(NEW_X, paid, sensitive_features=NEW_GROUP)
    moved = float(findings[0].rpartition(" ")[2].strip(".").replace(",", ""))
    assert "like rows of different groups" in findings[0] and 800 < moved < 1200


def test_an_audit_of_a_named_column_of_amounts_points_to_the_target():
    with pytest.raises(ValueError, match="equal_means"):
        audit(X.assign(pay=PAY), "pay", sensitive_features=GROUP)


@pytest.mark.parametrize("model", [Ridge(), HistGradientBoostingRegressor(**TREES)])
def test_the_r2_of_a_model_that_saw_the_group_is_that_of_the_delivered_one(model):
    def seen(X, pay, group):
        return X.assign(a=1.0 * (group == "a")), pay + 500 * (group == "a")

    result = repaired(*seen(X, PAY, GROUP), sensitive_features="a", model=model)
    true = result.model.score(*seen(NEW_X, NEW_PAY, NEW_GROUP))
    assert result.measures.loc["r2", "after"] == pytest.approx(true, abs=0.03)
    assert result.history["distance"][1] < result.history["distance"][0] / 10
    assert "%" not in plot_search(result).yaxis.get_major_formatter()(100)


def test_a_constant_regressor_stops_a_search_over_cutoffs():
    with pytest.warns(ModelWarning):
        result = repaired(model=DummyRegressor(), target="statistical_parity", cv=2)
    assert result.stop_reason == "constant_model"
