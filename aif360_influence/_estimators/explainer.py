"""Sentences for the new metrics."""

from __future__ import annotations

from .._aif360.datasets import MetricTextExplainer
from .._storage import stored
from .metric import IndividualFairnessMetric

_POOLS = {"observed": "real rows", "uniform": "uniformly drawn individuals"}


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
        """The rate, in words."""
        rate = self.metric.individual_discrimination(pool, attribute)
        pairs = _pairs(pool, attribute)
        return f"Individual discrimination (share of differing decisions for {pairs}): {rate:.2%}"

    def individual_discrimination_interval(
        self, pool: str = "observed", attribute: str | None = None, confidence: float = 0.95
    ) -> str:
        """The interval, in words."""
        low, high = self.metric.individual_discrimination_interval(pool, attribute, confidence)
        return (
            f"{100 * confidence:g}% interval of individual discrimination "
            f"(for {_pairs(pool, attribute)}): {low:.2%} to {high:.2%}"
        )

    def discriminatory_pairs(
        self, pool: str = "observed", attribute: str | None = None, limit: int | None = 5
    ) -> str:
        """The first few pairs, a line each."""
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
