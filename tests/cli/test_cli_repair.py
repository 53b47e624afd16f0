"""The commands ``repair`` and ``audit`` give what the library gives, in the user's own file."""

import hashlib
import json
import pickle
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import run_python
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from aif360_influence import Repair, repair, write_report
from aif360_influence._actions import ACTIONS
from aif360_influence._cli import options
from aif360_influence._cli.main import main
from aif360_influence._cli.models import model_named
from aif360_influence._targets import TARGETS

ROLES = "--label deny --favorable no --protected sex --ignore id -q"
BLIND = f"{ROLES} --blind --model logistic"
FEATURES = ["income", "debt", "job"]

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")


def applicants(rows=600):
    """Women are denied more often, and their job gives them away."""
    rng = np.random.default_rng(5)
    male, income = rng.random(rows) < 0.55, rng.normal(50, 12, rows).round(1)
    approved = (income - 50) / 6 + 2 * male - 1 + rng.logistic(size=rows) > 0
    columns = {
        "id": [f"L-{k:04}" for k in range(rows)],
        "sex": np.where(male, "male", "female"),
        "income": income,
        "debt": rng.integers(100, 900, rows),
        "job": np.where(rng.random(rows) < 0.15 + 0.7 * male, "cook", "nurse"),
        "deny": np.where(approved, "no", "yes"),
    }
    return pd.DataFrame(columns)


TABLE = applicants()
UNPREPARED = LogisticRegression()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    TABLE.to_csv("in.csv", index=False)


def run(command):
    return main(shlex.split(command))


def audited(capsys, options, status=0):
    capsys.readouterr()
    assert run(f"audit in.csv {options} --json") == status
    return json.loads(capsys.readouterr().out)


def gap(decisions, groups):
    return np.ptp(pd.Series(decisions == "no").groupby(groups).mean())


def in_python(action):
    X, model = TABLE[FEATURES], model_named("logistic").for_table(TABLE[FEATURES])
    roles = {"sensitive_features": TABLE["sex"], "favorable": "no"}
    return repair(X, TABLE["deny"], model=model, action=action, seed=0, **roles).rows


def test_the_choices_are_the_librarys():
    assert set(options.TARGETS) == set(TARGETS)
    assert set(options.ACTIONS) == set(ACTIONS)


@pytest.mark.parametrize(
    ("action", "suffix"), [("remove", "xlsx"), ("relabel", "csv"), ("reweight", "parquet")]
)
def test_the_file_gets_the_edits_that_the_library_makes(action, suffix, capsys):
    kind = {"xlsx": "excel"}.get(suffix, suffix)
    getattr(TABLE, f"to_{kind}")(f"in.{suffix}", index=False)
    assert run(f"repair in.{suffix} {BLIND} --action {action} -o out.{suffix}") == 0
    rows = in_python(action)
    assert rows["changed"].sum() > 10
    expected = {
        "remove": TABLE[~rows["changed"]].reset_index(drop=True),
        "relabel": TABLE.assign(deny=rows["label"]),
        "reweight": TABLE.assign(weight=rows["weight"]),
    }
    pd.testing.assert_frame_equal(getattr(pd, f"read_{kind}")(f"out.{suffix}"), expected[action])
    printed = capsys.readouterr().out
    assert re.search(r"Widest gap in approval rates .*%.*\n(.*\n)*Accuracy .*%", printed)


def test_what_is_saved_serves_without_the_command(capsys):
    Path("in.csv").write_text(Path("in.csv").read_text() + "L-9,male,1,1,cook,\n")
    files = "--save r.pkl --save-model m.pkl -o out.csv --report r.html"
    assert run(f"repair in.csv {BLIND} {files}") == 0
    assert b"aif360_influence" not in Path("m.pkl").read_bytes()
    assert Path("out.csv").read_text().endswith("L-9,male,1,1,cook,,1.0\n")
    model, result = pickle.loads(Path("m.pkl").read_bytes()), Repair.load("r.pkl")
    digest = hashlib.sha256(Path("in.csv").read_bytes()).hexdigest()
    assert result.record["file"]["sha256"] == digest
    assert digest in Path("r.html").read_text("utf-8")
    before, after = (gap(m.predict(TABLE), TABLE["sex"]) for m in (result.full_model, model))
    assert after < before / 3

    TABLE.iloc[:, ::-1].assign(extra="x").to_csv("in.csv", index=False)
    assert audited(capsys, f"{ROLES} --fitted m.pkl")["distance"] == pytest.approx(after)


