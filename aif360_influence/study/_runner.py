"""Run the study of the paper's section 4."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from .._aif360.datasets import BinaryLabelDataset, is_favorable, take
from .._aif360.groups import Groups
from .._comparison.catalogue import BUILT_IN
from .._comparison.preprocessors import LFR, LFR_ROWS
from .._comparison.scoring import failure, figures, isolated, measure
from .._comparison.splitting import recoded
from .._comparison.store import Record, Store, Task, digest
from .._comparison.technique import Preprocessor, Trial, deploy
from .._tables.matching import as_list
from .._utils.arrays import Ints, draw_seed
from .._utils.checks import check_choice, check_count, check_number
from ..datasets import EXPERIMENTS, load_experiment
from . import _design as design
from ._design import Architecture
from ._results import StudyResults, load_study, pack_rows


@dataclass(frozen=True)
class Settings:
    """Everything but the grid that affects a result. A folder holds results of only one."""

    authors: bool
    steps: int
    max_pairs: int | None
    lfr_rows: int
    seed: int


def run_study(
    results_dir: str | os.PathLike[str],
    experiments: Sequence[str] = EXPERIMENTS,
    *,
    techniques: Sequence[str] = tuple(design.TECHNIQUES),
    similarities: Sequence[float] = design.SIMILARITIES,
    permutations: int = design.PERMUTATIONS,
    architectures: int = len(design.ARCHITECTURES),
    authors: bool = False,
    steps: int = 1_000,
    max_pairs: int | None = None,
    lfr_rows: int = LFR_ROWS,
    data_dir: str | os.PathLike[str] | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> StudyResults:
    """Run the paper's study, or the part of it that ``results_dir`` does not hold yet.

    Parameters
    ----------
    results_dir : path
        Each finished result is written here at once. A later call may widen the grid, but must
        keep ``authors``, ``steps``, ``max_pairs``, ``lfr_rows`` and ``seed``.
    experiments : sequence of "D1" to "D8"
    techniques : sequence of "Full", "SR", "DIR", "PS", "MA", "LFR", "AD" and "Our"
        "Our" is Algorithm 2.
    similarities : sequence of float
        The values of λ.
    permutations, architectures : int
        How many shuffles of the rows, and how many of the 12 pairs of layer sizes and batch size
        for each. The paper has 20 × 12.
    authors : bool
        Use the set-up of the authors' published code, without our guards.
    steps : int
        Adam steps per training. The authors' set-up has its own.
    max_pairs : int, optional
        A cap on the individuals in each pool, which otherwise holds 100 per row.
    lfr_rows : int
        LFR is fitted on at most this many training rows.
    data_dir : path, optional
        As for the loaders.
    seed, n_jobs, verbose
        As for :func:`~aif360_influence.compare`.

    Returns
    -------
    StudyResults
        Everything that the folder now holds.
    """
    experiments, techniques = as_list(experiments), as_list(techniques)
    for technique in techniques:
        check_choice("techniques", technique, design.TECHNIQUES)
    for similarity in similarities:
        check_number("similarities", similarity, 0, 1)
    counts = {"permutations": permutations, "architectures": architectures, "steps": steps}
    for name, count in (counts | {"lfr_rows": lfr_rows, "max_pairs": max_pairs or 1}).items():
        check_count(name, count)
    check_number("architectures", architectures, 1, len(design.ARCHITECTURES))
    check_count("seed", seed, low=0)

    settings, store = Settings(authors, steps, max_pairs, lfr_rows, seed), Store(results_dir)
    datasets = {name: recoded(load_experiment(name, data_dir=data_dir)) for name in experiments}
    digests = {f"data of {name}": digest(dataset) for name, dataset in datasets.items()}
    store.claim({"kind": "study", **asdict(settings), **digests})
    done = {record["key"] for record in store.records()}
    tasks: list[Task] = []
    for name, dataset in datasets.items():
        data = design.with_integer_codes(dataset) if authors else dataset
        for permutation in range(permutations):
            shuffle = Shuffle(name, data, permutation, settings)
            grid = design.architectures_of(permutation, architectures)
            for technique in techniques:
                tasks += shuffle.tasks(technique, grid, list(map(float, similarities)), done)
    for record in store.run(tasks, n_jobs, verbose):
        if record["error"]:
            warnings.warn(f"{record['key']} failed: {record['error']}", stacklevel=2)
    return load_study(results_dir)


Cell = tuple[Architecture | None, float]


@dataclass(frozen=True)
class Shuffle:
    """One permutation of one experiment: its first 80% train, and the rest test."""

    experiment: str
    data: BinaryLabelDataset
    permutation: int
    settings: Settings

    def tasks(
        self, technique: str, grid: list[Architecture], similarities: list[float], done: set[str]
    ) -> list[Task]:
        """One task for all of a baseline's models, so that its pre-processor is fitted once."""
        architectures: Sequence[Architecture | None] = [None] if technique == "AD" else grid
        cells = [(each, similarity) for each in architectures for similarity in similarities]
        cells = [cell for cell in cells if self._key(technique, cell) not in done]
        batches = [[cell] for cell in cells] if technique == "Our" else [cells]
        return [partial(self.run, technique, batch) for batch in batches if batch]

    def run(self, technique: str, cells: list[Cell]) -> list[Record]:
        rng = np.random.default_rng([self.settings.seed, self.permutation])
        order, seed = rng.permutation(len(self.data.labels)), draw_seed(rng)
        train_rows, test_rows = np.split(order, [int(0.8 * len(order))])
        train, test = take(self.data, train_rows), take(self.data, test_rows)
        pool = min(100 * len(order), self.settings.max_pairs or 100 * len(order))
        records = []
        try:
            with isolated(seed):
                models = self._models(technique, cells, train, seed)
                for cell, (trial, model, removed) in zip(cells, models, strict=True):
                    metric = measure(model, trial, test, cell[1], pool)
                    right = is_favorable(metric.classified_dataset) == is_favorable(test)
                    rows = {"test": test_rows, "right": test_rows[right]}
                    rows["removed"] = train_rows[removed]
                    records.append(self._record(technique, cell, figures(metric), rows))
        except Exception as error:
            records.append({"key": self._key(technique, cells[len(records)])} | failure(error))
        return records

    def _models(
        self, technique: str, cells: list[Cell], train: BinaryLabelDataset, seed: int
    ) -> Iterator[tuple[Trial, Any, Ints]]:
        """For each cell its trial, its model and the positions of the rows that "Our" removed."""
        groups, none = Groups.resolve(train, None, None), np.array([], dtype=int)
        baseline = BUILT_IN[design.TECHNIQUES[technique]]
        if technique == "LFR":
            baseline = LFR(rows=self.settings.lfr_rows)
        prepared, models = None, {}
        for architecture, similarity in cells:
            trial = Trial(train, groups, seed, self._options(architecture))
            if technique == "Our":
                per_row = min(100, (self.settings.max_pairs or 10**12) // len(train.labels))
                pruner = trial._pruner(
                    method="paper", similarity=similarity, pairs_per_row=max(1, per_row)
                ).fit(train)
                yield trial, pruner.model_, pruner.removed_indices_
                continue
            if architecture not in models and isinstance(baseline, Preprocessor):
                prepared = prepared or baseline.prepare(trial)
                models[architecture] = deploy(trial, *prepared)
            elif architecture not in models:
                models[architecture] = baseline.fit(trial)
            yield trial, models[architecture], none

    def _options(self, architecture: Architecture | None) -> dict[str, Any]:
        if architecture is None:
            return {}
        if self.settings.authors:
            return design.authors_options(architecture, self.experiment, self.data)
        return design.printed_options(architecture, len(self.data.labels), self.settings.steps)

    def _key(self, technique: str, cell: Cell) -> str:
        return f"{self.experiment}/{self.permutation}/{technique}/{_name(cell[0])}/{cell[1]}"

    def _record(
        self, technique: str, cell: Cell, scored: dict[str, Any], rows: dict[str, Ints]
    ) -> Record:
        return {
            "key": self._key(technique, cell),
            "experiment": self.experiment,
            "similarity": cell[1],
            "technique": technique,
            "permutation": self.permutation,
            "architecture": _name(cell[0]),
            **scored,
            "removed": len(rows["removed"]) / (len(self.data.labels) - len(rows["test"])),
            "rows": {name: pack_rows(each, len(self.data.labels)) for name, each in rows.items()},
            "error": None,
        }


def _name(architecture: Architecture | None) -> str:
    return "own" if architecture is None else "{}-{}, {} batches".format(*architecture)
