"""AIF360's classification metrics, plus individual discrimination, and sentences for them."""

from __future__ import annotations

import inspect
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from .._aif360.datasets import (
    BinaryLabelDataset,
    ClassificationMetric,
    MetricTextExplainer,
    as_labels,
    check_dataset,
    derived,
    features_of,
    row_index,
)
from .._aif360.decider import Decider
from .._aif360.groups import GroupList, Groups, label_names, with_columns
from .._aif360.protected import ProtectedColumns
from .._storage import stored
from .._tables.categories import Category
from .._tables.pairs import ObservedPool, Pool, UniformPool, decided_pairs, flip_rate
from .._utils.arrays import Floats, Ints, Mask, draw_seed
from .._utils.checks import check_choice, check_count, check_number, check_seed
from .._utils.intervals import check_confidence, effective_size, wilson

_POOLS = {"observed": "real rows", "uniform": "uniformly drawn individuals"}


@stored
class IndividualFairnessMetric(ClassificationMetric):
    """A ``ClassificationMetric`` on a classifier's predictions, which also tests similar pairs.

    Unlike AIF360's metrics it is not memoised for ever, so it is freed like any other object.

    Parameters
    ----------
    dataset : BinaryLabelDataset
        The rows to measure on: normally the whole test set.
    classifier : fitted model or function
        An AIF360 algorithm, a scikit-learn model, an ``aif360.sklearn`` estimator or fairlearn's
        ``ThresholdOptimizer`` gives labels. A Keras model, or a function of the feature array,
        gives the probability of the favourable label. It gets the dataset's features, by name if
        it knows their names, so put any scaling in a Pipeline. One that was fitted on the table
        that :func:`from_dataframe` was given gets that table's own text and blanks instead, and
        may answer in its labels. Pairs are put to it when a method needs them, so do not refit it
        meanwhile.
    unprivileged_groups, privileged_groups : list of dict, optional
        As everywhere in AIF360, such as ``[{"sex": 0}]``. The attributes that they name are
        flipped. By default all are, and the first defines the groups.
    similarity : float, default=0.0
        The paper's λ: how far twins may differ in each numeric column, as a fraction of its range.
    threshold : float, optional
        A score above it is a favourable decision. By default the classifier's own labels count,
        or 0.5 where it gives only probabilities.
    uniform_size : int, optional
        Individuals in the uniform pool. By default 100 per row, from 10,000 to 1,000,000.
    reference : BinaryLabelDataset, optional
        The rows whose values and ranges define the feature space; ``dataset`` by default.
    seed : int, optional
        The same seed, on the same rows, gives the same pairs to every classifier.
    table : DataFrame, optional
        The table that :func:`from_dataframe` was given, for a classifier that was fitted on it. It
        is needed where the dataset lacks some of that: ignored columns, or a number that a
        threshold replaced. Rows are found by their index.

    Examples
    --------
    A rule that looks at nothing but sex splits every pair:

    >>> from aif360_influence import IndividualFairnessMetric
    >>> from aif360_influence.datasets import load_german
    >>> german = load_german()
    >>> sex = german.feature_names.index("sex")
    >>> metric = IndividualFairnessMetric(german, lambda X: X[:, sex], seed=0)
    >>> metric.individual_discrimination(), float(metric.statistical_parity_difference())
    (1.0, -1.0)
    """

    def __init__(
        self,
        dataset: BinaryLabelDataset,
        classifier: Any,
        unprivileged_groups: GroupList | None = None,
        privileged_groups: GroupList | None = None,
        *,
        similarity: float = 0.0,
        threshold: float | None = None,
        uniform_size: int | None = None,
        reference: BinaryLabelDataset | None = None,
        seed: int | None = None,
        table: Any = None,
    ) -> None:
        check_number("similarity", similarity, 0, 1)
        if threshold is not None:
            check_number("threshold", threshold, 0, 1)
        check_seed(seed)
        check_dataset(dataset)
        if uniform_size is None:
            uniform_size = int(np.clip(100 * len(dataset.labels), 10_000, 1_000_000))
        check_count("uniform_size", uniform_size)
        groups = Groups.resolve(
            dataset, unprivileged_groups, privileged_groups, every_dict_matches=False
        )
        self._protected = ProtectedColumns.learn(_checked(reference, dataset), groups.attributes)
        space, seed = self._protected.space, draw_seed(np.random.default_rng(seed))
        weights = np.asarray(dataset.instance_weights, np.float64)
        self._pools: dict[str, Pool] = {
            "observed": ObservedPool(space, similarity, seed, features_of(dataset), weights),
            "uniform": UniformPool(space, similarity, seed, uniform_size),
        }
        self._sizes = {"observed": effective_size(weights), "uniform": uniform_size}
        self._rates: dict[tuple[str, str], float] = {}
        self._decider = Decider(classifier, dataset, self._protected, threshold, seed).prepared(
            table
        )
        self._protected.warn_of_doubts(dataset, groups.attributes)
        decisions, scores = self._decider.classify_dataset()
        classified = derived(dataset, labels=as_labels(dataset, decisions), scores=scores[:, None])
        super().__init__(derived(dataset), classified, groups.unprivileged, groups.privileged)

    def individual_discrimination(
        self, pool: str = "observed", attribute: str | None = None
    ) -> float:
        """The fraction of similar pairs whose members get different decisions.

        Parameters
        ----------
        pool : {"observed", "uniform"}
            The dataset's own rows beside their twins, counted by instance weight, or
            individuals drawn uniformly from the feature space, as in the paper.
        attribute : str, optional
            The protected attribute that twins differ in. By default, the mean over all.
        """
        check_choice("pool", pool, self._pools)
        attributes = self._attributes(attribute)
        for each in attributes:
            if (pool, each.name) not in self._rates:
                self._rates[pool, each.name] = flip_rate(self._decide, self._pools[pool], each)
        return fmean(self._rates[pool, each.name] for each in attributes)

    def individual_discrimination_interval(
        self, pool: str = "observed", attribute: str | None = None, confidence: float = 0.95
    ) -> tuple[float, float]:
        """A Wilson interval for :meth:`individual_discrimination`.

        It covers the choice of individuals, each counted once however many twins it has. It
        does not cover the luck of training.

        Parameters
        ----------
        pool, attribute
            As for :meth:`individual_discrimination`.
        confidence : float
        """
        rate = self.individual_discrimination(pool, attribute)
        check_confidence(confidence)
        _, low, high = wilson(rate, self._sizes[pool], confidence)
        return float(low), float(high)

    def discriminatory_pairs(
        self, pool: str = "observed", attribute: str | None = None, limit: int | None = None
    ) -> pd.DataFrame:
        """The pairs that got different decisions, one per row, up to ``limit`` of them.

        The columns are the first member's features, the flipped ``attribute``, its
        ``twin_value``, the ``decision`` and the ``twin_decision``. With a ``similarity`` above 0,
        ``twin:<name>`` holds each of the twin's numbers. Observed pairs keep their instance names.

        Parameters
        ----------
        pool, attribute
            As for :meth:`individual_discrimination`.
        limit : int or None
        """
        check_choice("pool", pool, self._pools)
        if limit is not None:
            check_count("limit", limit)
        tables: list[pd.DataFrame] = []
        for each in self._attributes(attribute):
            for pairs, first, second in decided_pairs(self._decide, self._pools[pool], each):
                split = np.flatnonzero(first != second)
                table = self._pair_table(
                    each, pairs.first[split], pairs.second[split], first[split]
                )
                rows = pairs.individual[split]
                table.index = (
                    row_index(self.dataset, rows) if pool == "observed" else pd.Index(rows)
                )
                tables.append(table)
                if limit is not None and sum(map(len, tables)) >= limit:
                    break
        return pd.concat([table for table in tables if len(table)] or tables[:1]).iloc[:limit]

    def _decide(self, X: Floats, individuals: Ints) -> Mask:
        return self._decider.decide(X, individuals % len(self.dataset.labels))

    def _attributes(self, name: str | None) -> tuple[Category, ...]:
        protected = self._protected
        return protected.space.protected if name is None else (protected.attribute(name),)

    def _pair_table(
        self, attribute: Category, first: np.ndarray, second: np.ndarray, favored: np.ndarray
    ) -> pd.DataFrame:
        space, levels = self._protected.space, self._protected.level_names(attribute.name)
        added = {
            "attribute": [attribute.name] * len(first),
            "twin_value": [levels[code] for code in attribute.codes(second)],
            "decision": label_names(favored),
            "twin_decision": label_names(~favored),
        }
        if self._pools["observed"].similarity:
            added |= {f"twin:{space.names[column]}": second[:, column] for column in space.numeric}
        return with_columns(self._protected.decode(first), added)


