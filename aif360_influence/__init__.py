"""Find and remove the training rows that make a model treat similar people differently."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._comparison.result import Comparison
    from ._comparison.runner import compare
    from ._comparison.technique import Technique, Trial
    from ._core.mlp import MLP
    from ._core.scores import influence_scores
    from ._faces.dataframe import from_dataframe
    from ._faces.explainer import IndividualFairnessTextExplainer
    from ._faces.kamiran_calders import Massaging, PreferentialSampling
    from ._faces.metric import IndividualFairnessMetric
    from ._faces.pruner import InfluencePruner
    from ._faces.sampler import InfluenceSampler
    from ._report.plots import plot_removed, plot_search
    from ._report.report import write_report

__version__ = "0.1.0"

__all__ = [
    "MLP",
    "Comparison",
    "IndividualFairnessMetric",
    "IndividualFairnessTextExplainer",
    "InfluencePruner",
    "InfluenceSampler",
    "Massaging",
    "PreferentialSampling",
    "Technique",
    "Trial",
    "compare",
    "from_dataframe",
    "influence_scores",
    "plot_removed",
    "plot_search",
    "write_report",
]

# Names are imported on first use, because TensorFlow takes seconds to load.
_HOMES = {
    "._comparison.result": ("Comparison",),
    "._comparison.runner": ("compare",),
    "._comparison.technique": ("Technique", "Trial"),
    "._core.scores": ("influence_scores",),
    "._core.mlp": ("MLP",),
    "._faces.explainer": ("IndividualFairnessTextExplainer",),
    "._faces.kamiran_calders": ("Massaging", "PreferentialSampling"),
    "._faces.metric": ("IndividualFairnessMetric",),
    "._faces.pruner": ("InfluencePruner",),
    "._faces.sampler": ("InfluenceSampler",),
    "._report.plots": ("plot_removed", "plot_search"),
    "._report.report": ("write_report",),
    "._faces.dataframe": ("from_dataframe",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            from ._core.isolation import root_logger_untouched

            with root_logger_untouched():
                return getattr(import_module(home, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
