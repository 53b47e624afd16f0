"""Algorithms 1 and 2 of Verma, Ernst and Just (2021)."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..._models.keras.influence import loss_gradient
from ..._tables.pairs import UniformPool, decided_pairs
from ..._utils.arrays import Floats, Ints, Mask, draw_seed
from .learners import Trained, TrainedNetwork
from .search import AT_BUDGET, COLLAPSE, NO_CANDIDATES, NO_PAIRS, Search, Selection

DAMPING = 1e-2

LOCAL_MINIMUM = "Discrimination reached its first local minimum."
ONE_LABEL = "Removing more would leave only one label."
NO_UNIFORM_PAIRS = f"{NO_PAIRS} The paper's method looks at uniform pairs only."


def sort_dataset(search: Search, model: Trained) -> tuple[Ints, Floats]:
    """Algorithm 1: the rows in decreasing order of contribution to bias, and their scores."""
    similar_pairs = generate_similar_pairs(search)
    influence_set = (
        less_confident_members(model, first, second, first_favored)
        for first, second, first_favored in discriminatory_pairs(model, similar_pairs)
    )
    scores = rank_by_influence(search, model.differentiable, influence_set)
    return np.argsort(-scores, kind="stable"), scores


def debias_data(search: Search) -> Selection:
    """Algorithm 2: drop ever more of the sorted rows, while discrimination falls."""
    seed = draw_seed(search.rng)
    least = search.retrain(np.array([], dtype=int), seed, generate_similar_pairs(search))
    if reason := search.why_not_start() or ("" if least.uniform_rate else NO_UNIFORM_PAIRS):
        return search.conclude(lambda _: 0, np.zeros(len(search.problem)), reason)
    ranking, scores = sort_dataset(search, least.model)
    ranking = ranking[search.problem.candidates[ranking]]

    reason = AT_BUDGET if search.budget < len(ranking) else NO_CANDIDATES
    for count in chunk_ends(search, min(search.budget, len(ranking))):
        dropped = search.sparing_cells(ranking[:count])
        if not search.leaves_both_labels(dropped):
            reason = ONE_LABEL
            break
        latest = search.retrain(dropped, seed, generate_similar_pairs(search))
        if search.collapsed(latest):
            reason = COLLAPSE
            break
        if latest.uniform_rate >= least.uniform_rate and search.options.stop == "first_minimum":
            reason = LOCAL_MINIMUM
            break
        least = min(least, latest, key=lambda each: each.uniform_rate)
        if not least.uniform_rate:
            reason = "No discriminatory pair is left in the pool."
            break
    return search.conclude(lambda each: each.uniform_rate, scores, reason)


def generate_similar_pairs(search: Search) -> UniformPool:
    """A new pool, as the paper draws one for each estimate."""
    options, problem = search.options, search.problem
    size = math.ceil(options.pairs_per_row * len(problem) / len(problem.space.protected))
    return search.uniform_pool(size, options.similarity)


def discriminatory_pairs(
    model: Trained, pool: UniformPool
) -> Iterator[tuple[Floats, Floats, Mask]]:
    """Blocks of first members, second members, and whether the first was the favoured one."""
    for attribute in pool.space.protected:
        for pairs, first, second in decided_pairs(model.decide, pool, attribute):
            if (split := first != second).any():
                yield pairs.first[split], pairs.second[split], first[split]


def less_confident_members(
    model: Trained, first: Floats, second: Floats, first_favored: Mask
) -> tuple[Floats, Mask]:
    """The member of each pair with the lower confidence, labelled with the model's decision."""
    margin = np.abs(model.logits(second)) - np.abs(model.logits(first))
    if not margin.all():  # a black box that gives only decisions has no confidence to compare
        network = model.differentiable
        fallback = np.abs(network.logits(second)) - np.abs(network.logits(first))
        margin = np.where(margin == 0, fallback, margin)
    take_first = margin > 0
    return np.where(take_first[:, None], first, second), first_favored == take_first


def rank_by_influence(
    search: Search, model: TrainedNetwork, influence_set: Iterator[tuple[Floats, Mask]]
) -> Floats:
    """The predicted rise in the influence set's mean loss on removing each row."""
    influence = model.influence(search.options.damping or DAMPING, search.rng)
    gradient, members = np.zeros((1, influence.network.size)), 0
    for X, labels in influence_set:
        gradient += loss_gradient(influence.network, influence.theta, model.inputs(X), labels * 1.0)
        members += len(X)
    return np.asarray(influence.on(gradient / max(members, 1))[0], np.float64)


def chunk_ends(search: Search, most: int) -> list[int]:
    """How many rows are gone after each chunk: at least one more each time, and ``most`` last."""
    chunk = max(1.0, search.options.chunk_size * len(search.problem))
    ends = np.ceil(np.round(chunk * np.arange(1, math.ceil(most / chunk) + 1), 6))
    return [int(end) for end in np.unique(np.minimum(ends, most))]
