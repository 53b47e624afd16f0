"""Targets that ask for the same rate of favourable decisions in every group."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .._models.predictions import Predictions
from .._tables.problem import Problem


@dataclass(frozen=True)
class EqualRates:
    measure: str
    among: tuple[bool | None, ...]
    as_ratio: bool = False
    tolerance: float = 0.01
    max_changed: float = 0.35
    method: str = "shift"
    needs_twins: bool = False

    def check(self, problem: Problem) -> None:
        pass

    def distance(self, problem: Problem, predictions: Predictions) -> float:
        spreads = []
        for label in self.among:
            counted = problem.weights * (label is None or problem.labels.favorable == label)
            codes = problem.groups.codes + 1
            approved = np.bincount(codes, counted * predictions.decisions)[1:]
            rates = approved / np.bincount(codes, counted)[1:]
            spreads.append(np.ptp(rates) / ((rates.max() or 1) if self.as_ratio else 1))
        return float(max(spreads))


STATISTICAL_PARITY = EqualRates("widest gap in approval rates", (None,))
DISPARATE_IMPACT = EqualRates("shortfall of the least ratio of approval rates", (None,), True, 0.2)
EQUAL_OPPORTUNITY = EqualRates("widest gap in true positive rates", (True,))
EQUALIZED_ODDS = EqualRates("widest gap in true or false positive rates", (True, False))
