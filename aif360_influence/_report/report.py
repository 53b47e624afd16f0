"""Write the HTML report."""

from __future__ import annotations

import os
from typing import Any

import pandas as pd

from .._utils.checks import check_count
from .._utils.files import check_writable, write_atomically
from .page import render
from .sources import result_in


def write_report(
    pruner: Any,
    dataset: Any = None,
    path: str | os.PathLike[str] | None = None,
    *,
    title: str = "Training data review",
    table: pd.DataFrame | None = None,
    stability: int = 0,
    person: Any = None,
) -> None:
    """Write one HTML file, without scripts, that explains a repair to a reviewer.

    Call it as ``write_report(result, path)`` or ``write_report(pruner, dataset, path)``. The
    measures, rules and trade-off are the result's own. Those not yet asked for are made now,
    which trains the model up to 30 times.

    Parameters
    ----------
    pruner : Repair or fitted estimator
        A result of :func:`repair`, or an estimator that has one as ``result_``.
    dataset : BinaryLabelDataset, optional
        For an ``InfluencePruner`` or ``InfluenceRepairer``: all the fitted rows, not just the
        kept ones. Only a pruner that was saved without a ``result_`` needs it.
    path : path
        It is replaced whole or not at all.
    title : str, default="Training data review"
        The page's heading.
    table : DataFrame, optional
        The table that the rows came from, with a unique index. They are then shown with their
        original cells, ignored columns included.
    stability : int, default=0
        How many more searches to run, on other seeds, to show how often each row is changed.
    person : Series, dict or table of one row, optional
        Somebody whose decision is to be explained, as by :meth:`Repair.explain`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from aif360_influence import repair, write_report
    >>> X, y = make_classification(2000, 6, shuffle=False, random_state=0)
    >>> group = X[:, 1] + 8 * X[:, 5] > 0
    >>> result = repair(X, y, sensitive_features=group, model=LogisticRegression(), seed=0)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(result, path := pathlib.Path(folder, "report.html"))
    ...     "Repair for statistical parity" in path.read_text(encoding="utf-8")
    True
    """
    if path is None and isinstance(dataset, str | os.PathLike):
        dataset, path = None, dataset
    if path is None:
        raise TypeError("write_report needs a path, as in write_report(result, 'report.html').")
    check_writable(path)
    if stability != 0:
        check_count("stability", stability)
    result, metadata = result_in(pruner, dataset), getattr(dataset, "metadata", None)
    page = render(result, title, table, stability=stability, person=person, metadata=metadata)
    write_atomically(path, page)
