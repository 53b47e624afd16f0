"""``compare``: every technique on the same splits, pairs and downstream model."""

from __future__ import annotations

import os
import warnings
from collections import defaultdict
from collections.abc import Container, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._aif360.datasets import BinaryLabelDataset
from .._aif360.groups import GroupList, Groups
from .._aif360.protected import ProtectedColumns
from .._aif360.validation import check_trainable
from .._format_1 import model_hash
from .._search.flips.learners import as_template
from .._search.flips.problem import Options
from .._utils.arrays import draw_seed
from .._utils.checks import check_count, check_number
from .catalogue import BUILT_IN, resolve
from .fingerprint import fingerprint
from .preprocessors import Pruning, RandomRemoval
from .result import Comparison
from .scoring import MEASURES, run
from .splitting import recoded, split_dataset, stratified_rows
from .store import Record, Store, digest
from .technique import Technique, Trial


def compare(
    dataset: BinaryLabelDataset,
    unprivileged_groups: GroupList | None = None,
    privileged_groups: GroupList | None = None,
    *,
    techniques: str | Iterable[str | Technique] | None = None,
    splits: int = 5,
    test_size: float = 0.2,
    model: Any = None,
    similarity: float = 0.0,
    max_removed: float = 0.2,
    results_dir: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Comparison:
    """Run bias-mitigation techniques on equal terms, and score each on untouched test rows.

    Parameters
    ----------
    dataset : BinaryLabelDataset
        All the rows; they are split here, evenly within each group and label.
    unprivileged_groups, privileged_groups : list of dict, optional
        As for :class:`InfluencePruner`.
    techniques : "all", or a list of names and :class:`Technique` objects, optional
        By default "full", "drop_protected", "reweighing", "massaging", "random_removal" and
        "greedy".
    splits : int
        How many random splits to run.
    test_size : float
        The fraction of the rows that each split holds out.
    model : optional
        The downstream model, in any form that :class:`InfluencePruner` takes. It sees labels 1/0.
    similarity, max_removed : float
        As for :class:`InfluencePruner`. ``similarity`` also applies to the measured pairs.
    results_dir : path, optional
        Each finished result is written here at once, and the same call resumes from it.
    seed : int, optional
        For the splits, the pairs and every technique.
    n_jobs : int, optional
        As in joblib, whose ``parallel_config`` can also send the work to a Dask cluster.
    verbose : bool
        Show a progress bar on standard error.

    Returns
    -------
    Comparison
        A technique that fails gets its ``error`` there, and the others still finish.

    Examples
    --------
    >>> from aif360_influence import compare
    >>> from aif360_influence.datasets import load_german
    >>> result = compare(load_german(), techniques=["full", "drop_protected"], splits=2, seed=0)
    >>> (result.summary()["observed"] > 0).to_dict()
    {'full': True, 'drop_protected': False}
    """
    Options(similarity=similarity, max_removed=max_removed, seed=seed)
    check_count("splits", splits)
    check_number("test_size", test_size, 0.01, 0.99)
    check_trainable(dataset)
    groups = Groups.resolve(dataset, unprivileged_groups, privileged_groups)
    ProtectedColumns.learn(dataset, groups.attributes)
    chosen, data = resolve(techniques), recoded(dataset)
    template = as_template(model, data.features.shape[1])
    options = {"model": template, "similarity": similarity, "max_removed": max_removed}

    store = Store(results_dir)
    if seed is None:
        seed = store.settings().get("seed", draw_seed(np.random.default_rng()))
    seeds = [draw_seed(np.random.default_rng([seed, split])) for split in range(splits)]
    stratified_rows(data, groups, test_size, seeds[0])
    if results_dir is not None:
        described = f"{type(template).__name__} {model_hash(template)[:12]}"
        identity = {"kind": "compare", "data": digest(data), "groups": vars(groups), "seed": seed}
        store.claim(options | identity | {"model": described, "test_size": test_size})

    done = {record["key"]: record for record in store.records()}
    marks = {each.name: "" if results_dir is None else _mark(each) for each in chosen}
    keys = {(name, k): f"{name}/{k}{mark}" for name, mark in marks.items() for k in range(splits)}
    tasks = [
        partial(_run_split, batch, data, groups, options, test_size, seeds[split])
        for split in range(splits)
        for batch in _batches({keys[each.name, split]: each for each in chosen}, done)
    ]
    done |= {record["key"]: record for record in store.run(tasks, n_jobs, verbose)}
    records = [
        {"technique": name, "split": split} | done[key] for (name, split), key in keys.items()
    ]
    runs = pd.DataFrame(records, columns=["technique", "split", *MEASURES, "collapsed", "error"])
    for name, errors in runs.dropna(subset="error").groupby("technique", sort=False)["error"]:
        warnings.warn(f"{name} failed on {len(errors)} split(s): {errors.iloc[0]}", stacklevel=2)
    return Comparison(runs, test_size)


def _mark(technique: Technique) -> str:
    return "" if technique is BUILT_IN.get(technique.name) else f"/{fingerprint(technique)}"


def _batches(techniques: dict[str, Technique], done: Container[str]) -> list[dict[str, Technique]]:
    """The techniques still to run; those that share a selection of ours go together."""
    batches: dict[str, dict[str, Technique]] = defaultdict(dict)
    for key, technique in techniques.items():
        if key not in done:
            batch = technique.method if isinstance(technique, Pruning | RandomRemoval) else key
            batches[batch][key] = technique
    return list(batches.values())


def _run_split(
    techniques: dict[str, Technique],
    data: BinaryLabelDataset,
    groups: Groups,
    options: dict[str, Any],
    test_size: float,
    seed: int,
) -> list[Record]:
    train, test = split_dataset(data, *stratified_rows(data, groups, test_size, seed))
    trial = Trial(train, groups, seed, options)
    return [
        {"key": key} | run(each, trial, test, options["similarity"])
        for key, each in techniques.items()
    ]
