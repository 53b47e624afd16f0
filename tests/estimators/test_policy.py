"""A repair's rule edits other rows, however they come, and can be kept."""

import json
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import MEN, WOMEN, biased_dataset, people
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from aif360_influence import InfluenceRepairer, Policy, RepairedClassifier, repair, write_report
from aif360_influence.exceptions import DataWarning

pytestmark = [
    pytest.mark.filterwarnings("error::aif360_influence.exceptions.DataWarning"),
    pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning"),
]
X, y, GROUP = people(2000)
NEW_X, NEW_Y, NEW_GROUP = people(6000, seed=1)
EDITS = ["label", "weight", "changed"]
AGE = pd.Series(np.arange(2000) % 50 + 18, name="age")


def repaired(X=X, y=y, **options):
    usual = {"sensitive_features": GROUP, "model": LogisticRegression(), "seed": 0}
    return repair(X, y, **usual | options)


@pytest.fixture(scope="module")
def result():
    return repaired(approval_rate=0.5)


@pytest.fixture(scope="module")
def relabelling():
    return repaired(
        y=y.map({True: "repaid", False: "lost"}), favorable="repaid", action="relabel"
    ).policy


def words(labels):
    return labels.map({True: "repaid", False: "lost"})


@pytest.mark.parametrize(
    "options",
    [
        {"action": "remove", "target": "disparate_impact"},
        {"action": "relabel", "target": "equal_opportunity", "approval_rate": 0.4},
        {"target": "equalized_odds"},
        {"approval_rate": (0.2, 0.8)},
        {"sensitive_features": {"sex": GROUP, "age": AGE}, "privileged": {"age": ">=30"}},
        {"sensitive_features": {"sex": GROUP, "old": AGE > 40}, "combine": "each"},
        {"sensitive_features": GROUP.where(AGE < 50), "group_probabilities": "estimate"},
        {"sensitive_features": None, "group_probabilities": pd.get_dummies(GROUP) * 0.8 + 0.1},
        {"X": X.assign(man=GROUP == "m"), "sensitive_features": "man", "allow_flips": True},
        {"X": X.assign(man=GROUP == "m"), "sensitive_features": "man"},
        {"X": X.to_numpy(), "sample_weight": AGE / 10, "editable": AGE > 25},
    ],
    ids=lambda options: "-".join(options),
)
def test_on_the_repairs_own_rows_it_gives_the_repairs_edits(options, tmp_path):
    result = repaired(**options)
    result.policy.save(tmp_path / "policy.json")
    usual = {"X": X, "y": y, "sensitive_features": GROUP}
    given = {
        k: v for k, v in (usual | options).items() if k in (*usual, "sample_weight", "editable")
    }
    edits = Policy.load(tmp_path / "policy.json").apply(**given)
    pd.testing.assert_frame_equal(edits, result.rows[EDITS], check_exact=True)
    assert edits["changed"].any()


def test_a_model_trained_on_other_edited_rows_has_no_gap(result):
    edits, (test, _, group) = result.policy.apply(NEW_X, NEW_Y), people(20_000, seed=2)

    def gap(weights):
        scores = LogisticRegression().fit(NEW_X, NEW_Y, weights).decision_function(test)
        return np.ptp(pd.Series(scores > np.median(scores)).groupby(group).mean().to_numpy())

    assert gap(edits["weight"]) < 0.06 < 0.15 < gap(None)


def test_order_parts_and_the_kind_of_table_make_no_difference(relabelling):
    labels = words(NEW_Y)
    whole, order = relabelling.apply(NEW_X, labels), labels.sample(frac=1, random_state=0).index
    parts = [order[:1], order[:0], order[1:50], order[50:]]
    found = pd.concat(relabelling.apply(NEW_X.loc[rows, ::-1], labels[rows]) for rows in parts)
    pd.testing.assert_frame_equal(found.sort_index(), whole)
    for table in (NEW_X.to_numpy(), pl.from_pandas(NEW_X), NEW_X.assign(outcome=labels)):
        named = "outcome" if table.shape[1] == 5 else labels.to_numpy()
        pd.testing.assert_frame_equal(relabelling.apply(table, named), whole)
    assert not relabelling.apply(NEW_X[:9], labels[:9], sample_weight=[0] * 9)["weight"].any()
    assert (whole["changed"] == (whole["label"] != labels)).all() and whole["changed"].any()


