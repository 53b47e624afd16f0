"""Fill the report's templates from a ``Repair``. Every figure is the result's own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import jinja2
import pandas as pd

from .._estimators.result import Repair, case_of
from .._explain import wording
from .._explain.concerns import HEAVY_CHANGE
from .._explain.proxies import ALL_COLUMNS
from .._explain.text import percent
from .._search.labels.wording import leading_effects
from . import findings, plots, rows, text
from .pictures import picture

MOST_GROUPS, MOST_PROXIES = 50, 8
_FLIPS_ONLY = ("method", "similarity", "damping", "guards")
_PAPER_ONLY = ("pairs_per_row", "chunk_size", "stop")


def render(
    result: Repair,
    title: str,
    table: pd.DataFrame | None = None,
    *,
    stability: int = 0,
    person: Any = None,
    metadata: Mapping[str, Any] | None = None,
) -> bytes:
    """The page. The arguments are those of ``write_report``, and a dataset's ``metadata``."""
    case = case_of(result)
    # The user's mistakes come to light before the slow parts.
    cells = rows.Cells.of(case.task.problem, table)
    explained = None if person is None else result.explain(person, count=3)
    reruns = result.stability(stability) if stability else None
    measured, unmeasured = _measured(result, cells)
    template = _templates().get_template("report.html")
    page = template.render(
        title=title,
        result=result,
        case=case,
        headline=wording.headline(case),
        verdict=wording.ending(case),
        status=findings.status(result, measured is not None),
        cautions=findings.cautions(result, measured is not None),
        aim=text.AIMS[result.target],
        effects=None if case.aims_at_distance else leading_effects(result.findings["effects"]),
        measured=measured,
        unmeasured=unmeasured,
        changes=plots.changes_of(result),
        heavy_change=HEAVY_CHANGE,
        changes_plot=picture(plots.plot_removed, result),
        search_plot=picture(plots.plot_search, result) if len(result.history) > 1 else None,
        proxies=_proxies(result),
        runs=stability,
        reruns=reruns,
        person=explained,
        listed=rows.changed_rows(case, cells, reruns),
        row_word=cells.row_word,
        metadata=metadata or {},
        record=result.record,
        settings=_settings(result),
    )
    return "\n".join(filter(str.strip, page.split("\n"))).encode(errors="replace")


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "percent": percent,
        "points": text.points,
        "count": "{:,.0f}".format,
        "figure": text.figure,
        "cell": text.cell,
        "records": lambda frame: frame.reset_index().to_dict("records"),
    }
    environment.globals |= {"MEASURES": text.MEASURES, "GROUP_MEASURES": text.GROUP_MEASURES}
    return environment


def _measured(result: Repair, cells: rows.Cells) -> tuple[dict[str, Any] | None, str]:
    """What needs held-out rows or, where a table is too small to spare any, the reason."""
    try:
        measures = result.measures
    except ValueError as error:
        return None, str(error)
    groups = result.groups.query("rows > 0")
    shown = groups[groups["rows"].rank(method="first", ascending=False) <= MOST_GROUPS]
    trade_off = result.trade_off()
    return {
        "measures": measures,
        "cards": findings.leading_measures(result),
        "groups": shown,
        "groups_left_out": len(groups) - len(shown),
        "group_measures": result.group_measures,
        "groups_plot": picture(plots.plot_groups, result),
        "rules": result.rules(),
        "trade_off": trade_off,
        "trade_off_plot": picture(plots.plot_trade_off, result) if len(trade_off) > 1 else None,
        "examples": rows.flipped_examples(case_of(result), cells),
    }, ""


def _proxies(result: Repair) -> dict[str, Any]:
    try:
        found = result.proxies()
    except ValueError as error:
        return {"reason": str(error)}
    alone = found.drop(index=ALL_COLUMNS)
    return {"together": found.iloc[0], "alone": alone[:MOST_PROXIES], "columns": len(alone)}


def _settings(result: Repair) -> dict[str, Any]:
    """Those that had an effect on this target."""
    settings = result.record["settings"]
    unused = {
        _FLIPS_ONLY: result.target != "flips",
        _PAPER_ONLY: result.target != "flips" or settings["method"] != "paper",
        ("reference",): result.target != "label_bias",
        ("tolerance",): result.target == "label_bias",
    }
    hidden = {name for names, applies in unused.items() if applies for name in names}
    return {k: v for k, v in settings.items() if k not in hidden and v is not None}