def test_a_report_holds_cells_only_on_request():
    for option, has_cells in ("", False), ("--cells", True):
        assert run(f"repair in.csv {BLIND} --action remove --report r.html {option}") == 0
        assert bool(re.search(r"L-\d{4}", Path("r.html").read_text("utf-8"))) == has_cells


def test_a_threshold_relabels_to_the_nearest_value_across_it(capsys):
    grades = np.where(TABLE["deny"] == "no", 12, 8) + TABLE.index % 4
    TABLE.drop(columns="deny").assign(grade=grades).to_csv("in.csv", index=False)
    roles = BLIND.replace("deny --favorable no", "grade --favorable '>=12'")
    assert run(f"repair in.csv {roles} --action relabel -o out.csv") == 0
    after = pd.read_csv("out.csv")["grade"]
    changed = after != grades
    assert set(after[changed]) == {11, 12}
    assert ((after >= 12) != (grades >= 12)).equals(changed)
    assert re.search(
        r"female / not grade >=12: \d.*\n.*female / grade >=12", capsys.readouterr().out
    )


def test_the_aim_reaches_the_library_and_the_model_is_blind_unless_asked():
    command = f"repair in.csv {ROLES} --model logistic --save r.pkl"
    assert run(f"{command} --approval-rate 0.7 --max-loss 0.05 --save-model m.pkl") == 0
    result = Repair.load("r.pkl")
    assert result.record["settings"]["max_loss"] == 0.05 and "flips" not in result.measures.index
    assert run(f"{command} --no-blind --allow-flips --approval-rate 0.3..0.7") == 0
    result = Repair.load("r.pkl")
    settings = result.record["settings"]
    assert settings["allow_flips"] and list(settings["approval_rate"]) == [0.3, 0.7]
    assert "flips" in result.measures.index


def test_another_file_gives_the_verdict_and_the_status(capsys):
    later = applicants(3000).drop(columns="id")
    later.to_parquet("later.parquet")
    command = f"repair in.csv {BLIND} --validate later.parquet --save r.pkl"
    assert run(f"{command} --tolerance 0.3") == 0
    assert "On later.parquet:\nPass" in capsys.readouterr().out
    assert run(f"{command} --max-changed 0.001") == 3
    result = Repair.load("r.pkl")
    found = result.validations[0].measures.loc["statistical_parity", "after"]
    assert found == pytest.approx(gap(result.model.predict(later), later["sex"]))
    later.drop(columns="job").to_parquet("later.parquet")
    assert run(command) == 2 and "no column 'job'" in capsys.readouterr().err


@pytest.mark.parametrize("action", ["remove", "reweight"])
def test_checked_rows_get_their_true_label_under_any_action(action):
    wrong = (TABLE["sex"] == "female") & (TABLE["deny"] == "yes") & (TABLE["income"] > 50)
    truth = TABLE["deny"].mask(wrong, "no").where(TABLE.index < 250)
    TABLE.assign(truth=truth).to_csv("in.csv", index=False)
    options = f"--target label_bias --checked truth --action {action} -o out.csv"
    assert run(f"repair in.csv {BLIND} {options}") == 0
    checked = pd.read_csv("out.csv").dropna(subset="truth")
    assert wrong[:250].sum() > 5 and list(checked["deny"]) == list(truth[:250])


def test_a_sheet_of_rows_to_check_goes_out_and_comes_back():
    command = f"repair in.csv {BLIND} --target label_bias --privileged male --action relabel"
    assert run(f"{command} --check-sheet s.csv --check-rows 150") == 0
    sheet = pd.read_csv("s.csv")
    truth = TABLE["deny"].mask(TABLE["income"] > 55, "no").set_axis(TABLE["id"])
    sheet.assign(**{"true label": sheet["id"].map(truth)}).to_csv("s.csv", index=False)
    assert run(f"{command} --review s.csv -o out.csv") == 0
    after = pd.read_csv("out.csv", index_col="id")["deny"]
    assert len(sheet) == 150 and list(after[sheet["id"]]) == list(truth[sheet["id"]])


