"""``audit``: measure scores, decisions or a model, and give a verdict."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from ..._estimators.audit_columns import audit_amounts, audit_columns, precision_of
from ..._estimators.audit_result import Audit
from ..._search.options import Options
from ..._tables.columns import fold, is_text, read_column
from ..._tables.doubts import warn_of_wild_values
from ..._tables.errors import TableError
from ..._tables.matching import edges_of, is_range, matching_any
from ..._utils.checks import listing
from ..console import Status, say, write_all
from ..options import settings
from ..source import Rows, Source, Summed, open_source


def run(options: Namespace) -> Status:
    source = open_source(options)
    if options.amount and not (options.model or options.fitted):
        found = _of_amounts(source)
    else:
        found = _of_columns(source) if options.scores or options.decisions else _of_model(source)
    files = {}
    if options.report:
        from ..._report.audit_page import audit_page

        title = f"Audit: {Path(options.file).name}"
        files[options.report] = audit_page(found, title, cells=options.cells, file=source.record())
    # Standard output holds nothing but the JSON, if that is where it goes.
    stream = sys.stderr if options.json == "-" else sys.stdout
    if stream is sys.stdout or options.verbose:
        say(found.summary(), stream)
    if options.json:
        document = json.dumps(found.to_dict() | {"file": source.record()}, indent=2) + "\n"
        if options.json == "-":
            sys.stdout.write(document)
        else:
            files[options.json] = document.encode()
    write_all(files, stream)
    return Status.DONE if options.tolerance is None else Status.of(found.verdict)


def _of_amounts(source: Source) -> Audit:
    table, options = source.read([]), Options(**settings(source.options, Options))
    problem = source.problem(table, outcomes=table.labels)
    return audit_amounts(problem, options, more=source.skipped(len(problem), "amount"))


def _of_columns(source: Source) -> Audit:
    options, table = source.options, source.read([], trains=False)
    columns: dict[str, Any] = {}
    for role in filter(source.roles.get, ("scores", "decisions")):
        name = source.roles[role][0]
        raw = source.file.cells.loc[table.columns.index, name]
        is_code = name in source.roles["categorical"]
        column = read_column(raw, source.cells, categorical=is_code)
        # Reading widens a float, and a threshold must be as narrow as the scores were.
        columns[role] = column if is_text(column) else column.astype(precision_of(raw))
    is_summed = isinstance(source.file, Summed)
    warn_of_wild_values(() if is_summed else columns.values())
    problem = source.problem(table, outcomes=next(iter(columns.values())))
    cut: dict[str, Any] = {"higher_is_better": not options.lower_is_better}
    if options.decisions:
        cut |= _approvals(columns["decisions"], table, options)
    elif options.approve:
        cut = _cut(columns["scores"], source)
    more = {"banded": True} if options.scores and is_summed else {}
    return audit_columns(problem, Options(**settings(options, Options)), **columns | cut, more=more)


def _cut(scores: pd.Series, source: Source) -> dict[str, Any]:
    """The rule says who is approved, and so which end of the scores is the good one."""
    rule, filled = source.options.approve, scores.dropna()
    if is_text(scores):
        raise TableError(f"Column {scores.name!r} holds text. Give it as --decisions instead.")
    approved = matching_any(filled, rule, source.cells)
    if not all(map(is_range, rule)) or approved.all() or not approved.any():
        raise ValueError(
            f"--approve {listing(rule)} does not cut the scores, which run from {scores.min():g} "
            f"to {scores.max():g}. Give a threshold such as '>={scores.median():g}'."
        )
    cut: dict[str, Any] = {
        "higher_is_better": bool(filled[approved].mean() > filled[~approved].mean())
    }
    if len(rule) == 1 and rule[0].lstrip().startswith((">=", "<=")):
        return cut | {"threshold": edges_of(rule, source.cells)[0]}
    return cut | {"decisions": matching_any(scores, rule, source.cells), "approved": True}


def _approvals(decisions: pd.Series, table: Rows, options: Namespace) -> dict[str, Any]:
    """Without ``--approve``, decisions are written as the label is."""
    if options.approve or not options.label:
        return {"approved": options.approve or None}
    if table.favorable != options.favorable:
        return {"approved": options.favorable}
    labels = {fold(label): label for label in table.labels.dropna().unique()}
    spelt = {value: labels.get(fold(value), value) for value in decisions.dropna().unique()}
    return {"decisions": decisions.map(spelt)}


def _of_model(source: Source) -> Audit:
    # Only a model needs scikit-learn, which takes longer to load than a million scores to audit.
    from ..._estimators.audit_model import audit_problem
    from .. import models

    options, own_name = source.options, source.options.fitted
    if options.fitted:
        model = models.load_fitted(options.fitted)
        table = models.rows_for_fitted(source, model, blind=options.blind)
    else:
        chosen = models.model_named(options.model, amount=bool(options.amount))
        table = source.read(source.features(blind=options.blind), own_model=chosen.is_own)
        model, own_name = chosen.for_table(table.features), options.model if chosen.is_own else None
    with models.explaining_failures(own_name, table.features):
        if options.fitted:
            table = models.in_classes_of(model, table, source, options.fitted_favorable)
        problem = source.problem(table)
        chosen_options = Options(**settings(options, Options, model=model))
        skipped = source.skipped(len(problem), "label")
        return audit_problem(problem, chosen_options, bool(options.fitted), skipped=skipped)
