"""Audit amounts: those on record, as in a pay audit, or those that a regressor gives."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial
from typing import Any

from .._explain.record import record_of
from .._measures.amounts import Amounts
from .._measures.measurement import Measurement
from .._measures.text import held_out
from .._measures.verdict import skipped
from .._search.amounts import for_amounts
from .._search.options import Options
from .._tables.amounts import refuse_for_amounts
from .._tables.problem import Problem
from .._targets import TARGETS
from .._types import Scores
from .audit_result import Audit, proxies_in


def audit_amounts(
    problem: Problem,
    options: Options,
    fitted: bool | None = None,
    more: dict[str, Any] | None = None,
) -> Audit:
    """``more`` goes into the record."""
    options = for_amounts(problem, options)
    target, rate = TARGETS[options.target].given(problem), options.approval_rate
    target.check(problem)
    tolerance = target.tolerance if options.tolerance is None else options.tolerance
    settings: dict[str, Any] = {"target": options.target, "tolerance": tolerance}
    settings["approval_rate"] = rate
    if options.model is None:
        refuse_for_amounts({"cv": options.cv, "fitted": fitted}, "Recorded amounts take")
        assert problem.amounts is not None
        scores = Scores(problem.labels.sign * problem.amounts, problem.labels.favorable)
        shares = Measurement.of(problem, scores.cut(rate, problem.weights)) if rate else None
        found, basis = Amounts(problem, problem.amounts, False, shares), "as they were recorded"
        settings |= {"model": "none: its amounts were given", "seed": options.seed or 0}
    else:
        found, basis, own = _of_model(problem, options, fitted)
        settings |= own
    record = record_of(problem, settings, options.model) | (more or {})
    figures = found.figures(options.target, tolerance)
    tables = {k: getattr(figures, k) for k in ("measures", "group_measures", "groups")}
    note = f"The amounts were measured {basis}. Intervals are 95%, and allow for unequal variances."
    proxies = cache(partial(proxies_in, problem, settings["seed"])) if problem.table.names else None
    said = (*figures.cautions, *skipped(record))
    return Audit(figures.verdict, tables, said, note, record, proxies, {})


def _of_model(
    problem: Problem, options: Options, fitted: bool | None
) -> tuple[Amounts, str, dict[str, Any]]:
    # Recorded amounts need no scikit-learn, which takes a second to load.
    from .._explain.amount_case import predicted
    from .._explain.record import make_record
    from .._models.adapter import FittedModel, is_fitted
    from .._models.scoring import scores_of
    from .._search.run import prepare
    from .._tables.problem import Edits

    task, rate = prepare(problem, replace(options, action="relabel")), options.approval_rate
    own = make_record(task)["settings"]
    fitted = is_fitted(options.model, problem) if fitted is None else fitted
    settings = {name: own[name] for name in ("model", "cv", "seed")} | {"fitted": bool(fitted)}
    if fitted:
        model = FittedModel.of(options.model, problem.labels, task.model_seed)
        basis = "with no training here. If the model was trained on these rows, they flatter it"
        return predicted(problem, scores_of(model, problem, rate), bool(rate)), basis, settings
    found = predicted(task.tested, task.out_of_fold(Edits.none(problem)), bool(rate))
    return found, held_out(len(task.tested), len(problem)), settings