def test_the_new_class_does_not_depend_on_which_rows_come_together():
    grades = words(y).mask(~y & (X["x4"] > 0.5), "late")
    with pytest.warns(DataWarning, match="all count as unfavorable"):
        policy = repaired(y=grades, favorable="repaid", action="relabel").policy
    rows = grades != "lost"
    part = policy.apply(X[rows], grades[rows])
    pd.testing.assert_frame_equal(part, policy.apply(X, grades)[rows])
    assert "lost" in set(part["label"])


def test_a_point_and_a_review_have_their_own_policies(result):
    point = result.at(2)
    pd.testing.assert_frame_equal(point.policy.apply(X, y), point.rows[EDITS])
    assert point.policy.fingerprint != result.policy.fingerprint
    rejected = result.rows["changed"] & (AGE == 20)
    reviewed = result.review(reject=rejected)
    edits = reviewed.policy.apply(X, y)
    pd.testing.assert_frame_equal(edits[~rejected], reviewed.rows[EDITS][~rejected])
    assert not result.at(0).policy.apply(X, y)["changed"].any()
    assert "It changes no row" in str(result.at(0).policy)


def test_a_dask_frame_is_edited_lazily(relabelling):
    table, seen = NEW_X.assign(outcome=words(NEW_Y), group=NEW_GROUP), []
    frame = dd.from_pandas(table, 3)
    watched = frame.map_partitions(lambda part: seen.append(1) or part, meta=frame._meta)
    lazy = relabelling.apply(watched, "outcome", sensitive_features="group")
    assert not seen and lazy.npartitions == 3
    whole = relabelling.apply(NEW_X, table["outcome"])
    pd.testing.assert_frame_equal(lazy.compute(), whole, check_dtype=False)
    assert relabelling.drift(frame, "outcome", sensitive_features="group") == ()
    assert relabelling.drift(
        frame.assign(x1=frame["x1"] + 2), "outcome", sensitive_features="group"
    )
    assert relabelling.drift(frame[frame["x1"] > 9], "outcome", sensitive_features="group") == ()
    with pytest.raises(ValueError, match="lacks the column"):
        relabelling.apply(frame.drop(columns=["x1", "group"]), "outcome")
    with pytest.raises(ValueError, match="Series beside it has no partitions"):
        relabelling.apply(frame, table["outcome"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"X": X.drop(columns="x2")}, r"lacks the column\(s\) 'x2'"),
        ({"X": X.assign(postcode=1)}, r"'postcode', which the repair did not have"),
        ({"X": X.to_numpy()[:, :3]}, "have 3 columns, and the fitted ones had 4"),
        ({"y": words(y).replace("lost", "late")}, "'late', in row .* is not a label"),
        ({"y": words(y).where(X["x1"] < 2)}, r"y is blank in \d+ row"),
        ({"y": None}, "Give y"),
        ({"sensitive_features": {"sex": GROUP, "age": AGE}}, "came from 'group'"),
    ],
)
def test_other_columns_and_labels_are_refused(relabelling, given, message):
    with pytest.raises(ValueError, match=message):
        relabelling.apply(**{"X": X, "y": words(y)} | given)


def test_rows_that_could_not_be_edited_are_asked_for_again():
    with pytest.warns(DataWarning, match="Give editable="):
        repaired(editable=AGE > 25).policy.apply(X, y)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"X": NEW_X.assign(x1=1000 * NEW_X["x1"] + 2000)}, "population stability index"),
        ({"y": NEW_Y & ((NEW_GROUP == "m") | (NEW_X["x4"] > 0))}, "like rows of different"),
        ({"y": NEW_Y & (NEW_X["x2"] > 0.5), "sensitive_features": None}, "gap in labels"),
        (
            {"X": NEW_X.assign(x1=NEW_X["x1"] + 0.4 * np.where(NEW_GROUP == "m", 1, -1))},
            "between the groups",
        ),
        ({"sensitive_features": NEW_GROUP.mask(NEW_X["x4"] > 1, "x")}, "small or absent"),
        ({"X": NEW_X.assign(x3=100 * NEW_X["x3"])}, "values of 'x3' are outside"),
    ],
)
def test_drift_is_named(result, changed, message):
    given = {"X": NEW_X, "y": NEW_Y, "sensitive_features": NEW_GROUP}
    assert result.policy.drift(**given) == ()
    with pytest.warns(DataWarning, match=f"{message}.*a new repair is wise"):
        result.policy.apply(**given | changed)


