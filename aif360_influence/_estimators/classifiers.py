"""Ask any kind of classifier for its decisions."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from .._aif360.datasets import (
    BinaryLabelDataset,
    Transformer,
    around,
    coding_of,
    derived,
    is_favorable,
)
from .._aif360.protected import ProtectedColumns
from .._aif360.validation import features_of
from .._models.black_box import check_coding, predict_favorable, predict_probability
from .._models.keras.eager import eagerly
from .._models.keras.output import check_eager
from .._utils.arrays import Floats, Mask, blocks, rows_per_block
from .._utils.isolation import global_seed, root_logger_untouched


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

    def __post_init__(self) -> None:
        classifier = self.classifier
        usable = callable(classifier) or callable(getattr(classifier, "predict", None))
        if not usable or isinstance(classifier, type):
            raise TypeError(
                f"classifier is a {type(classifier).__name__}, which cannot decide on new "
                "individuals. Give a fitted AIF360 algorithm, scikit-learn classifier, Keras "
                "model or function."
            )
        if any(
            ".postprocessing." in cls.__module__ and issubclass(cls, Transformer)
            for cls in type(classifier).__mro__
        ):
            raise TypeError(
                f"{type(classifier).__name__} adjusts another model's predictions, so it cannot "
                "decide alone. Give a function that takes the features through both."
            )
        if isinstance(classifier, keras.Model):
            check_eager(classifier)
        if hasattr(classifier, "classes_"):
            check_coding(
                classifier.classes_, coding_of(self.dataset), "The classifier's classes are"
            )

    def decide(self, X: Floats) -> Mask:
        if isinstance(self.classifier, Transformer):
            individuals = around(self.dataset, X, self.protected.protected_attributes(X))
            return self._from_algorithm(individuals)[0]
        if self._gives_labels and self.threshold is None:
            return self._labels(X)
        return self._above_threshold(self._probabilities(X))

    def classify_dataset(self) -> tuple[Mask, Floats]:
        """The decisions on the dataset itself, and their scores."""
        if isinstance(self.classifier, Transformer):
            return self._from_algorithm(derived(self.dataset, metadata={}))
        X = features_of(self.dataset)
        parts = [X[rows] for rows in blocks(len(X), rows_per_block(X.shape[1]))]
        decisions = np.concatenate([self.decide(part) for part in parts])
        self._warn_if_inverted(decisions)
        return decisions, np.concatenate([self._probabilities(part) for part in parts])

    def _warn_if_inverted(self, decisions: Mask) -> None:
        """Where favourable is the lower label, as in COMPAS, models tend to score the other."""
        favorable, unfavorable = coding_of(self.dataset)
        agreement = np.mean(decisions == is_favorable(self.dataset))
        if not self._gives_labels and favorable < unfavorable and agreement < 0.4:
            warnings.warn(
                f"The classifier agrees with only {agreement:.0%} of the labels. Its output is "
                f"read as the probability of the favourable label, {favorable:g}. If it is that "
                f"of {unfavorable:g}, give a function that returns 1 minus it.",
                stacklevel=4,
            )

    @property
    def _gives_labels(self) -> bool:
        return hasattr(self.classifier, "predict") and not isinstance(self.classifier, keras.Model)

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

    def _labels(self, X: Floats) -> Mask:
        dataset = self.dataset
        with global_seed(self.seed):
            return predict_favorable(self.classifier, X, dataset.feature_names, coding_of(dataset))

    def _probabilities(self, X: Floats) -> Floats:
        classifier, dataset = self.classifier, self.dataset
        with global_seed(self.seed):
            if not self._gives_labels:
                return _checked_probabilities(_call(classifier, X), len(X))
            if self.threshold is not None and not hasattr(classifier, "predict_proba"):
                raise self._no_scores()
            return predict_probability(classifier, X, dataset.feature_names, coding_of(dataset))

    def _above_threshold(self, scores: Floats) -> Mask:
        return scores > (0.5 if self.threshold is None else self.threshold)

    def _no_scores(self) -> ValueError:
        return ValueError(
            f"threshold={self.threshold} needs scores, which {type(self.classifier).__name__} "
            "does not give. Use threshold=None to take its labels."
        )


@eagerly
def _call(function: Any, X: Floats) -> Floats:
    return np.asarray(function(X), np.float64)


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
