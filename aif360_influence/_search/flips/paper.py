"""Algorithms 1 and 2 of Verma, Ernst and Just (2021)."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from ..._models.protocols import Trained
from ..._tables.pairs import UniformPool, decided_pairs
from ..._tables.table import Table
from ..._utils.arrays import Floats, Ints, Mask, draw_seed
from ..stop_reason import StopReason
from ..task import Outcome, Progress, Task
from .search import Round, Search
from .twins import HELD_VALUES, made_up, space_of

# The default damping. One ranking needs steadier forecasts than the greedy method does.
DAMPING = 1e-2


def sort_dataset(search: Search, start: Round) -> tuple[Ints, Floats]:
    """Algorithm 1: the rows in decreasing order of contribution to bias, and their scores."""
    table, model, network = search.problem.table, start.model, network_for(search, start)
    similar_pairs = generate_similar_pairs(search)
    influence_set = (
        less_confident_members(table, model, network, *pairs)
        for pairs in discriminatory_pairs(search, model, similar_pairs)
    )
    scores = rank_by_influence(search, network, influence_set)
    return np.argsort(-scores, kind="stable"), scores


def debias_data(task: Task, show: Progress) -> Outcome:
    """Algorithm 2: drop ever more of the sorted rows, while discrimination falls.

    Under another action, they are relabelled or given the least weight instead.
    """
    search = Search(task, show, redraw=generate_similar_pairs)
    least = search.first
    reason = search.why_not_start()
    if reason or not least.uniform_rate:
        scores: Floats = np.zeros(len(search.problem))
        return search.conclude([least], scores, reason or StopReason.NO_UNIFORM_PAIRS)
    ranking, scores = sort_dataset(search, least)
    ranking = ranking[search.problem.candidates[ranking]]

    room = max(0, search.budget - int(np.count_nonzero(search.settled)))
    reason = StopReason.BUDGET if room < len(ranking) else StopReason.NO_CANDIDATES
    for count in chunk_ends(search, min(room, len(ranking))):
        edit_sizes = drop_first(search, ranking[:count], scores)
        if not search.leaves_both_labels(edit_sizes):
            reason = StopReason.ONE_LABEL
            break
        latest = search.retrain(edit_sizes, task.model_seed)
        if search.collapsed(latest):
            reason = StopReason.COLLAPSE
            break
        if search.satisfies_the_user(latest) or not latest.uniform_rate:
            reason = StopReason.NEGLIGIBLE if not latest.uniform_rate else StopReason.REACHED
            break
        if latest.uniform_rate >= least.uniform_rate and search.options.stop == "first_minimum":
            reason = StopReason.LOCAL_MINIMUM
            break
        least = min(least, latest, key=lambda each: each.uniform_rate)
    tried = search.rounds[search.first.number :]
    return search.conclude(sorted(tried, key=lambda each: each.uniform_rate), scores, reason)


def generate_similar_pairs(search: Search) -> UniformPool:
    """A new pool, as the paper draws one for each estimate."""
    options, space = search.options, space_of(search.problem)
    size = math.ceil(options.pairs_per_row * len(search.problem) / len(space.protected))
    return UniformPool(space, options.similarity, draw_seed(search.rng), size)


def discriminatory_pairs(
    search: Search, model: Trained, pool: UniformPool
) -> Iterator[tuple[Floats, Floats, Mask]]:
    """Blocks of first members, second members, and whether the first was the favoured one."""
    for attribute in pool.space.protected:
        for pairs, first, second in decided_pairs(search.decider(model), pool, attribute):
            if (split := first != second).any():
                yield pairs.first[split], pairs.second[split], first[split]


def less_confident_members(
    table: Table, model: Trained, network: Trained, first: Floats, second: Floats, favored: Mask
) -> tuple[Floats, Mask]:
    """The member of each pair with the lower confidence, labelled with the model's decision."""

    def margins(asked: Trained) -> Floats:
        confidence = [np.abs(asked.logits(made_up(table, X))) for X in (second, first)]
        return np.asarray(np.subtract(*confidence))

    margin = margins(model)
    if not margin.all():  # a model that gives only decisions has no confidence to compare
        margin = np.where(margin == 0, margins(network), margin)
    take_first = margin > 0
    return np.where(take_first[:, None], first, second), favored == take_first


def rank_by_influence(
    search: Search, network: Trained, influence_set: Iterator[tuple[Floats, Mask]]
) -> Floats:
    """The predicted rise in the influence set's mean loss on changing each row."""
    problem = search.problem
    attributor = network.attributor(search.rng, search.options.damping or DAMPING)
    rises, count = np.zeros(len(problem)), 0
    for X, labels in _gathered(influence_set):
        members = made_up(problem.table, X)
        # The slope of the cross-entropy in the logit is the probability less the label.
        slopes = expit(network.logits(members)) - labels
        rises += attributor.responses(members, slopes[None])[0]
        count += len(X)
    push = search.task.action.push(problem.labels.favorable, attributor.probabilities)
    return np.asarray(push * rises / max(count, 1))


def network_for(search: Search, start: Round) -> Trained:
    """The model itself or, if it has no gradients, the default network trained on its rows."""
    if search.task.learner.differentiable:
        return start.model
    from ..._models.keras.learner import STAND_IN

    return STAND_IN.fit(search.problem, search.edits(start.edit_sizes), draw_seed(search.rng))


def drop_first(search: Search, rows: Ints, scores: Floats) -> Floats:
    edit_sizes = search.settled.copy()
    edit_sizes[rows] = search.task.action.edit_sizes[1]
    return search.within_guards(edit_sizes, scores)


def chunk_ends(search: Search, most: int) -> list[int]:
    """How many rows are gone after each chunk: at least one more each time, and ``most`` last."""
    chunk = max(1.0, search.options.chunk_size * len(search.problem))
    ends = np.ceil(np.round(chunk * np.arange(1, math.ceil(most / chunk) + 1), 6))
    return [int(end) for end in np.unique(np.minimum(ends, most))]


def _gathered(parts: Iterator[tuple[Floats, Mask]]) -> Iterator[tuple[Floats, Mask]]:
    """The same members in fewer blocks, since each block costs a pass over the training rows."""
    members, labels = [], []
    for X, decisions in parts:
        members.append(X)
        labels.append(decisions)
        if sum(each.size for each in members) >= HELD_VALUES:
            yield np.vstack(members), np.concatenate(labels)
            members, labels = [], []
    if members:
        yield np.vstack(members), np.concatenate(labels)