def test_it_states_what_a_committee_approves_and_so_does_the_report(result, tmp_path):
    policy, text = result.policy, " ".join(str(result.policy).split())
    lost = result.changes.loc[("group: m", True), "share"]
    for part in ("statistical parity", "approves 50.0%", f"-{lost:.1%}", policy.fingerprint):
        assert part in text
    pd.testing.assert_frame_equal(policy.changes, result.changes)
    assert repaired(approval_rate=0.5).policy.fingerprint == policy.fingerprint
    assert pickle.loads(pickle.dumps(result)).policy.fingerprint == policy.fingerprint
    write_report(result, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert policy.fingerprint in page and "approves 50.0%" in page


def test_it_holds_no_ones_row(tmp_path):
    table = X.assign(
        id=[f"person {k}" for k in range(2000)], job=np.where(AGE > 30, "cook", "clerk")
    )
    columns = make_column_transformer((OneHotEncoder(), ["job"]), ("passthrough", list(X)))
    group = GROUP.mask(X.index == 7, "alone")
    options = {"model": make_pipeline(columns, LogisticRegression()), "leave_out": "alone"}
    policy = repaired(table, sensitive_features=group, **options).policy
    policy.save(tmp_path / "policy.json")
    text = (tmp_path / "policy.json").read_text()
    assert "person 1" not in text and "alone" not in text
    # Knots and medians are values of a column, a handful of each.
    assert sum(repr(value) in text for value in X.to_numpy().ravel().tolist()) < 8 * X.shape[1]
    assert policy.apply(table.drop(columns="id"), y).equals(policy.apply(table, y))


def test_a_wrong_or_altered_file_is_refused(result, tmp_path):
    result.policy.save(path := tmp_path / "policy.json")
    text = path.read_text()
    wrong = {
        "a,b\n1,2": "not a policy",
        '{"format": 1}': "not a policy",
        text[:-50]: "cut short",
        text.replace("50.0%", "60.0%"): "changed after it was saved",
        json.dumps(json.loads(text) | {"format": 9}): "format 9.*Upgrade",
    }
    for content, message in wrong.items():
        path.write_text(content)
        with pytest.raises(ValueError, match=f"policy.json.*{message}"):
            Policy.load(path)
    path.write_text(json.dumps(json.loads(text), sort_keys=True), "utf-8-sig")
    assert Policy.load(path).fingerprint == result.policy.fingerprint


def test_the_estimators_keep_their_policy_in_a_pickle():
    classifier = RepairedClassifier(LogisticRegression(), seed=0).fit(
        X, y, sensitive_features=GROUP
    )
    kept = pickle.loads(pickle.dumps(classifier)).policy_
    assert kept.apply(X, y).equals(classifier.result_.rows[EDITS])
    data = biased_dataset(1500)
    repairer = InfluenceRepairer(WOMEN, MEN, model=LogisticRegression(), seed=0).fit(data)
    edits = pickle.loads(pickle.dumps(repairer)).policy_.apply(data)
    np.testing.assert_array_equal(edits["weight"], repairer.transform(data).instance_weights)
    with pytest.raises(ValueError, match="Give it alone"):
        repairer.policy_.apply(data, data.labels)


def test_flips_and_labels_say_why_they_have_none():
    with pytest.raises(ValueError, match=r"label bias.*no rule for other rows"):
        _ = repaired(target="label_bias", privileged="m").policy
    repairer = InfluenceRepairer(target="flips", model=LogisticRegression(), seed=0)
    repairer.fit(biased_dataset(200))
    for each in (repairer, pickle.loads(pickle.dumps(repairer))):
        assert not hasattr(each, "policy_")
        with pytest.raises(ValueError, match="flips picks single rows"):
            _ = each.policy_
