"""Each input is used or refused, and is lined up in the same way whatever holds it."""

import numpy as np
import pandas as pd
import pytest
from aif360.datasets import BinaryLabelDataset
from aif360.metrics import ClassificationMetric
from sklearn.linear_model import LogisticRegression

from aif360_influence import InfluenceRepairer, audit, repair
from aif360_influence._aif360.reading import read_dataset

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")
NAMES = [f"p{k}" for k in range(400)]
SEX = pd.Series(np.repeat(["f", "m"], 200), NAMES, name="sex")
TOWN = pd.Series("a", NAMES, name="town").mask(np.arange(400) % 2 == 0, "b")
HIRED = (np.arange(400) % 10 < np.where(SEX == "m", 6, 2)).tolist()


@pytest.mark.parametrize("holder", [dict, lambda columns: list(columns.values())])
def test_series_are_matched_by_label_inside_a_dict_or_a_list(holder):
    columns = {"town": TOWN, "sex": SEX.sample(frac=1, random_state=0)}
    found = audit(decisions=HIRED, sensitive_features=holder(columns), combine="each")
    assert found.distance == pytest.approx(0.4)
    columns["sex"] = columns["sex"].reset_index(drop=True)
    with pytest.raises(ValueError, match="index of sensitive_features disagrees"):
        audit(decisions=HIRED, sensitive_features=holder(columns))


def test_series_beside_an_array_are_matched_with_each_other():
    hired = pd.Series(HIRED, NAMES).sample(frac=1, random_state=0)
    found = audit(np.zeros((400, 1)), decisions=hired, sensitive_features=SEX, subjects=False)
    assert found.distance == pytest.approx(0.4)


def test_a_favourable_label_needs_labels():
    with pytest.raises(ValueError, match="favorable names a label"):
        audit(scores=np.arange(400), threshold=9, sensitive_features=SEX, favorable="no")


def test_a_threshold_cuts_a_label_with_many_values():
    rng = np.random.default_rng(0)
    X, group = rng.normal(size=(1200, 2)), rng.integers(2, size=1200)
    X[:, 1] += group
    score = (600 + 40 * X.sum(axis=1) + rng.normal(0, 30, 1200)).round()
    options = {"sensitive_features": group, "model": LogisticRegression(), "seed": 0}
    result = repair(X, score, favorable=">=600", action="relabel", **options)
    cut = repair(X, 1 * (score >= 600), action="relabel", **options)
    assert result.rows.equals(cut.rows) and result.rows["changed"].any()
    later = [result.validate(-X, y, sensitive_features=group) for y in (score, score >= 600)]
    expected = cut.validate(-X, score >= 600, sensitive_features=group)
    assert all(each.measures.equals(expected.measures) for each in later)


@pytest.mark.parametrize("placeholder", [[1 / 3] * 3, [-1] * 3, [99] * 3, [0.62, 0.13, 0.25]])
def test_a_placeholder_among_probabilities_is_counted_and_is_no_evidence(placeholder):
    table = pd.DataFrame(np.random.default_rng(0).dirichlet([0.3] * 3, 400), columns=[*"abc"])
    table.iloc[:80] = np.nan
    blank = audit(decisions=HIRED, group_probabilities=table)
    table.iloc[:80] = placeholder
    found = audit(decisions=HIRED, group_probabilities=table)
    assert found.measures.equals(blank.measures)
    assert "80 row(s) are a placeholder" in " ".join(found.summary().split())


def test_subjects_that_were_inferred_are_stated():
    sex = SEX.set_axis(np.arange(400) // 10)
    inferred = audit(decisions=HIRED, sensitive_features=sex)
    assert "count 40 people in 400 rows" in " ".join(inferred.summary().split())
    given = audit(decisions=HIRED, sensitive_features=sex, subjects=sex.index)
    assert "people" not in given.summary()


def races(rows):
    """Race 1 is ahead of the privileged race 0, and race 2 as far behind."""
    rng = np.random.default_rng(0)
    race, skill = rng.integers(3, size=rows), rng.normal(size=rows)
    frame = pd.DataFrame({"race": race, "sex": rng.integers(2, size=rows), "skill": skill})
    frame["area"] = np.array([0, 1, -1])[race] + rng.normal(0, 0.5, rows)
    frame["y"] = 2 * skill + frame["area"] + rng.logistic(size=rows) > 0
    return BinaryLabelDataset(
        df=frame, label_names=["y"], protected_attribute_names=["race", "sex"]
    )


def test_each_listed_group_is_bounded_by_itself():
    train, test = races(12_000).split([0.5])
    listed, privileged = [{"race": 1}, {"race": 2}], [{"race": 0}]
    options = {"model": LogisticRegression(), "blind": True, "approval_rate": 0.5, "seed": 0}
    repairer = InfluenceRepairer(listed, privileged, **options).fit(train)
    for group in listed:
        before, after = (
            ClassificationMetric(test, repairer.predict(test, repaired=each), [group], privileged)
            for each in (False, True)
        )
        assert abs(before.mean_difference()) > 0.12 and abs(after.mean_difference()) < 0.05


def test_listed_groups_that_overlap_are_split_into_their_parts():
    listed, privileged = [{"race": 1}, {"sex": 0}], [{"race": 0, "sex": 1}]
    groups = read_dataset(races(300), listed, privileged, twins=False).groups
    assert groups.names == (
        *("race: 1 and sex: 0", "race: 1, but not sex: 0", "sex: 0, but not race: 1"),
        "race: 0 and sex: 1",
    )
    assert groups.privileged.tolist() == [False, False, False, True]


def test_a_series_beside_a_shuffled_dataset_is_matched_by_instance_name():
    data = races(400)
    data.instance_names = NAMES
    shuffled = data.subset(order := np.random.default_rng(0).permutation(400))
    editable = read_dataset(shuffled, twins=False, editable=SEX == "f").editable
    assert editable.tolist() == (order < 200).tolist()
