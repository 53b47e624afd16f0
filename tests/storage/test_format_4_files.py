"""What release 0.4.0 stored still opens. Never regenerate these files: users have the like."""

import json

import pandas as pd
import pytest
from helpers import TESTS

from aif360_influence import Policy, Repair

FOLDER = TESTS / "fixtures" / "format-4"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
TABLE = pd.read_csv(
    TESTS / "fixtures" / "format-3" / "loans.csv", index_col="id", float_precision="round_trip"
)
X = TABLE[["income", "area"]]
PAY = (40 + 5 * TABLE["income"] + 8 * TABLE["area"] + TABLE["person"] % 7).round(2)


def assert_edits(rows, name):
    for column, values in EXPECTED[name]["rows"].items():
        assert rows[column].tolist() == pytest.approx(values)
    assert rows["changed"].any() and rows.index.equals(TABLE.index)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_repair_has_its_edits_model_and_measures(name):
    result, expected = Repair.load(FOLDER / f"{name}.pkl"), EXPECTED[name]
    assert_edits(result.rows, name)
    assert result.model.predict(X[:40]).tolist() == pytest.approx(expected["predictions"])
    after = result.measures["after"][list(expected["after"])]
    assert after.to_dict() == pytest.approx(expected["after"])
    assert result.verdict == expected["verdict"] and result.summary()
    assert [each.verdict for each in result.validations] == expected["validations"]


@pytest.mark.parametrize("name", ["rate", "range", "amounts"])
def test_a_policy_edits_as_it_did(name):
    policy, y = (
        Policy.load(FOLDER / f"{name}-policy.json"),
        PAY if name == "amounts" else TABLE["deny"],
    )
    assert policy.fingerprint == EXPECTED[name]["fingerprint"] in policy.summary()
    assert policy.drift(X, y, sensitive_features=TABLE["sex"]) == ()
    for each in (policy, Repair.load(FOLDER / f"{name}.pkl").policy):
        assert_edits(each.apply(X, y), name)
