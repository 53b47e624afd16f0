"""Made-up tables, and checks that several test files share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from aif360.datasets import BinaryLabelDataset
from scipy.special import expit

TESTS = Path(__file__).parent
FIELDS = ("features", "labels", "scores", "protected_attributes", "instance_weights")
WOMEN, MEN = [{"sex": 0}], [{"sex": 1}]


def biased_frame(rows=400, seed=0, bias=1.2):
    """Loans whose label depends on sex as well as on merit."""
    rng = np.random.default_rng(seed)
    sex, job = rng.integers(2, size=rows), rng.integers(3, size=rows)
    income, debt = rng.normal(size=(2, rows))
    granted = rng.random(rows) < expit(2 * income - debt + 0.5 * (job - 1) + bias * (sex - 0.5))
    jobs = {f"job={name}": job == k for k, name in enumerate(("clerk", "cook", "nurse"))}
    columns = {"sex": sex, "income": income, "debt": debt, **jobs, "granted": granted}
    return pd.DataFrame(columns).astype(float)


def people(rows, seed=0):
    """X, y and the group. The label follows three columns, of which the second is higher in "m"."""
    rng = np.random.default_rng(seed)
    group = pd.Series(rng.choice(["f", "m"], rows), name="group")
    X = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["x1", "x2", "x3", "x4"])
    X["x2"] += group == "m"
    return X, X @ np.array([1.5, 1, 0.5, 0]) - 0.5 + rng.logistic(size=rows) > 0, group


def proxied_people(rows=4000, seed=0, groups=2, bias=1.5):
    """The area hints at the group, and the label depends on both merit and group."""
    rng = np.random.default_rng(seed)
    group = rng.integers(groups, size=rows)
    standing = group / (groups - 1) - 0.5
    X = pd.DataFrame({"merit": rng.normal(size=rows), "area": rng.normal(standing, 0.4)})
    X["branch"] = rng.normal(group == 1, 0.7)
    chances = 1 / (1 + np.exp(-2 * X["merit"] - bias * standing))
    return X, 1 * (rng.random(rows) < chances), group


def as_dataset(frame, protected=("sex",), **options):
    return BinaryLabelDataset(
        df=frame, label_names=["granted"], protected_attribute_names=list(protected), **options
    )


def biased_dataset(*args, **kwargs):
    return as_dataset(biased_frame(*args, **kwargs))


def loans_table(rows=200):
    """``biased_frame`` as a person would keep it."""
    frame = biased_frame(rows)
    return pd.DataFrame(
        {
            "id": [f"L-{k:04}" for k in range(rows)],
            "sex": np.where(frame["sex"], "male", "female"),
            "income": (40 + 10 * frame["income"]).round(2),
            "debt": (500 + 100 * frame["debt"]).round().astype(int),
            "job": frame.filter(like="job=").idxmax(axis=1).str[4:],
            "deny": np.where(frame["granted"], "no", "yes"),
        }
    )


def assert_same_rows(actual, expected):
    for field in FIELDS:
        np.testing.assert_array_equal(getattr(actual, field), getattr(expected, field), field)
    assert list(actual.instance_names) == list(expected.instance_names)


def chosen(pruner):
    return pruner.history_[pruner.history_["chosen"]].iloc[0]


def run_python(*arguments, cwd=TESTS):
    """The output of a new interpreter, which must succeed."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
