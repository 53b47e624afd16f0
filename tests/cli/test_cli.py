import gzip
import os
import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest
from helpers import loans_table, run_python
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aif360_influence import InfluencePruner, compare, from_dataframe
from aif360_influence._cli.main import main

ROLES = shlex.split("--label deny --favorable no --protected sex --privileged male --ignore id")
CLEAN = loans_table().to_csv(index=False, lineterminator="\n")
SEMICOLONS = CLEAN.replace(",", ";")

pytestmark = pytest.mark.filterwarnings("ignore:The cell")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def removed_ids():
    table = loans_table()
    roles = {"label": "deny", "favorable": "no", "protected": "sex", "privileged": "male"}
    pruner = InfluencePruner(seed=0).fit(from_dataframe(table, ignore="id", **roles))
    assert len(pruner.removed_indices_)
    return table["id"][pruner.removed_indices_].tolist()


def prune(tmp_path, content, *options):
    (tmp_path / "in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    usual = dict(zip(ROLES[::2], ROLES[1::2], strict=True)) | {"-o": "out.csv"}
    kept = (pair for pair in usual.items() if pair[0] not in {"--label", "-o"} & set(options))
    return main(["prune", "in.csv", *(word for pair in kept for word in pair), "-q", *options])


@pytest.mark.parametrize(
    ("text", "encoding", "options"),
    [
        (CLEAN, "utf-8", []),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig", []),
        (CLEAN.replace(",", " , ").upper().rstrip(), "utf-8", []),
        (re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN), "utf-8", []),
        ("\n" + CLEAN.replace("yes\n", "yes\n,,,,,\n\n"), "utf-8", []),
        (CLEAN.replace("\n", ",,\n"), "utf-8", []),
        (CLEAN + "L-9998,male,1,1,cook,\nL-9999,?,1,1,cook,no\n", "utf-8", []),
        (SEMICOLONS.replace(".", ","), "utf-8", ["--separator", ";", "--decimal", ","]),
        (CLEAN.replace(",", "\t"), "utf-16", ["--separator", "tab", "--encoding", "utf-16"]),
        (CLEAN.replace("nurse", "nursé"), "cp1252", ["--encoding", "cp1252"]),
        ("Loans, 2024\n\n" + CLEAN, "utf-8", ["--skip-rows", "2"]),
        (CLEAN.split("\n", 1)[1], "utf-8", ["--columns", "id,sex,income,debt,job,deny"]),
    ],
    ids=lambda value: str(value)[:12],
)
def test_the_output_is_the_file_as_typed_minus_the_same_rows(
    tmp_path, removed_ids, text, encoding, options
):
    assert prune(tmp_path, text.encode(encoding), *options) == 0
    lines = [line for line in text.splitlines(True) if not any(i in line for i in removed_ids)]
    assert (tmp_path / "out.csv").read_bytes() == "".join(lines).encode(encoding)


