"""AIF360's algorithms, on the one form of dataset that all of them get right."""

from __future__ import annotations

import io
import weakref
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib import import_module

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from .._aif360.datasets import BinaryLabelDataset, derived, features_of, is_favorable, unlabelled
from .._tables.space import column_ranges
from .._utils.arrays import Floats, Ints
from .._utils.isolation import root_logger_untouched
from .split import Fitted, Prepared, Split

with root_logger_untouched():
    from aif360.algorithms import inprocessing, preprocessing

GROUP = "privileged"


def binary_form(
    split: Split, *, aware: bool = True, scaled: bool = True
) -> tuple[BinaryLabelDataset, Callable[[Floats], BinaryLabelDataset]]:
    """The training rows with one 0/1 protected column, and the way to put others in that form.

    The column is the last feature too, if ``aware``.
    """
    known = features_of(split.train)[:, split.other_columns]
    low, high, two_valued = column_ranges(known)
    offset = np.where(two_valued, low, known.mean(axis=0))
    scale = np.where(two_valued, high - low, known.std(axis=0))
    names = [f"x{column}" for column in split.other_columns]

    def dataset(X: Floats) -> BinaryLabelDataset:
        group, features = split.privileged(X)[:, None], X[:, split.other_columns]
        if scaled:
            features = (features - offset) / np.where(scale > 0, scale, 1.0)
        return derived(
            unlabelled(split.train, np.hstack([features, group]) if aware else features, group),
            feature_names=[*names, GROUP] if aware else names,
            label_names=["label"],
            protected_attribute_names=[GROUP],
            unprivileged_protected_attributes=[np.array([0.0])],
            privileged_protected_attributes=[np.array([1.0])],
        )

    labels = {name: split.train.labels.copy() for name in ("labels", "scores")}
    return derived(dataset(features_of(split.train)), **labels), dataset


def reweigh(split: Split) -> Prepared:
    train, favorable = split.train, is_favorable(split.train)
    for side, group in zip(("unprivileged", "privileged"), split.groups.masks(train), strict=True):
        if len(np.unique(favorable[group & (train.instance_weights > 0)])) < 2:
            raise ValueError(
                f"The {side} group's training rows have one label, so Reweighing's weight "
                "for the other would be infinite. Give each group rows of both labels."
            )
    reweighing = preprocessing.Reweighing(split.groups.unprivileged, split.groups.privileged)
    return reweighing.fit_transform(derived(train, metadata={})), None


def remove_disparate_impact(split: Split) -> Prepared:
    """AIF360's class has no ``transform``, so new individuals get the repair learnt from the
    training rows: for each group and column, the map from old values to new ones.
    """
    before, _ = binary_form(split, scaled=False)
    after = preprocessing.DisparateImpactRemover(1.0, GROUP).fit_transform(before)
    maps = {}
    for group in (0.0, 1.0):
        rows = before.protected_attributes[:, 0] == group
        for position, column in enumerate(split.other_columns):
            old, new = before.features[rows, position], after.features[rows, position]
            if not np.array_equal(old, new):
                maps[group, column] = pd.Series(new).groupby(old).mean()

    def mapped(X: Floats) -> Floats:
        repaired, groups = X.copy(), split.privileged(X)
        for (group, column), new_by_old in maps.items():
            rows = groups == group
            repaired[rows, column] = np.interp(X[rows, column], new_by_old.index, new_by_old)
        return repaired

    return split.train, mapped


def adversarial_debiasing(split: Split) -> Fitted:
    import tensorflow as tf  # not at the top, where its start-up noise would not be silenced

    train, dataset = binary_form(split, aware=not split.terms.blind)
    # It refuses eager mode, prints every epoch, and trains nothing on less than one batch.
    with tf.Graph().as_default(), redirect_stdout(io.StringIO()):
        session = tf.compat.v1.Session()
        algorithm = inprocessing.AdversarialDebiasing(
            [{GROUP: 0.0}],
            [{GROUP: 1.0}],
            "adversarial_debiasing",
            session,
            seed=split.seed,
            batch_size=min(128, len(train.labels)),
        )
        weakref.finalize(algorithm, session.close)
        algorithm.fit(train)
    algorithm.batch_size = 8192  # only predict reads it from here on
    return Fitted(split.seeded(lambda X: algorithm.predict(dataset(X)).scores), split.train)


def prejudice_remover(split: Split) -> Fitted:
    """The model behind AIF360's class, which launches a script that scikit-learn 1.10 breaks."""
    train, dataset = binary_form(split)
    source = import_module(f"{inprocessing.__name__}.kamfadm-2012ecmlpkdd.fadm.lr.pr")
    model = source.LRwPRType4()

    def start_from_plain_regressions(_: int, X: Floats, y: Floats, groups: Ints) -> None:
        """As the script does, but without the argument ``penalty``, which is gone."""
        plain = LogisticRegression(max_iter=1000, fit_intercept=False)
        starts = [plain.fit(X[groups == each], y[groups == each]).coef_ for each in (0, 1)]
        model.coef_ = np.ravel(starts)

    model.init_coef = start_from_plain_regressions
    model.fit(train.features, train.labels.ravel())
    return Fitted(lambda X: model.predict_proba(dataset(X).features)[:, 1], split.train)


def meta_fair(split: Split) -> Fitted:
    # It appends the group itself, and a second copy makes its covariance singular.
    train, dataset = binary_form(split, aware=False)
    # Its default aims at the false discovery rate, which is not measured here.
    algorithm = inprocessing.MetaFairClassifier(type="sr", seed=split.seed).fit(train)

    def probabilities(X: Floats) -> Floats:
        # It approves the scores over a half, which are not confined to 0 to 1. A row far from
        # the training rows scores NaN, and is refused.
        scores = algorithm.predict(dataset(X)).scores.ravel()
        return np.nan_to_num(expit(scores - 0.5))

    return Fitted(probabilities, split.train)


def gerry_fair(split: Split) -> Fitted:
    train, dataset = binary_form(split)
    # It can equalise false negatives or false positives, but not approvals.
    errors = {"equal_opportunity": "FN"}.get(split.terms.gap, "FP")
    # After its default 10 rounds the game still swings, and the vote is often one class.
    algorithm = inprocessing.GerryFairClassifier(max_iters=50, fairness_def=errors).fit(train)
    return Fitted(split.seeded(lambda X: algorithm.predict(dataset(X)).labels), split.train)
