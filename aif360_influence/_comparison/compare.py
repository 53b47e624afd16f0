"""``compare``: every technique on the same splits, pairs and downstream model."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._aif360.datasets import BinaryLabelDataset, check_trainable, is_favorable
from .._aif360.groups import GroupList, Groups
from .._estimators.removal import MAX_REMOVED
from .._models.learners import as_learner
from .._storage.format_1 import model_hash
from .._tables.problem import Edits
from .._targets import TARGETS
from .._types.scores import as_approval_rate
from .._utils.alerts import argument, warn
from .._utils.arrays import draw_seed
from .._utils.checks import check_choice, check_count, check_number, check_seed, listing
from ..exceptions import ModelWarning
from .catalogue import BUILT_IN, DEFAULT_TARGET, suited_to
from .fingerprint import fingerprint, members
from .result import COLUMNS, GAPS, Comparison
from .runner import Record, Run, Scored, Store, digest, fit_built_in, run_missing, scores_in
from .split import Split, Terms, recoded, split_dataset, stratified_rows
from .technique import Technique, fit_own


def compare(
    dataset: BinaryLabelDataset,
    unprivileged_groups: GroupList | None = None,
    privileged_groups: GroupList | None = None,
    *,
    techniques: str | Iterable[str | Technique] | None = None,
    splits: int = 5,
    test_size: float = 0.2,
    model: Any = None,
    blind: bool = False,
    target: str | None = None,
    approval_rate: float | tuple[float, float] | None = None,
    similarity: float = 0.0,
    max_removed: float = MAX_REMOVED,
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
        The two groups, in AIF360's form, such as ``[{"sex": 0}]``. By default they are the
        dataset's own, and the widest gaps are over every combination of protected values.
    techniques : "all", or a list of names and :class:`Technique` objects, optional
        By default "full", "drop_protected", "reweighing", "massaging", "random_removal" and
        "greedy". With ``blind`` or a ``target``, the default and "all" are those that suit it:
        they include "repair_remove", "repair_relabel" and "repair_reweight".
    splits : int, default 5
        How many random splits to run.
    test_size : float, default 0.2
        The fraction of the rows that each split holds out.
    model : optional
        The downstream model: an :class:`MLP` (the default), a Keras model, or any classifier or
        Pipeline. It is given all the dataset's features, and labels 1/0.
    blind : bool, default False
        Hold every protected column constant for the downstream model, so that it cannot use
        them; the features may also lack them already. Techniques that still read the group at
        prediction are marked ``needs_group``.
    target : str, optional
        What the repairs aim at, and each rival that has a setting for it: any target of
        :func:`repair`. Without one they aim at "statistical_parity".
    approval_rate : float or (float, float), optional
        Every technique approves this share of the test rows, the best-scored, and is told so if
        it has a setting for it. For a range, the gaps are the widest at any cut-off in it.
    similarity : float, default 0
        How far twins may differ in each numeric column, as a fraction of its range.
    max_removed : float, default 0.2
        The greatest share of the rows that a search for flips may change. Repairs for other
        targets have the defaults of :func:`repair`.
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
    rate = as_approval_rate(approval_rate)
    target = _checked_target(target, blind, rate is not None)
    check_number("similarity", similarity, 0, 1)
    check_number("max_removed", max_removed, 0, 1)
    check_seed(seed)
    check_count("splits", splits)
    check_number("test_size", test_size, 0.01, 0.99)
    check_trainable(dataset)
    groups = Groups.resolve(dataset, unprivileged_groups, privileged_groups)
    data, width = recoded(dataset, blind), dataset.features.shape[1]
    template = as_learner(model, width).template
    terms = Terms(template, similarity, max_removed, blind, target, rate, width if blind else None)
    chosen = _chosen(techniques, *suited_to(target, rate is not None))

    store = Store(results_dir)
    if seed is None:
        seed = store.settings.get("seed", draw_seed(np.random.default_rng()))
    rows = partial(_split, data, groups, terms, test_size, seed)
    first, _ = rows(0)
    problem = first.problem_of(first.train)
    if target:
        TARGETS[target].check(problem)
    if store.folder:
        given = {"data": digest(data), "groups": asdict(groups), "test_size": test_size}
        _claim(store, terms, given | {"kind": "compare", "seed": seed})

    runs = {}
    for name, each in chosen.items():
        if isinstance(each, Technique):
            fit, batch = partial(fit_own, each), name
            version = f"/{fingerprint(members(each))}" if results_dir else ""
        else:
            fit, batch, version = partial(fit_built_in, each), each.selection or name, each.version
        for k in range(splits):
            runs[name, k] = Run(
                f"{name}/{k}{version}", (k, batch), partial(rows, k), fit, _describe
            )
    records = run_missing(list(runs.values()), store, n_jobs, verbose)
    for (name, number), record in zip(runs, records, strict=True):
        declared = chosen[name].needs_group
        splits_twins = not similarity and (record.get("observed") or record.get("uniform"))
        needs_group = bool(splits_twins or (not blind if declared is None else declared))
        record |= {"technique": name, "split": number, "needs_group": needs_group}
    table = pd.DataFrame(records, columns=COLUMNS)
    for failed, errors in table.dropna(subset="error").groupby("technique", sort=False)["error"]:
        warn(ModelWarning(f"{failed} failed on {len(errors)} split(s): {errors.iloc[0]}"))
    return Comparison(table, test_size, blind, target, rate)


def _chosen(wanted: Any, usual: list[str], everything: list[str]) -> dict[str, Any]:
    """By name, the user's own techniques and the entrants of the built-in ones."""
    wanted = usual if wanted is None else wanted
    wanted = [wanted] if isinstance(wanted, str | Technique) else wanted
    items = [each for item in wanted for each in (everything if item == "all" else [item])]
    names: list[Any] = [getattr(each, "name", each) for each in items]
    for item, name in zip(items, names, strict=True):
        if not isinstance(name, str) or not (isinstance(item, Technique) or item in list(BUILT_IN)):
            raise ValueError(
                f"The technique {item!r} is not known. Give a Technique object with a name, "
                f"'all', or some of {listing(list(BUILT_IN))}."
            )
    if not names or len(set(names)) < len(names):
        raise ValueError(f"techniques names {names}. Give at least one, and each once.")
    return {n: BUILT_IN[n] if item is n else item for n, item in zip(names, items, strict=True)}


