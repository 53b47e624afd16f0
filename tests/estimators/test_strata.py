"""Groups compared within strata, and tables of counts."""

import itertools
import json
import pickle
import runpy

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import TESTS
from pages import words, words_in_plots
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from statsmodels.stats.contingency_tables import StratifiedTable

from aif360_influence import RepairedClassifier, audit, repair, write_report
from aif360_influence._cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")

# Berkeley's graduate admissions of 1973 (Bickel, Hammel and O'Connell, Science 187, 1975).
BERKELEY = pd.DataFrame(
    itertools.product("ABCDEF", ["Male", "Female"], [1, 0]), columns=["dept", "sex", "admitted"]
).assign(
    people=[
        *(512, 313, 89, 19, 353, 207, 17, 8, 120, 205, 202, 391),
        *(138, 279, 131, 244, 53, 138, 94, 299, 22, 351, 24, 317),
    ]
)
APPLICANTS = BERKELEY.loc[BERKELEY.index.repeat(BERKELEY["people"])].reset_index(drop=True)


def admissions(table, **options):
    columns = {"decisions": table["admitted"], "sensitive_features": table["sex"]}
    return audit(**(columns | {"control_features": table["dept"]} | options))


def hiring(*cells):
    """Each cell is a job, a sex, and how many were hired of how many."""
    rows = [(job, sex, k < hired) for job, sex, hired, size in cells for k in range(size)]
    return pd.DataFrame(rows, columns=["dept", "sex", "admitted"])


def test_one_command_gives_berkeleys_figures(tmp_path, capsys):
    BERKELEY.to_csv(path := tmp_path / "berkeley.csv", index=False)
    given = "--decisions admitted --protected sex --control dept --counts people --tolerance 0.05"
    assert main(["audit", str(path), *given.split(), "--json", str(tmp_path / "a.json")]) == 3
    said = " ".join(capsys.readouterr().out.split())
    for line in ("(pooled)", "1,835 30.4% 44.5%"), ("(adjusted)", "1,835 33.4% 31.6%"):
        assert " sex: Female ".join(line) in said
    assert "in 'dept: A'" in said and "82.4% for 'sex: Female', and 62.1%" in said
    assert "The two disagree: within strata the other group leads" in said
    document = json.loads((tmp_path / "a.json").read_text())
    assert (document["format"], document["record"]["rows"]) == (1, 4526)
    assert len(document["tables"]["strata"]) == 8


def test_the_adjusted_gap_is_that_of_statsmodels():
    found = admissions(APPLICANTS)
    ours = found.strata.loc["approval rate", "(adjusted)", "sex: Female"]
    # With an effect for each stratum, least squares has Mantel and Haenszel's weights.
    fit = smf.ols("admitted ~ I(1 * (sex == 'Female')) + dept", APPLICANTS).fit(cov_type="HC2")
    assert ours["difference"] == pytest.approx(fit.params.iloc[-1]) == found.distance
    ends = ours[["difference_low", "difference_high"]].tolist()
    assert ends == pytest.approx(fit.conf_int().iloc[-1].tolist(), abs=0.001)
    tables = BERKELEY["people"].to_numpy().reshape(6, 2, 2)[:, ::-1]
    assert ours["ratio"] == pytest.approx(StratifiedTable(list(tables)).riskratio_pooled)


def test_two_unfair_jobs_that_pool_to_a_pass_fail_and_one_is_named():
    table = hiring(*((j, s, 1200 - 400 * (j == s), 2000) for j in "fm" for s in "fm"))
    assert admissions(table, control_features=None, tolerance=0.05).passed
    found = admissions(table, tolerance=0.05)
    assert (found.verdict, found.distance, found.rows_needed) == ("fail", pytest.approx(0), None)
    assert "one stratum is plainly over the tolerance of 5.0%: in 'dept: " in found.headline


def test_a_stratum_of_one_group_is_counted_and_stated():
    table = hiring(("a", "f", 50, 100), ("a", "m", 50, 100), ("b", "m", 0, 50))
    found = admissions(table)
    assert (found.distance, found.coverage) == (0, 0.8)
    assert (
        "1 of the 2 strata, with 50 row(s), hold just one group by sex"
        in found.summary().replace("\n", " ")
    )
    apart = admissions(table, control_features=table["sex"].rename("dept"))
    assert (apart.verdict, np.isnan(apart.distance)) == ("inconclusive", True)


def test_strata_that_decide_everything_are_not_certain():
    table = hiring(*((job, sex, 2 * (job % 2), 2) for job in range(6) for sex in "fm"))
    assert admissions(table, tolerance=0.1).verdict == "inconclusive"


