"""Read the arguments of ``repair`` into a :class:`Problem`."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._utils.checks import as_weights
from .problem import Grouping, Labels, Problem
from .space import FeatureSpace
from .table import Table


def read_problem(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    favorable: Any = None,
    privileged: Any = None,
    sample_weight: Any = None,
    editable: Any = None,
) -> Problem:
    table, space = Table.read(X), None
    weights = as_weights(sample_weight, len(table))
    if isinstance(sensitive_features, str):
        space = FeatureSpace.learn(table.numbers, table.names, weights)
        space = space.protecting([c for c in space.categories if c.name == sensitive_features])
        sensitive_features = X[sensitive_features]
    classes, codes = np.unique(y, return_inverse=True)
    values, members = np.unique(sensitive_features, return_inverse=True)
    reference = None if privileged is None else np.isin(values, privileged)
    return Problem(
        table,
        Labels(codes, classes, np.isin(classes, 1 if favorable is None else favorable)),
        Grouping(members, tuple(f"group: {value}" for value in values), reference),
        weights,
        np.ones(len(table), bool) if editable is None else np.asarray(editable),
        space,
    )
