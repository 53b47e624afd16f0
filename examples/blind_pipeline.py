"""Take a Pipeline that never sees sex from audit to deployment, beside fairlearn.

python examples/blind_pipeline.py    # needs LightGBM, and the extra 'compare'
"""

from __future__ import annotations

import argparse
import pickle
import time
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OrdinalEncoder

from aif360_influence import audit, repair
from aif360_influence.datasets import adult_table


class Rows:
    def __init__(self, table: pd.DataFrame) -> None:
        # "Husband" and "Wife" would give sex away.
        self.X = table.drop(columns=["income", "sex", "race", "relationship", "fnlwgt"])
        self.y, self.sex = 1 * (table["income"] == ">50K"), table["sex"]

    def scores(self, approvals: Any) -> dict[str, float]:
        """In %. A random classifier is scored by its chances of approval."""
        rates = pd.Series(approvals, self.y.index).groupby(self.sex).mean()
        accuracy = 1 - np.mean(np.abs(approvals - self.y))
        return {"gap": 100 * (rates["Male"] - rates["Female"]), "accuracy": 100 * accuracy}


def pipeline() -> Pipeline:
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    text = make_column_selector(dtype_exclude="number")
    columns = make_column_transformer((encoder, text), remainder="passthrough")
    trees = LGBMClassifier(n_jobs=1, verbose=-1, random_state=0)
    return Pipeline([("columns", columns), ("trees", trees)])


def exponentiated_gradient(train: Rows, test: Rows, bound: float) -> Any:
    mixture = ExponentiatedGradient(
        pipeline(),
        DemographicParity(difference_bound=bound),
        sample_weight_name="trees__sample_weight",
    ).fit(train.X, train.y, sensitive_features=train.sex)
    shares = mixture.weights_[mixture.weights_ > 0]
    return sum(share * mixture.predictors_[k].predict(test.X) for k, share in shares.items())


def group_thresholds(train: Rows, test: Rows) -> Any:
    rule = ThresholdOptimizer(estimator=pipeline(), predict_method="predict_proba")
    rule.fit(train.X, train.y, sensitive_features=train.sex)
    return rule.predict(test.X, sensitive_features=test.sex, random_state=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=48_842)
    parser.add_argument("--bounds", type=float, nargs="*", default=[0.06, 0.03, 0.005])
    options = parser.parse_args()
    table = adult_table().sample(options.rows, random_state=0)
    train, test = map(Rows, train_test_split(table, test_size=0.4, random_state=0))

    print(audit(train.X, train.y, sensitive_features=train.sex, model=pipeline(), seed=0).summary())

    results, runs = {}, {}
    for action in ("reweight", "relabel", "remove"):
        started = time.process_time()
        results[action] = result = repair(
            train.X, train.y, sensitive_features=train.sex, model=pipeline(), action=action, seed=0
        )
        # The deployed model is a plain Pipeline, which needs neither sex nor this package.
        deployed = pickle.loads(pickle.dumps(result.model))
        scores = test.scores(deployed.predict(test.X))
        runs[action] = scores | {"seconds": time.process_time() - started}
    runs["no repair"] = test.scores(result.full_model.predict(test.X))
    weighted = results["reweight"]
    lighter = [weighted.at(point).model for point in weighted.trade_off().index]
    curve = pd.DataFrame(test.scores(each.predict(test.X)) for each in lighter).sort_values("gap")
    print("\nThe trade-off of weights on test rows, in %\n", curve.round(1).to_string())

    rivals = {
        f"fairlearn's ExponentiatedGradient, bound {bound}": (exponentiated_gradient, bound)
        for bound in options.bounds
    } | {"fairlearn's ThresholdOptimizer, which needs sex to predict": (group_thresholds,)}
    for name, (rival, *settings) in rivals.items():
        started = time.process_time()
        runs[name] = test.scores(rival(train, test, *settings))
        runs[name]["seconds"] = time.process_time() - started
        runs[name]["ours at that gap"] = np.interp(runs[name]["gap"], *curve.to_numpy().T)
    print("\nOn test rows, in %\n", pd.DataFrame(runs).T.round(1).to_string(na_rep=""))

    before, after = (each.predict(test.X) for each in (weighted.full_model, weighted.model))
    costs = {
        "approved before": before,
        "approved after": after,
        "gained": after > before,
        "lost": after < before,
        "accuracy before": before == test.y,
        "accuracy after": after == test.y,
    }
    by_sex = 100 * pd.DataFrame(costs, test.y.index).groupby(test.sex).mean()
    print("\nWhat parity by weights costs each group, in %\n", by_sex.round(1).to_string())


if __name__ == "__main__":
    main()
