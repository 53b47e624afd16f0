"""The settings of the paper's study: as printed, and as its authors' code ran it."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

import numpy as np

from .._aif360.datasets import BinaryLabelDataset, derived, features_of
from .._models.keras.mlp import MLP
from .._models.keras.training import nearest_power_of_two
from .._tables.space import FeatureSpace
from ..datasets._german_codes import LEVEL_ORDER

# The paper's abbreviations for its eight techniques, in the order of its tables.
TECHNIQUES = {
    "Full": "full",
    "SR": "drop_protected",
    "DIR": "disparate_impact_remover",
    "PS": "preferential_sampling",
    "MA": "massaging",
    "LFR": "lfr",
    "AD": "adversarial_debiasing",
    "Our": "paper",
}
SIMILARITIES = (0.0, 0.1)
PERMUTATIONS = 20


class Architecture(NamedTuple):
    first_layer: int
    second_layer: int
    batches_per_epoch: int

    def __str__(self) -> str:
        return "{}-{}, {} batches".format(*self)


ARCHITECTURES = [Architecture(*each) for each in itertools.product((16, 24, 32), (8, 12), (10, 20))]


class AuthorsTraining(NamedTuple):
    learning_rate: float = 1e-4
    steps: int = 10_000
    weight_decay: float = 0.001
    damping: float = 0.03
    # The weight of the favourable label's loss, out of 1; None where both labels weigh 1.
    favorable_weight: float | None = None


_ADULT = AuthorsTraining(1e-5, 20_000, favorable_weight=0.663)
_COMPAS = AuthorsTraining(1e-3, 15_000, 0.002, favorable_weight=0.358)
AUTHORS_TRAINING = {
    "D1": _ADULT,
    "D2": _ADULT,
    "D3": AuthorsTraining(),
    "D4": AuthorsTraining(steps=15_000, weight_decay=0.01, damping=0.08),
    "D5": _COMPAS,
    "D6": _COMPAS,
    "D7": AuthorsTraining(favorable_weight=0.241),
    "D8": AuthorsTraining(),
}


def architectures_of(permutation: int, count: int) -> list[Architecture]:
    """``count`` of the twelve, taken in turn so that a short study still meets them all."""
    return [ARCHITECTURES[(permutation * count + k) % len(ARCHITECTURES)] for k in range(count)]


def printed_options(architecture: Architecture, rows: int, steps: int) -> dict[str, Any]:
    """The pruner's options for Algorithm 2 as printed, with our network and guards."""
    batch_size = nearest_power_of_two(rows / architecture.batches_per_epoch)
    return {"model": MLP(architecture[:2], solver="adam", steps=steps, batch_size=batch_size)}


def authors_options(
    architecture: Architecture, experiment: str, dataset: BinaryLabelDataset
) -> dict[str, Any]:
    """A linear network under a constant learning rate, and the minimum over an unguarded grid."""
    training = AUTHORS_TRAINING[experiment]
    model = printed_options(architecture, len(dataset.labels), training.steps)["model"]
    class_weight, mean_weight = None, 1.0
    if (weight := training.favorable_weight) is not None:
        class_weight = {0.0: 1 - weight, 1.0: weight}
        mean_weight = float(np.where(dataset.labels == 1, weight, 1 - weight).mean())
    model.set_params(
        activation="linear",
        scaling="minmax",
        learning_rate=training.learning_rate,
        cosine_decay=False,
        class_weight=class_weight,
        # Their loss is not divided by the mean class weight, and ours is.
        l2=training.weight_decay / mean_weight,
    )
    return {
        "model": model,
        "damping": training.damping,
        "stop": "grid_minimum",
        "max_removed": 1.0,
        "guards": False,
    }


def with_integer_codes(dataset: BinaryLabelDataset) -> BinaryLabelDataset:
    """Each one-hot block as one column of level numbers, as the authors fed their network.

    German credit's levels are numbered as its own codes are, and all others alphabetically.
    """
    X = features_of(dataset)
    space = FeatureSpace.learn(X, dataset.feature_names)
    table = space.decode(X)
    for block in space.categories:
        if block.level_names:
            order = LEVEL_ORDER.get(block.name, [])
            order = order if set(block.level_names) <= set(order) else list(block.level_names)
            table[block.name] = table[block.name].map(order.index)
    return derived(dataset, features=table.to_numpy(float), feature_names=list(table.columns))
