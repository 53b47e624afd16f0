"""Time and memory of the command's audit of a file of scores, beside pandas reading that file.

python examples/benchmark_audit.py [--rows 100000 1000000] [--repeats 3]

Each run is a new process. Times are processor seconds, the least of the repeats: for the whole
process, and for the work alone, after the imports. Memory is read as Linux reports it.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

MEASURE = """
import json, re, time
{imports}
started = time.process_time()
{work}
ended = time.process_time()
# getrusage would start from the peak of the parent process.
kibibytes = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([ended, ended - started, kibibytes / 1024]))
"""
AUDIT = ["--scores", "score", "--approve", ">=0.5", "--protected", "sex", "--protected", "race"]
LABELS = ["--label", "repaid", "--favorable", "yes"]


def write_scores(rows: int, path: Path) -> None:
    rng = np.random.default_rng(0)
    race = rng.choice(["Asian", "Black", "Hispanic", "White"], rows, p=[0.1, 0.15, 0.2, 0.55])
    score = expit(rng.normal(size=rows) + 0.3 * (race == "White"))
    columns = {
        "id": np.arange(rows),
        "sex": rng.choice(["female", "male"], rows),
        "race": race,
        "age": rng.integers(18, 80, rows),
        "income": rng.lognormal(10.8, 0.5, rows).round(2),
        "score": score.round(6),
        "repaid": np.where(rng.random(rows) < score, "yes", "no"),
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def measured(imports: str, work: str, repeats: int) -> np.ndarray:
    """Seconds in all, seconds of work, and MiB at the peak."""
    command = [sys.executable, "-c", MEASURE.format(imports=imports, work=work)]
    runs = [subprocess.check_output(command, text=True) for _ in range(repeats)]
    return np.min([json.loads(run.splitlines()[-1]) for run in runs], axis=0)


def main(rows: list[int], repeats: int) -> None:
    imports = "import aif360_influence._cli.commands.audit, aif360_influence._cli.main as command"
    with tempfile.TemporaryDirectory() as folder:
        for count in rows:
            write_scores(count, path := Path(folder, "scores.csv"))
            read = measured("import pandas", f"pandas.read_csv({str(path)!r})", repeats)
            print(
                f"{count:,} rows, pandas: {read[0]:.2f} s, work {read[1]:.2f} s, {read[2]:.0f} MiB"
            )
            for title, more in ("scores", []), ("scores and labels", LABELS):
                arguments = ["audit", str(path), "--quiet", *AUDIT, *more]
                audit = measured(imports, f"assert command.main({arguments}) == 0", repeats)
                print(
                    f"  audit of {title}: {audit[0]:.2f} s ({audit[0] / read[0]:.1f} times), work "
                    f"{audit[1]:.2f} s ({audit[1] / read[1]:.1f} times), {audit[2]:.0f} MiB",
                    flush=True,
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10**5, 10**6])
    parser.add_argument("--repeats", type=int, default=3)
    main(**vars(parser.parse_args()))
