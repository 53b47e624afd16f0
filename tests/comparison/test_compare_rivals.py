"""Each rival gets the settings that aim at what is measured, and runs as its authors wrote it."""

import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn
from aif360.algorithms.inprocessing import PrejudiceRemover
from aif360.algorithms.preprocessing.lfr_helpers.helpers import LFR_optim_objective
from helpers import biased_dataset
from scipy.optimize import approx_fprime

from aif360_influence import compare
from aif360_influence._aif360.groups import Groups
from aif360_influence._comparison import aif360_techniques, lfr
from aif360_influence._comparison.split import Split


def test_lfr_has_aif360s_objective_and_its_gradient(biased):
    X, y, men = biased.features, biased.labels.ravel(), biased.protected_attributes[:, 0] == 1

    def theirs(parameters):
        rows = X[~men], X[men], y[~men], y[men]
        return LFR_optim_objective(
            parameters, *rows, lfr.PROTOTYPES, lfr.AX, lfr.AY, lfr.AZ, verbose=0
        )

    LFR_optim_objective.steps = 0
    parameters = np.random.default_rng(0).random(lfr.PROTOTYPES * (1 + X.shape[1]))
    value, gradient = lfr.Objective(X, y, men)(parameters)
    assert value == pytest.approx(theirs(parameters), rel=1e-9)
    np.testing.assert_allclose(gradient, approx_fprime(parameters, theirs), atol=1e-6)


def test_lfr_learns_from_a_table_too_wide_for_a_numerical_gradient():
    dataset = biased_dataset(2000)
    noise = np.random.default_rng(1).normal(size=(2000, 94))
    dataset.features = np.hstack([dataset.features, noise])
    dataset.feature_names = [*dataset.feature_names, *map("noise {}".format, range(94))]
    result = compare(dataset, techniques=["full", "lfr"], splits=1, seed=0)
    full, represented = result.runs["accuracy"]
    assert represented > full - 0.05 > 0.65


def test_meta_fair_aims_at_approval_rates(biased, monkeypatch):
    def tell(classifier, dataset):
        raise RuntimeError(type(classifier.obj).__name__)

    monkeypatch.setattr(aif360_techniques.inprocessing.MetaFairClassifier, "fit", tell)
    with pytest.warns(UserWarning, match="StatisticalRate"):
        compare(biased, techniques="meta_fair", splits=1)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_meta_fair_refuses_a_row_that_it_cannot_score():
    dataset = biased_dataset(300)
    fitted = aif360_techniques.meta_fair(Split(dataset, Groups.resolve(dataset, None, None), 0))
    assert fitted.classifier(dataset.features[:1] + np.eye(6)[1] * 1000) == 0


@pytest.mark.skipif(
    tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 10),
    reason="AIF360's own class does not run there",
)
def test_prejudice_remover_decides_as_aif360s_class_does(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    dataset = biased_dataset(300)
    split = Split(dataset, Groups.resolve(dataset, None, None), 0)
    train, _ = aif360_techniques.binary_form(split)
    theirs = PrejudiceRemover().fit(train).predict(train)
    ours = aif360_techniques.prejudice_remover(split).classifier(dataset.features) > 0.5
    np.testing.assert_array_equal(np.ravel(ours), theirs.labels.ravel())
