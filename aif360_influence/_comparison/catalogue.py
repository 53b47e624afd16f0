"""The built-in techniques, by name."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

from .._actions import ACTIONS
from .._estimators.kamiran_calders import Massaging, PreferentialSampling
from .._utils.checks import listing
from . import fairlearn_techniques, inprocessors, names, preprocessors
from .entrant import Entrant, UsersTechnique
from .technique import Technique

BUILT_IN: dict[str, Entrant] = {
    entrant.name: entrant
    for entrant in (
        preprocessors.Full(),
        preprocessors.DropProtected(),
        preprocessors.DisparateImpactRemover(),
        preprocessors.KamiranCalders("preferential_sampling", PreferentialSampling),
        preprocessors.KamiranCalders("massaging", Massaging),
        preprocessors.LFR(),
        inprocessors.AdversarialDebiasing(),
        preprocessors.Reweighing(),
        inprocessors.PrejudiceRemover(),
        fairlearn_techniques.Reduction("exponentiated_gradient", "ExponentiatedGradient"),
        fairlearn_techniques.Reduction("grid_search", "GridSearch"),
        inprocessors.MetaFair(),
        inprocessors.GerryFair(),
        preprocessors.RandomRemoval(),
        preprocessors.Pruning("paper", "paper"),
        preprocessors.Pruning("greedy", "greedy"),
        preprocessors.PruningThenDropping("greedy_drop_protected", "greedy"),
        fairlearn_techniques.ThresholdOptimizer(),
        *(preprocessors.Repairing(f"repair_{action}", action) for action in ACTIONS),
    )
}


def resolve(
    wanted: str | Technique | Iterable[str | Technique] | None, target: str | None
) -> list[Entrant]:
    default, everything = names.suited_to(target)
    if wanted is None:
        wanted = default
    items: list[Any] = [wanted] if isinstance(wanted, str | Technique) else list(wanted)
    entrants = [
        _entrant(each) for item in items for each in (everything if item == "all" else [item])
    ]
    given = pd.Index([entrant.name for entrant in entrants])
    if given.has_duplicates or given.empty:
        raise ValueError(f"techniques names {given.tolist()}. Give at least one, and each once.")
    return entrants


def _entrant(item: Any) -> Entrant:
    if isinstance(item, str) and item in BUILT_IN:
        return BUILT_IN[item]
    if isinstance(item, Technique) and isinstance(getattr(item, "name", None), str):
        return UsersTechnique(item)
    raise ValueError(
        f"The technique {item!r} is not known. Give a Technique object with a name, "
        f"'all', or some of {listing(names.KNOWN)}."
    )
