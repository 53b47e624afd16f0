"""Put a dataset's individuals in the form that a fitted classifier was trained on."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from .._aif360.datasets import BinaryLabelDataset
from .._aif360.metadata import schema_of
from .._aif360.originals import original_rows
from .._aif360.protected import ProtectedColumns
from .._aif360.validation import features_of
from .._tables import frames
from .._tables.fields import NumberField
from .._tables.table import Table
from .._utils.arrays import Floats, Ints
from .._utils.checks import listing


@dataclass(frozen=True)
class Inputs:
    """What a classifier's ``predict`` takes. By default, the dataset's features as they are.

    ``columns`` pairs each of our names with the classifier's own for it, in its order.
    ``originals`` holds the user's rows, for a classifier that was fitted on those.
    ``groups`` names the protected attributes that it also takes, as values of ``group_type``.
    """

    columns: tuple[tuple[str, Any], ...] | None = None
    as_frame: bool = False
    originals: Table | None = None
    groups: tuple[str, ...] = ()
    group_type: str = "float"
    groups_in_index: bool = False

    def make(
        self, X: Floats, rows: Ints, protected: ProtectedColumns
    ) -> tuple[Any, dict[str, Any]]:
        """The table and the keywords for individuals that are ``rows``, or are made from them."""
        names = protected.space.names
        whole = X if self.originals is None else self.originals.altered(rows, X).given
        table: Any = whole
        if self.columns is not None:
            ours, theirs = (list(each) for each in zip(*self.columns, strict=True))
            table = frames.lined_up(whole, names if self.originals is None else ours, ours)
            if self.as_frame and (self.groups_in_index or not frames.has_names(table)):
                table = frames.as_pandas(table) if frames.has_names(table) else pd.DataFrame(table)
                table = table.set_axis(theirs, axis=1)
        if not self.groups:
            return table, {}
        groups = self.group_values(X, whole, protected)
        if self.groups_in_index:
            return table.set_axis(groups.set_index(list(groups)).index), {}
        return table, {"sensitive_features": groups.squeeze(axis=1)}

    def group_values(self, X: Floats, whole: Any, protected: ProtectedColumns) -> pd.DataFrame:
        names = list(self.groups)
        codes = pd.DataFrame(protected.protected_attributes(X), columns=list(protected.values))[
            names
        ]
        if self.group_type != "words":
            return codes.astype(float if self.group_type == "float" else int)
        if self.originals is not None:
            return frames.as_pandas(whole)[names].reset_index(drop=True)
        return pd.DataFrame({n: codes[n].map(protected.words.get(n, {})) for n in names})


def encoded_inputs(classifier: Any, dataset: BinaryLabelDataset) -> Inputs | None:
    """The dataset's features, matched by name; ``None`` if the classifier names other columns."""
    features, (names, as_frame) = list(dataset.feature_names), fitted_names(classifier)
    as_frame = as_frame or _is_aif360_estimator(classifier)
    if names is None:
        return Inputs(tuple(zip(features, features, strict=True)), True) if as_frame else Inputs()
    columns = _matched(names, features)
    return Inputs(columns, as_frame) if all(ours in features for ours, _ in columns) else None


def original_inputs(classifier: Any, dataset: BinaryLabelDataset, table: Any) -> Inputs:
    """The user's own rows, with the columns that the classifier was fitted on."""
    schema, (names, _) = schema_of(dataset), fitted_names(classifier)
    own = list(schema.columns) if schema else []
    known = own if table is None else frames.names_of(frames.as_table(table))
    columns = _matched(own if names is None else names, known)
    return Inputs(columns, True, original_rows(dataset, [ours for ours, _ in columns], table))


def expects_original(classifier: Any, dataset: BinaryLabelDataset) -> bool:
    """Whether the classifier's classes or columns show that it was fitted on the user's table."""
    schema, (names, _) = schema_of(dataset), fitted_names(classifier)
    if schema is None or names is None or not set(map(str, names)) <= set(schema.columns):
        return False
    blanks = [
        each.names for each in schema.fields if isinstance(each, NumberField) and each.flagged
    ]
    takes_blanks = any(name in names and flag not in names for name, flag in blanks)
    return takes_blanks or any(isinstance(c, str) for c in getattr(classifier, "classes_", ()))


