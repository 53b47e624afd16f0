"""Run techniques on splits, for ``compare`` and the study alike, and resume from a folder.

The folder holds ``settings.json``, and a JSON list of records for each finished batch of runs.
"""

from __future__ import annotations

import hashlib
import json
import os
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from joblib import delayed, parallel_config
from tqdm.auto import tqdm

from .._aif360.datasets import BinaryLabelDataset, derived, features_of, is_favorable
from .._aif360.fitted_rows import row_digests
from .._estimators.metric import IndividualFairnessMetric
from .._types import Scores
from .._types.scores import rates_in, thresholds
from .._utils.files import write_atomically
from .._utils.isolation import global_seed, root_logger_untouched, single_blas_thread
from .._utils.workers import parallel
from .catalogue import Entrant
from .result import GROUP_MEASURES
from .split import Fitted, Split

# Format 1 knew a model by its classes' modules.
FORMAT = 2

Record = dict[str, Any]


class Scored(NamedTuple):
    split: Split
    trained_on: BinaryLabelDataset | None
    seconds: float
    metric: IndividualFairnessMetric


@dataclass(frozen=True)
class Run:
    """One technique on one split. The runs of a ``batch`` share what they make by ``Split.once``.

    ``rows`` gives the split and its test rows, and ``describe`` what else goes into the record.
    """

    key: str
    batch: Hashable
    rows: Callable[[], tuple[Split, BinaryLabelDataset]]
    fit: Callable[[Split], Fitted]
    describe: Callable[[Scored], Record]
    uniform_size: int = 20_000


def run_missing(
    runs: Sequence[Run], store: Store, n_jobs: int | None, verbose: bool
) -> list[Record]:
    """Each run's record. Only this process writes, so workers need no shared disk."""
    done, batches = {record["key"]: record for record in store.records()}, defaultdict(list)
    for run in runs:
        if run.key not in done:
            batches[run.batch].append(run)
    workers = parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    finished = workers(map(delayed(_run_batch), batches.values()))
    for records in tqdm(finished, "Comparing", len(batches), unit="task", disable=not verbose):
        done |= {record["key"]: record for record in records}
        # A failure is not kept, so that the next call tries it again.
        store.add([record for record in records if not record["error"]])
    return [done[run.key] for run in runs]


def fit_built_in(entrant: Entrant, split: Split) -> Fitted:
    """A technique that only alters the rows is followed by the downstream model."""
    function = resolve_name(f"{__package__}.{entrant.function}")
    made = split.once(entrant, partial(function, *entrant.given, split))
    if isinstance(made, Fitted):
        return made
    rows, rewrite = made
    rows = derived(rows, features=rewrite(features_of(rows))) if rewrite else rows
    return Fitted(split.downstream.fit(split.downstream.problem_of(rows), rewrite), rows)


def _run_batch(runs: Sequence[Run]) -> list[Record]:
    records, shared = [], dict[Hashable, Any]()
    for run in runs:
        split, test = run.rows()
        try:
            # Other people's algorithms run repeatably, and without their noise.
            with (
                global_seed(split.seed),
                root_logger_untouched(),
                single_blas_thread(),
                # Another thread would wait for ever for the global generators that this one holds.
                parallel_config("loky", n_jobs=1),
                warnings.catch_warnings(action="ignore"),
            ):
                record = _score(run, replace(split, shared=shared), test) | {"error": None}
        except (Exception, SystemExit) as error:
            remedy = (
                ". Install the extra named 'compare'." if isinstance(error, ImportError) else ""
            )
            record = {"collapsed": False, "error": f"{type(error).__name__}: {error}{remedy}"}
        records.append({"key": run.key} | record)
    return records


def _score(run: Run, split: Split, test: BinaryLabelDataset) -> Record:
    started = time.perf_counter()
    classifier, trained_on = run.fit(split)
    seconds = time.perf_counter() - started + sum(split.seconds_spared)
    # The pairs depend on the split alone, so every technique meets the same ones.
    measure = partial(
        IndividualFairnessMetric,
        test,
        classifier,
        *split.groups.as_given(),
        similarity=split.terms.similarity,
        uniform_size=run.uniform_size,
        reference=split.train,
        seed=split.seed + 1,
    )
    metric, rate = measure(), split.terms.approval_rate
    if rate and not (scores := scores_in(metric)).ranks_rows:
        raise ValueError(f"It gives decisions alone, and approval_rate={rate} needs scores.")
    if isinstance(rate, float):
        (cutoff,) = thresholds(scores.values, test.instance_weights, rates_in(rate))
        metric = measure(threshold=cutoff)
    figures = {
        **{pool: metric.individual_discrimination(pool) for pool in ("observed", "uniform")},
        "accuracy": float(metric.accuracy()),
        "balanced_accuracy": float(metric.true_positive_rate() + metric.true_negative_rate()) / 2,
        **{name: float(getattr(metric, name)()) for name in ("selection_rate", *GROUP_MEASURES)},
        "collapsed": len(np.unique(scores_in(metric).decisions)) == 1,
    }
    return figures | run.describe(Scored(split, trained_on, seconds, metric))


def scores_in(metric: IndividualFairnessMetric) -> Scores:
    return Scores(metric.classified_dataset.scores.ravel(), is_favorable(metric.classified_dataset))


class Store:
    """The finished records of one set of settings. Without a folder it keeps nothing."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self.folder = None if folder is None else Path(folder)
        self.settings: dict[str, Any] = next(iter(self._read("settings.json")), {})
        if (found := self.settings.get("format", FORMAT)) not in (1, FORMAT):
            raise ValueError(
                f"{self.folder} has format {found!r}, and this version reads formats 1 and "
                f"{FORMAT}. Upgrade aif360_influence, or use a new folder."
            )

    def claim(self, settings: dict[str, Any], implied: dict[str, Any] | None = None) -> None:
        """Tie the folder to these settings, or refuse if its results come from others.

        ``implied`` holds the settings that a folder had before they could be chosen.
        """
        wanted = json.loads(json.dumps(settings, default=float))
        stored = self.settings and (implied or {}) | self.settings
        for name in wanted.keys() & stored.keys():
            if wanted[name] != stored[name]:
                raise ValueError(
                    f"The results in {str(self.folder)!r} were made with {name}={stored[name]!r}, "
                    f"not {wanted[name]!r}. Use the same settings, or a new folder."
                )
        self._write("settings.json", {"format": FORMAT} | stored | wanted)

    def records(self) -> list[Record]:
        return [record for records in self._read("result-*.json") for record in records]

    def add(self, records: list[Record]) -> None:
        if records:
            name = hashlib.sha256(repr([record["key"] for record in records]).encode())
            self._write(f"result-{name.hexdigest()[:20]}.json", records)

    def _read(self, pattern: str) -> list[Any]:
        contents = []
        for path in sorted(self.folder.glob(pattern)) if self.folder else []:
            try:
                contents.append(json.loads(path.read_bytes()))
            except ValueError as error:
                raise ValueError(f"{path} is damaged ({error}). Delete it and run again.") from None
        return contents

    def _write(self, name: str, content: Any) -> None:
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self.folder / name, json.dumps(content).encode())


def digest(dataset: BinaryLabelDataset) -> str:
    """Changes whenever the rows, their order, their weights or the columns' names do."""
    parts = [row_digests(dataset), np.asarray(dataset.instance_weights, "<f8")]
    names = repr([*dataset.feature_names, *dataset.protected_attribute_names]).encode()
    return hashlib.sha256(b"".join(part.tobytes() for part in parts) + names).hexdigest()[:20]
