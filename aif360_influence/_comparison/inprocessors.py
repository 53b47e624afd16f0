"""AIF360's algorithms that train a model themselves. They all ignore instance weights."""

from __future__ import annotations

import io
import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from unittest import mock

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from .._aif360.datasets import BinaryLabelDataset
from .._models.black_box import predict_labels
from .._utils.arrays import Floats
from .._utils.checks import as_weights
from .._utils.isolation import root_logger_untouched
from .extras import require
from .technique import Technique, Trial, fit_downstream
from .view import PRIVILEGED, UNPRIVILEGED, BinaryView

with root_logger_untouched():
    from aif360.algorithms import inprocessing


class InProcessor(Technique):
    _uses_all_rows = True


class AdversarialDebiasing(InProcessor):
    name = "adversarial_debiasing"

    def fit(self, trial: Trial) -> Any:
        view = BinaryView(trial)
        train = view.training_set()
        # It refuses eager mode, prints every epoch, and trains nothing on less than one batch.
        with tf.Graph().as_default(), redirect_stdout(io.StringIO()):
            session = tf.compat.v1.Session()
            algorithm = inprocessing.AdversarialDebiasing(
                UNPRIVILEGED,
                PRIVILEGED,
                self.name,
                session,
                seed=trial.seed,
                batch_size=min(128, len(train.labels)),
            )
            weakref.finalize(algorithm, session.close)
            algorithm.fit(train)
        algorithm.batch_size = 8192  # only predict reads it from here on
        return view.deployed(algorithm.predict)


class PrejudiceRemover(InProcessor):
    name = "prejudice_remover"

    def fit(self, trial: Trial) -> Any:
        view = BinaryView(trial)
        with _this_python_on_path():
            algorithm = inprocessing.PrejudiceRemover().fit(view.training_set())
        model_file = Path(algorithm.model_name)
        weakref.finalize(algorithm, model_file.unlink, missing_ok=True)
        # It ignores the exit code of the script that it launches.
        if not model_file.stat().st_size:
            raise RuntimeError("PrejudiceRemover's training script failed; see its output above.")

        def predict(dataset: BinaryLabelDataset) -> BinaryLabelDataset:
            with _this_python_on_path():
                return algorithm.predict(dataset)

        return view.deployed(predict)


@dataclass
class Reduction(InProcessor):
    """Demographic parity around the downstream model, which by AIF360's default is blind."""

    name: str
    algorithm: str

    def fit(self, trial: Trial) -> Any:
        require("fairlearn", self.name)
        view = BinaryView(trial)
        estimator = _Downstream(trial._template, trial.train.feature_names, trial.seed)
        algorithm = getattr(inprocessing, self.algorithm)(estimator, "DemographicParity")
        algorithm.fit(view.training_set(encode=view.blind))
        return view.deployed(algorithm.predict, encode=view.blind)


class MetaFair(InProcessor):
    name = "meta_fair"

    def fit(self, trial: Trial) -> Any:
        view = BinaryView(trial)
        # It appends the group itself, and a second copy makes its covariance singular.
        algorithm = inprocessing.MetaFairClassifier(seed=trial.seed)
        algorithm.fit(view.training_set(aware=False))
        return view.deployed(algorithm.predict, aware=False)


class GerryFair(InProcessor):
    name = "gerry_fair"

    def fit(self, trial: Trial) -> Any:
        view = BinaryView(trial)
        # After its default 10 rounds the game still swings, and the vote is often one class.
        algorithm = inprocessing.GerryFairClassifier(max_iters=50)
        return view.deployed(algorithm.fit(view.training_set()).predict)


class _Downstream(ClassifierMixin, BaseEstimator):
    """The downstream model, as an estimator that a reduction can clone and weigh."""

    def __init__(self, template: Any, names: list[str], seed: int) -> None:
        self.template = template
        self.names = names
        self.seed = seed

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        labels = np.asarray(y, np.float64).ravel()
        weights = as_weights(sample_weight, len(labels))
        self.model_ = fit_downstream(
            self.template, _array(X), labels, weights, self.names, self.seed
        )
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return predict_labels(self.model_, _array(X), self.names).astype(int)


def _array(X: ArrayLike) -> Floats:
    return np.ascontiguousarray(X, dtype=np.float64)


@contextmanager
def _this_python_on_path() -> Iterator[None]:
    """PrejudiceRemover launches whichever ``python`` comes first on PATH, and lets it warn."""
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    with mock.patch.dict(os.environ, PATH=path, PYTHONWARNINGS="ignore"):
        yield
