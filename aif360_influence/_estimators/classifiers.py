"""Ask any kind of classifier for its decisions."""

from __future__ import annotations

import contextlib
import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._aif360.datasets import (
    BinaryLabelDataset,
    Transformer,
    coding_of,
    derived,
    is_favorable,
    unlabelled,
)
from .._aif360.metadata import schema_of
from .._aif360.protected import ProtectedColumns
from .._aif360.validation import features_of
from .._models.black_box import check_coding
from .._tables.sides import SideField
from .._utils.alerts import warn
from .._utils.arrays import Floats, Ints, Mask, blocks, rows_per_block
from .._utils.checks import listing
from .._utils.isolation import global_seed, root_logger_untouched
from ..exceptions import ModelWarning
from .classifier_inputs import (
    Inputs,
    encoded_inputs,
    expects_original,
    original_inputs,
    recoded_numbers,
    with_groups,
)

# A classifier that agrees with fewer of the labels than this is probably read the wrong way round.
_LEAST_AGREEMENT = 0.4
_TRIAL_ROWS = 200


@dataclass(frozen=True)
class Decider:
    """A classifier's decisions on individuals in the form of ``dataset``.

    Every call starts from the same global seed. A classifier that draws random numbers then
    draws the same ones for both members of a pair, and chance is not counted as discrimination.
    """

    classifier: Any
    dataset: BinaryLabelDataset
    protected: ProtectedColumns
    threshold: float | None
    seed: int
    inputs: Inputs = Inputs()  # noqa: RUF009 (it is frozen, and older pickles need a default)

    def prepared(self, table: Any) -> Decider:
        """Check the classifier, and find the form in which it takes individuals."""
        classifier, dataset = self.classifier, self.dataset
        _check_can_decide(classifier)
        if isinstance(classifier, Transformer):
            if table is not None:
                raise ValueError("An AIF360 algorithm takes the dataset itself. Leave table out.")
            return self
        encoded = encoded_inputs(classifier, dataset)
        if table is not None or encoded is None or expects_original(classifier, dataset):
            return self._taking(original_inputs(classifier, dataset, table))
        decider = self._taking(encoded)
        # "sex" may name the table's text or the dataset's 0/1: the same name for other values.
        if encoded.as_frame and schema_of(dataset) and not decider.sees_groups():
            with contextlib.suppress(ValueError):
                if (
                    other := self._taking(original_inputs(classifier, dataset, None))
                ).sees_groups():
                    return other
        if recoded := recoded_numbers(classifier, dataset):
            warn(
                ModelWarning(
                    f"The classifier is given {listing(recoded)} as 1 for privileged and 0 for "
                    "the rest, which are not the table's own numbers. If it was fitted on the "
                    "table, these measures are wrong: pass table=."
                )
            )
        return decider

    def decide(self, X: Floats, rows: Ints) -> Mask:
        """Whatever ``X`` cannot hold of an individual comes from its row of the dataset."""
        if isinstance(self.classifier, Transformer):
            individuals = unlabelled(self.dataset, X, self.protected.protected_attributes(X))
            return self._from_algorithm(individuals)[0]
        if self._gives_labels and self.threshold is None:
            labels = np.ravel(self._ask("predict", X, rows))
            return self.are_favorable(labels, f"{type(self.classifier).__name__} predicts")
        return self._above_threshold(self._probabilities(X, rows))

    def classify_dataset(self) -> tuple[Mask, Floats]:
        """The decisions on the dataset itself, and their scores."""
        if isinstance(self.classifier, Transformer):
            return self._from_algorithm(derived(self.dataset, metadata={}))
        X, rows = features_of(self.dataset), np.arange(len(self.dataset.labels))
        parts = [(X[part], rows[part]) for part in blocks(len(X), rows_per_block(X.shape[1]))]
        decisions = np.concatenate([self.decide(*part) for part in parts])
        self._warn_if_inverted(decisions)
        return decisions, np.concatenate([self._probabilities(*part) for part in parts])

    def _taking(self, inputs: Inputs) -> Decider:
        if self._gives_labels:
            inputs = with_groups(inputs, self.classifier, self.dataset, self.protected)
        decider = replace(self, inputs=inputs)
        if hasattr(self.classifier, "classes_"):
            decider.are_favorable(self.classifier.classes_, "The classifier's classes are")
        return decider

    def sees_groups(self) -> bool:
        """Whether the classifier takes this form, and its output moves with a protected value."""
        X = features_of(self.dataset)[:_TRIAL_ROWS]
        twins, rows = X.copy(), np.arange(len(X))
        for each in self.protected.space.protected:
            twins[:, each.columns] = each.background
            each.mark(twins, (each.codes(X) + 1) % len(each))
        try:
            return bool((self._probabilities(X, rows) != self._probabilities(twins, rows)).any())
        except ValueError:
            return False

    def _warn_if_inverted(self, decisions: Mask) -> None:
        """Where favourable is the lower label, as in COMPAS, models tend to score the other."""
        favorable, unfavorable = coding_of(self.dataset)
        agreement = np.mean(decisions == is_favorable(self.dataset))
        if agreement >= _LEAST_AGREEMENT:
            return
        if not self._gives_labels and favorable < unfavorable:
            reading = (
                f"Its output is read as the probability of the favourable label, {favorable:g}. "
                f"If it is that of {unfavorable:g}, give a function that returns 1 minus it."
            )
        elif self._gives_labels and self._label and len(np.unique(decisions)) > 1:
            reading = (
                f"The favourable {self._label.name!r} is {self._label.words[1]} in the table, "
                "and 1 in the dataset. Train it on the dataset's labels, or on the table's and "
                "pass table=."
            )
        else:
            return
        warn(
            ModelWarning(
                f"The classifier agrees with only {agreement:.0%} of the labels. {reading}"
            )
        )

    @property
    def _gives_labels(self) -> bool:
        return hasattr(self.classifier, "predict") and not _is_keras(self.classifier)

    @property
    def _label(self) -> SideField | None:
        schema = schema_of(self.dataset)
        return schema.label if schema else None

    def are_favorable(self, labels: Any, subject: str) -> Mask:
        """A model of the user's table may speak in the table's labels, and not the dataset's."""
        labels, field = np.asarray(labels), self._label
        if field and (self.inputs.originals is not None or labels.dtype.kind in "OU"):
            classes = getattr(self.classifier, "classes_", labels)
            if field.knows(pd.unique(np.ravel(classes))):
                return field.matches(pd.Series(labels))
        check_coding(labels, coding_of(self.dataset), subject)
        return np.asarray(labels == self.dataset.favorable_label)

    def _ask(self, method: str, X: Floats, rows: Ints) -> Any:
        table, keywords = self.inputs.make(X, rows, self.protected)
        with global_seed(self.seed), root_logger_untouched():
            if not self._gives_labels:
                return _call(self.classifier, table)
            try:
                return getattr(self.classifier, method)(table, **keywords)
            except (ValueError, TypeError, KeyError, IndexError) as error:
                names = [
                    ours for ours, _ in self.inputs.columns or ()
                ] or self.protected.space.names
                raise ValueError(
                    f"{type(self.classifier).__name__} could not decide on the columns "
                    f"{listing(names, 12)}: {error}\nIf it was fitted on the table that "
                    "from_dataframe was given, pass that as table=. Otherwise give a function "
                    "that takes the dataset's features to it."
                ) from error

    def _from_algorithm(self, individuals: BinaryLabelDataset) -> tuple[Mask, Floats]:
        with global_seed(self.seed), root_logger_untouched():
            predicted = self.classifier.predict(individuals)
        scores = np.asarray(predicted.scores, np.float64).ravel()
        if self.threshold is not None:
            if np.array_equal(predicted.scores, individuals.scores):
                raise self._no_scores()
            return self._above_threshold(scores), scores
        check_coding(predicted.labels, coding_of(self.dataset), "The classifier predicts")
        return is_favorable(predicted), scores

    def _probabilities(self, X: Floats, rows: Ints) -> Floats:
        """Of the favourable label; 0 or 1 from a model that gives only decisions."""
        if not self._gives_labels:
            output = self._ask("__call__", X, rows)
            is_softmax = _is_keras(self.classifier) and output.shape == (len(X), 2)
            is_softmax = is_softmax and np.allclose(output.sum(axis=1), 1, atol=0.01)
            return _checked_probabilities(output[:, 1] if is_softmax else output, len(X))
        if not hasattr(self.classifier, "predict_proba"):
            if self.threshold is not None:
                raise self._no_scores()
            return self.decide(X, rows).astype(np.float64)
        classes = getattr(self.classifier, "classes_", sorted(coding_of(self.dataset)))
        chances = np.asarray(self._ask("predict_proba", X, rows), np.float64)
        if chances.shape != (len(X), len(classes)):
            raise ValueError(
                f"{type(self.classifier).__name__}.predict_proba returned shape {chances.shape} "
                f"for {len(X)} rows. Return a column for each of {listing(classes)}, in that order."
            )
        return np.asarray(chances @ self.are_favorable(classes, "The classifier's classes are"))

    def _above_threshold(self, scores: Floats) -> Mask:
        return scores > (0.5 if self.threshold is None else self.threshold)

    def _no_scores(self) -> ValueError:
        return ValueError(
            f"threshold={self.threshold} needs scores, which {type(self.classifier).__name__} "
            "does not give. Use threshold=None to take its labels."
        )


