"""The techniques that alter the training data and leave the model alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._aif360.datasets import BinaryLabelDataset, derived, is_favorable, take
from .._aif360.validation import features_of
from .._estimators.kamiran_calders import Massaging, PreferentialSampling
from .._utils.arrays import Floats
from .._utils.isolation import root_logger_untouched
from .extras import require
from .technique import Preprocessor, Rewrite, Trial, rewritten
from .view import GROUP, PRIVILEGED, UNPRIVILEGED, BinaryView

with root_logger_untouched():
    from aif360.algorithms import preprocessing

Prepared = tuple[BinaryLabelDataset, Rewrite | None]

LFR_ROWS = 2_000


class Full(Preprocessor):
    name = "full"

    def prepare(self, trial: Trial) -> Prepared:
        return trial.train, None


class DropProtected(Preprocessor):
    name = "drop_protected"

    def prepare(self, trial: Trial) -> Prepared:
        return rewritten(trial.train, BinaryView(trial).blind)


@dataclass
class Pruning(Preprocessor):
    """One of our methods, perhaps followed by dropping the protected columns."""

    name: str
    method: str
    then_drop: bool = False

    def prepare(self, trial: Trial) -> Prepared:
        kept = take(trial.train, trial._kept_by(self.method))
        return rewritten(kept, BinaryView(trial).blind) if self.then_drop else (kept, None)


@dataclass
class RandomRemoval(Preprocessor):
    """Removes as many rows as ``method`` does."""

    name: str = "random_removal"
    method: str = "greedy"

    def prepare(self, trial: Trial) -> Prepared:
        shuffled = np.random.default_rng(trial.seed).permutation(len(trial.train.labels))
        return take(trial.train, np.sort(shuffled[: len(trial._kept_by(self.method))])), None


@dataclass
class KamiranCalders(Preprocessor):
    name: str
    transformer: type[Massaging | PreferentialSampling]

    def prepare(self, trial: Trial) -> Prepared:
        transformer = self.transformer(*trial._groups.as_given(), seed=trial.seed)
        return transformer.fit_transform(trial.train), None


class Reweighing(Preprocessor):
    name = "reweighing"

    def prepare(self, trial: Trial) -> Prepared:
        train, favorable = trial.train, is_favorable(trial.train)
        for side, group in zip(
            ("unprivileged", "privileged"), trial._groups.masks(train), strict=True
        ):
            if len(np.unique(favorable[group & (train.instance_weights > 0)])) < 2:
                raise ValueError(
                    f"The {side} group's training rows have one label, so Reweighing's weight "
                    "for the other would be infinite. Give each group rows of both labels."
                )
        reweighing = preprocessing.Reweighing(trial.unprivileged_groups, trial.privileged_groups)
        return reweighing.fit_transform(derived(train, metadata={})), None


class DisparateImpactRemover(Preprocessor):
    """AIF360's has no ``transform``, so new individuals get the repair learnt from the training
    rows: for each group and column, the map from old values to new ones.
    """

    name = "disparate_impact_remover"

    def prepare(self, trial: Trial) -> Prepared:
        require("BlackBoxAuditing", self.name)
        view = BinaryView(trial)
        before = view.training_set(encode=lambda X: X[:, view.shown])
        after = preprocessing.DisparateImpactRemover(1.0, GROUP).fit_transform(before)
        maps = {}
        for group in (0.0, 1.0):
            rows = before.protected_attributes[:, 0] == group
            for position, column in enumerate(view.shown):
                old, new = before.features[rows, position], after.features[rows, position]
                if not np.array_equal(old, new):
                    maps[group, column] = pd.Series(new).groupby(old).mean()

        def repair(X: Floats) -> Floats:
            repaired, groups = X.copy(), view.privileged(X)
            for (group, column), new_by_old in maps.items():
                rows = groups == group
                repaired[rows, column] = np.interp(X[rows, column], new_by_old.index, new_by_old)
            return repaired

        return rewritten(trial.train, repair)


@dataclass
class LFR(Preprocessor):
    """Fitted on at most ``rows`` training rows, because its gradient is numerical."""

    name: str = "lfr"
    rows: int = LFR_ROWS

    def prepare(self, trial: Trial) -> Prepared:
        view = BinaryView(trial)
        X = features_of(trial.train)
        # Dummies are standardised too: on 0/1 columns it finds a single label.
        mean, spread = view.scaled(X).mean(axis=0), view.scaled(X).std(axis=0)
        spread[spread == 0] = 1.0

        def standardised(X: Floats) -> Floats:
            return np.asarray((view.scaled(X) - mean) / spread)

        train = view.training_set(encode=standardised)
        sample = np.random.default_rng(trial.seed).permutation(len(X))[: self.rows]
        # AIF360's default weights make every label the same on German credit.
        lfr = preprocessing.LFR(UNPRIVILEGED, PRIVILEGED, Ax=0.1, Az=2.0).fit(take(train, sample))

        def represent(X: Floats) -> Floats:
            represented = lfr.transform(view.dataset(X, standardised)).features[:, :-1]
            return view.unscaled(represented * spread + mean)

        return rewritten(derived(trial.train, labels=lfr.transform(train).labels), represent)