def recoded_numbers(classifier: Any, dataset: BinaryLabelDataset) -> list[str]:
    """Protected columns that the classifier names, and whose numbers the dataset changed."""
    schema, (names, _) = schema_of(dataset), fitted_names(classifier)
    if schema is None or names is None or hasattr(classifier, "fitted_columns_"):
        return []
    if not set(names) <= set(schema.columns):
        return []
    numbers = [each for each in schema.protected if not each.text and not each.is_cut]
    changed = [each for each in numbers if each.examples != ((0,), (1,))]
    return [each.name for each in changed if each in schema.fields and each.name in names]


def with_groups(
    inputs: Inputs, classifier: Any, dataset: BinaryLabelDataset, protected: ProtectedColumns
) -> Inputs:
    """``inputs`` with the protected attributes, if the classifier takes those separately."""
    in_index = _is_aif360_estimator(classifier)
    if not in_index and not _takes_groups(classifier):
        return inputs
    everything = tuple(dataset.protected_attribute_names)
    flipped = tuple(name for name in everything if protected.is_flipped(name))
    fitted = next(_attributes(classifier, "prot_attr_"), None)
    choices = [flipped, *((name,) for name in flipped if len(flipped) > 1)]
    if in_index:
        choices = [everything if fitted is None else tuple(map(str, fitted))]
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
    known = _known_groups(classifier)
    return forms[0] if known is None else _fitting(forms, known, dataset, protected)


def _fitting(
    forms: list[Inputs], known: set[Any], dataset: BinaryLabelDataset, protected: ProtectedColumns
) -> Inputs:
    """The form whose groups the classifier knows. fairlearn would deny all others in silence."""
    X = features_of(dataset)
    found: dict[tuple[str, ...], Inputs] = {}
    for form in forms:
        groups = form.group_values(X, form.originals and form.originals.given, protected)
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


def fitted_names(classifier: Any) -> tuple[list[Any] | None, bool]:
    """The columns that the classifier was fitted on, if known, and whether they were a frame's."""
    if (names := getattr(classifier, "fitted_columns_", None)) is not None:
        return list(names), hasattr(classifier, "feature_names_in_")
    # A Pipeline asks only its first step, which may be "passthrough" or keep no names.
    pickers = [step for step in _steps(classifier) if isinstance(step, ColumnTransformer)]
    first = [step for step in _steps(classifier) if step not in (None, "passthrough")][:1]
    found = (_attributes(each, "feature_names_in_") for each in (classifier, *first, *pickers))
    names = next(itertools.chain(*found), None)
    # Some versions of LightGBM make names up for an array's columns.
    if names is None or list(names) == [f"Column_{k}" for k in range(len(names))]:
        return None, False
    names = list(map(str, names))
    if getattr(classifier, "drop_prot_attr", False):
        names += [n for n in np.atleast_1d(classifier.prot_attr).tolist() if n not in names]
    return names, True


def _matched(names: Sequence[Any], ours: Sequence[str]) -> tuple[tuple[str, Any], ...]:
    # LightGBM writes a space as an underscore.
    spelt = {name.replace(" ", "_"): name for name in ours} | {name: name for name in ours}
    return tuple((spelt.get(str(name), str(name)), name) for name in names)


def _attributes(model: Any, name: str) -> Iterator[Any]:
    """An attribute of a model and of those that it wraps, which get the same columns."""
    if (value := getattr(model, name, None)) is not None:
        yield value
    if type(model).__module__.startswith(("aif360.sklearn", "fairlearn")):
        for part in ("estimator_", "postprocessor_", "model_", "interpolated_thresholder_"):
            yield from _attributes(getattr(model, part, None), name)
        for predictor in getattr(model, "predictors_", ()):
            yield from _attributes(predictor, name)


def _known_groups(classifier: Any) -> set[Any] | None:
    found = itertools.chain(
        *(_attributes(classifier, n) for n in ("interpolation_dict", "groups_"))
    )
    return next(map(set, found), None)


def _is_aif360_estimator(classifier: Any) -> bool:
    classes = [cls for each in (classifier, *_steps(classifier)) for cls in type(each).__mro__]
    return any(cls.__module__.startswith("aif360.sklearn") for cls in classes)


def _steps(classifier: Any) -> list[Any]:
    return [step for _, step in classifier.steps] if isinstance(classifier, Pipeline) else []


def _takes_groups(classifier: Any) -> bool:
    parameter = inspect.signature(classifier.predict).parameters.get("sensitive_features")
    return parameter is not None and parameter.default is parameter.empty