def test_a_stored_index_and_a_subject_are_no_features():
    table = TABLE.assign(person=TABLE.index // 2).set_axis(pd.RangeIndex(1001, 1601, name="key"))
    table.to_parquet("in.parquet")
    options = "--subject person --action remove -o out.parquet --save-model m.pkl"
    assert run(f"repair in.parquet {BLIND} {options}") == 0
    kept = pd.read_parquet("out.parquet")
    assert len(kept) < len(table) and kept.equals(table.loc[kept.index])
    assert list(pickle.loads(Path("m.pkl").read_bytes()).feature_names_in_) == FEATURES


def test_a_review_sheet_goes_out_and_comes_back():
    command = f"repair in.csv {BLIND} --action relabel"
    assert run(f"{command} --review-sheet s.xlsx") == 0
    sheet = pd.read_excel("s.xlsx")
    sheet["verdict"] = (["reject"] * 5 + ["confirm"] * 5 + [""] * len(sheet))[: len(sheet)]
    sheet.to_excel("s.xlsx", index=False)
    assert run(f"{command} --review s.xlsx -o out.csv") == 0
    changed = set(TABLE["id"][pd.read_csv("out.csv")["deny"] != TABLE["deny"]])
    assert changed.isdisjoint(sheet["id"][:5]) and changed > set(sheet["id"][5:10])


def test_a_missed_aim_is_a_warning(capsys):
    assert run(f"repair in.csv {BLIND} --max-changed 0.001") == 0
    assert "warning: The target was missed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "headline"),
    [
        (
            "--model logistic --no-blind --target equal_opportunity --tolerance 0.05",
            "equal opportunity",
        ),
        ("--model logistic --target flips --action remove", "flips"),
        ("--model logistic --blind --target label_bias --privileged male", "label bias"),
    ],
)
def test_other_targets_change_rows(options, headline, capsys):
    # Enough rows for a gap among the deserving alone to stand out from noise.
    applicants(4000).to_csv("in.csv", index=False)
    assert run(f"repair in.csv {ROLES} {options}") == 0
    assert re.search(rf"Repair for {headline}: [1-9]", capsys.readouterr().out)


def test_a_model_of_ones_own_gets_the_raw_table(capsys):
    Path("lender_models.py").write_text(
        "from sklearn.dummy import DummyClassifier\n"
        "class ByJob(DummyClassifier):\n"
        "    def predict(self, X):\n"
        "        assert list(X) == ['income', 'debt', 'job'] and X['debt'].dtype == 'int64'\n"
        "        return self.classes_[(X['job'] == 'nurse').to_numpy(int)]\n"
        "model = ByJob()\n"
    )
    found = audited(capsys, f"{ROLES} --blind --model lender_models:model")
    by_job = np.where(TABLE["job"] == "nurse", "yes", "no")
    assert found["distance"] == pytest.approx(gap(by_job, TABLE["sex"]))
    bare = audited(capsys, f"{ROLES} --blind --model sklearn.naive_bayes:GaussianNB")
    assert bare["measures"]["accuracy"]["value"] > 0.7


def test_an_audit_of_decisions_exits_by_its_verdict_on_a_stated_tolerance(capsys):
    made = np.where(TABLE["job"] == "cook", "no", "yes")
    TABLE.assign(made=np.char.upper(made), note=TABLE["id"]).to_csv("in.csv", index=False)
    widest, options = gap(made, TABLE["sex"]), f"{ROLES} --decisions made"
    found = audited(capsys, options)
    assert found["distance"] == pytest.approx(widest)
    assert found["measures"]["accuracy"]["value"] == pytest.approx(np.mean(made == TABLE["deny"]))
    for room, status, verdict in (0.2, 0, "pass"), (-0.2, 3, "fail"), (0.001, 4, "inconclusive"):
        found = audited(capsys, f"{options} --tolerance {widest + room}", status)
        assert found["verdict"] == verdict


