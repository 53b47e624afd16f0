import os

import pytest
from helpers import biased_dataset

from aif360_influence import InfluencePruner
from aif360_influence.datasets import load_german


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("AIF360_INFLUENCE_DATA")
    if not folder:
        pytest.skip("AIF360_INFLUENCE_DATA names no folder with the datasets that are not bundled")
    return folder


@pytest.fixture
def german():
    return load_german().split([0.8], shuffle=True, seed=0)


@pytest.fixture
def biased():
    return biased_dataset()


@pytest.fixture(scope="session")
def fitted():
    """A pruner fitted on ``biased``. Tests must not change it."""
    return InfluencePruner(seed=0).fit(biased_dataset())
