"""Tell from a fitted classifier which form of a dataset's rows it takes, and which groups."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._models.columns import attributes, fitted_names, spelt_as
from .._tables import frames
from .._tables.fields import NumberField, SideField, blank_flag
from .._tables.table import Table
from .._utils.alerts import warn
from .._utils.arrays import Floats
from .._utils.checks import listing
from ..exceptions import ModelWarning
from .datasets import BinaryLabelDataset, features_of, schema_of
from .protected import ProtectedColumns

_GIVE_TABLE = "Pass table=, the table that from_dataframe was given"


@dataclass(frozen=True)
class Inputs:
    """What a classifier's ``predict`` takes. By default, the dataset's features alone.

    ``originals`` holds the user's rows, for a classifier that was fitted on those.
    ``groups`` names the protected attributes that it also takes, as values of ``group_type``.
    """

    originals: Table | None = None
    groups: tuple[str, ...] = ()
    group_type: str = "float"
    groups_in_index: bool = False

    @classmethod
    def of(
        cls, classifier: Any, dataset: BinaryLabelDataset, protected: ProtectedColumns, table: Any
    ) -> Inputs:
        """AIF360's estimators take the groups in the index, and fairlearn's as a keyword."""
        parts = list(_fitted_parts(classifier))
        originals = _originals(classifier, parts, dataset, table)
        kinds = (kind for part in parts for kind in type(part).__mro__)
        in_index = any(kind.__module__.startswith("aif360.sklearn") for kind in kinds)
        predict = getattr(classifier, "predict", None)
        keyword = predict and inspect.signature(predict).parameters.get("sensitive_features")
        if not in_index and not (keyword and keyword.default is keyword.empty):
            return cls(originals)
        own = list(protected.values) if in_index else protected.flipped
        names = tuple(map(str, next(attributes(classifier, "prot_attr_"), own)))
        # fairlearn would refuse everybody, in silence, whose group it does not know.
        known = {*next(attributes(classifier, "interpolation_dict"), ())}
        known |= {*next(attributes(classifier, "groups_"), ())}
        types = ["float", "int", "words"] if originals is None else ["words", "float", "int"]
        for kind in types if set(names) <= set(own) else ():
            inputs = cls(originals, names, kind, in_index)
            groups = inputs.group_values(features_of(dataset), originals, protected)
            rows = groups.drop_duplicates().to_numpy().tolist()
            keys = [row if len(row) == 1 else [tuple(row), ",".join(map(str, row))] for row in rows]
            if not known or all(map(known.intersection, keys)):
                return inputs
        raise ValueError(
            f"The classifier was fitted on the groups {listing(known or names, 12)}, which are not "
            f"those of {listing(own)}. Name its attributes, and no others, in the metric's groups."
        )

    def with_groups(
        self, table: Table, protected: ProtectedColumns
    ) -> tuple[Table, dict[str, Any]]:
        """The table and the keywords for ``predict``."""
        if not self.groups:
            return table, {}
        groups = self.group_values(table.numbers, table, protected)
        if not self.groups_in_index:
            return table, {"sensitive_features": groups.squeeze(axis=1)}
        index = groups.set_index(list(groups)).index
        return Table(frames.as_pandas(table.named).set_axis(index), table.schema, index), {}

    def group_values(self, X: Floats, table: Any, protected: ProtectedColumns) -> pd.DataFrame:
        names = list(self.groups)
        codes = pd.DataFrame(protected.protected_attributes(X), columns=list(protected.values))
        if self.group_type != "words":
            return codes[names].astype(np.dtype(self.group_type))
        if self.originals is not None:
            return frames.as_pandas(table.given)[names].reset_index(drop=True)
        return pd.DataFrame({n: codes[n].map(protected.words.get(n, {})) for n in names})


def _originals(
    classifier: Any, parts: list[Any], dataset: BinaryLabelDataset, table: Any
) -> Table | None:
    """The user's own rows, if the classifier was fitted on those and not on the features."""
    schema, names = schema_of(dataset), fitted_names(classifier) or []
    own = list(schema.columns) if schema else []
    if table is not None:
        columns = frames.names_of(frames.as_table(table))
        return original_rows(dataset, spelt_as(names or own, columns), table)
    if not set(spelt_as(names, dataset.feature_names)) <= set(dataset.feature_names):
        return original_rows(dataset, spelt_as(names, own))
    if not (schema and names and set(names) <= set(own)) or hasattr(classifier, "fitted_columns_"):
        return None
    # The two forms have the same names: "sex" is the table's text, and the dataset's 0 and 1.
    if set(map(blank_flag, names)) & set(schema.feature_names) or _knows_text(classifier, parts):
        return original_rows(dataset, names)
    # A function of the user's may read text too, and does not show it.
    is_opaque = any(callable(getattr(part, "func", None)) for part in parts)
    sides = (each for each in schema.protected if each in schema.fields and each.name in names)
    if recoded := [f.name for f in sides if (is_opaque if f.text else f.examples != ((0,), (1,)))]:
        message = (
            f"The classifier is given {listing(recoded)} as 1 for privileged and 0 for the rest. "
            "If it was fitted on the table's own values, these measures are wrong: pass table=."
        )
        warn(ModelWarning(message))
    return None


