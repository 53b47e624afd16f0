"""Put individuals in the form of an AIF360 dataset to a fitted model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._models.adapter import FittedModel
from .._tables.columns import LITERAL
from .._tables.matching import matching_any
from .._tables.table import Table
from .._utils.alerts import warn
from .._utils.arrays import Floats, Ints, Mask, blocks, rows_per_block
from .._utils.checks import listing
from .._utils.isolation import global_seed, root_logger_untouched
from ..exceptions import ModelWarning
from . import datasets
from .datasets import (
    BinaryLabelDataset,
    Transformer,
    check_coding,
    features_of,
    is_favorable,
    schema_of,
)
from .inputs import Inputs
from .protected import ProtectedColumns

# A classifier that agrees with fewer of the labels than this is probably read the wrong way round.
_LEAST_AGREEMENT = 0.4


@dataclass(frozen=True)
class Decider:
    """An AIF360 algorithm is given a dataset, and any other classifier a table."""

    classifier: Any
    dataset: BinaryLabelDataset
    protected: ProtectedColumns
    threshold: float | None
    seed: int
    inputs: Inputs = Inputs()  # noqa: RUF009 (it is frozen, and older pickles need a default)

    def prepared(self, table: Any) -> Decider:
        """Check the classifier, and find the form in which it takes individuals."""
        classifier, model = self.classifier, self._model
        modules = [cls.__module__ for cls in type(classifier).__mro__]
        if any(name.startswith("aif360.") and ".postprocessing." in name for name in modules):
            raise TypeError(
                f"{type(classifier).__name__} adjusts another model's predictions, so it cannot "
                "decide alone. Give a function that takes the features through both."
            )
        if isinstance(classifier, Transformer):
            if table is not None:
                raise ValueError("An AIF360 algorithm takes the dataset itself. Leave table out.")
            return self
        if self.threshold is not None and not model.gives_probabilities:
            raise self._no_scores()
        return replace(self, inputs=Inputs.of(classifier, self.dataset, self.protected, table))

    def decide(self, X: Floats, rows: Ints) -> Mask:
        """Whatever ``X`` cannot hold of an individual comes from its row of the dataset."""
        if isinstance(self.classifier, Transformer):
            groups = self.protected.protected_attributes(X)
            return self._from_algorithm(datasets.unlabelled(self.dataset, X, groups))[0]
        if self.threshold is None:
            return self._ask(self._model.decide, X, rows)
        return self._ask(self._model.probabilities, X, rows) > self.threshold

    def classify_dataset(self) -> tuple[Mask, Floats]:
        """The decisions on the dataset itself, and their probabilities."""
        if isinstance(self.classifier, Transformer):
            return self._from_algorithm(datasets.derived(self.dataset, metadata={}))
        X, rows = features_of(self.dataset), np.arange(len(self.dataset.labels))
        self._favors(getattr(self.classifier, "classes_", ()), "The classifier's classes are")
        parts = [(X[part], rows[part]) for part in blocks(len(X), rows_per_block(X.shape[1]))]
        decisions = np.concatenate([self.decide(*part) for part in parts])
        agreement = np.mean(decisions == is_favorable(self.dataset))
        if agreement < _LEAST_AGREEMENT and np.ptp(1 * decisions):
            message = (
                f"The classifier agrees with only {agreement:.0%} of the labels. If it gives the "
                "probability of the unfavourable one, give a function that returns 1 minus it. If "
                "it learnt the labels that from_dataframe has since recoded, pass table=."
            )
            warn(ModelWarning(message))
        return decisions, np.concatenate(
            [self._ask(self._model.probabilities, *part) for part in parts]
        )

    @property
    def _model(self) -> FittedModel:
        classes = sorted(datasets.coding_of(self.dataset))
        return FittedModel(self.classifier, self._favors, classes, self.seed)

    @cached_property
    def _rows(self) -> Table:
        features = Table.of_numbers(features_of(self.dataset), self.dataset.feature_names)
        return self.inputs.originals or features

    def _favors(self, labels: Any, subject: str) -> Mask:
        """A model of the user's table may speak in the table's labels, and not the dataset's."""
        labels, label = np.asarray(labels), getattr(schema_of(self.dataset), "label", None)
        if label and (self.inputs.originals is not None or labels.dtype.kind in "OU"):
            classes = pd.Series(np.ravel(getattr(self.classifier, "classes_", labels)))
            if label.knows(classes):
                return matching_any(label.read(pd.Series(labels), LITERAL), label.wanted, LITERAL)
        check_coding(labels, self.dataset, subject)
        return np.asarray(labels == self.dataset.favorable_label)

    def _ask(self, method: Callable[..., Any], X: Floats, rows: Ints) -> Any:
        table, keywords = self.inputs.with_groups(self._rows.altered(rows, X), self.protected)
        try:
            return method(table, **keywords)
        except (ValueError, TypeError, KeyError, IndexError) as error:
            error.add_note(
                f"{type(self.classifier).__name__} could not decide on the columns "
                f"{listing(table.schema.columns, 12)}. If it was fitted on the table that "
                "from_dataframe was given, pass that as table=. Otherwise give a function that "
                "takes the dataset's features to its probability."
            )
            raise

    def _from_algorithm(self, individuals: BinaryLabelDataset) -> tuple[Mask, Floats]:
        with global_seed(self.seed), root_logger_untouched():
            predicted = self.classifier.predict(individuals)
        scores = np.asarray(predicted.scores, np.float64).ravel()
        if self.threshold is None:
            check_coding(predicted.labels, self.dataset, "The classifier predicts")
            return is_favorable(predicted), scores
        if np.array_equal(predicted.scores, individuals.scores):
            raise self._no_scores()
        return scores > self.threshold, scores

    def _no_scores(self) -> ValueError:
        return ValueError(
            f"threshold={self.threshold} needs scores, which {type(self.classifier).__name__} "
            "does not give. Use threshold=None to take its labels."
        )
