"""Time and memory of the command ``apply`` on a folder of Parquet parts.

    python examples/benchmark_policy.py [--rows 5000000 20000000] [--part 500000]

The policy is that of a repair of 40,000 drawn rows. ``scoring`` is the time that the policy's own
models take for as many rows, once those are in memory as numbers. Times are seconds of CPU, and
that of ``apply`` includes starting Python.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from aif360_influence import repair

NUMBERS, CATEGORIES = 12, {"job": 12, "region": 8, "product": 4}


def applicants(rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    man, numbers = rng.random(rows) < 0.5, rng.normal(size=(rows, NUMBERS))
    numbers[:, :2] += man[:, None]
    table = pd.DataFrame(numbers.round(2)).add_prefix("x")
    for name, count in CATEGORIES.items():
        levels = [f"{name} {letter}" for letter in "abcdefghijkl"[:count]]
        table[name] = pd.Series(levels).take(rng.integers(count, size=rows)).array
    repaid = numbers @ np.resize([0.5, 0.3, 1], NUMBERS) + rng.logistic(size=rows) > 0.4
    return table.assign(man=man, repaid=1 * repaid)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[5_000_000, 20_000_000])
    parser.add_argument("--part", type=int, default=500_000, help="rows in each file")
    parser.add_argument("--action", default="reweight")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    X = applicants(min(40_000, options.part), 0)
    y, man = X.pop("repaid"), X.pop("man")
    encoder = make_column_transformer((OneHotEncoder(), list(CATEGORIES)), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression())
    result = repair(X, y, sensitive_features=man, model=model, action=options.action, seed=0)

    part = applicants(options.part, 1)
    numbers = np.ascontiguousarray(result.schema.encode(part))
    models = result.policy._editor.rule.predictors  # noqa: SLF001
    started = time.process_time()
    models.predict(numbers)
    for_a_row = (time.process_time() - started) / len(part)

    print(f"{'rows':>12} {'apply':>7} {'scoring':>8} {'ratio':>6} {'peak GiB':>9}")
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            result.policy.save(folder / "policy.json")
            (folder / "parts").mkdir()
            part.to_parquet(folder / "part.parquet")
            for k in range(rows // len(part)):
                (folder / "parts" / f"{k}.parquet").hardlink_to(folder / "part.parquet")
            seconds, peak = measured(folder)
        scoring = for_a_row * rows
        print(f"{rows:12,} {seconds:7.1f} {scoring:8.1f} {seconds / scoring:6.1f} {peak:9.2f}")


def measured(folder: Path) -> tuple[float, float]:
    """The command's seconds and GiB."""
    paths = folder / "policy.json", folder / "parts", "-o", folder / "edited"
    command = [sys.executable, "-m", "aif360_influence", "apply", "-q", *paths]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The command failed.")
    unit = 2**30 if sys.platform == "darwin" else 2**20
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit


if __name__ == "__main__":
    main()
