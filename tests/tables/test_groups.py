"""Groups as they are really known: several at once, left out, guessed, or partly blank."""

import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import biased_dataset, people
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from aif360_influence import audit, repair
from aif360_influence._aif360.reading import read_dataset
from aif360_influence._tables.reading import read_like, read_problem

pytestmark = pytest.mark.filterwarnings("error::aif360_influence.exceptions.DataWarning")
RACES = ["black", "other", "white"]


def read(outcomes=None, **options):
    given = options.get("sensitive_features", options.get("group_probabilities"))
    outcomes = np.zeros(len(given)) if outcomes is None else outcomes
    return read_problem(
        options.pop("X", None), options.pop("y", None), outcomes=outcomes, **options
    )


def rates(groups, decisions, among=1):
    weights = groups.weights.toarray() * np.reshape(among, (-1, 1))
    return decisions @ weights / weights.sum(axis=0)


def guessed(rows=40_000, seed=0):
    """True races, calibrated probabilities of them, labels and decisions."""
    rng = np.random.default_rng(seed)
    shares = np.array([0.25, 0.15, 0.6])
    race = rng.choice(3, rows, p=shares)
    signs = 1.5 * np.eye(3)[race] + rng.normal(size=(rows, 3))
    table = pd.DataFrame(softmax(np.log(shares) + 1.5 * signs, axis=1), columns=RACES)
    y = rng.random(rows) < np.array([0.4, 0.5, 0.7])[race]
    decisions = rng.random(rows) < np.array([0.1, 0.3, 0.4])[race] + 0.4 * y
    return race, table, y, decisions


def true_rates(race, decisions, among=True):
    return [decisions[(race == each) & among].mean() for each in range(race.max() + 1)]


TWO = pd.DataFrame({"sex": ["f", "m", None, "m"] * 10, "race": ["a", "b", "a", None, "c"] * 8})


def test_a_row_that_is_blank_in_one_attribute_counts_in_the_other():
    each = read(sensitive_features=TWO, combine="each", privileged={"sex": "m"}).groups
    assert dict(zip(each.names, each.weights.sum(axis=0), strict=True)) == {
        **{"sex: f": 10, "sex: m": 20, "race: a": 16, "race: b": 8, "race: c": 8}
    }
    assert {name: rows.sum() for name, rows in each.blank.items()} == {"sex": 10, "race": 8}
    crossed = read(sensitive_features=TWO, privileged={"sex": "m"}).groups
    assert crossed.blank["sex and race"].sum() == 16
    assert crossed.privileged.tolist() == [False] * 3 + [True] * 3
    assert (each.beside.names, crossed.beside.names) == (crossed.names, each.names)


def test_two_intersections_never_get_one_name():
    table = pd.DataFrame({"a": ["x, b: y", "x"] * 2, "b": ["z", "y, b: z"] * 2})
    assert len(set(read(sensitive_features=table).groups.names)) == 2
    assert len(set(read(sensitive_features=table, combine="each").groups.combinations)) == 2


@pytest.mark.parametrize(
    ("leave_out", "left"),
    [
        ("C", ["sex: f, race: c", "sex: m, race: c"]),
        ({"race": ["c"]}, ["sex: f, race: c", "sex: m, race: c"]),
        (["sex: f, race: b"], ["sex: f, race: b"]),
    ],
)
def test_a_group_that_is_left_out_keeps_its_rows(leave_out, left):
    groups = read(sensitive_features=TWO, leave_out=leave_out).groups
    assert np.array(groups.names)[~groups.compared].tolist() == left
    assert groups.weights.sum(axis=0).all()


def test_probabilities_give_the_true_rates_also_within_a_label():
    race, table, y, decisions = guessed()
    groups = read(group_probabilities=table).groups
    assert rates(groups, decisions) == pytest.approx(true_rates(race, decisions), abs=0.02)
    assert rates(groups, decisions, y) == pytest.approx(true_rates(race, decisions, y), abs=0.03)
    assert np.ptp(rates(groups.usual(), decisions)) < 0.7 * np.ptp(true_rates(race, decisions))
    assert groups.guess.unchecked and (groups.codes == -1).all()


@pytest.mark.parametrize(
    "written",
    [
        lambda table: table.round(2),
        lambda table: (100 * table).round(),
        lambda table: (100 * table).round(1).astype(str) + "%",
        lambda table: table.iloc[:, ::-1].assign(nobody=0.0),
        lambda table: table.mask(table < 0.001),
    ],
)
def test_probabilities_may_be_written_as_tools_write_them(written):
    _, table, _, decisions = guessed(3000)
    table.iloc[:100] = np.nan
    exact = read(group_probabilities=table).groups
    groups = read(group_probabilities=written(table).mask(table.isna().all(axis=1))).groups
    assert groups.names == exact.names and groups.blank["group"].sum() == 100
    assert rates(groups, decisions) == pytest.approx(rates(exact, decisions), abs=0.002)


def test_recorded_groups_correct_probabilities_that_are_too_sure():
    race, table, _, decisions = guessed(20_000)
    sure = (table**3).div((table**3).sum(axis=1), axis=0).add_prefix("pr_")
    recorded = pd.Series(np.take(RACES, race), name="race").str.title().where(table.index % 4 == 0)
    truth = true_rates(race, decisions)
    assert abs(rates(read(group_probabilities=sure).groups, decisions) - truth).max() > 0.04
    groups = read(decisions, sensitive_features=recorded, group_probabilities=sure).groups
    assert rates(groups, decisions) == pytest.approx(truth, abs=0.025)
    assert groups.names[0] == "race: Black" and not groups.guess.unchecked
    assert "correct the probabilities" in groups.guess.supposes


