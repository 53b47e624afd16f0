"""The settings of a search, each declared and checked once.

``repair`` and the pruner document them.
The estimators inherit their constructors' arguments from the classes of settings. Those check
nothing, as scikit-learn asks: ``Options`` does.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any

from .._actions import ACTIONS
from .._tables.amounts import refuse_for_amounts
from .._tables.problem import Problem
from .._targets import TARGETS
from .._types.scores import ApprovalRate, as_approval_rate
from .._utils.alerts import argument
from .._utils.checks import check_choice, check_count, check_number, check_seed

MAX_PAIRS_PER_ROW = 100_000
EVERY_CUTOFF = (0.1, 0.9)


@dataclass(kw_only=True, eq=False, repr=False)
class _SharedSettings:
    method: str = "greedy"
    similarity: float = 0.0
    seed: int | None = None
    verbose: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class RepairSettings(_SharedSettings):
    """Those of ``repair``. ``None`` stands for the target's own default."""

    target: str = "statistical_parity"
    action: str = "reweight"
    tolerance: float | None = None
    approval_rate: ApprovalRate = None
    max_loss: float | None = None
    max_changed: float | None = None
    allow_flips: bool = False
    reference: str = "privileged"
    cv: Any = None
    n_jobs: int | None = None

    def _options(self, model: Any, fit_params: dict[str, Any] | None = None) -> Options:
        return Options(
            model=model,
            fit_params=fit_params,
            target=self.target,
            action=self.action,
            tolerance=self.tolerance,
            approval_rate=self.approval_rate,
            max_loss=self.max_loss,
            max_changed=self.max_changed,
            allow_flips=self.allow_flips,
            reference=self.reference,
            cv=self.cv,
            n_jobs=self.n_jobs,
            method=self.method,
            similarity=self.similarity,
            seed=self.seed,
            verbose=self.verbose,
        )


@dataclass(kw_only=True, eq=False, repr=False)
class PruneSettings(_SharedSettings):
    """Those of the pruner, which can also follow the paper to the letter."""

    model: Any = None
    pairs_per_row: int = 100
    chunk_size: float = 0.01
    stop: str = "first_minimum"
    damping: float | None = None
    guards: bool = True


@dataclass(kw_only=True)
class Options(RepairSettings, PruneSettings):
    """All settings, checked."""

    # Further arguments of the model's ``fit``.
    fit_params: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        check_choice("target", self.target, TARGETS)
        check_choice("action", self.action, ACTIONS)
        if self.tolerance is not None:
            TARGETS[self.target].check_tolerance(self.tolerance)
        self.approval_rate = as_approval_rate(self.approval_rate)
        if self.max_loss is not None:
            check_number("max_loss", self.max_loss, 0, 1)
        if self.max_changed is not None:
            check_number("max_changed", self.max_changed, 0, 1)
        check_choice("allow_flips", self.allow_flips, (True, False))
        check_choice("reference", self.reference, ("privileged", "unprivileged"))
        if isinstance(self.cv, Iterator):
            # A search may be run again, and a generator gives its splits once.
            self.cv = list(self.cv)
        elif isinstance(self.cv, Number):
            check_count("cv", self.cv, 2)
        check_seed(self.seed)
        if self.n_jobs not in (None, -1):
            check_count("n_jobs", self.n_jobs)
        check_choice("method", self.method, ("greedy", "paper"))
        check_number("similarity", self.similarity, 0, 1)
        check_count("pairs_per_row", self.pairs_per_row)
        check_number("pairs_per_row", self.pairs_per_row, 1, MAX_PAIRS_PER_ROW)
        check_number("chunk_size", self.chunk_size, 0, 1, above=True)
        check_choice("stop", self.stop, ("first_minimum", "grid_minimum"))
        if self.damping is not None:
            check_number("damping", self.damping, above=True)
        check_choice("guards", self.guards, (True, False))


def is_amount(options: Options) -> bool:
    """Whether the model or the target makes the outcome an amount."""
    if options.model is None:
        return options.target == "equal_means"
    # An audit without a model needs no scikit-learn, which takes a second to load.
    from .._models.adapter import predicts_amounts
    from .._models.columns import layers_of

    if options.target == "equal_means" and hasattr(layers_of(options.model)[-1], "predict_proba"):
        raise ValueError(
            f"'equal_means' is for amounts, and a {type(options.model).__name__} predicts classes. "
            f"Give a regressor, or {argument('target', 'statistical_parity')}."
        )
    return options.target == "equal_means" or predicts_amounts(options.model)


def for_amounts(problem: Problem, options: Options) -> Options:
    """Refuse what does not suit an amount. A regressor has no cut-off of its own, so all count."""
    if options.target == "equal_means":
        refuse_for_amounts({"approval_rate": options.approval_rate}, "equal means")
        return options
    if options.target != "statistical_parity" or problem.rules.controls:
        asked = "control_features" if problem.rules.controls else None
        raise ValueError(
            f"{argument(asked) if asked else argument('target', options.target)} does not suit the "
            f"cut-offs of an amount. Give {argument('target', 'equal_means')}"
            + ("." if asked else ", or 'statistical_parity'.")
        )
    return replace(options, approval_rate=options.approval_rate or EVERY_CUTOFF)


def check_repairable(options: Options) -> None:
    refuse_for_amounts({"max_changed": options.max_changed})
    if options.model is None:
        raise ValueError("The default network predicts classes. Give a regressor as the model.")
    if options.action != "relabel":
        raise ValueError(
            f"{argument('action', options.action)} cannot serve amounts: where like rows have "
            f"like amounts, no weights move their mean. Give {argument('action', 'relabel')}."
        )