def _checked(
    reference: BinaryLabelDataset | None, dataset: BinaryLabelDataset
) -> BinaryLabelDataset:
    if reference is None:
        return dataset
    check_dataset(reference)
    for field in ("feature_names", "protected_attribute_names"):
        if list(getattr(reference, field)) != list(getattr(dataset, field)):
            raise ValueError(
                f"reference and dataset differ in {field}. Give a reference with the same "
                "columns, such as the training split."
            )
    return reference


# AIF360's metaclass puts every public method, ours included, behind a cache that holds each
# object for ever. Setting the bare functions on the finished class bypasses it for this class.
for _name, _method in inspect.getmembers(IndividualFairnessMetric, inspect.isfunction):
    if not _name.startswith("_"):
        setattr(IndividualFairnessMetric, _name, inspect.unwrap(_method))


@stored
class IndividualFairnessTextExplainer(MetricTextExplainer):
    """AIF360's ``MetricTextExplainer``, extended to :class:`IndividualFairnessMetric`.

    Each method takes the arguments of the metric's method of the same name.

    Parameters
    ----------
    metric : IndividualFairnessMetric
        The measures to put into words.

    Examples
    --------
    >>> from aif360_influence import IndividualFairnessMetric, IndividualFairnessTextExplainer
    >>> from aif360_influence.datasets import load_german
    >>> german = load_german()
    >>> sex = german.feature_names.index("sex")
    >>> metric = IndividualFairnessMetric(german, lambda X: X[:, sex], seed=0)
    >>> IndividualFairnessTextExplainer(metric).individual_discrimination(attribute="sex")
    'Individual discrimination (... real rows and their twins, who differ in sex): 100.00%'
    """

    def __init__(self, metric: IndividualFairnessMetric) -> None:
        if not isinstance(metric, IndividualFairnessMetric):
            raise TypeError(
                f"metric is a {type(metric).__name__}. Give an IndividualFairnessMetric."
            )
        super().__init__(metric)

    def individual_discrimination(
        self, pool: str = "observed", attribute: str | None = None
    ) -> str:
        """The rate, in words.

        Parameters
        ----------
        pool, attribute
            As for the metric.
        """
        rate = self.metric.individual_discrimination(pool, attribute)
        pairs = _pairs(pool, attribute)
        return f"Individual discrimination (share of differing decisions for {pairs}): {rate:.2%}"

    def individual_discrimination_interval(
        self, pool: str = "observed", attribute: str | None = None, confidence: float = 0.95
    ) -> str:
        """The interval, in words.

        Parameters
        ----------
        pool, attribute
            As for :meth:`individual_discrimination`.
        confidence : float
        """
        low, high = self.metric.individual_discrimination_interval(pool, attribute, confidence)
        return (
            f"{100 * confidence:g}% interval of individual discrimination "
            f"(for {_pairs(pool, attribute)}): {low:.2%} to {high:.2%}"
        )

    def discriminatory_pairs(
        self, pool: str = "observed", attribute: str | None = None, limit: int | None = 5
    ) -> str:
        """The first few pairs, a line each.

        Parameters
        ----------
        pool, attribute
            As for :meth:`individual_discrimination`.
        limit : int or None
        """
        pairs = self.metric.discriminatory_pairs(pool, attribute, limit)
        lines = [
            f"{name}: {pair['decision']}, but {pair['twin_decision']} with "
            f"{pair['attribute']} changed to {pair['twin_value']}"
            for name, pair in pairs.iterrows()
        ]
        return "\n".join(
            [f"Discriminatory pairs among {_pairs(pool, attribute)}:", *(lines or ["none"])]
        )


def _pairs(pool: str, attribute: str | None) -> str:
    return f"{_POOLS[pool]} and their twins, who differ in {attribute or 'a protected attribute'}"
