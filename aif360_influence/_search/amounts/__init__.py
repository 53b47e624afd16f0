"""The search that closes gaps in amounts, and the options that suit it."""

from __future__ import annotations

from dataclasses import replace

from ..._tables.amounts import refuse_for_amounts
from ..._tables.problem import Problem
from ..._utils.alerts import argument
from ..options import Options

EVERY_CUTOFF = (0.1, 0.9)


def is_amount(options: Options) -> bool:
    """Whether the model or the target makes the outcome an amount."""
    if options.model is None:
        return options.target == "equal_means"
    # An audit without a model needs no scikit-learn, which takes a second to load.
    from ..._models.adapter import predicts_amounts
    from ..._models.columns import layers_of

    if options.target == "equal_means" and hasattr(layers_of(options.model)[-1], "predict_proba"):
        raise ValueError(
            f"'equal_means' is for amounts, and a {type(options.model).__name__} predicts classes. "
            f"Give a regressor, or {argument('target', 'statistical_parity')}."
        )
    return options.target == "equal_means" or predicts_amounts(options.model)


def for_amounts(problem: Problem, options: Options) -> Options:
    """Refuse what does not suit an amount. A regressor has no cut-off of its own, so all count."""
    if options.target == "equal_means":
        refuse_for_amounts({"approval_rate": options.approval_rate}, "Equal means take")
        return options
    if options.target != "statistical_parity" or problem.rules.controls:
        asked = "control_features" if problem.rules.controls else None
        raise ValueError(
            f"{argument(asked) if asked else argument('target', options.target)} does not suit the "
            f"cut-offs of an amount. Give {argument('target', 'equal_means')}"
            + ("." if asked else ", or 'statistical_parity'.")
        )
    return replace(options, approval_rate=options.approval_rate or EVERY_CUTOFF)
