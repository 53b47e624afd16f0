"""Run the study of the paper's section 4."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._aif360.datasets import BinaryLabelDataset, is_favorable, take
from .._aif360.groups import Groups
from .._comparison.catalogue import BUILT_IN
from .._comparison.entrant import Entrant, Preprocessor
from .._comparison.preprocessors import LFR
from .._comparison.scoring import failure, figures, isolated, measure
from .._comparison.split import Split
from .._comparison.splitting import recoded
from .._comparison.store import Record, Store, Task, digest
from .._tables.matching import as_list
from .._utils.alerts import warn
from .._utils.arrays import Ints, draw_seed
from .._utils.checks import check_choice, check_count, check_number
from ..datasets import EXPERIMENTS, load_experiment
from ..exceptions import ModelWarning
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
    lfr_rows: int = 2_000,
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
        A folder with the files of the datasets that are not bundled.
    seed : int
        For the shuffles, the pairs and every technique.
    n_jobs : int, optional
        As in joblib, whose ``parallel_config`` can also send the work to a Dask cluster.
    verbose : bool
        Show a progress bar on standard error.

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
            warn(ModelWarning(f"{record['key']} failed: {record['error']}"))
    return load_study(results_dir)


class Variant(NamedTuple):
    """A point of the grid. AD has its own network, and so no architecture."""

    architecture: Architecture | None
    similarity: float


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
        variants = [
            Variant(each, similarity) for each in architectures for similarity in similarities
        ]
        variants = [variant for variant in variants if self._key(technique, variant) not in done]
        batches = [[variant] for variant in variants] if technique == "Our" else [variants]
        return [partial(self.run, technique, batch) for batch in batches if batch]

    def run(self, technique: str, variants: list[Variant]) -> list[Record]:
        rng = np.random.default_rng([self.settings.seed, self.permutation])
        order, seed = rng.permutation(len(self.data.labels)), draw_seed(rng)
        train_rows, test_rows = np.split(order, [int(0.8 * len(order))])
        train, test = take(self.data, train_rows), take(self.data, test_rows)
        pool = min(100 * len(order), self.settings.max_pairs or 100 * len(order))
        records = []
        try:
            with isolated(seed):
                models = self._models(technique, variants, train, seed)
                for variant, (split, model, removed) in zip(variants, models, strict=True):
                    metric = measure(model, split, test, variant.similarity, pool)
                    right = is_favorable(metric.classified_dataset) == is_favorable(test)
                    rows = {"test": test_rows, "right": test_rows[right]}
                    rows["removed"] = train_rows[removed]
                    records.append(self._record(technique, variant, figures(metric), rows))
        except Exception as error:
            records.append({"key": self._key(technique, variants[len(records)])} | failure(error))
        return records

    def _models(
        self, technique: str, variants: list[Variant], train: BinaryLabelDataset, seed: int
    ) -> Iterator[tuple[Split, Any, Ints]]:
        """For each variant its split, its model and the rows that "Our" removed."""
        groups, none = Groups.resolve(train, None, None), np.array([], dtype=int)
        baseline = self._entrant(technique)
        prepared, models = None, {}
        for architecture, similarity in variants:
            split = Split(train, groups, seed, self._options(architecture))
            if technique == "Our":
                per_row = min(100, (self.settings.max_pairs or 10**12) // len(train.labels))
                pruner = split.pruner(
                    method="paper", similarity=similarity, pairs_per_row=max(1, per_row)
                ).fit(train)
                yield split, pruner.model_, pruner.removed_indices_
                continue
            if architecture not in models and isinstance(baseline, Preprocessor):
                prepared = prepared or baseline.prepare(split)
                models[architecture] = split.fit_model(prepared[0]).after(prepared[1])
            elif architecture not in models:
                models[architecture] = baseline.fit(split).classifier
            yield split, models[architecture], none

    def _entrant(self, technique: str) -> Entrant:
        if technique == "LFR":
            return LFR(rows=self.settings.lfr_rows)
        return BUILT_IN[design.TECHNIQUES[technique]]

    def _options(self, architecture: Architecture | None) -> dict[str, Any]:
        if architecture is None:
            return {}
        if self.settings.authors:
            return design.authors_options(architecture, self.experiment, self.data)
        return design.printed_options(architecture, len(self.data.labels), self.settings.steps)

    def _key(self, technique: str, variant: Variant) -> str:
        place = self.experiment, self.permutation, technique, _name(variant.architecture)
        return "/".join(map(str, (*place, variant.similarity))) + self._entrant(technique).version()

    def _record(
        self, technique: str, variant: Variant, scored: dict[str, Any], rows: dict[str, Ints]
    ) -> Record:
        return {
            "key": self._key(technique, variant),
            "experiment": self.experiment,
            "similarity": variant.similarity,
            "technique": technique,
            "permutation": self.permutation,
            "architecture": _name(variant.architecture),
            "revision": self._entrant(technique).revision,
            **scored,
            "removed": len(rows["removed"]) / (len(self.data.labels) - len(rows["test"])),
            "rows": {name: pack_rows(each, len(self.data.labels)) for name, each in rows.items()},
            "error": None,
        }


def _name(architecture: Architecture | None) -> str:
    return "own" if architecture is None else "{}-{}, {} batches".format(*architecture)