def _check_can_decide(classifier: Any) -> None:
    usable = callable(classifier) or callable(getattr(classifier, "predict", None))
    if not usable or isinstance(classifier, type):
        raise TypeError(
            f"classifier is a {type(classifier).__name__}, which cannot decide on new "
            "individuals. Give a fitted AIF360 algorithm, scikit-learn classifier, Keras "
            "model or function."
        )
    modules = [cls.__module__ for cls in type(classifier).__mro__]
    if any(name.startswith("aif360.") and ".postprocessing." in name for name in modules):
        raise TypeError(
            f"{type(classifier).__name__} adjusts another model's predictions, so it cannot "
            "decide alone. Give a function that takes the features through both."
        )
    if _is_keras(classifier):
        from .._models.keras.output import check_eager

        check_eager(classifier)


def _is_keras(classifier: Any) -> bool:
    # Whoever holds a network has loaded Keras.
    return "keras" in sys.modules and isinstance(classifier, sys.modules["keras"].Model)


def _call(function: Any, table: Any) -> Floats:
    def call() -> Floats:
        return np.asarray(function(table), np.float64)

    if "tensorflow" not in sys.modules:
        return call()
    from .._models.keras.eager import eagerly

    return eagerly(call)()


def _checked_probabilities(values: Floats, rows: int) -> Floats:
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"The classifier returned shape {values.shape} for {rows} rows. Return one number "
            "per row: the probability of the favourable label."
        )
    if (outside := ~((values >= 0) & (values <= 1))).any():
        raise ValueError(
            f"The classifier returned {values[outside][0]:g}, which is not a probability. Return "
            "the probability of the favourable label; a logit needs a sigmoid."
        )
    return values.ravel()
