"""Two simulations of label repair from a checked sample.

"unbiased": the groups truly differ, and noisy columns hide why. How often is a row changed?
"planted": labels are biased. Do the sheet's rows teach more than as many uniformly drawn ones?
"""

from __future__ import annotations

import argparse
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from aif360_influence import Repair, repair
from aif360_influence.exceptions import InfluenceWarning

COLUMNS = ["income", "debt", "age", "district"]
# In the last, group a gets approvals that it does not deserve, so the sheet looks in vain.
BIASES = ("flat rate", "higher bar", "subgroup", "elsewhere")


def people(rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The columns, who is in group b, and the true log-odds. Group b has less income."""
    in_b = rng.random(rows) < 0.45
    X = pd.DataFrame(rng.normal(size=(rows, 4)) + np.outer(in_b, [-0.7, 0, 0, 1]), columns=COLUMNS)
    return X, in_b, (1.5 * X["income"] - X["debt"] + 0.7).to_numpy()


def repairs(
    X: pd.DataFrame, y: np.ndarray, in_b: np.ndarray, truth: np.ndarray, count: int, seed: int
) -> Iterator[tuple[str, Repair, np.ndarray]]:
    """A repair without checks, and one for each way to pick ``count`` rows, with those rows."""
    options = {"model": LogisticRegression(), "target": "label_bias", "action": "relabel"}
    options |= {"sensitive_features": np.where(in_b, "b", "a"), "privileged": "a", "seed": seed}
    unchecked = repair(X, y, **options)
    yield "none", unchecked, np.array([], int)
    # The rows are in random order.
    checked = pd.Series(truth).where(X.index < count)
    yield "uniform", repair(X, y, checked=checked, **options), np.arange(count)
    with tempfile.TemporaryDirectory() as folder:
        unchecked.write_sheet(path := Path(folder, "check.csv"), check=count)
        sheet = pd.read_csv(path)
        sheet.assign(**{"true label": truth[sheet["row"]]}).to_csv(path, index=False)
        yield "sheet", unchecked.review(sheet=path), sheet["row"].to_numpy()


def unbiased(rows: int, count: int, seed: int) -> Iterator[dict[str, object]]:
    rng = np.random.default_rng([seed, 1])
    X, in_b, logits = people(rows, rng)
    truth = 1 * (rng.random(rows) < expit(logits))
    X[["income", "debt"]] += rng.normal(0, 1.5, (rows, 2))
    for case, slips in ("all labels right", 0), ("1% wrong at random", 0.01):
        y = truth ^ (rng.random(rows) < slips)
        for sample, result, checked in repairs(X, y, in_b, truth, count, seed):
            spared = not result.rows["changed"].drop(checked).any()
            yield {"case": case, "sample": sample, "spared": spared}


def planted(rows: int, count: int, seed: int) -> Iterator[dict[str, object]]:
    rng = np.random.default_rng([seed, 2])
    (X, in_b, logits), (new, _, new_logits) = people(rows, rng), people(20_000, rng)
    truth, new_truth = (1 * (rng.random(len(z)) < expit(z)) for z in (logits, new_logits))
    denials = 0.4, 1 - expit(logits - 1.2) / expit(logits), 0.8 * (X["age"] > 0.3).to_numpy()
    rates = [*(rate * in_b * truth for rate in denials), 0.4 * ~in_b * (1 - truth)]
    for case, rate in zip(BIASES, rates, strict=True):
        wrong = rng.random(rows) < rate
        true_rates = pd.Series(wrong).groupby([in_b, truth ^ wrong]).mean().to_numpy()
        for sample, result, _ in repairs(X, truth ^ wrong, in_b, truth, count, seed):
            loss = log_loss(new_truth, result.model.predict_proba(new)[:, 1])
            found = {"loss": loss - log_loss(new_truth, expit(new_logits))}
            if (errors := result.findings.get("errors")) is not None:
                covers = (errors.rate_low <= true_rates) & (true_rates <= errors.rate_high)
                found["covered"] = covers[true_rates > 0].mean()
            yield {"case": case, "sample": sample, **found}


def main(job: str, rows: int, checked: int, draws: int) -> None:
    warnings.simplefilter("ignore", InfluenceWarning)
    simulate = unbiased if job == "unbiased" else planted
    runs = pd.DataFrame(
        {"draw": seed, **run} for seed in range(draws) for run in simulate(rows, checked, seed)
    )
    titles = {
        "spared": "Draws in which no unchecked row was changed, in %",
        "loss": "Log loss on new rows' true labels, above the least possible, times 100",
        "covered": "Intervals that cover a planted rate of wrong labels, in %",
    }
    for measure in runs.columns.intersection(list(titles)):
        means = 100 * runs.pivot_table(measure, "case", "sample", sort=False)
        print(f"{titles[measure]}:\n{means.round(2).to_string()}\n")
    if job == "planted":
        losses = 100 * runs.pivot_table("loss", ["case", "draw"], "sample", sort=False)
        gains = (losses["uniform"] - losses["sheet"]).groupby("case", sort=False)
        print(f"The sheet's gain:\n{gains.agg(['mean', 'sem']).round(2).to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["unbiased", "planted"])
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--checked", type=int, default=200)
    parser.add_argument("--draws", type=int, default=30)
    main(**vars(parser.parse_args()))
