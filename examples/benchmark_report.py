"""Time a report beside the repair that it describes, in CPU seconds.

python examples/benchmark_report.py [--rows 45222]
"""

from __future__ import annotations

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier

from aif360_influence import Repair, repair, write_report
from aif360_influence.datasets import load_adult
from aif360_influence.exceptions import RepairWarning


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def main(rows: int | None) -> None:
    warnings.simplefilter("ignore", RepairWarning)
    adult = load_adult()
    X = adult.convert_to_dataframe()[0][:rows]
    y, trees = X.pop(adult.label_names[0]), HistGradientBoostingClassifier(random_state=0)
    blind = {"X": X.drop(columns="sex"), "sensitive_features": X["sex"], "model": trees}
    seeing = {"X": X, "sensitive_features": "sex", "target": "flips", "action": "remove"}
    cases = {
        "Parity, boosted trees, by weights": blind,
        "Parity, boosted trees, by relabelling": blind | {"action": "relabel"},
        "Flips, the default network": seeing,
    }
    for name, arguments in cases.items():
        result, searching = timed(partial(repair, y=y, seed=0, **arguments))
        _, measuring = timed(partial(Repair.summary, result))
        with tempfile.TemporaryDirectory() as folder:
            _, writing = timed(partial(write_report, result, Path(folder, "report.html")))
        print(
            f"{name}: repair {searching:.1f} s, summary {measuring:.1f} s, report {writing:.1f} s. "
            f"The report takes {writing / searching:.2f} of the repair, and "
            f"{(measuring + writing) / searching:.2f} with the summary's measures."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, help="of Adult; all by default")
    main(**vars(parser.parse_args()))
