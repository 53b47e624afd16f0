"""This package's techniques, and their baselines. All alter the training rows alone."""

from __future__ import annotations

import numpy as np

from .._aif360.datasets import derived, take
from .._estimators.kamiran_calders import Massaging, PreferentialSampling
from .._estimators.pruner import InfluencePruner
from .._estimators.repair import carry_out
from .._search.options import Options
from .._search.run import prepare
from .._targets import TARGETS
from .._utils.arrays import Ints
from .split import Prepared, Split


def unchanged(split: Split) -> Prepared:
    return split.train, None


def drop_protected(split: Split) -> Prepared:
    return split.train, split.without_group


def prune(method: str, split: Split) -> Prepared:
    """The pruner's own model sees the group, even in a blind comparison."""
    return take(split.train, _kept_by(method, split)), None


def prune_blind(split: Split) -> Prepared:
    return prune("greedy", split)[0], split.without_group


def remove_at_random(split: Split) -> Prepared:
    shuffled = np.random.default_rng(split.seed).permutation(len(split.train.labels))
    return take(split.train, np.sort(shuffled[: len(_kept_by("greedy", split))])), None


def repair(action: str, split: Split) -> Prepared:
    terms = split.terms
    options = Options(
        target=terms.aim,
        action=action,
        model=terms.model,
        max_changed=terms.max_removed if TARGETS[terms.aim].needs_twins else None,
        similarity=terms.similarity,
        approval_rate=terms.approval_rate,
        seed=split.seed,
    )
    rows = carry_out(prepare(split.problem_of(split.train), options)).rows
    labels, weights = rows[["label"]].to_numpy(float), rows["weight"].to_numpy(float)
    edited = derived(split.train, labels=labels, instance_weights=weights)
    return take(edited, np.flatnonzero((weights > 0) | ~rows["changed"])), None


def massaging(split: Split) -> Prepared:
    return Massaging(*split.groups.as_given(), seed=split.seed).fit_transform(split.train), None


def preferential_sampling(split: Split) -> Prepared:
    sampling = PreferentialSampling(*split.groups.as_given(), seed=split.seed)
    return sampling.fit_transform(split.train), None


def _kept_by(method: str, split: Split) -> Ints:
    options = {key: getattr(split.terms, key) for key in ("model", "similarity", "max_removed")}
    pruner = InfluencePruner(*split.groups.as_given(), method=method, seed=split.seed, **options)
    return split.once(method, lambda: pruner.fit(split.train).kept_indices_)
