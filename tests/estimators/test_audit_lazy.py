"""Audits of frames and files that are summed where they live."""

import json

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client
from helpers import run_python

from aif360_influence import audit
from aif360_influence._cli.main import main

ROWS = 4000
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "sex": RNG.choice(["f", "m", None], ROWS, p=[0.45, 0.45, 0.1]),
        "year": RNG.integers(2019, 2022, ROWS),
        "score": np.where(RNG.random(ROWS) < 0.01, np.nan, RNG.normal(size=ROWS)),
        "weight": RNG.lognormal(size=ROWS) * (RNG.random(ROWS) < 0.99),
    }
)
TABLE["score"] += 0.3 * (TABLE["sex"] == "m")
TABLE["repaid"] = 1 * (TABLE["score"] + RNG.normal(size=ROWS) > 0)
TABLE["grade"], TABLE["hired"] = TABLE["score"].round(), 1 * (TABLE["score"] > 0.2)
TABLE.loc[0, "score"] = 1e9
COMMAND = [
    "--scores",
    "score",
    "--approve",
    ">=0.5",
    "--protected",
    "sex",
    "--control",
    "year",
    "-q",
]


@pytest.fixture(scope="module", params=["polars", "duckdb", "dask"])
def lazy(request):
    if request.param == "dask":
        with Client(processes=False, n_workers=2, threads_per_worker=1, dashboard_address=None):
            yield dd.from_pandas(TABLE, npartitions=3)
    else:
        frame = pl.from_pandas(TABLE)
        yield frame.lazy() if request.param == "polars" else duckdb.from_arrow(frame.to_arrow())


def assert_alike(ours, theirs):
    """All that follows from the decisions is exact, and what needs the ranks is very near."""
    assert (ours["headline"], ours["cautions"]) == (theirs["headline"], theirs["cautions"])
    for name in theirs["tables"].keys() & {"groups", "strata"}:
        own, other = (pd.DataFrame(each["tables"][name]) for each in (ours, theirs))
        ranked = list(other.filter(regex="auc|median|standardized"))
        pd.testing.assert_frame_equal(own.drop(columns=ranked), other.drop(columns=ranked))
        pd.testing.assert_frame_equal(own[ranked], other[ranked], atol=0.01)


@pytest.mark.parametrize(
    "options",
    [
        {"scores": "score", "threshold": 0.5, "y": "repaid", "control_features": "year"},
        {"scores": "score", "approval_rate": 0.3, "higher_is_better": False},
        {"decisions": "hired", "sample_weight": "weight", "counts": "year"},
    ],
)
def test_every_engine_gives_what_pandas_gives(lazy, options):
    found, expected = (audit(X, sensitive_features="sex", **options) for X in (lazy, TABLE))
    assert_alike(found.to_dict(), expected.to_dict())


@pytest.mark.parametrize("scores", ["score", "grade"])
def test_a_range_is_cut_exactly_whatever_the_ties_and_weights(scores):
    options = {"scores": scores, "approval_rate": (0.1, 0.9), "sample_weight": "weight"}
    frames = pl.from_pandas(TABLE).lazy(), TABLE
    assert_alike(*(audit(X, sensitive_features="sex", **options).to_dict() for X in frames))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitive_features": TABLE["sex"]}, "give the names of its columns"),
        ({"sensitive_features": "race"}, "no column 'race'"),
        ({"subjects": "year"}, "need single rows"),
        ({"counts": "weight"}, "a whole one for counts"),
        ({"sample_weight": "sex"}, "'sex' is of the type String"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        audit(
            pl.from_pandas(TABLE).lazy(),
            **{"decisions": "hired", "sensitive_features": "sex"} | options,
        )


@pytest.fixture
def folder(tmp_path):
    TABLE.to_parquet(tmp_path / "parts", partition_cols=["year"])
    (tmp_path / "parts" / "_SUCCESS").touch()
    return tmp_path / "parts"


def audited(path, capsys):
    assert main(["audit", str(path), *COMMAND, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_command_sums_a_folder_and_files_past_the_limit(folder, capsys, monkeypatch):
    TABLE.to_parquet(parquet := folder.with_name("whole.parquet"))
    TABLE.to_csv(text := folder.with_name("whole.csv"), index=False, na_rep="?")
    expected = audited(parquet, capsys)
    monkeypatch.setattr("aif360_influence._utils.checks.MAX_ROWS", ROWS - 1)
    for path in folder, parquet, text:
        assert_alike(found := audited(path, capsys), expected)
        assert "summed in narrow bands" in found["note"] and "counts" not in found["file"]


def test_a_folder_with_a_stray_or_broken_part_is_refused(folder, capsys):
    for name, message in ("z.parquet", "cannot be summed"), ("notes.txt", "holds 'notes.txt'"):
        (folder / "year=2019" / name).write_text("no table")
        assert main(["audit", str(folder), *COMMAND]) == 2
        assert message in " ".join(capsys.readouterr().err.split())


def test_the_command_loads_neither_tensorflow_nor_aif360(folder):
    code = f"""
import sys
from aif360_influence._cli.main import main
main({["audit", str(folder), *COMMAND]})
print("Loaded:", *{{"tensorflow", "aif360", "sklearn"}} & set(sys.modules))"""
    assert run_python("-c", code).endswith("Intervals are 95%.\nLoaded:\n")
