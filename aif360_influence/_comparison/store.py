"""Run tasks through joblib, and keep each finished result in a folder so that a run resumes.

The folder holds ``settings.json`` and one JSON list of records for each finished task.
It may hold ``aliases.json`` too.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from joblib import delayed
from tqdm.auto import tqdm

from .._aif360.datasets import BinaryLabelDataset
from .._aif360.fitted_rows import FittedRows
from .._utils.files import write_atomically
from .._utils.workers import parallel

# Format 1 had neither blind nor target, and knew a model by its classes' modules.
FORMAT = 2

Record = dict[str, Any]
Task = Callable[[], list[Record]]


class Store:
    """The finished records of one set of settings. Without a folder it keeps nothing."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self.folder = None if folder is None else Path(folder)

    def settings(self) -> dict[str, Any]:
        if self.folder is None or not (path := self.folder / "settings.json").exists():
            return {}
        stored = dict(_read_json(path))
        if stored.get("format") not in (1, FORMAT):
            raise ValueError(
                f"{path} has format {stored.get('format')!r}, and this version reads "
                f"formats 1 and {FORMAT}. Upgrade aif360_influence, or use a new folder."
            )
        return stored

    def claim(self, settings: dict[str, Any]) -> None:
        """Tie the folder to these settings, or refuse if its results come from others."""
        if self.folder is None:
            return
        wanted, stored = json.loads(json.dumps(settings, default=float)), self.settings()
        for name in wanted.keys() & stored.keys():
            if wanted[name] != stored[name]:
                raise ValueError(
                    f"The results in {str(self.folder)!r} were made with {name}={stored[name]!r}, "
                    f"not {wanted[name]!r}. Use the same settings, or a new folder."
                )
        self.folder.mkdir(parents=True, exist_ok=True)
        _write_json(self.folder / "settings.json", {"format": FORMAT} | stored | wanted)

    def records(self) -> list[Record]:
        paths = sorted(self.folder.glob("result-*.json")) if self.folder else []
        return [record for path in paths for record in _read_json(path)]

    def aliases(self) -> dict[str, str]:
        """Versions that a technique reached by running, each with the version that was run."""
        paths = self.folder.glob("aliases.json") if self.folder else ()
        return {later: first for path in paths for later, first in _read_json(path).items()}

    def add_aliases(self, aliases: dict[str, str]) -> None:
        if self.folder and aliases:
            _write_json(self.folder / "aliases.json", self.aliases() | aliases)

    def run(self, tasks: Sequence[Task], n_jobs: int | None, verbose: bool) -> list[Record]:
        """The tasks' records. Only this process writes, so workers need no shared disk."""
        records = []
        workers = parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        finished = workers(delayed(task)() for task in tasks)
        for batch in tqdm(finished, "Comparing", len(tasks), unit="task", disable=not verbose):
            records += batch
            # A failure is not kept, so that the next run tries it again.
            if self.folder and (sound := [record for record in batch if not record["error"]]):
                name = hashlib.sha256(repr([record["key"] for record in sound]).encode())
                _write_json(self.folder / f"result-{name.hexdigest()[:20]}.json", sound)
        return records


def digest(dataset: BinaryLabelDataset) -> str:
    """Changes whenever the rows, their order, their weights or the columns' names do."""
    parts = [FittedRows.of(dataset).content, np.asarray(dataset.instance_weights, "<f8")]
    names = repr([*dataset.feature_names, *dataset.protected_attribute_names]).encode()
    return hashlib.sha256(b"".join(part.tobytes() for part in parts) + names).hexdigest()[:20]


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is damaged ({error}). Delete it and run again.") from None


def _write_json(path: Path, content: Any) -> None:
    write_atomically(path, json.dumps(content).encode())
