"""Massaging and Preferential Sampling (Kamiran and Calders, 2012), which AIF360 lacks."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .._aif360.datasets import (
    BinaryLabelDataset,
    as_labels,
    check_trainable,
    copy_of,
    features_of,
    is_favorable,
    take,
)
from .._aif360.groups import GroupList, Groups
from .._models.adapter import FittedModel, can_be_trained
from .._models.training import fit_copy, relative
from .._storage import stored
from .._tables.problem import Labels
from .._tables.table import Table
from .._utils.arrays import Floats, Ints, Mask, draw_seed
from .._utils.checks import check_seed
from .transformer import BaseTransformer


@dataclass(eq=False, repr=False)
class _RankedTransformer(BaseTransformer):
    """Alters the training rows nearest a ranker's decision boundary."""

    unprivileged_groups: GroupList | None = None
    privileged_groups: GroupList | None = None
    _: KW_ONLY
    ranker: Any = None
    seed: int | None = None
    scores_: Floats = field(init=False)

    def fit(self, dataset: BinaryLabelDataset) -> Self:
        """Rank the training rows and plan the change.

        Parameters
        ----------
        dataset : BinaryLabelDataset
        """
        check_seed(self.seed)
        check_trainable(dataset)
        groups = Groups.resolve(dataset, self.unprivileged_groups, self.privileged_groups)
        favorable, scores = is_favorable(dataset), self._scores(dataset)
        nearest_first = np.argsort(np.where(favorable, scores, -scores), kind="stable")
        ranked: list[list[Ints]] = [
            [nearest_first[(group & label)[nearest_first]] for label in (~favorable, favorable)]
            for group in groups.masks(dataset)
        ]
        plan = self._plan(ranked, np.asarray(dataset.instance_weights, np.float64))
        self._keep(dataset, **plan, scores_=scores)
        return self

    def _scores(self, dataset: BinaryLabelDataset) -> Floats:
        ranker = self.ranker
        if ranker is None:
            ranker = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        if not (can_be_trained(ranker) and hasattr(ranker, "predict_proba")):
            raise TypeError(
                f"ranker={ranker!r} gives no scores. Give a classifier with predict_proba."
            )
        table = Table.of_numbers(features_of(dataset), dataset.feature_names)
        labels = Labels(is_favorable(dataset) * 1, np.array([0, 1]), np.array([False, True]))
        seed = draw_seed(np.random.default_rng(self.seed))
        model = fit_copy(ranker, table, labels.codes, relative(dataset.instance_weights), seed)
        return FittedModel.of(model, labels, seed).probabilities(table)

    @abstractmethod
    def _plan(self, ranked: list[list[Ints]], weights: Floats) -> dict[str, Any]:
        """Fitted attributes, from ``ranked[privileged][favorable]``: rows, nearest first."""


@stored
class Massaging(_RankedTransformer):
    """Flip just enough borderline labels to equalise the two groups' base rates.

    The M highest-scoring unfavourable rows of the unprivileged group become favourable, and
    the M lowest-scoring favourable rows of the privileged group unfavourable. Base rates count
    instance weights. If the unprivileged group's is the higher one, the groups swap roles.

    Parameters
    ----------
    unprivileged_groups, privileged_groups : list of dict, optional
        By default those of the dataset's first protected attribute.
    ranker : classifier with ``predict_proba``, optional
        By default logistic regression on standardised features.
    seed : int, optional
        For a ranker that draws random numbers.

    Attributes
    ----------
    flipped_indices_ : ndarray of int
        Positions in the fitted dataset.
    scores_ : ndarray of shape (rows,)
        The ranker's probability of the favourable label.

    Examples
    --------
    >>> from aif360_influence import Massaging
    >>> from aif360_influence.datasets import load_german
    >>> german = load_german()
    >>> int((Massaging().fit_transform(german).labels != german.labels).sum())
    32
    """

    flipped_indices_: Ints

    def _plan(self, ranked: list[list[Ints]], weights: Floats) -> dict[str, Any]:
        sizes = np.array([[weights[rows].sum() for rows in group] for group in ranked])
        totals = sizes.sum(axis=1)
        rates = sizes[:, 1] / totals
        behind, ahead = np.argsort(rates, kind="stable")
        promoted, demoted = ranked[behind][0], ranked[ahead][1]
        most = min(len(promoted), len(demoted))
        steps = weights[promoted[:most]] / totals[behind] + weights[demoted[:most]] / totals[ahead]
        closed = np.concatenate([[0], np.cumsum(steps)])
        count = min(most, int(np.searchsorted(closed, rates[ahead] - rates[behind] - 1e-12)))
        return {"flipped_indices_": np.sort(np.concatenate([promoted[:count], demoted[:count]]))}

    def _apply(self, dataset: BinaryLabelDataset, positions: Ints) -> BinaryLabelDataset:
        flipped: Mask = np.isin(positions, self.flipped_indices_)
        favorable = is_favorable(dataset) ^ flipped
        massaged = copy_of(dataset)
        massaged.labels = as_labels(dataset, favorable)
        massaged.scores[flipped, 0] = favorable[flipped]
        return massaged


@stored
class PreferentialSampling(_RankedTransformer):
    """Give each group as many rows of each label as it would have under independence.

    The rows nearest the boundary are the first to be duplicated or dropped. Sizes count
    instance weights, which each copy keeps. Rows in neither group stay as they are.

    Parameters
    ----------
    unprivileged_groups, privileged_groups : list of dict, optional
        By default those of the dataset's first protected attribute.
    ranker : classifier with ``predict_proba``, optional
        By default logistic regression on standardised features.
    seed : int, optional
        For a ranker that draws random numbers.

    Attributes
    ----------
    copies_ : ndarray of int, of shape (rows,)
        How often each fitted row appears in the result.
    scores_ : ndarray of shape (rows,)
        The ranker's probability of the favourable label.

    Examples
    --------
    >>> from aif360_influence import PreferentialSampling
    >>> from aif360_influence.datasets import load_german
    >>> sampled = PreferentialSampling().fit_transform(load_german())
    >>> float(sampled.labels[sampled.protected_attributes == 0].mean())
    0.7
    """

    copies_: Ints

    def _plan(self, ranked: list[list[Ints]], weights: Floats) -> dict[str, Any]:
        sizes = np.array([[weights[rows].sum() for rows in group] for group in ranked])
        if not sizes.all():
            group, label = np.argwhere(sizes == 0)[0]
            raise ValueError(
                f"The {('unprivileged', 'privileged')[group]} group has no "
                f"{('unfavourable', 'favourable')[label]} row to duplicate. Give each group rows "
                "of both labels, or use Massaging."
            )
        wanted = np.outer(sizes.sum(axis=1), sizes.sum(axis=0)) / sizes.sum()
        copies = np.ones(len(weights), dtype=int)
        for (group, label), change in np.ndenumerate(wanted - sizes):
            rows = ranked[group][label]
            times, rest = divmod(abs(change), sizes[group, label])
            count = np.abs(np.append(0, np.cumsum(weights[rows])) - rest).argmin()
            copies[rows] += int(np.sign(change)) * (int(times) + (np.arange(len(rows)) < count))
        return {"copies_": copies}

    def _apply(self, dataset: BinaryLabelDataset, positions: Ints) -> BinaryLabelDataset:
        return take(dataset, np.repeat(np.arange(len(positions)), self.copies_[positions]))