def test_probabilities_of_race_can_stand_beside_a_recorded_sex():
    race, table, _, decisions = guessed(20_000)
    sex = pd.Series(np.resize(["f", "m", "other"], len(race)), name="sex")
    options = {"sensitive_features": sex, "group_probabilities": table}
    groups = read(**options, combine="each", privileged={"group": "white"}).groups
    truth = [*true_rates(np.arange(len(race)) % 3, decisions), *true_rates(race, decisions)]
    assert rates(groups, decisions) == pytest.approx(truth, abs=0.025)
    assert np.array(groups.names)[groups.privileged].tolist() == ["group: white"]
    with pytest.raises(ValueError, match="combine='each'"):
        read(**options)


def test_blank_groups_are_estimated_although_the_better_placed_answer_more_often():
    X, y, group = people(12_000)
    merit = 1.5 * X.iloc[:, 0] + X.iloc[:, 1]
    decisions = (merit > 0.5).to_numpy()
    answered = np.random.default_rng(0).random(len(y)) < 0.1 + 0.7 * expit(3 * merit - 6)
    options = {"sensitive_features": pd.Series(group).where(answered), "X": X, "y": y}
    groups = read(decisions, **options, group_probabilities="estimate").groups
    truth = true_rates(1 * np.asarray(group == "m"), decisions)
    assert rates(groups, decisions) == pytest.approx(truth, abs=0.03)
    assert abs(rates(groups.usual(), decisions) - truth).max() > 0.15
    assert ((groups.codes >= 0) == answered).all() and not any(map(np.any, groups.blank.values()))


FLAT = pd.DataFrame({"a": [0.3] * 40, "b": 0.7})
VARIED = pd.DataFrame({"a": [0.1, 0.8] * 20, "b": [0.9, 0.2] * 20})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_probabilities": FLAT}, "no information that tells 'group: .' from"),
        ({"group_probabilities": VARIED - 0.15}, "is -0.05 for 'a' in row 0"),
        ({"group_probabilities": VARIED * 0.9}, "sums to 0.9 in row 0, and not to 1"),
        ({"group_probabilities": VARIED["a"]}, "a column for each group"),
        ({"group_probabilities": VARIED.assign(b="high")}, "holds text in 'b'"),
        ({"group_probabilities": VARIED, "sensitive_features": TWO["race"]}, "holds 'c', which"),
        ({"group_probabilities": "estimate", "sensitive_features": TWO}, "Only 24 rows"),
        ({"group_probabilities": "guess", "sensitive_features": TWO}, "Choose from 'estimate'"),
        ({"sensitive_features": TWO, "combine": "all"}, "Choose from 'intersections', 'each'"),
        ({"sensitive_features": TWO, "leave_out": "d"}, "names 'd', which is no group"),
        ({"sensitive_features": TWO["sex"], "leave_out": "f"}, "nothing to compare"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        read(**options)


def test_other_rows_are_cut_and_marked_as_the_first_were():
    X, y, _ = people(400)
    columns = pd.DataFrame({"age": 18 + np.arange(400) % 60, "area": np.resize([*"abcdefg"], 400)})
    options = {"privileged": {"age": lambda age: age >= 25}, "leave_out": "c", "combine": "each"}
    problem = read_problem(X, y, sensitive_features=columns, **options)
    rows = np.flatnonzero((columns["age"] > 20) & (columns["area"] != "a"))
    other = read_like(
        problem, X.iloc[rows], np.asarray(y)[rows], sensitive_features=columns.iloc[rows]
    )
    names = np.array(other.groups.names)
    assert names[other.groups.privileged].tolist() == ["age: 25 to 77"]
    assert names[~other.groups.compared].tolist() == ["area: c"]
    expected = np.array(problem.groups.names)[problem.groups.known[rows]]
    assert (names[other.groups.known] == expected).all()


def test_a_dataset_takes_each_attribute_and_probabilities():
    data = biased_dataset()
    each = read_dataset(data, twins=False, combine="each").groups
    assert each.names == ("sex: 0", "sex: 1") and each.privileged.tolist() == [False, True]
    table = np.eye(2)[data.protected_attributes[:, 0].astype(int)] * 0.8 + 0.1
    assert read_dataset(data, twins=False, group_probabilities=table).groups.guess.unchecked


@pytest.mark.parametrize("with_original", [True, False])
def test_a_model_that_decides_by_a_copy_of_the_protected_column_flips(with_original):
    X, y, group = people(400)
    sex = pd.Series(1 * np.asarray(group == "m"), name="sex")
    X.insert(0, "code", 7 - 3 * sex)
    X = X.assign(sex=sex) if with_original else X
    options = {"model": lambda rows: rows["code"] < 5, "fitted": True, "target": "flips", "seed": 0}
    with warnings.catch_warnings(action="ignore"):
        found = audit(X, y, sensitive_features=sex, **options)
    assert found.distance == 1 and found.verdict == "fail"


@pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")
def test_no_guess_is_written_out_for_a_person(tmp_path):
    X, y, group = people(600)
    recorded = pd.Series(group).where(np.arange(600) % 2 == 0)
    options = {"group_probabilities": "estimate", "model": LogisticRegression(), "seed": 0}
    result = repair(X, y, sensitive_features=recorded, action="relabel", **options)
    result.write_sheet(tmp_path / "sheet.csv")
    sheet = pd.read_csv(tmp_path / "sheet.csv")
    named = sheet["group"].isin(["group: f", "group: m"])
    assert named.tolist() == (sheet["row"] % 2 == 0).tolist() and 0 < named.mean() < 1
