"""The models that the command saves, and the fitted ones that it is given."""

import json
import pickle
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import loans_table
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from aif360_influence import Repair
from aif360_influence._cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")
TABLE = loans_table(300).drop(columns="id")
TABLE["job"] = TABLE["job"].where(TABLE.index % 3 > 0, TABLE["deny"].map({"no": "a", "yes": "b"}))
ROLES = "--label deny --favorable no --protected sex -q"
SOME = TABLE.index % 10 == 1


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    return main(shlex.split(command))


def approved(capsys, options):
    capsys.readouterr()
    assert run(f"audit {options} --fitted m.pkl --json") == 0
    return json.loads(capsys.readouterr().out)["measures"]["selection_rate"]["value"]


def csv(table):
    return table.to_csv(index=False)


NONE = TABLE.replace({"job": {"a": "None"}})
BLANK_DEBT = TABLE.assign(debt=TABLE["debt"].astype("Int64").mask(SOME))
LARGE_DEBT = TABLE.assign(debt=1000 * TABLE["debt"])
# A file, and the table that the model is trained on.
FILES = {
    "spaces": (BLANK_DEBT.to_csv(index=False, na_rep="?").replace(",", ", "), BLANK_DEBT),
    "None": (csv(NONE), NONE),
    "None and blanks": (
        csv(NONE.assign(job=NONE["job"].mask(SOME))),
        NONE.assign(job=NONE["job"].mask(SOME | (NONE["job"] == "None"))),
    ),
    "letter case": (
        csv(TABLE.assign(job=TABLE["job"].mask(SOME, TABLE["job"].str.upper()))),
        TABLE,
    ),
    "thousands": (csv(TABLE.assign(debt=LARGE_DEBT["debt"].map("{:,}".format))), LARGE_DEBT),
}


@pytest.mark.parametrize("name", [*FILES, "stored index"])
def test_a_saved_model_takes_the_file_as_pandas_reads_it(name, capsys):
    if name in FILES:
        path, read, (text, clean) = "in.csv", pd.read_csv, FILES[name]
        Path(path).write_text(text)
    else:
        path, read, clean = "in.parquet", pd.read_parquet, TABLE
        TABLE.set_axis(pd.Index(TABLE.index**2, name="case")).to_parquet(path)
    source = f"{path} {ROLES}" + " --thousands ," * (name == "thousands")
    saving = "--save-model m.pkl --save r.pkl"
    assert run(f"repair {source} --model logistic --tolerance 0.9 {saving}") == 0
    assert b"aif360_influence" not in Path("m.pkl").read_bytes()
    model, result = pickle.loads(Path("m.pkl").read_bytes()), Repair.load("r.pkl")
    np.testing.assert_allclose(model.predict_proba(read(path)), result.model.predict_proba(clean))
    assert approved(capsys, source) == pytest.approx(np.mean(model.predict(read(path)) == "no"))


def test_a_threshold_does_not_say_which_class_of_a_fitted_model_is_favourable(capsys):
    X, late = TABLE[["income", "debt"]], (TABLE["deny"] == "yes") * (1 + TABLE.index % 3)
    TABLE.assign(deny=late).to_csv("in.csv", index=False)
    source = "in.csv " + ROLES.replace("no", "'<1'")
    for bad in (0, 1):
        model = LogisticRegression().fit(X, np.where(late > 0, bad, 1 - bad))
        Path("m.pkl").write_bytes(pickle.dumps(model))
        share = pytest.approx(np.mean(model.predict(X) != bad))
        assert approved(capsys, f"{source} --fitted-favorable {1 - bad}") == share
        assert bad or approved(capsys, source) == share
    assert run(f"audit {source} --fitted m.pkl") == 2
    assert "Which of the fitted model's classes, 0, 1, is favourable?" in capsys.readouterr().err


@pytest.fixture
def lender():
    table = TABLE[["income", "debt", "sex", "deny"]].dropna()
    encoder = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression(solver="newton-cholesky"))
    Path("m.pkl").write_bytes(pickle.dumps(model.fit(table.iloc[:, :3], table["deny"])))
    # The last line is a refused applicant, who has no label yet.
    applicant = table.iloc[[np.abs(model.predict_proba(table)[:, 0] - 0.47).argmin()]]
    pd.concat([table, applicant.assign(deny=None)]).to_csv("t.csv", index=False)
    return model, table.set_axis(np.arange(len(table)) + 2), applicant


def test_explain_names_lines_without_which_the_decision_turns(lender, capsys):
    model, table, applicant = lender
    assert (
        run(f"explain t.csv {ROLES} --fitted m.pkl --line {len(table) + 2} --overturn --plot p.svg")
        == 0
    )
    told, listed = capsys.readouterr().out.split("decides otherwise:")
    assert told.startswith("This person gets an unfavourable") and "Their twin (sex: " in told
    left = table.drop([int(line) for line in re.findall(r"^(\d+) ", listed, re.M)])
    assert model.fit(left.iloc[:, :3], left["deny"]).predict(applicant) == ["no"]
    assert Path("p.svg").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Add --fitted FILE and --line N"),
        ("--line 1", "on lines 2 to"),
        ("--line 2 --about twin", "A twin differs"),
    ],
)
def test_explain_says_what_is_missing(lender, capsys, options, message):
    assert run(f"explain t.csv --label deny --favorable no --fitted m.pkl {options}") == 2
    assert message in capsys.readouterr().err


def test_explain_takes_an_amount(capsys):
    table = TABLE[["debt", "income"]].dropna()
    model = LinearRegression().fit(table[["debt"]], table["income"])
    Path("m.pkl").write_bytes(pickle.dumps(model))
    table.to_csv("t.csv", index=False)
    assert run("explain t.csv --amount income --fitted m.pkl --line 2 -q") == 0
    assert f"the amount {model.predict(table[['debt']])[0]:,.6g}." in capsys.readouterr().out


def test_a_fitted_model_finds_its_columns_in_any_letter_case(capsys):
    model = LogisticRegression().fit(TABLE[["income", "debt"]], TABLE["deny"])
    Path("m.pkl").write_bytes(pickle.dumps(model))
    TABLE.rename(columns=str.upper).to_csv("t.csv", index=False)
    share = np.mean(model.predict(TABLE[["income", "debt"]]) == "no")
    assert approved(capsys, f"t.csv {ROLES}") == pytest.approx(share)
