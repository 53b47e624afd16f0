"""Write the HTML report."""

from __future__ import annotations

import os
from typing import Any

import pandas as pd

from .._estimators.audit_result import Audit
from .._utils.checks import check_count
from .._utils.files import check_writable, write_atomically
from .audit_page import audit_page


def write_report(
    pruner: Any,
    dataset: Any = None,
    path: str | os.PathLike[str] | None = None,
    *,
    title: str = "Training data review",
    cells: bool = False,
    table: pd.DataFrame | None = None,
    thorough: bool = False,
    stability: int = 0,
    person: Any = None,
) -> None:
    """Write one HTML file, without scripts, that gives a reviewer the verdict and its grounds.

    Call it as ``write_report(result, path)`` or ``write_report(pruner, dataset, path)``. Every
    figure is the result's own. The page holds no one's cells unless you ask.

    Parameters
    ----------
    pruner : Audit, Repair or fitted estimator
        A result of :func:`audit` or :func:`repair`, or an estimator with a Repair as ``result_``.
    dataset : BinaryLabelDataset, optional
        For an ``InfluencePruner`` or ``InfluenceRepairer``: all the fitted rows, not just the
        kept ones. Only a pruner that was saved without a ``result_`` needs it.
    path : path
        It is replaced whole or not at all.
    title : str, default="Training data review"
        The page's heading. By default an audit's is "Audit of decisions".
    cells : bool, default=False
        Show the changed rows with their index, group, label and cells, and name the groups of
        under five rows. Otherwise rows are only numbered, from 1.
    table : DataFrame, optional
        The table that the rows came from, with a unique index. This asks for ``cells``, and
        shows the table's own, ignored columns included.
    thorough : bool, default=False
        Add a repair's rules, and the points of its trade-off that the search did not try. Each
        trains the model again, so together they can take longer than the repair.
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
    if isinstance(pruner, Audit):
        if stability or any(each is not None for each in (dataset, table, person)):
            raise TypeError(
                "An audit holds no rows. Leave out dataset, table, stability and person."
            )
        title = "Audit of decisions" if title == "Training data review" else title
        write_atomically(path, audit_page(pruner, title, cells=cells))
        return
    # These load the searches, which an audit's page does without.
    from .plots import result_in
    from .repair_page import repair_page

    if stability != 0:
        check_count("stability", stability)
    page = repair_page(
        result_in(pruner, dataset),
        title,
        table,
        cells=cells or table is not None,
        thorough=thorough,
        stability=stability,
        person=person,
        metadata=getattr(dataset, "metadata", None),
    )
    write_atomically(path, page)
