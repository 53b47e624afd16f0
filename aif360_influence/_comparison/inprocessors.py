"""AIF360's algorithms that train a model themselves. They all ignore instance weights."""

from __future__ import annotations

import io
import weakref
from contextlib import redirect_stdout
from importlib import import_module

import numpy as np
from sklearn.linear_model import LogisticRegression

from .._aif360.validation import features_of
from .._utils.arrays import Floats, Ints
from .._utils.isolation import root_logger_untouched
from .entrant import Entrant, Fitted
from .split import Split
from .view import PRIVILEGED, UNPRIVILEGED, BinaryView

with root_logger_untouched():
    from aif360.algorithms import inprocessing


class AdversarialDebiasing(Entrant):
    name = "adversarial_debiasing"

    def fit(self, split: Split) -> Fitted:
        import tensorflow as tf  # not at the top, where its start-up noise would not be silenced

        view = BinaryView(split)
        train = view.training_set(aware=not split.blind)
        # It refuses eager mode, prints every epoch, and trains nothing on less than one batch.
        with tf.Graph().as_default(), redirect_stdout(io.StringIO()):
            session = tf.compat.v1.Session()
            algorithm = inprocessing.AdversarialDebiasing(
                UNPRIVILEGED,
                PRIVILEGED,
                self.name,
                session,
                seed=split.seed,
                batch_size=min(128, len(train.labels)),
            )
            weakref.finalize(algorithm, session.close)
            algorithm.fit(train)
        algorithm.batch_size = 8192  # only predict reads it from here on
        return Fitted(view.deployed(algorithm.predict, aware=not split.blind), split.train)


class PrejudiceRemover(Entrant):
    """The model behind AIF360's class, which launches a script that scikit-learn 1.10 breaks."""

    name = "prejudice_remover"
    needs_group = True

    def fit(self, split: Split) -> Fitted:
        view = BinaryView(split)
        source = import_module(f"{inprocessing.__name__}.kamfadm-2012ecmlpkdd.fadm.lr.pr")
        model = source.LRwPRType4()

        def start_from_plain_regressions(_: int, X: Floats, y: Floats, groups: Ints) -> None:
            """As the script does, but without the argument ``penalty``, which is gone."""
            plain = LogisticRegression(max_iter=1000, fit_intercept=False)
            starts = [plain.fit(X[groups == each], y[groups == each]).coef_ for each in (0, 1)]
            model.coef_ = np.ravel(starts)

        model.init_coef = start_from_plain_regressions
        model.fit(view.dataset(features_of(split.train)).features, split.train.labels.ravel())
        return Fitted(lambda X: model.predict(view.dataset(X).features), split.train)


class MetaFair(Entrant):
    name = "meta_fair"
    needs_group = False
    revision = 2

    def fit(self, split: Split) -> Fitted:
        view = BinaryView(split)
        # Its default aims at the false discovery rate, which is not measured here.
        algorithm = inprocessing.MetaFairClassifier(type="sr", seed=split.seed)
        # It appends the group itself, and a second copy makes its covariance singular.
        algorithm.fit(view.training_set(aware=False))
        return Fitted(view.deployed(algorithm.predict, aware=False), split.train)


class GerryFair(Entrant):
    name = "gerry_fair"
    needs_group = True

    def fit(self, split: Split) -> Fitted:
        view = BinaryView(split)
        # It can equalise false negatives or false positives, but not approvals.
        errors = "FN" if split.target == "equal_opportunity" else "FP"
        # After its default 10 rounds the game still swings, and the vote is often one class.
        algorithm = inprocessing.GerryFairClassifier(max_iters=50, fairness_def=errors)
        return Fitted(view.deployed(algorithm.fit(view.training_set()).predict), split.train)
