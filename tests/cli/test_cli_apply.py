"""``repair --save-policy``, and ``apply`` on files and on folders of parts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import people

from aif360_influence import Policy
from aif360_influence._cli.main import main

ROLES = "--label repaid --protected sex --ignore id --model logistic -q"


def loans(rows, seed):
    X, y, sex = people(rows, seed)
    table = X.round(3).assign(sex=sex, repaid=y.map({True: "Yes", False: "No"}))
    branch = np.where(X["x2"] + X["x4"] > 1, "01", "02")
    owner = np.where(X["x3"] > 0, "TRUE", "FALSE")
    return table.assign(branch=branch, owner=owner, id=[f"L{k:05}" for k in range(rows)])


def run(line):
    return main(line.split())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_policy(more="", table=None):
    (loans(1500, 0) if table is None else table).to_csv("old.csv", index=False)
    more += "" if "--favorable" in more else " --favorable yes"
    assert run(f"repair old.csv {ROLES} --save-policy policy.json -o own.csv {more}") == 0


def write_parts(table, ends):
    for k, rows in enumerate(np.split(np.arange(len(table)), ends)):
        Path(f"parts/month={k % 2}").mkdir(parents=True, exist_ok=True)
        table.iloc[rows].to_parquet(f"parts/month={k % 2}/part-{k}.parquet", index=False)
    Path("parts/_SUCCESS").touch()


@pytest.mark.parametrize("action", ["reweight", "relabel", "remove"])
def test_on_the_repairs_own_file_it_writes_the_repairs_output(action, capsys):
    table = loans(1500, 0).assign(size=np.arange(1500) % 3 + 1)
    table.loc[::50, "x1"], table.loc[3, "repaid"] = -999, ""
    save_policy(f"--action {action} --categorical branch --weights size --missing -999", table)
    capsys.readouterr()
    assert run("apply policy.json old.csv -o again.csv -q") == 0
    assert Path("again.csv").read_text() == Path("own.csv").read_text()
    assert Path("again.csv").read_text() != Path("old.csv").read_text()
    assert Policy.load("policy.json").fingerprint in capsys.readouterr().out


def test_a_threshold_on_the_label_is_remembered():
    table = loans(1500, 0)
    table["repaid"] = np.where(table["repaid"] == "Yes", 12, 5) + np.arange(1500) % 5
    save_policy("--favorable >=12 --action relabel", table)
    assert run("apply policy.json old.csv -o again.csv -q") == 0
    assert Path("again.csv").read_text() == Path("own.csv").read_text()


@pytest.mark.parametrize("action", ["reweight", "relabel"])
def test_a_folder_gets_the_edits_of_one_table_though_its_parts_are_sorted(action, capsys):
    save_policy(f"--action {action}")
    table = loans(3000, 1).sort_values("repaid", ignore_index=True)
    table.to_parquet("whole.parquet", index=False)
    write_parts(table, [1, 1, 700, 2400])
    assert run("apply policy.json whole.parquet -o edited.parquet -q") == 0
    capsys.readouterr()
    assert run("apply policy.json parts -o out --protected sex") == 0
    shown = capsys.readouterr().err
    assert "100%" in shown and "drifted" not in shown
    parts = sorted(Path("out").glob("month=*/*.parquet"), key=lambda path: path.name)
    found, whole = pd.concat(map(pd.read_parquet, parts)), pd.read_parquet("edited.parquet")
    pd.testing.assert_frame_equal(found.reset_index(drop=True), whole)
    assert not whole.equals(table) and whole["id"].equals(table["id"])


def test_drift_is_noted_and_mistakes_leave_nothing_written(capsys):
    save_policy()
    table = loans(900, 1)
    table.assign(x1=1000 * table["x1"]).to_csv("cents.csv", index=False)
    assert run("apply policy.json cents.csv -o out.csv -q") == 0
    assert "'x1' are outside their earlier range" in capsys.readouterr().err
    table.drop(columns="x2").to_csv("short.csv", index=False)
    write_parts(table.assign(repaid=table["repaid"].mask(table.index == 800, "Late")), [500])
    before = set(Path().iterdir())
    mistakes = {
        "apply policy.json short.csv -o new.csv": "no column 'x2'",
        "apply policy.json parts -o new": "part-1.parquet': 'Late'",
        "apply policy.json parts -o parts/new": "Name a new folder",
        "apply policy.json old.csv -o old.csv": "same file",
        "apply old.csv own.csv -o new.csv": "'old.csv' is not a policy",
        f"repair old.csv {ROLES} --favorable yes --target flips --save-policy p": "is for gaps",
    }
    for line, message in mistakes.items():
        assert run(line) == 2 and message in capsys.readouterr().err, line
    assert set(Path().iterdir()) == before


def test_past_the_limit_of_rows_repair_names_the_way_out(monkeypatch, capsys):
    monkeypatch.setattr("aif360_influence._utils.checks.MAX_ROWS", 100)
    loans(200, 0).to_parquet("large.parquet")
    assert run(f"repair large.parquet {ROLES} --favorable yes") == 2
    assert "--save-policy and the command apply" in capsys.readouterr().err


def test_validate_needs_no_label_column_for_parity(capsys):
    loans(1500, 0).to_csv("old.csv", index=False)
    loans(2000, 1).drop(columns="repaid").to_csv("new.csv", index=False)
    line = f"repair old.csv {ROLES} --favorable yes --validate new.csv --tolerance 0.15"
    assert run(line) in (0, 4) and "2,000 other rows" in capsys.readouterr().out
    assert run(f"{line} --target equal_opportunity") == 2
    assert "2,000 rows have no label" in capsys.readouterr().err
