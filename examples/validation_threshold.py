"""Follow AIF360's tutorials: transform, train, and choose a threshold on validation rows.

python examples/validation_threshold.py    # a logistic regression on Adult, which sees sex
"""

from __future__ import annotations

import argparse

import numpy as np
import pandas as pd
from aif360.algorithms.preprocessing import Reweighing
from aif360.datasets import BinaryLabelDataset
from aif360.metrics import ClassificationMetric
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from aif360_influence import InfluenceRepairer
from aif360_influence.datasets import load_adult

GROUPS = {"unprivileged_groups": [{"sex": 0}], "privileged_groups": [{"sex": 1}]}


def logistic() -> Pipeline:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=500))


def measure(
    train: BinaryLabelDataset, validation: BinaryLabelDataset, test: BinaryLabelDataset
) -> dict[str, float]:
    weights = {"logisticregression__sample_weight": train.instance_weights}
    model = logistic().fit(train.features, train.labels.ravel(), **weights)
    scores = model.decision_function(validation.features)
    false, true, thresholds = roc_curve(validation.labels.ravel(), scores)
    threshold = thresholds[np.argmax(true - false)]

    predicted, twins, sex = test.copy(), test.features.copy(), test.feature_names.index("sex")
    twins[:, sex] = 1 - twins[:, sex]
    own, other = (model.decision_function(X) >= threshold for X in (test.features, twins))
    predicted.labels = 1.0 * own[:, None]
    metric = ClassificationMetric(test, predicted, **GROUPS)
    return {
        "balanced accuracy": (metric.true_positive_rate() + metric.true_negative_rate()) / 2,
        "statistical_parity_difference": metric.statistical_parity_difference(),
        "disparate_impact": metric.disparate_impact(),
        "flips": np.mean(own != other),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    data = load_adult("sex")
    rows = np.random.default_rng(0).permutation(len(data.labels))[: parser.parse_args().rows]
    train, *held_out = data.subset(rows).split([0.5, 0.75])
    repairer = InfluenceRepairer(**GROUPS, model=logistic(), seed=0)
    datasets = {
        "Nothing": train,
        "Reweighing": Reweighing(**GROUPS).fit_transform(train),
        "InfluenceRepairer": repairer.fit_transform(train),
    }
    found = pd.DataFrame({name: measure(each, *held_out) for name, each in datasets.items()})
    print("On test rows, in %\n", (100 * found.T).round(1).to_string())


if __name__ == "__main__":
    main()