def test_gzip_and_cells_of_several_lines(tmp_path, removed_ids):
    table = loans_table().assign(id=lambda t: t["id"] + ',\n"=note"')
    table.to_csv("in.csv.gz", index=False)
    assert main(["prune", "in.csv.gz", *ROLES, "-o", "out.csv.gz"]) == 0
    expected = table[~table["id"].str[:6].isin(removed_ids)].to_csv(index=False)
    assert gzip.decompress((tmp_path / "out.csv.gz").read_bytes()).decode() == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (SEMICOLONS, [], "which has 'id;sex;.*add --separator"),
        (SEMICOLONS.replace(".", ","), ["--separator", ";"], "add --decimal ,"),
        ("Loans\n" + SEMICOLONS, [], "which has 'Loans'.*--skip-rows"),
        (CLEAN.split("\n", 1)[1], [], "add --columns"),
        (CLEAN, ["--columns", "id,sex,income,debt,job,deny"], "leave out --columns"),
        (CLEAN.replace("nurse", "nursé").encode("cp1252"), [], "--encoding cp1252"),
        (CLEAN + "Total,3\n", [], "Line 202 has 2 cell"),
        (CLEAN.replace(",no\n", ',"no\n', 1), [], "but a quote .* joins them into one"),
        ("", [], "has nothing"),
        (CLEAN, ["--label", "denied"], "no column 'denied'. Its columns: 'id', 'sex'"),
        (CLEAN, ["--privileged", "men"], "'men' matches no row.*'female', 'male'"),
        (CLEAN, ["--protected", "job"], "COLUMN=VALUE"),
        (CLEAN, ["--max-removed", "5"], "--max-removed=5.0"),
        (CLEAN, ["-o", "./in.csv"], "same file as the input"),
        (CLEAN, ["--report", "out.csv"], "same file as --output"),
        (CLEAN, ["--report", "nowhere/report.html"], "folder 'nowhere'"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_mistake_gets_one_line_and_nothing_is_written(
    tmp_path, capsys, content, options, message
):
    assert prune(tmp_path, content, *options) == 2
    out, error = capsys.readouterr()
    assert out == "" and error.count("\n") == 1 and re.search(message, error)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_group_called_na_takes_part(tmp_path, removed_ids):
    assert prune(tmp_path, CLEAN.replace("female", "NA")) == 0
    assert set(loans_table()["id"]) - set(pd.read_csv("out.csv")["id"]) == set(removed_ids)


def test_a_link_to_the_input_is_not_overwritten(tmp_path):
    (tmp_path / "in.csv").write_text(CLEAN)
    os.link("in.csv", "out.csv")
    assert prune(tmp_path, CLEAN) == 2


def test_ctrl_c_while_writing_keeps_the_old_file(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", interrupt)
    assert prune(tmp_path, CLEAN) == 130
    assert (tmp_path / "out.csv").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_thresholds_and_several_protected_columns(tmp_path, capsys):
    (tmp_path / "in.csv").write_text(CLEAN)
    roles = "--label debt --favorable <450 --favorable >=700 --protected sex --protected income"
    more = "--privileged sex=male --privileged income>=40 --ignore id --max-removed 0 -o out.csv"
    assert main(["prune", "in.csv", *roles.split(), *more.split()]) == 0
    lowest = loans_table().query("income >= 40")["income"].min()
    assert f"income: privileged is {lowest} to" in capsys.readouterr().err


def test_compare_prints_a_summary_and_writes_runs_and_a_plot(tmp_path, capsys):
    (tmp_path / "in.csv").write_text(CLEAN)
    assert (
        main(["compare", "in.csv", *ROLES, "--splits", "2", "-o", "runs.csv", "--plot", "p.png"])
        == 0
    )
    assert "drop_protected" in capsys.readouterr().out
    assert len(pd.read_csv("runs.csv")) == 12
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_compare_takes_a_blind_model_and_a_target(tmp_path, capsys):
    (tmp_path / "in.csv").write_text(CLEAN)
    more = "--blind --model logistic --target equal_opportunity --splits 2 --techniques full"
    assert main(["compare", "in.csv", *ROLES, *more.split(), "-o", "runs.parquet"]) == 0
    roles = {"label": "deny", "favorable": "no", "protected": "sex", "privileged": "male"}
    expected = compare(
        from_dataframe(loans_table(), ignore="id", **roles),
        techniques=["full"],
        splits=2,
        model=make_pipeline(StandardScaler(), LogisticRegression()),
        blind=True,
        seed=0,
    )
    assert list(pd.read_parquet("runs.parquet")["accuracy"]) == list(expected.runs["accuracy"])
    assert "opportunity" in capsys.readouterr().out


def test_help_loads_no_heavy_library():
    code = (
        "import atexit, sys; from aif360_influence._cli.main import main; "
        "atexit.register(lambda: print({'tensorflow', 'numpy'} & set(sys.modules))); "
        "main(['prune', '--help'])"
    )
    output = run_python("-c", code)
    assert "--favorable" in output and output.endswith("set()\n")


def test_a_missed_aim_is_the_only_warning_and_is_measured(tmp_path):
    (tmp_path / "in.csv").write_text(CLEAN)
    command = [
        sys.executable,
        "-m",
        "aif360_influence",
        "prune",
        "in.csv",
        *ROLES,
        "-qo",
        "out.csv",
    ]
    done = subprocess.run([*command, "--max-removed", "0.01"], capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.startswith("Removed 2 of 200 rows")
    (warning,) = done.stderr.splitlines()
    assert warning.startswith("aif360-influence: warning: The target was missed.")
    assert re.search(r"turn on the group +\d+.*%.*%.*\nAccuracy.*%.*%", done.stdout)