def _fitted_parts(model: Any, depth: int = 12) -> Iterator[Any]:
    """The estimators that a fitted model holds, itself included."""
    if hasattr(model, "fit") and not isinstance(model, type):
        yield model
        model = list(getattr(model, "__dict__", {}).values())
    if isinstance(model, list | tuple) and depth:
        for each in model:
            yield from _fitted_parts(each, depth - 1)


def _knows_text(classifier: Any, parts: list[Any]) -> bool:
    """Whether its classes, or the levels that an encoder or LightGBM has learnt, hold text."""
    levels = [getattr(classifier, "classes_", ())]
    for part in parts:
        levels += getattr(part, "categories_", [])
        levels += getattr(getattr(part, "booster_", None), "pandas_categorical", None) or []
    return any(isinstance(level, str) for each in levels for level in each)


def original_rows(dataset: BinaryLabelDataset, wanted: Sequence[str], table: Any = None) -> Table:
    """The rows with at least the ``wanted`` columns: from ``table``, or else decoded."""
    schema, X = schema_of(dataset), features_of(dataset)
    if schema is None or list(schema.feature_names) != list(dataset.feature_names):
        raise ValueError(
            f"The classifier takes the columns {listing(wanted, 12)}, but the dataset has "
            f"{listing(dataset.feature_names, 12)}. Give a dataset with its columns, or one that "
            "from_dataframe made of its table, with the features unchanged."
        )
    if table is None:
        whole = [f.name for f in schema.fields if not (isinstance(f, SideField) and f.merges)]
        if lost := [name for name in wanted if name not in whole]:
            raise ValueError(
                f"The classifier takes the column(s) {listing(lost)}, whose own values the dataset "
                f"does not hold. {_GIVE_TABLE}; or, for a model of another dataset's features, "
                'encode the rows with from_dataframe(rows, schema=train.metadata["schema"]).'
            )
        columns = {f.name: f.decode(X[:, span], schema.cells) for f, span in schema.spans()}
        table = pd.DataFrame(columns).infer_objects()
    else:
        table = _found(dataset, table)
    rows = frames.lined_up(table, list(dict.fromkeys([*wanted, *schema.needed])))
    originals = Table.read(rows, replace(schema, columns=tuple(frames.names_of(rows))))
    differs = ~np.isclose(originals.numbers, X)
    for each, span in schema.spans():
        if isinstance(each, NumberField) and each.flagged:
            # A split may have filled the blanks again.
            differs[originals.numbers[:, span.start + 1] == 1, span.start] = False
    if differs.any():
        row, column = np.argwhere(differs)[0]
        raise ValueError(
            f"The classifier takes the table's own values, but table and dataset differ in "
            f"{originals.names[column]!r} of row {dataset.instance_names[row]!r}. {_GIVE_TABLE}, "
            "and leave dataset.features as it was."
        )
    return originals


def _found(dataset: BinaryLabelDataset, table: Any) -> Any:
    """The table's rows that have the dataset's instance names."""
    table, names = frames.as_table(table), list(dataset.instance_names)
    labels = pd.Index([str(label) for label in frames.index_of(table)], dtype=object)
    if list(labels) == names:
        return table
    if not labels.is_unique or (rows := labels.get_indexer(pd.Index(names))).min() < 0:
        raise ValueError(
            f"The index of table does not name each of the dataset's rows once. {_GIVE_TABLE}, "
            "with an index that does not repeat."
        )
    return frames.take_rows(table, rows)
