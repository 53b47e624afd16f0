"""What every search is given, and what it gives back."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import delayed
from sklearn.model_selection import check_cv

from .._actions import ACTIONS, Action, Shift
from .._models.learners import as_learner
from .._models.protocols import Learner, Trained
from .._models.scoring import folds_of, pooled, scores_of
from .._tables.problem import Edits, Problem
from .._targets import TARGETS, Target
from .._types import Scores, Splits
from .._utils.arrays import Floats, Ints, draw_seed
from .._utils.workers import parallel
from .evaluation import Evaluation
from .gaps.policy import ClassPolicy
from .options import Options
from .stop_reason import StopReason

# Every measurement out of fold costs this many fits. Fewer would train on too little.
FOLDS = 3
# Past this many rows, one held-out fold measures well enough, and saves two fits in three.
LARGE_TABLE = 150_000
# That fold is one part in five, or so many rows, which measure a gap to about 0.3 points.
LEAST_PARTS, HELD_OUT_ROWS = 5, 100_000

# A search tells it of each round, in a few words.
Progress = Callable[[str], None]


@dataclass(frozen=True)
class Task:
    """A problem and its options, with every default settled."""

    problem: Problem
    options: Options
    # The user's seed or, if there is none, one drawn once.
    seed: int

    @classmethod
    def of(cls, problem: Problem, options: Options) -> Task:
        seed = draw_seed(np.random.default_rng()) if options.seed is None else options.seed
        return cls(problem, options, seed)

    @property
    def target(self) -> Target:
        return TARGETS[self.options.target].given(self.problem)

    @property
    def action(self) -> Action:
        return ACTIONS[self.options.action] if self.problem.amounts is None else Shift()

    @property
    def tolerance(self) -> float:
        given = self.options.tolerance
        return self.target.tolerance if given is None else given

    @property
    def max_changed(self) -> float:
        given = self.options.max_changed
        return 1.0 if given is None else given

    @cached_property
    def learner(self) -> Learner:
        return as_learner(
            self.options.model, len(self.problem.table.names), self.options.fit_params
        )

    @cached_property
    def model_seed(self) -> int:
        return draw_seed(np.random.default_rng([self.seed, 1]))

    @property
    def forbids_flips(self) -> bool:
        """Whether the model sees protected columns that it must not be taught to use."""
        return self.problem.space is not None and not self.options.allow_flips

    @property
    def is_large(self) -> bool:
        # Checked rows are scarce, and the measures need them all.
        problem = self.problem
        return self.options.cv is None and len(problem) > LARGE_TABLE and problem.checked is None

    @property
    def holds_out(self) -> bool:
        """Whether the delivered model is the one split's, so that it is measured directly."""
        return self.is_large and self.target.method == "gaps"

    @cached_property
    def splits(self) -> Splits:
        """By default, a large table has one split, which holds out only some of its rows."""
        problem, cv, rng = self.problem, self.options.cv, np.random.default_rng([self.seed, 2])
        if self.is_large:
            count = max(LEAST_PARTS, len(problem) // HELD_OUT_ROWS)
            return Splits(folds_of(problem, count, rng).pairs[:1])
        if cv is None or isinstance(cv, Integral):
            return folds_of(problem, FOLDS if cv is None else int(cv), rng)
        # Most splitters warn that they do not read groups. Splits keeps subjects apart for them.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            pairs = check_cv(cv).split(problem.table.given, problem.labels.codes, problem.subjects)
            return Splits.given(pairs, len(problem), problem.subjects)

    @property
    def tested_parts(self) -> list[Ints]:
        """The places of each split's held-out rows among ``tested_rows``."""
        return [np.searchsorted(self.tested_rows, test) for _, test in self.splits]

    @property
    def tested_rows(self) -> Ints:
        return self.splits.tested

    @cached_property
    def tested(self) -> Problem:
        rows = self.tested_rows
        return self.problem if len(rows) == len(self.problem) else self.problem.take(rows)

    @cached_property
    def test_sets(self) -> list[Problem]:
        return [self.problem.take(test) for _, test in self.splits]

    @cached_property
    def training_sets(self) -> list[Problem]:
        """Each split's. The last trains the model that is delivered."""
        return [self.problem.take(train) for train, _ in self.splits] + [self.problem] * (
            not self.holds_out
        )

    def in_each_set(self, edits: Edits) -> list[Edits]:
        return [edits.take(train) for train, _ in self.splits] + [edits] * (not self.holds_out)

    def train(self, edits: Edits) -> Trained:
        return self.learner.fit(self.problem, edits, self.model_seed)

    def train_folds(self, edits: Iterable[Edits]) -> list[Trained]:
        """A model for each split, trained with that split's ``edits``."""
        fit, sets = delayed(self.learner.fit), self.training_sets[: len(self.splits)]
        return parallel(self.options.n_jobs)(map(fit, sets, edits, repeat(self.model_seed)))

    def out_of_fold(self, edits: Edits, *, twins: bool = False) -> Scores:
        """Scores for ``tested_rows``, each by a model trained with ``edits`` without it."""
        each = zip(self.train_folds(self.in_each_set(edits)), self.test_sets, strict=True)
        rate = self.options.approval_rate
        return pooled([scores_of(*pair, rate, twins=twins) for pair in each], self.splits)


@dataclass(frozen=True)
class Outcome:
    """The result of a search. A higher score is more to blame.

    ``history`` has a row a round, with at least ``changed`` (as ``Edits.share``), ``distance``
    and ``chosen``; round 0 is without edits. ``rounds`` holds
    the edits of each, as sizes.
    """

    edit_sizes: Floats
    scores: Floats
    history: pd.DataFrame
    rounds: list[Floats]
    stop_reason: StopReason
    reached: bool
    # Whole sentences: the guards that acted, and what the result supposes.
    notes: tuple[str, ...] = ()
    # What the search happens to have made, which then need not be made again.
    trained: Trained | None = None
    full: Trained | None = None
    evaluations: tuple[Evaluation, Evaluation] | None = None
    # The rule behind the edits, as it was fitted to each of ``Task.training_sets``.
    policies: tuple[Any, ...] = ()
    # Whether each fold's edits were chosen without its held-out rows.
    cross_fitted: bool = False
    # Tables that only one target has, such as the "effects" of label bias.
    findings: dict[str, pd.DataFrame] = field(default_factory=dict)
    # The sizes of lighter repairs, lightest first, where the rounds do not pass through such.
    path: tuple[Floats, ...] = ()
    path_policies: tuple[tuple[ClassPolicy, ...], ...] = ()
    # What the search found, in a sentence or two that follow the reason why it ended.
    account: tuple[str, ...] = ()
