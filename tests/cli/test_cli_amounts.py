"""``--amount``: a pay audit, and a file with its amounts repaired."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from aif360_influence._cli.main import main

RNG = np.random.default_rng(0)
SEX = RNG.choice(["f", "m"], 600)
TABLE = pd.DataFrame({"sex": SEX, "skill": RNG.normal(size=600), "area": RNG.normal(SEX == "m")})
TABLE = TABLE.round(2)
TABLE["pay"] = (3000 + TABLE[["skill", "area"]] @ [500, 300] + RNG.normal(0, 200, 600)).astype(int)
READ = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": pd.read_excel}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("in.csv", index=False)


def run(command):
    return main(shlex.split(f"{command} -q"))


def test_one_command_prints_both_gaps_of_the_salaries(data_dir, capsys):
    controls = "--control rk --control dg --control yr --control yd"
    roles = f"--separator space --amount sl --protected sx {controls}"
    assert run(f"audit {Path(data_dir, 'salary.dat')} {roles}") == 0
    out = " ".join(capsys.readouterr().out.split())
    assert "'sx: male' is 3,340 above" in out and "'sx: female' is 1,166 above" in out


def test_an_audit_exits_by_a_tolerance_in_the_amounts_unit(capsys):
    options = "audit in.csv --amount pay --protected sex --json --tolerance"
    assert run(f"{options} 100 --report a.html") == 3
    gap = np.ptp(TABLE.groupby("sex")["pay"].mean())
    assert json.loads(capsys.readouterr().out)["distance"] == pytest.approx(gap)
    assert run(f"{options} 100 --control skill --control area") == 0


@pytest.mark.parametrize(
    ("source", "output"),
    [("csv", "csv"), ("parquet", "parquet"), ("xlsx", "xlsx"), ("csv", "parquet"), ("xlsx", "csv")],
)
def test_a_repair_changes_the_amounts_and_nothing_else(source, output):
    TABLE.to_parquet("in.parquet")
    TABLE.to_excel("in.xlsx", index=False)
    roles = "--amount pay --protected sex --model linear"
    assert run(f"repair in.{source} {roles} -o out.{output}") == 0
    found = READ[output](f"out.{output}")
    assert found.drop(columns="pay").equals(TABLE.drop(columns="pay"))
    assert found["pay"].dtype == "int64" and abs(found["pay"].sum() - TABLE["pay"].sum()) <= 1
    assert np.ptp(found.groupby("sex")["pay"].mean()) < 80


def test_a_saved_model_is_audited_and_a_saved_policy_applied(capsys):
    roles = "in.csv --amount pay --protected sex"
    saving = "-o a.csv --save-model m.pkl --save-policy p.json --report r.html"
    assert run(f"repair {roles} --model linear {saving}") == 0
    assert run("apply p.json in.csv -o b.csv") == 0
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    capsys.readouterr()
    assert run(f"audit {roles} --fitted m.pkl --json") == 0
    assert json.loads(capsys.readouterr().out)["distance"] < 40


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--amount pay --model logistic", "predicts classes"),
        ("--label pay --favorable '>=3000' --model linear", "Give --amount"),
        ("--label pay --favorable '>=3000' --target equal_means", "Give --amount"),
        ("--amount pay --favorable 1", "there is no --favorable"),
        ("--amount pay --action remove", "Give --action relabel"),
    ],
)
def test_a_mistake_names_the_way_that_was_meant(options, message, capsys):
    assert run(f"repair in.csv --protected sex {options}") == 2
    assert message in capsys.readouterr().err
