"""``audit``: measure a model or a column of decisions, and hold it to a tolerance."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from dataclasses import replace
from typing import Any

import pandas as pd

from ..._comparison.catalogue import DEFAULT_TARGET
from ..._estimators.audit import audit_columns
from ..._estimators.audit_model import audit_problem
from ..._search.options import Options
from ..._tables.columns import fold, is_text
from ..._tables.errors import TableError
from ..._tables.matching import split_by
from ..._tables.roles import RoleTable
from ..._utils.checks import listing
from ..console import Status, say_lines, write_all
from ..models import explaining_failures, in_classes_of, load_fitted, model_named
from ..options import settings
from ..source import Source, open_source


def run(options: Namespace) -> Status:
    source, model, decisions = open_source(options), None, None
    own_name = options.fitted
    if source.decisions:
        table, decisions = _with_decisions(source, source.decisions)
    elif options.fitted:
        model = load_fitted(options.fitted)
        table = _for_fitted(source, model, blind=options.blind)
        with explaining_failures(own_name, table.features):
            table = in_classes_of(model, table, source, options.fitted_favorable)
    else:
        chosen = model_named(options.model)
        names = source.features(blind=options.blind)
        table = source.read(names, own_model=chosen.is_own)
        model = chosen.for_table(table.features)
        own_name = options.model if chosen.is_own else None
    own = {"target": options.target or DEFAULT_TARGET, "action": "remove", "model": model}
    chosen_options = Options(**settings(options, Options, **own))
    problem = table.problem()
    skipped = source.skipped(len(problem), "decision" if source.decisions else "label")
    with explaining_failures(own_name, table.features):
        if decisions is None:
            found = audit_problem(problem, chosen_options, bool(options.fitted), skipped=skipped)
        else:
            found = audit_columns(problem, chosen_options, decisions=decisions, skipped=skipped)

    # Standard output holds nothing but the JSON, if that is where it goes.
    stream = sys.stderr if options.json == "-" else sys.stdout
    if stream is sys.stdout or options.verbose:
        say_lines(found.summary(), stream)
    if options.json:
        document = json.dumps(found.to_dict() | {"file": source.record()}, indent=2) + "\n"
        if options.json == "-":
            sys.stdout.write(document)
        else:
            write_all({options.json: document.encode()})
    return Status.DONE if options.tolerance is None else Status.of(found.verdict)


def _with_decisions(source: Source, name: str) -> tuple[RoleTable, pd.Series]:
    """The decisions are in the label's own values, and ``--favorable`` applies to both."""
    table = source.read([name], trains=False)
    decisions, outcome = table.features[name], table.outcome
    if table.favorable != source.favorable and pd.api.types.is_numeric_dtype(decisions):
        split = split_by(decisions, source.favorable, "favorable", source.cells)
        labels = pd.Series(split.matches, outcome.index)
    else:
        key = fold if is_text(outcome) else lambda value: value
        known = {key(label): label for label in table.labels.dropna().unique()}
        labels = decisions.astype(object).map(lambda value: known.get(key(value)))
    if labels.isna().any():
        raise TableError(
            f"The decisions in {name!r} hold {listing(decisions[labels.isna()].unique(), 6)}, but "
            f"the label {source.label!r} holds {listing(table.labels.unique(), 6)}. Write both "
            "in the same values."
        )
    return table, labels.astype(table.labels.dtype)


def _for_fitted(source: Source, model: Any, *, blind: bool) -> RoleTable:
    """The columns that the model names, if it does, with their text as the file spells it."""
    cells, allowed = source.file.cells, source.features(blind=blind)
    names = [str(name) for name in getattr(model, "feature_names_in_", allowed)]
    if absent := [name for name in names if name not in allowed]:
        raise TableError(
            f"The fitted model takes {listing(absent)}, but the columns that it may be given are "
            f"{listing(allowed)}. Add them to the file, or leave out --ignore or --blind."
        )
    table = source.read(names, own_model=True, trains=False)
    features = table.features.copy()
    for name in names:
        column = features[name]
        if pd.api.types.infer_dtype(column) == "string":
            features[name] = cells.loc[column.index, name].where(column.notna()).infer_objects()
    return replace(table, features=features)
