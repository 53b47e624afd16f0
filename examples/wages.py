"""Close a gap in predicted wages, beside fairlearn and beside dropping columns.

python examples/wages.py CPS1988.csv

The file is the Current Population Survey of March 1988 (Bierens and Ginther, 2001), as in the R
package AER and in Rdatasets. No model sees the column ethnicity.
"""

from __future__ import annotations

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from fairlearn.preprocessing import CorrelationRemover
from fairlearn.reductions import BoundedGroupLoss, ExponentiatedGradient, SquareLoss
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

from aif360_influence import repair

MODELS = {"linear": Ridge(), "lightgbm": LGBMRegressor(n_jobs=1, verbose=-1)}


class Rows(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    group: pd.Series


Technique = Callable[[Any, Rows, Rows], np.ndarray]


def plain(model: Any, own: Rows, test: Rows) -> np.ndarray:
    return clone(model).fit(own.X, own.y).predict(test.X)


def dropping(count: int) -> Technique:
    def technique(model: Any, own: Rows, test: Rows) -> np.ndarray:
        strengths = own.X.corrwith(1.0 * own.group).abs()
        proxies = strengths.nlargest(min(count, len(strengths) - 1)).index
        return plain(
            model, *(rows._replace(X=rows.X.drop(columns=proxies)) for rows in (own, test))
        )

    return technique


def bounded_loss(model: Any, own: Rows, test: Rows) -> np.ndarray:
    """fairlearn's reduction for regression bounds each group's error, and not the gap in means."""
    X, y, group = own
    scaled = y / y.max()
    bound = np.mean((clone(model).fit(X, scaled).predict(X) - scaled) ** 2)
    limit = BoundedGroupLoss(SquareLoss(0, 1), upper_bound=bound)
    reduction = ExponentiatedGradient(clone(model), limit).fit(X, scaled, sensitive_features=group)
    return y.max() * reduction.predict(test.X, random_state=0)


def decorrelated(model: Any, own: Rows, test: Rows) -> np.ndarray:
    """It needs each person's group in order to predict."""
    remover = CorrelationRemover(sensitive_feature_ids=["group"])
    X, new = (rows.X.assign(group=1.0 * rows.group) for rows in (own, test))
    return clone(model).fit(remover.fit_transform(X), own.y).predict(remover.transform(new))


def repairing(target: str) -> Technique:
    def technique(model: Any, own: Rows, test: Rows) -> np.ndarray:
        X, y, group = own
        result = repair(X, y, sensitive_features=group, model=model, target=target, seed=0)
        return result.model.predict(test.X)

    return technique


TECHNIQUES = {
    "nothing": plain,
    "drop 2 proxies": dropping(2),
    "drop 4 proxies": dropping(4),
    "BoundedGroupLoss": bounded_loss,
    "CorrelationRemover": decorrelated,
    "equal_means": repairing("equal_means"),
    "statistical_parity": repairing("statistical_parity"),
}


def measures(predicted: np.ndarray, y: np.ndarray, group: np.ndarray) -> dict[str, float]:
    def lead(values: np.ndarray) -> float:
        return abs(values[group].mean() - values[~group].mean())

    cutoffs = np.quantile(predicted, np.linspace(0.1, 0.9, 9))
    return {
        "gap in means": lead(predicted),
        "widest gap, %": 100 * max(lead(predicted > cutoff) for cutoff in cutoffs),
        "R2, %": 100 * r2_score(y, predicted),
        "R2 in the minority, %": 100 * r2_score(y[~group], predicted[~group]),
    }


def main(file: str, splits: int, models: list[str]) -> None:
    warnings.simplefilter("ignore")
    table = pd.read_csv(file).drop(columns="rownames", errors="ignore")
    y, group = table.pop("wage"), table.pop("ethnicity") == "cauc"
    X, runs = pd.get_dummies(table, drop_first=True).astype(float), []
    for seed in range(splits):
        parts = train_test_split(X, y, group, test_size=0.5, random_state=seed)
        own, test = Rows(*parts[::2]), Rows(*parts[1::2])
        for model in models:
            for name, technique in TECHNIQUES.items():
                started = time.process_time()
                predicted = technique(MODELS[model], own, test)
                seconds = time.process_time() - started
                found = measures(np.ravel(predicted), test.y.to_numpy(), test.group.to_numpy())
                runs.append({"model": model, "technique": name, **found, "seconds": seconds})
    means = pd.DataFrame(runs).groupby(["model", "technique"], sort=False).mean()
    print(means.round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--models", nargs="+", default=list(MODELS), choices=MODELS)
    main(**vars(parser.parse_args()))
