"""The built-in techniques, by name."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

from .._estimators.kamiran_calders import Massaging, PreferentialSampling
from .._utils.checks import listing
from . import inprocessors, names, preprocessors
from .technique import Technique

BUILT_IN: dict[str, Technique] = {
    technique.name: technique
    for technique in (
        preprocessors.Full(),
        preprocessors.DropProtected(),
        preprocessors.DisparateImpactRemover(),
        preprocessors.KamiranCalders("preferential_sampling", PreferentialSampling),
        preprocessors.KamiranCalders("massaging", Massaging),
        preprocessors.LFR(),
        inprocessors.AdversarialDebiasing(),
        preprocessors.Reweighing(),
        inprocessors.PrejudiceRemover(),
        inprocessors.Reduction("exponentiated_gradient", "ExponentiatedGradientReduction"),
        inprocessors.Reduction("grid_search", "GridSearchReduction"),
        inprocessors.MetaFair(),
        inprocessors.GerryFair(),
        preprocessors.RandomRemoval(),
        preprocessors.Pruning("paper", "paper"),
        preprocessors.Pruning("greedy", "greedy"),
        preprocessors.Pruning("greedy_drop_protected", "greedy", then_drop=True),
    )
}


def resolve(wanted: str | Technique | Iterable[str | Technique] | None) -> list[Technique]:
    if wanted is None:
        wanted = names.QUICK
    items: list[Any] = [wanted] if isinstance(wanted, str | Technique) else list(wanted)
    items = [each for item in items for each in (names.ALL if item == "all" else [item])]
    techniques: list[Any] = [
        BUILT_IN.get(item, item) if isinstance(item, str) else item for item in items
    ]
    for technique in techniques:
        if not isinstance(technique, Technique) or not isinstance(
            getattr(technique, "name", 0), str
        ):
            raise ValueError(
                f"The technique {technique!r} is not known. Give a Technique object with a name, "
                f"'all', or some of {listing(names.ALL)}."
            )
    given = pd.Index([technique.name for technique in techniques])
    if given.has_duplicates or given.empty:
        raise ValueError(f"techniques names {given.tolist()}. Give at least one, and each once.")
    return techniques