def test_a_subject_in_several_strata_counts_once():
    once = admissions(APPLICANTS, control_features=np.zeros(4526))
    years = APPLICANTS.iloc[np.tile(np.arange(4526), 3)].reset_index()
    again = admissions(years, control_features=years.index // 4526, subjects=years["index"])
    assert again.to_dict()["interval"] == pytest.approx(once.to_dict()["interval"], abs=1e-4)


@pytest.mark.parametrize(
    "values",
    [
        [1999, 2000, 2010],
        ["9", "10", "11"],
        ["31/12/2019", "01/02/2020", "15/01/2021"],
        ["Dec 2019", "Apr 2020", "Aug 2020"],
        ["grade 2", "grade 10", "head"],
        list(pd.to_datetime(["2019-12-31", "2020-02-01", "2021-01-15"])),
        list(pd.IntervalIndex.from_breaks([-20, -5, 8, 100])),
    ],
)
def test_strata_are_in_order_of_time_or_size(values):
    table = hiring(*((k, sex, 5 * k, 20) for k in (2, 0, 1) for sex in "fm"))
    found = admissions(table, control_features=pd.Series(values)[table["dept"]].array)
    assert found.strata["rate"].tolist()[2:] == [0, 0.25, 0.5]


def test_the_page_plots_the_strata_of_several_columns(tmp_path):
    table = APPLICANTS.assign(year=np.where(APPLICANTS.index % 2, "<b>", None))
    found = admissions(table, control_features=table[["year", "dept"]])
    write_report(pickle.loads(pickle.dumps(found)), path := tmp_path / "audit.html")
    page = path.read_text(encoding="utf-8")
    assert "(adjusted) approval rate sex: Female 1,835 rows 33.4%" in words(page, "strata")
    assert "year: <b>, dept: A year: <b>, dept: B" in " ".join(words_in_plots(page)[0].split())
    assert "year: (blank), dept: F" in words(page, "strata")


@pytest.mark.parametrize("control", [None, "job"])
def test_counts_give_all_that_the_expanded_table_gives(control):
    rng = np.random.default_rng(0)
    cells = itertools.product("fm", "xyz", "ab", range(8), [0, 1])
    table = pd.DataFrame(cells, columns=["sex", "race", "job", "score", "y"])
    table = table.assign(n=rng.integers(0, 30, len(table)), w=rng.uniform(1, 2, len(table)))
    table["n"] += table["y"] * table["score"] * 5
    table["score"] = table["score"].where(table["score"] > 0)
    options = {"sensitive_features": ["sex", "race"], "control_features": control, "y": "y"}
    options |= {"scores": "score", "approval_rate": 0.5, "sample_weight": "w"}
    summed = audit(table, counts="n", **options)
    whole = audit(table.loc[table.index.repeat(table["n"])], subjects=False, **options)
    assert summed.summary() == whole.summary()
    for name in ("measures", "groups", "cutoffs", "calibration", *["strata"] * bool(control)):
        pd.testing.assert_frame_equal(getattr(summed, name), getattr(whole, name))


def test_counts_that_are_given_as_weights_are_pointed_out():
    found = admissions(BERKELEY, control_features=None, sample_weight=BERKELEY["people"])
    assert "sum to 4,526, but intervals count rows" in found.cautions[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control_features": np.linspace(0, 1, 4526)}, r"4,526 different values.*pd\.qcut"),
        ({"control_features": pd.date_range("2020", periods=4526)}, "the year or the month"),
        ({"counts": np.full(4526, 1.5)}, "counts holds 1.5"),
        ({"counts": np.ones(4526), "subjects": np.arange(4526) // 2}, "has no subject"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        admissions(APPLICANTS, **options)


def loans(rows, seed, bias):
    """Women more often ask for the product that is seldom granted. ``bias`` is within products."""
    rng = np.random.default_rng(seed)
    woman = rng.random(rows) < 0.5
    product = 1 * (rng.random(rows) < np.where(woman, 0.75, 0.25))
    X = pd.DataFrame({"product": product, "merit": rng.normal(size=rows)})
    X["proxy"] = rng.normal(size=rows) + 2 * woman * (bias > 0)
    y = rng.random(rows) < expit(1 - 2 * product + 1.5 * X["merit"] - bias * woman)
    return {"X": X, "y": y, "sensitive_features": woman}


@pytest.mark.parametrize("bias", [0, 1.5])
def test_a_repair_closes_the_adjusted_gap_and_leaves_what_the_control_explains(bias):
    options = {"model": LogisticRegression(), "approval_rate": 0.5, "seed": 0}
    result = repair(**loans(20_000, 0, bias), control_features="product", **options)
    found = result.validate(**loans(200_000, 1, bias))
    before, after = found.measures.loc["statistical_parity", ["before", "after"]]
    assert (before > 0.1) == (bias > 0) and after < 0.015
    assert abs(found.strata["difference"].iloc[0]) > 0.15
    assert "With the strata pooled" in result.headline and len(result.strata) == 4


def test_a_validation_needs_the_repairs_controls():
    given, job = loans(2000, 0, 1.5), np.arange(2000) % 3
    model = RepairedClassifier(LogisticRegression(), seed=0).fit(**given, control_features=job)
    other = loans(2000, 1, 1.5)
    with pytest.raises(ValueError, match="compared groups within 'stratum'"):
        model.result_.validate(**other)
    with pytest.raises(ValueError, match="and not 'product'"):
        model.result_.validate(**other, control_features="product")
    assert model.result_.validate(**other, control_features=job, counts=job + 1).rows == 3999


def test_verdicts_within_strata_are_seldom_wrong():
    script = runpy.run_path(str(TESTS.parent / "examples" / "strata_simulation.py"))
    simulate, populations = script["simulate"], script["POPULATIONS"]
    cases = itertools.product(populations.values(), script["STRATA"])
    found = pd.DataFrame(simulate(each, strata, 20_000, 4) for each, strata in cases)
    assert found[["false pass", "false failure"]].mean().max() <= 5
    assert found["covered"].mean() >= 90 and found["pass"][:3].min() == 100


def test_strata_that_part_the_groups_ask_for_other_controls():
    sex = np.repeat(["f", "m"], 50)
    found = audit(decisions=np.arange(100) % 2, sensitive_features=sex, control_features=sex)
    assert found.verdict == "inconclusive" and "give other controls" in found.headline
