"""Turn the pickles of releases 0.2.0 and 0.3.0 into today's fields.

They tagged each private object with the name of its class. Here most become dicts, and a
result's dicts are arranged as its record. So nothing here follows a change to those classes.
"""

from __future__ import annotations

import copy
import re
from pkgutil import resolve_name
from typing import Any

import numpy as np

from .plain import KINDS, PACKAGE, Fields, Restorer


def fields_in(state: Fields, kind: str) -> Fields:
    old = _OldRestorer(state["format"]).restore(state["fields"])
    if kind == "Repair":
        return _record(old["_case"]) | {"validations": old.get("_validations", [])}
    if "_task" in old:  # an audit, which in format 2 held its rows
        problem = _problem(old["_task"]["problem"])
        return {"problem": problem, "measured": old["_measured"], "record": old["_record"]}
    return old


class _OldRestorer(Restorer):
    def __init__(self, written_in: int) -> None:
        super().__init__()
        self._written_in = written_in

    def _object(self, tag: str, fields: Fields) -> Any:
        if self._written_in == 2:
            fields = _as_in_format_3(tag, fields)
        kind = re.sub(r"\B([A-Z])", r" \1", tag).lower()
        return super()._object(kind, fields) if kind in KINDS else fields


def _as_in_format_3(tag: str, old: Fields) -> Fields:
    match tag:
        case "Grouping":
            attributes = ("group",) * len(old["names"])
            return old | {"known": old["codes"][:, None], "attributes": attributes}
        case "Inputs":
            return {name: old[name] for name in old.keys() - {"as_frame", "columns"}}
        case "Predictions":
            flips = None if old["flips"] is None else old["flips"][:, None]
            return {"values": old["logits"], "decisions": old["decisions"], "flips": flips}
        case "TablePart":
            take_rows = resolve_name(f"{PACKAGE}._tables.frames:take_rows")
            return old | {"given": take_rows(old["whole"]["given"], old["rows"])}
        case "Measurement":
            problem, unlabelled = old["problem"], old.get("unlabelled")
            labels, weights = problem["labels"], problem["weights"]
            return {
                "scores": old["predictions"],
                "groups": problem["groups"],
                "weights": weights,
                "favorable": np.append(labels.favored, False)[labels.codes],
                "label_weights": weights * (True if unlabelled is None else ~unlabelled),
            }
    return old


def _record(case: Fields) -> Fields:
    task, outcome = case["task"], dict(case["outcome"])
    like = case["trained"].get("plain", case["trained"])["model"]
    # The search's own models lack the threshold that one approval rate gives the delivered ones.
    made = case if isinstance(task["options"].get("approval_rate"), float) else outcome | case
    outcome |= {name: _model(made.get(name), like) for name in ("trained", "full")}
    outcome |= {"edit_sizes": outcome["doses"], "held_out": (held := outcome["rehearsal"])}
    outcome["cross_fitted"] = bool(held and not held.get("delivered"))
    return {
        "problem": _problem(task["problem"]),
        "options": task["options"],
        "searched": case.get("searched"),
        "seed": task["seed"],
        "record": case["record"],
        "search": outcome,
        "measured": {when: case[when] for when in ("before", "after") if when in case},
    }


def _problem(old: Fields) -> Fields:
    table = old["table"] if isinstance(old["table"], dict) else vars(old["table"])
    return old | {"table": table, "labels": vars(old["labels"]), "rules": old.get("rules", {})}


def _model(old: Fields | None, like: Any) -> Fields | None:
    """A network that nobody had asked for was stored as bare weights, which go into a ``like``."""
    if old is None:
        return None
    if "plain" in old:
        plain, cutoff = _model(old["plain"], like), {k: old[k] for k in ("threshold", "favorable")}
        return plain and plain | {"cutoff": cutoff}
    model: Any = old.get("model")
    if model is None:
        if len(like.classes_) > 2:
            return None  # Its last layer was yet to be trained.
        model, fit = copy.copy(like), old["fit"]
        for name, value in (fit["scaling"] | {"weights": fit["theta"], "l2": fit["l2"]}).items():
            setattr(model, f"{name}_", value)
    return {"model": model, "seed": old["seed"], "cutoff": None}
