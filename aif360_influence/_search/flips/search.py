"""What both methods do around their choice of rows: retrain, measure, guard and record."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from ..._tables.pairs import ObservedPool, UniformPool, flip_rates
from ..._utils.arrays import Floats, Ints, Mask, blocks, draw_seed, rows_per_block
from .learners import Trained, as_template, train
from .problem import Options, Problem

MEASURED_ROWS = 50_000
# A model has collapsed when its rarer decision has shrunk to this share of what it was.
COLLAPSED_SHARE = 0.25

NO_PAIRS = "The model has no discriminatory pair, so nothing was removed."
ONE_CLASS = (
    "Guard: the model gives every training row the same decision, so nothing was removed. If one "
    "label is rare, give model=MLP(class_weight='balanced')."
)
AT_BUDGET = "Guard: removing more would exceed max_removed."
NO_CANDIDATES = "No more rows may be removed."
COLLAPSE = "Guard: the next removal collapsed the model to a near-constant classifier."
CELL_SPARED = "Guard: the last row of a group-and-label cell was kept."
WORSE = "Guard: a selection that measured worse than removing nothing was refused."


@dataclass(frozen=True)
class Round:
    """One retraining and its measurements. Rates are by protected attribute."""

    number: int
    removed: Ints
    model: Trained
    observed: dict[str, float]
    uniform: dict[str, float]
    accuracy: float
    selection_rate: float

    @property
    def uniform_rate(self) -> float:
        return fmean(self.uniform.values())

    @property
    def both_rates(self) -> float:
        return fmean(self.observed.values()) + self.uniform_rate


@dataclass(frozen=True)
class Selection:
    """The outcome of a search; :class:`InfluencePruner` documents the fields."""

    kept: Mask
    scores: Floats
    history: pd.DataFrame
    stop_reason: str
    model: Any
    full_model: Any


@dataclass
class Search:
    """The rounds of one selection. ``on_round`` hears of each as it ends."""

    problem: Problem
    options: Options
    on_round: Callable[[Round], None]
    rounds: list[Round] = field(default_factory=list)

    def __post_init__(self) -> None:
        problem = self.problem
        self.rng = np.random.default_rng(self.options.seed)
        self.budget = self.options.budget(len(problem))
        self._template = as_template(self.options.model, problem.X.shape[1])
        self._spared_a_cell = False
        self._observed = self.observed_pool(MEASURED_ROWS, self.options.similarity)

    def observed_pool(self, most: int, similarity: float) -> ObservedPool:
        problem = self.problem
        rows = np.flatnonzero(problem.weights)
        if len(rows) > most:
            rows = np.sort(self.rng.choice(rows, most, replace=False))
        seed = draw_seed(self.rng)
        return ObservedPool(problem.space, similarity, seed, problem.X[rows], problem.weights[rows])

    def uniform_pool(self, size: int, similarity: float) -> UniformPool:
        return UniformPool(self.problem.space, similarity, draw_seed(self.rng), size)

    def kept_without(self, removed: Ints) -> Mask:
        kept = np.ones(len(self.problem), dtype=bool)
        kept[removed] = False
        return kept

    def sparing_cells(self, removed: Ints) -> Ints:
        """``removed`` without the last-listed row of each cell that it would empty."""
        if not self.options.guards:
            return removed
        cells = self.problem.cells
        left = cells[self.kept_without(removed) & (self.problem.weights > 0)]
        spared = ~np.isin(cells[removed], left) & ~pd.Index(cells[removed]).duplicated("last")
        self._spared_a_cell |= bool(spared.any())
        return np.asarray(removed[~spared])

    def leaves_both_labels(self, removed: Ints) -> bool:
        left = self.kept_without(removed) & (self.problem.weights > 0)
        return len(np.unique(self.problem.favorable[left])) == 2

    def retrain(self, removed: Ints, seed: int, uniform: UniformPool) -> Round:
        problem = self.problem
        model = train(
            self._template, problem, self.kept_without(removed), seed, self.options.method
        )
        parts = blocks(len(problem), rows_per_block(problem.X.shape[1], 2**22))
        decisions = np.concatenate([model.decide(problem.X[rows]) for rows in parts])
        latest = Round(
            len(self.rounds),
            removed,
            model,
            flip_rates(model.decide, self._observed),
            flip_rates(model.decide, uniform),
            float(np.average(decisions == problem.favorable, weights=problem.weights)),
            float(np.average(decisions, weights=problem.weights)),
        )
        self.rounds.append(latest)
        self.on_round(latest)
        return latest

    def why_not_start(self) -> str:
        """The reason to leave the full model as it is, if there is one."""
        full = self.rounds[0]
        if self.options.guards and full.selection_rate in (0, 1):
            return ONE_CLASS
        return "" if full.both_rates else NO_PAIRS

    def collapsed(self, candidate: Round) -> bool:
        """A constant classifier scores a perfect zero, so it must never count as progress."""
        was, now = (
            min(r.selection_rate, 1 - r.selection_rate) for r in (self.rounds[0], candidate)
        )
        return self.options.guards and now < COLLAPSED_SHARE * was

    def conclude(self, cost: Callable[[Round], float], scores: Floats, reason: str) -> Selection:
        """Choose the earliest round of least ``cost`` among those that the guards allow."""
        full = self.rounds[0]
        ranked = sorted((r for r in self.rounds if not self.collapsed(r)), key=cost)
        chosen = next(
            r for r in ranked if not self.options.guards or r.both_rates <= full.both_rates
        )
        reasons = [
            reason,
            *[CELL_SPARED] * self._spared_a_cell,
            *[WORSE] * (chosen is not ranked[0]),
        ]
        return Selection(
            chosen.model.kept,
            scores,
            self._history(chosen),
            " ".join(reasons),
            chosen.model.classifier,
            full.model.classifier,
        )

    def _history(self, chosen: Round) -> pd.DataFrame:
        records = []
        for each in self.rounds:
            record = {
                "removed_rows": len(each.removed),
                "removed": len(each.removed) / len(self.problem),
                "observed": fmean(each.observed.values()),
                "uniform": each.uniform_rate,
                "accuracy": each.accuracy,
                "accuracy_cost": self.rounds[0].accuracy - each.accuracy,
                "selection_rate": each.selection_rate,
                "chosen": each is chosen,
            }
            if len(each.observed) > 1:
                record |= {f"observed:{name}": rate for name, rate in each.observed.items()}
                record |= {f"uniform:{name}": rate for name, rate in each.uniform.items()}
            records.append(record)
        return pd.DataFrame(records).rename_axis("round")
