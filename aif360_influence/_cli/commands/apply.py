"""``apply``: edit a file, or a folder of Parquet parts, by a saved policy."""

from __future__ import annotations

import shutil
import uuid
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from ..._actions import ACTIONS
from ..._estimators.policy import Policy, warn_of_drift
from ..._files import check_output, edited
from ..._files.table_file import as_spelt
from ..._tables.columns import fold, is_text, read_column
from ..._tables.fields import CategoryField
from ..._tables.labels import read_like_labels
from ..._tables.roles import check_roles
from ..._tables.schema import Field
from ..console import Status, say, write_all
from ..source import Source, open_source
from .repair import changes_for, check_weight_column

_TRUTH = {"true": 1.0, "false": 0.0}


def run(options: Namespace) -> Status:
    job = _Job(Policy.load(options.policy), options)
    source, output = Path(options.file), Path(options.output)
    if source.is_dir():
        _edit_folder(job, source, output)
    else:
        write_all({options.output: job.edit(source, output)})
    say(
        f"{job.changed:,} of {job.rows:,} rows were {ACTIONS[job.policy.action].done}, by the "
        f"policy with the fingerprint {job.policy.fingerprint}."
    )
    warn_of_drift(job.editor.drift(pd.concat(job.sums)) if job.sums else ())
    return Status.DONE


@dataclass
class _Job:
    """A policy at work, and the totals of the files that it has edited."""

    policy: Policy
    options: Namespace
    rows: int = 0
    changed: int = 0
    sums: list[pd.DataFrame] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.editor, options = self.policy._editor, self.options  # noqa: SLF001
        options.action, options.favorable = self.policy.action, list(self.editor.labels.cut)
        options.privileged = []
        options.label = options.label or self.editor.labels.name
        options.amount = self.editor.labels.median is not None
        first = self.policy._about["file"]  # noqa: SLF001
        options.weights = options.weights or first.get("weights")
        options.counts = options.counts or first.get("counts")
        for name in first.keys() & {"missing", "not_missing"}:
            setattr(options, name, getattr(options, name) or first[name].split(", "))

    def edit(self, path: Path, output: Path, *, verbose: bool = True) -> bytes:
        own = {"file": str(path), "verbose": verbose and self.options.verbose}
        source = open_source(Namespace(**vars(self.options) | own))
        check_output(source.file, output)
        check_weight_column(source)
        rows = source.read([])
        X = _features(source, self.editor.fields).loc[rows.labels.index]
        given = source.arguments(rows)
        weights = given.get("sample_weight", 1.0) * given.get("counts", np.ones(len(X)))
        by_row = given["y"], given["sensitive_features"], weights
        edits, sums = self.editor.run(X, *by_row, None, watch=True)
        self.rows += len(source.table)
        self.changed += int(edits["changed"].sum())
        self.sums += [] if sums is None else [sums.groupby(["kind", "line"], as_index=False).sum()]
        # The policy's classes may be spelt or typed otherwise than the file's.
        labels = self.editor.labels
        classes = pd.Series(labels.classes).take(read_like_labels(rows.labels, labels))
        rows = replace(rows, labels=classes.set_axis(edits.index))
        return edited(source.file, changes_for(edits, source, rows), output)


def _features(source: Source, fields: Sequence[Field]) -> pd.DataFrame:
    table, own = source.table, list(source.table.columns)
    names = as_spelt((each.name for each in fields), own)
    check_roles({"features": names}, own)
    both = zip(fields, names, strict=True)
    return pd.DataFrame(
        {each.name: _read(table[name], each, source) for each, name in both}, copy=False
    )


def _read(raw: pd.Series, known: Field, source: Source) -> pd.Series:
    """A column as the repair read it. Only the policy decides how, so all parts are read alike."""
    if raw.dtype.kind in "biuf":
        return raw
    if isinstance(known, CategoryField):
        if set(raw.unique()) <= set(known.levels):
            return raw
        cells = replace(source.cells, not_missing=[*source.cells.not_missing, *known.levels])
        column = read_column(raw, cells, categorical=True)
        text = pd.Series(column.cat.categories, dtype=object)
        # Codes such as 01 were read as numbers.
        numbers = cells.numbers(text).mask(text.isin(known.levels)).dropna()
        return column.map(
            dict(zip(text, text.mask(text.index.isin(numbers.index), numbers), strict=True))
        )
    column = read_column(raw, source.cells)
    return column.map(lambda cell: _TRUTH.get(fold(cell), cell)) if is_text(column) else column


def _edit_folder(job: _Job, folder: Path, output: Path) -> None:
    """A part at a time. The output appears only when it is whole."""
    from ..._files.parquet import parts_in

    parts = parts_in(folder)
    draft = output.resolve().with_name(f".{uuid.uuid4().hex}.part")
    bar = tqdm(
        total=sum(parts.values()), unit=" rows", unit_scale=True, disable=not job.options.verbose
    )
    try:
        with bar:
            for path, rows in parts.items():
                target = draft / path.relative_to(folder)
                target.parent.mkdir(parents=True, exist_ok=True)
                try:
                    target.write_bytes(job.edit(path, target, verbose=False))
                except ValueError as error:
                    raise ValueError(f"In {str(path)!r}: {error}") from error
                bar.update(rows)
        draft.replace(output)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    say(f"Wrote {len(parts):,} part(s) to {output}")