def test_a_band_a_group_called_na_and_their_intersections(capsys):
    table = TABLE.assign(made=TABLE["deny"], region=np.where(TABLE.index % 2, "NA", "EU"))
    table.to_csv("in.csv", index=False, sep=";", decimal=",")
    options = "--label deny --favorable no --decisions made --sep ';' --decimal , "
    options += "--protected region --protected income --privileged income=40,5..60"
    expected = gap(table["deny"], [table["region"], table["income"].between(40.5, 60)])
    for naming in ("--privileged region=NA", "--not-missing NA"):
        found = audited(capsys, f"{options} {naming}")
        assert len(found["groups"]) == 4 and found["distance"] == pytest.approx(expected)


def test_decisions_are_cut_at_the_labels_threshold(capsys):
    TABLE.assign(made=TABLE["income"] + 5 * (TABLE["sex"] == "male")).to_csv("in.csv", index=False)
    options = "--label income --favorable '>=50' --protected sex --decisions"
    made = np.where(pd.read_csv("in.csv")["made"] >= 50, "no", "yes")
    found = audited(capsys, f"{options} made")
    assert found["distance"] == pytest.approx(gap(made, TABLE["sex"]))
    TABLE.assign(made=TABLE.index % 2).to_csv("in.csv", index=False)
    assert run(f"audit in.csv {options} made --tolerance 0.1") == 2


@pytest.mark.parametrize("model", ["logistic", "trees"])
def test_the_built_in_models_take_blanks_anywhere(model, capsys):
    blanks = {name: TABLE[name].mask(TABLE.index % 20 == 0) for name in FEATURES}
    TABLE.assign(empty=None, **blanks).to_csv("in.csv", index=False)
    found = audited(capsys, f"{ROLES} --model {model}")
    assert found["record"]["rows"] == len(TABLE) and found["measures"]["accuracy"]["value"] > 0.7


def test_given_weights_count(capsys):
    weights = 1 + 3 * (TABLE["job"] == "cook")
    TABLE.assign(made=TABLE["deny"], w=weights).to_csv("in.csv", index=False)
    repeated = TABLE.loc[TABLE.index.repeat(weights)]
    found = audited(capsys, f"{ROLES} --decisions made --weights w")
    assert found["distance"] == pytest.approx(gap(repeated["deny"], repeated["sex"]))


