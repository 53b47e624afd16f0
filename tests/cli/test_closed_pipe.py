import os
import subprocess
import sys
from pathlib import Path

LOANS = Path(__file__).parents[2] / "docs" / "loans.csv"


def test_a_reader_that_leaves_early_costs_neither_the_report_nor_the_verdict(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    report = tmp_path / "audit.html"
    command = [sys.executable, "-m", "aif360_influence", "audit", LOANS, "--report", report]
    options = ["--scores", "income", "--approval-rate", "0.7", "--protected", "sex"]
    with os.fdopen(writer, "wb") as pipe:
        done = subprocess.run([*command, *options, "--tolerance", "0.01"], stdout=pipe, check=False)
    assert done.returncode == 4
    assert "Inconclusive" in report.read_text(encoding="utf-8")
