"""Tell from a fitted classifier which form of a dataset's rows it takes, and which groups."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer

from .._models.columns import attributes, fitted_names, spelt_as
from .._tables import frames
from .._tables.fields import NumberField
from .._tables.table import Table
from .._utils.alerts import warn
from .._utils.arrays import Floats
from .._utils.checks import listing
from ..exceptions import ModelWarning
from .datasets import BinaryLabelDataset
from .metadata import schema_of
from .originals import original_rows
from .protected import ProtectedColumns
from .validation import features_of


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
        inputs = cls(_originals(classifier, dataset, table))
        is_function = not hasattr(classifier, "predict")
        return inputs if is_function else _with_groups(inputs, classifier, dataset, protected)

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
            return codes[names].astype(float if self.group_type == "float" else int)
        if self.originals is not None:
            return frames.as_pandas(table.given)[names].reset_index(drop=True)
        return pd.DataFrame({n: codes[n].map(protected.words.get(n, {})) for n in names})


def _originals(classifier: Any, dataset: BinaryLabelDataset, table: Any) -> Table | None:
    """The user's own rows, if the classifier was fitted on those and not on the features."""
    schema, parts = schema_of(dataset), list(_fitted_parts(classifier))
    own = list(schema.columns) if schema else []
    # A first step may keep no names, and pass them on.
    pickers = (fitted_names(part) for part in parts if isinstance(part, ColumnTransformer))
    names = fitted_names(classifier) or next(pickers, None)
    if table is not None:
        known = frames.names_of(frames.as_table(table))
        return original_rows(dataset, spelt_as(names or own, known), table)
    if names is None:
        return None
    if not set(spelt_as(names, dataset.feature_names)) <= set(dataset.feature_names):
        return original_rows(dataset, spelt_as(names, own))
    if schema is None or not set(names) <= set(own) or hasattr(classifier, "fitted_columns_"):
        return None
    # The two forms have the same names: "sex" is the table's text, and the dataset's 0 and 1.
    flagged = (f.names for f in schema.fields if isinstance(f, NumberField) and f.flagged)
    if any(name in names and flag not in names for name, flag in flagged) or _knows_text(parts):
        return original_rows(dataset, names)
    # A function of the user's may read text too, and does not show it.
    is_opaque = any(callable(getattr(part, "func", None)) for part in parts)
    recoded = [
        each.name
        for each in schema.protected
        if each in schema.fields and each.name in names and not each.is_cut
        if (is_opaque if each.text else each.examples != ((0,), (1,)))
    ]
    if recoded:
        warn(
            ModelWarning(
                f"The classifier is given {listing(recoded)} as 1 for privileged and 0 for "
                "the rest, which are not the table's own numbers. If it was fitted on the "
                "table, these measures are wrong: pass table=."
            )
        )
    return None


def _fitted_parts(model: Any, depth: int = 12) -> Iterator[Any]:
    """The estimators that a fitted model holds, itself included."""
    if hasattr(model, "fit") and not isinstance(model, type):
        yield model
        model = list(getattr(model, "__dict__", {}).values())
    if isinstance(model, list | tuple) and depth:
        for each in model:
            yield from _fitted_parts(each, depth - 1)


def _knows_text(parts: list[Any]) -> bool:
    """Whether its classes, or the levels that an encoder or LightGBM has learnt, hold text."""
    levels = [getattr(parts[0], "classes_", ())] if parts else []
    for part in parts:
        levels += getattr(part, "categories_", [])
        levels += getattr(getattr(part, "booster_", None), "pandas_categorical", None) or []
    return any(isinstance(level, str) for level in itertools.chain(*levels))


def _with_groups(
    inputs: Inputs, classifier: Any, dataset: BinaryLabelDataset, protected: ProtectedColumns
) -> Inputs:
    """AIF360's estimators take the groups in the index, and fairlearn's as a keyword."""
    kinds = (kind for part in _fitted_parts(classifier) for kind in type(part).__mro__)
    in_index = any(kind.__module__.startswith("aif360.sklearn") for kind in kinds)
    keyword = inspect.signature(classifier.predict).parameters.get("sensitive_features")
    if not in_index and (keyword is None or keyword.default is not keyword.empty):
        return inputs
    everything = tuple(dataset.protected_attribute_names)
    flipped = tuple(name for name in everything if protected.is_flipped(name))
    choices = [flipped, *((name,) for name in flipped if len(flipped) > 1)]
    if in_index:
        choices = [tuple(map(str, next(attributes(classifier, "prot_attr_"), everything)))]
        if absent := [name for name in choices[0] if name not in everything]:
            raise ValueError(
                f"The classifier needs the protected attribute(s) {listing(absent)}, but the "
                f"dataset has {listing(everything)}. Name them when you build it."
            )
    types = ["float", "int", "words"] if inputs.originals is None else ["words", "float", "int"]
    forms = [
        replace(inputs, groups=groups, group_type=kind, groups_in_index=in_index)
        for groups, kind in itertools.product(choices, types)
    ]
    known = [each for n in ("interpolation_dict", "groups_") for each in attributes(classifier, n)]
    return _known_form(forms, set(known[0]), dataset, protected) if known else forms[0]


def _known_form(
    forms: list[Inputs], known: set[Any], dataset: BinaryLabelDataset, protected: ProtectedColumns
) -> Inputs:
    """The form whose groups the classifier knows. fairlearn would deny all others in silence."""
    found: dict[tuple[str, ...], Inputs] = {}
    for form in forms:
        groups = form.group_values(features_of(dataset), form.originals, protected)
        rows = groups.drop_duplicates().to_numpy().tolist()
        keys = [[*row] if len(row) == 1 else [tuple(row), ",".join(map(str, row))] for row in rows]
        if all(known.intersection(spellings) for spellings in keys):
            found.setdefault(form.groups, form)
    if len(found) != 1:
        remedy = "name its attribute in the groups" if found else "give it those groups"
        raise ValueError(
            f"The classifier was fitted on the groups {listing(known, 12)}, which fit "
            f"{'several' if found else 'none'} of the dataset's protected attributes "
            f"({listing(dataset.protected_attribute_names)}). Build the metric so as to {remedy}."
        )
    return next(iter(found.values()))
