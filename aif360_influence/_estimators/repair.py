"""Repair a table for a model."""

from __future__ import annotations

from typing import Any

from .._search.options import Options
from .._search.run import prepare
from .._tables.reading import read_problem
from .result import Repair, carry_out


def repair(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    model: Any = None,
    target: str = "statistical_parity",
    action: str = "reweight",
    favorable: Any = None,
    privileged: Any = None,
    tolerance: float | None = None,
    max_changed: float | None = None,
    sample_weight: Any = None,
    editable: Any = None,
    reference: str = "privileged",
    seed: int | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Repair:
    """Find the training rows behind a model's unfairness, edit them, and train it again."""
    options = Options(
        target, action, model, tolerance, max_changed, seed, n_jobs, verbose, reference=reference
    )
    problem = read_problem(
        X,
        y,
        sensitive_features=sensitive_features,
        favorable=favorable,
        privileged=privileged,
        sample_weight=sample_weight,
        editable=editable,
    )
    return carry_out(prepare(problem, options))
