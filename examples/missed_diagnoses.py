"""Find undiagnosed diabetes in NHANES, with a checked sample and without one.

The table has a row for each adult: `diagnosed` is the recorded label, `diagnosed_or_hba1c` adds
those whom a blood test finds, `race` is the group, and `wtmec8yr` the survey weight, which is not
used. Every other column is a feature. The models train on 60% of the rows, and never see race.
"""

from __future__ import annotations

import argparse
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score, log_loss

from aif360_influence import Repair, repair
from aif360_influence.exceptions import InfluenceWarning

RECORDED, TRUE, GROUP, WEIGHT = "diagnosed", "diagnosed_or_hba1c", "race", "wtmec8yr"


def trees() -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(max_iter=60, max_leaf_nodes=15, early_stopping=False)


def runs(table: pd.DataFrame, count: int, seed: int) -> Iterator[dict[str, object]]:
    table = table.sample(frac=1, random_state=seed).reset_index(drop=True)
    X = pd.get_dummies(table.drop(columns=[RECORDED, TRUE, GROUP, WEIGHT]), dtype=float)
    cut = int(0.6 * len(table))
    train, test = table[:cut], table[cut:]
    y, truth = train[RECORDED].astype(int), train[TRUE].astype(int)

    def judged(name: str, model: HistGradientBoostingClassifier) -> dict[str, object]:
        chances = model.predict_proba(X[cut:])[:, 1]
        misses = (chances - test[TRUE]).groupby(test[GROUP]).mean()
        loss = 100 * log_loss(test[TRUE], chances)
        return {"labels": name, "log loss": loss, **(100 * misses).add_prefix("miss: ")}

    def mended(name: str, result: Repair, checked: pd.Index) -> dict[str, object]:
        scores, wrong = result.rows["score"], y != truth
        precision = 100 * average_precision_score(wrong.drop(checked), scores.drop(checked))
        counts = {"sum of scores": scores.sum(), "changed": result.rows["changed"].sum()}
        return judged(name, result.model) | {"precision": precision, **counts}

    yield judged("recorded", trees().fit(X[:cut], y))
    options = {"sensitive_features": train[GROUP], "privileged": "White", "model": trees()}
    options |= {"target": "label_bias", "action": "relabel", "seed": seed}
    unchecked = repair(X[:cut], y, **options)
    yield mended("none checked", unchecked, y.index[:0])
    uniform = repair(X[:cut], y, checked=truth.where(y.index < count), **options)
    yield mended("uniform sample", uniform, y.index[:count])
    with tempfile.TemporaryDirectory() as folder:
        unchecked.write_sheet(path := Path(folder, "check.csv"), check=count)
        sheet = pd.read_csv(path)
        sheet.assign(**{"true label": truth[sheet["row"]].to_numpy()}).to_csv(path, index=False)
        yield mended("the sheet's sample", unchecked.review(sheet=path), pd.Index(sheet["row"]))
    yield judged("true", trees().fit(X[:cut], truth)) | {"changed": (y != truth).sum()}


def main(path: str, checked: int, splits: int) -> None:
    warnings.simplefilter("ignore", InfluenceWarning)
    table = pd.read_csv(path)
    figures = pd.DataFrame(run for seed in range(splits) for run in runs(table, checked, seed))
    print("Means over the splits. A miss is a group's mean score less its true rate, in points.")
    print(figures.groupby("labels", sort=False).mean().round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="a CSV file of NHANES, with the columns named above")
    parser.add_argument("--checked", type=int, default=1000)
    parser.add_argument("--splits", type=int, default=5)
    main(**vars(parser.parse_args()))
