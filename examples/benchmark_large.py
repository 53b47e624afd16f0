"""Time and memory of the command's audit of a folder of Parquet parts, beside Polars' group-by.

python examples/benchmark_large.py [--rows 40000000] [--parts 20] [--repeats 2]

Each run is a new process. Times are processor seconds after the imports, the least of the repeats.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from benchmark_audit import AUDIT, LABELS, measured
from scipy.special import expit

GROUP_BY = """
parts = polars.scan_parquet({folder!r})
parts.group_by({keys}, polars.col("score") >= 0.5).len().collect(engine="streaming")
"""


def write_part(rows: int, path: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    race = rng.choice(4, rows, p=[0.1, 0.15, 0.2, 0.55])
    score = expit(rng.normal(size=rows) + 0.3 * (race == 3))
    columns = {
        "sex": pl.Series(["female", "male"])[rng.integers(2, size=rows)],
        "race": pl.Series(["Asian", "Black", "Hispanic", "White"])[race],
        "age": rng.integers(18, 80, rows),
        "score": score,
        "repaid": pl.Series(["no", "yes"])[1 * (rng.random(rows) < score)],
    }
    pl.DataFrame(columns).write_parquet(path)


def main(rows: int, parts: int, repeats: int) -> None:
    imports = "import polars, aif360_influence._cli.commands.audit, aif360_influence._cli.main as c"
    with tempfile.TemporaryDirectory() as folder:
        for part in range(parts):
            write_part(rows // parts, Path(folder, f"part-{part}.parquet"), part)
        for title, more in ("scores", []), ("scores and labels", LABELS):
            keys = ", ".join(map(repr, ["sex", "race", *more[1:2]]))
            own = measured("import polars", GROUP_BY.format(folder=folder, keys=keys), repeats)
            arguments = ["audit", folder, "--quiet", *AUDIT, *more]
            audit = measured(imports, f"assert c.main({arguments}) == 0", repeats)
            print(
                f"{rows:,} rows, {title}: group-by {own[1]:.2f} s, {own[2]:.0f} MiB; audit "
                f"{audit[1]:.2f} s ({audit[1] / own[1]:.1f} times), {audit[2]:.0f} MiB",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=40_000_000)
    parser.add_argument("--parts", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=2)
    main(**vars(parser.parse_args()))
