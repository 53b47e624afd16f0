"""From format 2 to today's. Each step gives today's kind and fields for a private object."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Fields = dict[str, Any]


def _grouping(old: Fields) -> tuple[str, Fields]:
    known, attributes = old.pop("codes")[:, None], ("group",) * len(old["names"])
    return "Membership", old | {"known": known, "attributes": attributes}


def _predictions(old: Fields) -> tuple[str, Fields]:
    flips = None if old["flips"] is None else old["flips"][:, None]
    return "Scores", {"values": old["logits"], "decisions": old["decisions"], "flips": flips}


def _measurement(old: Fields) -> tuple[str, Fields]:
    problem, unlabelled = old["problem"], old.get("unlabelled")
    return "Measurement", {
        "scores": old["predictions"],
        "groups": problem.groups,
        "weights": problem.weights,
        "favorable": problem.labels.favorable,
        "label_weights": problem.weights * (True if unlabelled is None else ~unlabelled),
    }


def _inputs(old: Fields) -> tuple[str, Fields]:
    return "Inputs", {name: old[name] for name in old.keys() - {"as_frame", "columns"}}


def _table_part(old: Fields) -> tuple[str, Fields]:
    part = old.pop("whole").take(old.pop("rows"))
    return "Table", old | {"given": part.given}


FROM_FORMAT_2: dict[str, Callable[[Fields], tuple[str, Fields]]] = {
    "Grouping": _grouping,
    "TablePart": _table_part,
    "Inputs": _inputs,
    "Measurement": _measurement,
    "Predictions": _predictions,
}
