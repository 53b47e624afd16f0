"""A self-contained HTML report, for a reader who is not a programmer."""

from __future__ import annotations

import base64
import io
import os
import platform
import warnings
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

import jinja2
import matplotlib
import numpy as np
import pandas as pd
import tensorflow as tf
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import __version__
from .._aif360.cells import HEAVY_LOSS
from .._aif360.datasets import BinaryLabelDataset, take
from .._aif360.groups import Groups
from .._aif360.validation import check_dataset
from .._comparison.splitting import TooFewRowsError
from .._estimators.pruner import InfluencePruner
from .._models.keras.mlp import MLP
from .._utils.files import check_writable, write_atomically
from .held_out import held_out
from .plots import SIZE, plot_removed, plot_search, size_for

MOST_ROWS = 5_000
_LIBRARIES = ("aif360", "keras", "numpy", "pandas", "scikit-learn")
_PAIR_COLUMNS = ["attribute", "twin_value", "decision", "twin_decision"]


def write_report(
    pruner: InfluencePruner,
    dataset: BinaryLabelDataset,
    path: str | os.PathLike[str],
    *,
    title: str = "Training data review",
    table: pd.DataFrame | None = None,
) -> None:
    """Write one HTML file that explains a selection to a reviewer.

    The measures come from a second fit, with the same settings, on four fifths of the rows.
    The fifth that they are taken on plays no part in it.

    Parameters
    ----------
    pruner : InfluencePruner
        Fitted on ``dataset``.
    dataset : BinaryLabelDataset
        All the fitted rows, not just the kept ones.
    path : path
        It is replaced whole or not at all.
    title : str
    table : DataFrame, optional
        The table that ``dataset`` was made from, with a unique index. Rows are then shown with
        their original cells, ignored columns included.
    """
    check_writable(path)
    write_atomically(path, render(pruner, dataset, title, table, {}))


def render(
    pruner: InfluencePruner,
    dataset: BinaryLabelDataset,
    title: str,
    table: pd.DataFrame | None,
    more_settings: Mapping[str, Any],
) -> bytes:
    dataset = _in_fitted_order(pruner, dataset)
    removed = pruner.removed_rows().drop(columns=["group", "label", "score"])
    names = [dataset.instance_names[row] for row in pruner.removed_indices_]
    if table is not None:
        table = _by_name(table, dataset)
        removed = table.loc[names]
    by_score = np.argsort(-pruner.scores_[pruner.removed_indices_], kind="stable")
    try:
        check, unchecked = held_out(pruner, dataset), None
    except TooFewRowsError as error:
        check, unchecked = None, str(error)
    groups = Groups.resolve(dataset, pruner.unprivileged_groups, pruner.privileged_groups)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "count": "{:,}".format, "cell": _cell}
    page = environment.get_template("report.html").render(
        title=title,
        rows=len(dataset.labels),
        removed_count=len(names),
        protected=" or ".join(f"“{name}”" for name in groups.attributes),
        similarity=pruner.similarity,
        words=pruner._wording,
        cells=pruner._named_cells.to_dict("records"),
        heavy_loss=HEAVY_LOSS,
        check=check,
        unchecked=unchecked,
        pairs=[] if check is None else _pairs(check.pairs, table),
        stop_reason=pruner.stop_reason_,
        search_plot=_picture(plot_search, pruner, SIZE),
        removed_plot=_picture(plot_removed, pruner, size_for(len(pruner._named_cells))),
        removed=removed.iloc[by_score[:MOST_ROWS]],
        row_word="Row" if table is None else str(table.index.name or "Row").capitalize(),
        metadata=dataset.metadata,
        settings=_settings(pruner, more_settings),
        versions=_versions(),
    )
    return page.encode(errors="replace")


def _in_fitted_order(pruner: InfluencePruner, dataset: BinaryLabelDataset) -> BinaryLabelDataset:
    if not isinstance(pruner, InfluencePruner):
        raise TypeError(f"pruner is a {type(pruner).__name__}. Give a fitted InfluencePruner.")
    check_dataset(dataset)
    positions = pruner._rows.positions_in_fit(dataset)
    if positions is None:
        raise ValueError(
            f"This dataset of {len(dataset.labels):,} rows is not the {len(pruner.scores_):,} rows "
            "that the pruner was fitted on. Give the dataset that went into fit."
        )
    return take(dataset, np.argsort(positions))


def _by_name(table: pd.DataFrame, dataset: BinaryLabelDataset) -> pd.DataFrame:
    names = pd.Index([str(name) for name in table.index], name=table.index.name)
    if names.has_duplicates or not set(dataset.instance_names) <= set(names):
        raise ValueError(
            "The table's index does not name each of the dataset's rows exactly once. Give the "
            "table that went into from_dataframe, with a unique index, or leave table out."
        )
    table = table.set_axis(names)
    columns = [*dataset.label_names, *dataset.protected_attribute_names]
    for name, codes in zip(
        columns, np.c_[dataset.labels, dataset.protected_attributes].T, strict=True
    ):
        if name in table:
            cells = pd.factorize(table.loc[dataset.instance_names, name])[0]
            if pd.Series(codes).groupby(cells).nunique().max() > 1:
                raise ValueError(
                    f"The table's column {name!r} disagrees with the dataset's, so its index names "
                    "other rows. Give the table as it went into from_dataframe."
                )
    return table


def _pairs(pairs: pd.DataFrame, table: pd.DataFrame | None) -> list[dict[str, Any]]:
    features = pairs.drop(columns=_PAIR_COLUMNS)
    return [
        {column: pair[column] for column in _PAIR_COLUMNS}
        | {"name": name, "cells": features.iloc[k] if table is None else table.loc[str(name)]}
        for k, (name, pair) in enumerate(pairs.iterrows())
    ]


def _picture(
    plot: Callable[[InfluencePruner, Axes], Axes],
    pruner: InfluencePruner,
    size: tuple[float, float],
) -> str:
    figure, image = Figure(figsize=size, layout="constrained"), io.BytesIO()
    plot(pruner, figure.add_subplot())
    # Text stays text, so the browser supplies any script that matplotlib's font lacks.
    style: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "report", "text.usetex": False}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def _settings(pruner: InfluencePruner, more: Mapping[str, Any]) -> dict[str, Any]:
    settings = {**more, **pruner._settings()}
    unused = ["verbose", "unprivileged_groups", "privileged_groups"]
    unused += ["pairs_per_row", "chunk_size", "stop"] * (pruner.method != "paper")
    if not pruner._removable.all():
        settings["rows that could be removed"] = int(pruner._removable.sum())
    settings["seed"] = "none given" if pruner.seed is None else pruner.seed
    settings["model"] = (
        f"network with layers {MLP().hidden_units}" if pruner.model is None else pruner.model
    )
    return {k: v for k, v in settings.items() if k not in unused and v is not None}


def _versions() -> dict[str, str]:
    own = {"aif360_influence": __version__, "Python": platform.python_version()}
    return own | {"tensorflow": tf.__version__} | {name: version(name) for name in _LIBRARIES}


def _percent(rate: float, sign: str = "") -> str:
    """One decimal, or two where one would show a small rate as nothing."""
    decimals = 2 if 0 < abs(rate) < 0.0005 else 1
    return f"{100 * rate:{sign}.{decimals}f}".replace("-", "−")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.12g}"
    return "" if value is None or value is pd.NA else str(value)
