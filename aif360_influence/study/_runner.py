"""Run the study of the paper's section 4."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from .._aif360.datasets import BinaryLabelDataset, is_favorable, take
from .._aif360.groups import Groups
from .._comparison.catalogue import BUILT_IN, Entrant
from .._comparison.runner import Record, Run, Scored, Store, digest, fit_built_in, run_missing
from .._comparison.split import Fitted, Split, Terms, recoded
from .._estimators.pruner import InfluencePruner
from .._tables.matching import as_list
from .._utils.alerts import warn
from .._utils.arrays import draw_seed
from .._utils.checks import check_choice, check_count, check_number
from ..datasets import EXPERIMENTS, load_experiment
from ..exceptions import ModelWarning
from . import _design as design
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
    if authors:
        datasets = {name: design.with_integer_codes(data) for name, data in datasets.items()}
    runs = []
    for name, permutation, technique in itertools.product(
        datasets, range(permutations), techniques
    ):
        # AD has its own network, and so no architecture.
        grid = [None] if technique == "AD" else design.architectures_of(permutation, architectures)
        cell = partial(_Cell, settings, datasets[name], name, permutation, technique)
        runs += [cell(*each).run() for each in itertools.product(grid, map(float, similarities))]
    for record in run_missing(runs, store, n_jobs, verbose):
        if record["error"]:
            warn(ModelWarning(f"{record['key']} failed: {record['error']}"))
    return load_study(results_dir)


@dataclass(frozen=True)
class _Cell:
    """One point of the grid. The first 80% of its permutation train, and the rest test."""

    settings: Settings
    data: BinaryLabelDataset
    experiment: str
    permutation: int
    technique: str
    architecture: design.Architecture | None
    similarity: float

    @property
    def entrant(self) -> Entrant:
        entrant = BUILT_IN[design.TECHNIQUES[self.technique]]
        return entrant._replace(given=(self.settings.lfr_rows,) if self.technique == "LFR" else ())

    def run(self) -> Run:
        place = {name: getattr(self, name) for name in ("experiment", "permutation", "technique")}
        place |= {"architecture": str(self.architecture or "own"), "similarity": self.similarity}
        key = "/".join(map(str, place.values())) + self.entrant.version
        # All of a baseline's models are one batch, so that its pre-processor is fitted once.
        batch = key if self.technique == "Our" else tuple(place.values())[:3]
        describe = partial(self._describe, place | {"revision": self.entrant.revision})
        return Run(key, batch, self._rows, self._fit, describe, self._pairs(len(self.data.labels)))

    def _rows(self) -> tuple[Split, BinaryLabelDataset]:
        rng = np.random.default_rng([self.settings.seed, self.permutation])
        order, seed = rng.permutation(len(self.data.labels)), draw_seed(rng)
        train, test = (take(self.data, rows) for rows in np.split(order, [int(0.8 * len(order))]))
        terms = Terms(self._options().get("model"), self.similarity)
        return Split(train, Groups.resolve(train, None, None), seed, terms), test

    def _fit(self, split: Split) -> Fitted:
        if self.technique == "Our":
            rows = len(split.train.labels)
            options = self._options()
            options["pairs_per_row"] = max(1, self._pairs(rows) // rows)
            pruner = InfluencePruner(
                method="paper", similarity=self.similarity, seed=split.seed, **options
            ).fit(split.train)
            return Fitted(pruner.model_, take(split.train, pruner.kept_indices_))
        # A baseline's model is the same at every similarity.
        fitted = split.once(self.architecture, partial(fit_built_in, self.entrant, split))
        return Fitted(fitted.classifier, split.train)

    def _describe(self, place: Record, scored: Scored) -> Record:
        assert scored.trained_on is not None
        tested, classified = scored.metric.dataset, scored.metric.classified_dataset
        train, kept, test = (
            np.array(each.instance_names, int)
            for each in (scored.split.train, scored.trained_on, tested)
        )
        right = test[is_favorable(classified) == is_favorable(tested)]
        rows = {"test": test, "right": right, "removed": np.setdiff1d(train, kept)}
        packed = {name: pack_rows(each, len(self.data.labels)) for name, each in rows.items()}
        return place | {"removed": len(rows["removed"]) / len(train), "rows": packed}

    def _pairs(self, rows: int) -> int:
        return min(100 * rows, self.settings.max_pairs or 100 * rows)

    def _options(self) -> dict[str, Any]:
        if self.architecture is None:
            return {}
        if self.settings.authors:
            return design.authors_options(self.architecture, self.experiment, self.data)
        return design.printed_options(self.architecture, len(self.data.labels), self.settings.steps)
