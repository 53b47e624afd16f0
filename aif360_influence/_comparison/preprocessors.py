"""The techniques that alter the training data and leave the model alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._aif360.datasets import derived, is_favorable, take
from .._aif360.validation import features_of
from .._estimators.kamiran_calders import Massaging, PreferentialSampling
from .._estimators.result import carry_out
from .._search.options import Options
from .._search.run import prepare
from .._utils.arrays import Floats
from .._utils.isolation import root_logger_untouched
from .entrant import Prepared, Preprocessor, rewritten
from .extras import require
from .lfr import ConvergedLFR
from .names import DEFAULT_TARGET
from .split import Split
from .view import GROUP, PRIVILEGED, UNPRIVILEGED, BinaryView

with root_logger_untouched():
    from aif360.algorithms import preprocessing


class Full(Preprocessor):
    name = "full"

    def prepare(self, split: Split) -> Prepared:
        return split.train, None


class DropProtected(Preprocessor):
    name = "drop_protected"
    needs_group = False

    def prepare(self, split: Split) -> Prepared:
        return rewritten(split.train, split.without_group)


@dataclass
class Pruning(Preprocessor):
    """One of the pruner's methods. Its own model sees the group, even in a blind comparison."""

    name: str
    method: str = "greedy"

    def prepare(self, split: Split) -> Prepared:
        return take(split.train, split.kept_by(self.method)), None


class PruningThenDropping(Pruning):
    needs_group = False

    def prepare(self, split: Split) -> Prepared:
        return rewritten(super().prepare(split)[0], split.without_group)


@dataclass
class Repairing(Preprocessor):
    """``repair`` with one action, for the comparison's target."""

    name: str
    action: str

    def prepare(self, split: Split) -> Prepared:
        target = split.target or DEFAULT_TARGET
        options = Options(
            target=target,
            action=self.action,
            model=split.options["model"],
            max_changed=split.options["max_removed"] if target == "flips" else None,
            similarity=split.options["similarity"],
            seed=split.seed,
        )
        rows = carry_out(prepare(split.problem_of(split.train), options)).rows
        labels, weights = rows[["label"]].to_numpy(float), rows["weight"].to_numpy(float)
        edited = derived(split.train, labels=labels, instance_weights=weights)
        return take(edited, np.flatnonzero((weights > 0) | ~rows["changed"])), None


@dataclass
class RandomRemoval(Preprocessor):
    """Removes as many rows as ``method`` does."""

    name: str = "random_removal"
    method: str = "greedy"

    def prepare(self, split: Split) -> Prepared:
        shuffled = np.random.default_rng(split.seed).permutation(len(split.train.labels))
        return take(split.train, np.sort(shuffled[: len(split.kept_by(self.method))])), None


@dataclass
class KamiranCalders(Preprocessor):
    name: str
    transformer: type[Massaging | PreferentialSampling]

    def prepare(self, split: Split) -> Prepared:
        transformer = self.transformer(*split.groups.as_given(), seed=split.seed)
        return transformer.fit_transform(split.train), None


class Reweighing(Preprocessor):
    name = "reweighing"

    def prepare(self, split: Split) -> Prepared:
        train, favorable = split.train, is_favorable(split.train)
        for side, group in zip(
            ("unprivileged", "privileged"), split.groups.masks(train), strict=True
        ):
            if len(np.unique(favorable[group & (train.instance_weights > 0)])) < 2:
                raise ValueError(
                    f"The {side} group's training rows have one label, so Reweighing's weight "
                    "for the other would be infinite. Give each group rows of both labels."
                )
        reweighing = preprocessing.Reweighing(split.groups.unprivileged, split.groups.privileged)
        return reweighing.fit_transform(derived(train, metadata={})), None


class DisparateImpactRemover(Preprocessor):
    """AIF360's has no ``transform``, so new individuals get the repair learnt from the training
    rows: for each group and column, the map from old values to new ones.
    """

    name = "disparate_impact_remover"
    needs_group = True

    def prepare(self, split: Split) -> Prepared:
        require("BlackBoxAuditing", self.name)
        view = BinaryView(split)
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

        return rewritten(split.train, repair)


@dataclass
class LFR(Preprocessor):
    """Fitted on all the training rows, or on at most ``rows`` of them."""

    name: str = "lfr"
    rows: int | None = None
    revision = 2

    def prepare(self, split: Split) -> Prepared:
        view = BinaryView(split)
        X = features_of(split.train)
        # Dummies are standardised too: on 0/1 columns it finds a single label.
        mean, spread = view.scaled(X).mean(axis=0), view.scaled(X).std(axis=0)
        spread[spread == 0] = 1.0

        def standardised(X: Floats) -> Floats:
            return np.asarray((view.scaled(X) - mean) / spread)

        train = view.training_set(encode=standardised, aware=not split.blind)
        sample = np.random.default_rng(split.seed).permutation(len(X))[: self.rows]
        # AIF360's default weights make every label the same on German credit.
        lfr = ConvergedLFR(UNPRIVILEGED, PRIVILEGED, Ax=0.1, Az=2.0, seed=split.seed)
        lfr.fit(take(train, sample))

        def represent(X: Floats) -> Floats:
            group = [] if split.blind else [view.privileged(X)]
            features = np.column_stack([standardised(X), *group])
            represented = lfr.represent(features)[:, : len(view.shown)]
            return view.unscaled(represented * spread + mean)

        return rewritten(derived(split.train, labels=lfr.transform(train).labels), represent)
