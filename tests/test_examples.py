import re

import numpy as np
import pytest
from helpers import TESTS, run_python
from planted import planted

pytestmark = pytest.mark.example
EXAMPLES = TESTS.parent / "examples"
STUDY = "results --experiments D3 --permutations 1 --architectures 1 --max-pairs 2000"

# Each script's arguments, and what its output must hold.
RUNS = [
    ("quickstart.py", "", r"Removed [1-9]\d? of 800 rows.*real rows +\d+\.\d+% +0\.\d+%"),
    ("blind_pipeline.py", "--rows 2000 --bounds 0.02", r"fairlearn.*Female +\d"),
    ("harder_gaps.py", "--rows 2000 --cases xgboost", r"xgboost +reweight +\d"),
    ("guessed_groups.py", "--rows 1000 --draws 1", r"guessed.*blank.*true gap"),
    (
        "several_groups.py",
        "--rows 3000 --cases each guessed",
        r"over_40.*after +\d.*white.*after +\d",
    ),
    ("validation_threshold.py", "--rows 3000", r"Reweighing +\d.*InfluenceRepairer +\d"),
    (
        "three_months.py",
        "--rows 3000",
        r"Fingerprint.*month 2.*policy +[\d.]+ +(pass|inconclusive).*month 3",
    ),
    ("benchmark_policy.py", "--rows 20000 --part 10000", r"20,000 +\d"),
    ("wages.py", "wages.csv --splits 1 --models linear", r"BoundedGroupLoss +\d.*equal_means +\d"),
    ("benchmark_amounts.py", "--rows 1000 --draws 1", r"fits.*counts.*holds"),
    ("loan_table.py", "--seeds 2", r"ranking \[2, "),
    ("planted_bias.py", "--tables german --cases subgroup --seeds 1", r"cleanlab.*label_bias +\d"),
    ("checked_simulation.py", "unbiased --rows 600 --draws 1", r"right +[\d.]+ +100.0 +100.0"),
    ("checked_simulation.py", "planted --rows 400 --draws 1", r"cover.*gain.*subgroup +-?\d"),
    ("missed_diagnoses.py", "nhanes.csv --checked 200 --splits 1", r"uniform sample +\d"),
    ("evaluate.py", "D3 --splits 1", r"logistic.*mean +\d"),
    ("compare_techniques.py", "--splits 1 --techniques full greedy --plot p.png", r"greedy +\d"),
    ("paper_study.py", f"{STUDY} --steps 50 --lfr-rows 50", r"Table 8.*\| D3 \| [\d.]+ \(7\.8\)"),
    ("paper_study.py", f"{STUDY} --authors --techniques Full", r"Table 3"),
    ("rule_recovery.py", "--seeds 1 --rows 1000 --targets label_bias", r"exact.*Adult +\d"),
    ("verdict_simulation.py", "--draws 1 --sizes 200", r"false pass.*fails in \d"),
    ("delivered_simulation.py", "--draws 1 --sizes 400 --models logistic", r"covered.*400 +\d"),
    ("strata_simulation.py", "--draws 1", r"false pass.*500 +\d"),
    ("benchmark_large.py", "--rows 2000 --parts 2 --repeats 1", r"labels: group-by \d"),
    ("benchmark_audit.py", "--rows 2000 --repeats 1", r"pandas: \d.*scores and labels: \d"),
    ("benchmark_explain.py", "--small", r"further person.*overturn.*Logistic +\d"),
    ("benchmark_report.py", "--rows 1000", r"Parity.*takes \d.*Flips.*takes \d"),
    ("benchmark_speed.py", "--small", r"times faster.*influence_scores.*Jaccard"),
    (
        "benchmark_scale.py",
        "--small",
        r"times as long.*fits of that model.*one-hot.*metric objects.*Algorithm 2",
    ),
]


def test_every_example_is_run():
    assert {path.name for path in EXAMPLES.glob("*.py")} == {script for script, _, _ in RUNS}


@pytest.mark.parametrize(("script", "arguments", "expected"), RUNS, ids=[run[0] for run in RUNS])
def test_example(tmp_path, script, arguments, expected):
    if "nhanes.csv" in arguments:
        # Made-up rows under the survey's column names.
        data = planted(rows=1000)
        labels = {"diagnosed": data.y, "diagnosed_or_hba1c": data.truth}
        table = data.X.assign(race=np.where(data.low, "Black", "White"), wtmec8yr=1)
        table.assign(**labels).to_csv(tmp_path / "nhanes.csv", index=False)
    if "wages.csv" in arguments:
        data = planted(rows=1000)
        wage = np.exp(6 + data.X.iloc[:, :2].sum(axis=1) / 4)
        table = data.X.assign(ethnicity=np.where(data.low, "afam", "cauc"), wage=wage)
        table.to_csv(tmp_path / "wages.csv", index=False)
    output = run_python(EXAMPLES / script, *arguments.split(), cwd=tmp_path)
    assert re.search(expected, output, re.DOTALL), output