@pytest.mark.parametrize("command", ["repair", "prune"])
def test_every_bad_column_is_named_at_once(command, capsys):
    mostly = TABLE["debt"].astype(str).mask(TABLE.index == 3, "yes")
    bad = {"name": TABLE["id"] + "x", "day": "2020-06-01", "debt": mostly}
    TABLE.assign(**bad).to_csv("in.csv", index=False)
    assert run(f"{command} in.csv {ROLES} --privileged male -o out.csv") == 2
    error = capsys.readouterr().err
    assert all(f"Column {name!r}" in error for name in bad)
    assert "--ignore name" in error and "--ignore day" in error


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("repair --model forest", "Choose mlp, logistic or trees"),
        ("repair --model nowhere:model", "No module named 'nowhere'"),
        ("repair --model sklearn.pipeline:Pipeline", "a function without arguments"),
        ("repair --model math:pi", "cannot be trained"),
        (
            "repair --no-blind --model test_cli_repair:UNPREPARED",
            "failed with.*text in 'sex', 'job'",
        ),
        ("audit --model test_cli_repair:UNPREPARED", "Put it in a Pipeline"),
        ("repair --blind --target flips", "Leave out --blind"),
        ("repair --target label_bias", "Add --privileged"),
        ("repair --tolerance 5", "--tolerance=5.0"),
        ("repair -o out.csv --weight-column Income", "--weight-column repaired_Income"),
        ("repair -o out.json", "neither read nor written"),
        ("repair --save in.csv", "same file as the input"),
        ("repair --review none.xlsx", "No such file"),
        ("repair --ignore a --categorical b", "no column 'a', 'b'"),
        ("audit --decisions job", "'cook'.*not only 'no', 'yes'.*--approve"),
        ("audit --decisions deny", "named twice"),
        ("audit --fitted in.pkl", "cannot be opened"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(command, message, capsys):
    Path("in.pkl").write_text("text")
    name, options = command.split(" ", 1)
    assert run(f"{name} in.csv {ROLES} {options}") == 2
    out, error = capsys.readouterr()
    assert out == "" and error.count("\n") == 1 and re.search(message, error)
    assert len(list(Path().iterdir())) == 2


def test_a_repair_without_a_network_loads_neither_tensorflow_nor_aif360():
    arguments = shlex.split(f"repair in.csv {BLIND} -o out.csv")
    code = (
        f"import sys; from aif360_influence._cli.main import main; print(main({arguments}), "
        "{'tensorflow', 'keras', 'aif360'} & set(sys.modules))"
    )
    assert run_python("-c", code, cwd=Path.cwd()).endswith("0 set()\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_too_many_rows_are_refused_under_a_memory_cap():
    Path("in.csv").write_text("id,sex,deny\n" + "1,male,no\n" * 5_000_001)
    command = f"{shlex.quote(sys.executable)} -m aif360_influence repair in.csv {BLIND}"
    capped = f"ulimit -v {2**21}; OPENBLAS_NUM_THREADS=1 {command}"
    done = subprocess.run(capped, shell=True, capture_output=True, text=True)
    assert done.returncode == 2 and "the limit is 5,000,000" in done.stderr


def test_a_repair_remembers_the_rows_without_a_label(capsys):
    TABLE.assign(deny=TABLE["deny"].mask(TABLE.index < 7)).to_csv("in.csv", index=False)
    assert run(f"repair in.csv {BLIND} --tolerance 0.9 --report r.html --save r.pkl") == 0
    assert "Rows with a blank label took no part: 7." in capsys.readouterr().out
    write_report(Repair.load("r.pkl"), "again.html")
    for name in ("r.html", "again.html"):
        page = Path(name).read_text(encoding="utf-8")
        assert "Rows with a blank label took no part: 7." in page
    found = audited(capsys, BLIND)
    assert found["record"]["skipped_rows"] == 7
    assert found["cautions"] == ["Rows with a blank label took no part: 7."]


@pytest.mark.parametrize("given", ["--decisions made", "--fitted m.pkl --ignore made"])
def test_refused_rows_without_an_outcome_count_in_parity(given, capsys):
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["job"])), LogisticRegression())
    Path("m.pkl").write_bytes(pickle.dumps(model.fit(TABLE[["job"]], TABLE["deny"])))
    table = TABLE.assign(made=model.predict(TABLE[["job"]]))
    blank = (table["made"] == "yes") & (table["sex"] == "female") & (table.index % 9 > 0)
    table.assign(deny=table["deny"].mask(blank)).to_csv("in.csv", index=False)
    found = audited(capsys, f"{ROLES} {given} --tolerance 0.5", status=3)
    assert found["distance"] == pytest.approx(gap(table["made"], table["sex"]))
    assert found["record"]["unlabelled_rows"] == blank.sum()
    assert found["cautions"][-1].startswith(f"{blank.sum()} row(s) have a blank label")

    odds = f"{ROLES} {given} --target equalized_odds"
    with_blanks = audited(capsys, odds)
    table[~blank].to_csv("in.csv", index=False)
    without = audited(capsys, odds)
    assert without["measures"]["statistical_parity"]["value"] < 0.5
    assert with_blanks["distance"] == pytest.approx(without["distance"])
    for name in ("accuracy", "auc", "equal_opportunity", "equalized_odds"):
        assert with_blanks["measures"][name] == pytest.approx(without["measures"][name])


def test_a_filled_in_sheet_is_refused_before_the_search(capsys, monkeypatch):
    monkeypatch.setattr("aif360_influence._cli.commands.repair.carry_out", None)
    Path("s.csv").write_text(filled := "edit,verdict\ne1-0,reject\n")
    for review, words in ("", "holds 1 answer"), ("--review s.csv", "same file"):
        assert run(f"repair in.csv {BLIND} {review} --review-sheet s.csv") == 2
        assert words in capsys.readouterr().err
    assert Path("s.csv").read_text() == filled