def _checked_target(target: str | None, blind: bool, has_rate: bool) -> str | None:
    check_choice("blind", blind, (True, False))
    if target is None:
        return DEFAULT_TARGET if blind or has_rate else None
    check_choice("target", target, ["flips", *GAPS, "label_bias"])
    if blind and TARGETS[target].needs_twins:
        raise ValueError(
            f"A blind model gives twins the same decision, so target={target!r} is already met. "
            f"Use blind=False, or a target such as {DEFAULT_TARGET!r}."
        )
    if has_rate and "approval_rate" not in TARGETS[target].options:
        raise ValueError(f"{argument('approval_rate')} is for {list(GAPS)}, and not {target!r}.")
    return target


def _split(
    data: BinaryLabelDataset, groups: Groups, terms: Terms, test_size: float, seed: int, number: int
) -> tuple[Split, BinaryLabelDataset]:
    seed = draw_seed(np.random.default_rng([seed, number]))
    train, test = split_dataset(data, *stratified_rows(data, groups, test_size, seed))
    return Split(train, groups, seed, terms), test


def _claim(store: Store, terms: Terms, settings: dict[str, Any]) -> None:
    identify = model_hash if store.settings.get("format") == 1 else fingerprint
    model = f"{type(terms.model).__name__} {identify(terms.model)[:12]}"
    chosen = {name: value for name, value in vars(terms).items() if name != "width"}
    store.claim(settings | chosen | {"model": model}, vars(Terms()))


def _describe(scored: Scored) -> Record:
    split, problem = scored.split, scored.split.problem_of(scored.metric.dataset)
    scores = scores_in(scored.metric).cut(split.terms.approval_rate, problem.weights)
    gaps = {name: TARGETS[target].distance(problem, scores) for target, name in GAPS.items()}
    return gaps | _edits(split, scored.trained_on) | {"seconds": scored.seconds}


def _edits(split: Split, trained_on: BinaryLabelDataset | None) -> Record:
    """The share of the training rows that is gone, and the share changed, as a repair counts it."""
    if trained_on is None:
        return {"removed": math.nan, "changed": math.nan}
    problem = split.downstream.problem_of(split.train)
    places = pd.Index(split.train.instance_names).get_indexer(pd.Index(trained_on.instance_names))
    rows, codes = places[places >= 0], problem.labels.codes.copy()
    codes[rows] = is_favorable(trained_on)[places >= 0]
    weights = np.bincount(rows, trained_on.instance_weights[places >= 0], len(problem))
    factors = np.divide(weights, problem.weights, np.ones(len(problem)), where=problem.weights > 0)
    return {
        "removed": (len(problem) - len(np.unique(rows))) / len(problem),
        "changed": Edits(codes, factors).share(problem),
    }
