"""``compare``: every technique on the same splits, pairs and downstream model."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._aif360.datasets import BinaryLabelDataset
from .._aif360.groups import GroupList, Groups
from .._aif360.protected import ProtectedColumns
from .._aif360.validation import check_trainable
from .._estimators.removal import MAX_REMOVED
from .._models.learners import as_learner
from .._targets import TARGETS
from .._utils.alerts import warn
from .._utils.arrays import draw_seed
from .._utils.checks import check_choice, check_count, check_number, check_seed
from ..exceptions import ModelWarning
from .catalogue import resolve
from .names import DEFAULT_TARGET
from .plan import Plan
from .result import Comparison
from .resuming import claim, run_missing
from .splitting import recoded, with_protected
from .store import Store
from .technique import Technique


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
    target = _checked_target(target, blind)
    check_number("similarity", similarity, 0, 1)
    check_number("max_removed", max_removed, 0, 1)
    check_seed(seed)
    check_count("splits", splits)
    check_number("test_size", test_size, 0.01, 0.99)
    check_trainable(dataset)
    groups = Groups.resolve(dataset, unprivileged_groups, privileged_groups)
    data, width = recoded(with_protected(dataset) if blind else dataset), dataset.features.shape[1]
    ProtectedColumns.learn(data, groups.attributes)
    entrants, template = resolve(techniques, target), as_learner(model, width).template
    options = {"model": template, "similarity": similarity, "max_removed": max_removed}

    store = Store(results_dir)
    if seed is None:
        seed = store.settings().get("seed", draw_seed(np.random.default_rng()))
    plan = Plan(data, groups, options, test_size, blind, target, seed, width if blind else None)
    plan.check()
    if store.folder:
        claim(store, plan)

    runs = run_missing(entrants, splits, plan, store, n_jobs, verbose)
    for name, errors in runs.dropna(subset="error").groupby("technique", sort=False)["error"]:
        warn(ModelWarning(f"{name} failed on {len(errors)} split(s): {errors.iloc[0]}"))
    return Comparison(runs, test_size, blind, target)


def _checked_target(target: str | None, blind: bool) -> str | None:
    check_choice("blind", blind, (True, False))
    if target is None:
        return DEFAULT_TARGET if blind else None
    check_choice("target", target, TARGETS)
    if blind and TARGETS[target].needs_twins:
        raise ValueError(
            f"A blind model gives twins the same decision, so target={target!r} is already met. "
            f"Use blind=False, or a target such as {DEFAULT_TARGET!r}."
        )
    return target
