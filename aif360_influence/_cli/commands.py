"""The two subcommands. Importing this module loads TensorFlow."""

from __future__ import annotations

import io
from argparse import Namespace
from pathlib import Path

from matplotlib.figure import Figure

from .._aif360.dataframe import as_dataset
from .._comparison import runner
from .._estimators.pruner import InfluencePruner
from .._report.report import render
from .._tables.encoding import EncodedTable
from .._tables.files import Changes, TableFile, edited
from .._utils.files import write_atomically
from .console import progress, say

_REPORTED_OPTIONS = (
    "label",
    "favorable",
    "protected",
    "privileged",
    "ignore",
    "categorical",
    "missing",
)


def prune(options: Namespace, text: TableFile, table: EncodedTable) -> int:
    dataset = as_dataset(table)
    pruner = InfluencePruner(
        method=options.method,
        similarity=options.similarity,
        max_removed=options.max_removed,
        seed=options.seed,
        verbose=not options.quiet,
    ).fit(dataset)
    removed = text.cells.index[table.positions[pruner.removed_indices_]]
    files = {}
    if options.output:
        files[options.output] = edited(text, Changes(removed), Path(options.output))
    if options.report:
        progress(options, "Fitting again on a split, to measure on held-out rows")
        name = Path(options.file).name
        given = {option: getattr(options, option) for option in _REPORTED_OPTIONS}
        settings = {"file": name} | {
            option: value if isinstance(value, str) else ", ".join(value)
            for option, value in given.items()
            if value
        }
        title = f"Training data review: {name}"
        files[options.report] = render(pruner, dataset, title, text.cells, settings)
    for path, content in files.items():
        write_atomically(path, content)

    share = len(removed) / len(table.positions)
    say(f"Removed {len(removed):,} of {len(table.positions):,} rows ({share:.1%}).")
    say(pruner.stop_reason_)
    for cell in pruner._named_cells.to_dict("records"):
        name = f"{cell['group']} / {cell['label']}"
        say(f"  {name}: {cell['removed']:,} of {cell['rows']:,} ({cell['share']:.1%})")
    say(f"Wrote {' and '.join(files)}")
    return 0


def compare(options: Namespace, text: TableFile, table: EncodedTable) -> int:
    result = runner.compare(
        as_dataset(table),
        techniques=options.techniques,
        splits=options.splits,
        similarity=options.similarity,
        max_removed=options.max_removed,
        results_dir=options.results_dir,
        seed=options.seed,
        n_jobs=options.jobs,
        verbose=not options.quiet,
    )
    for line in repr(result).splitlines():
        say(line)
    if options.output:
        write_atomically(options.output, result.runs.to_csv(index=False).encode())
    if options.plot:
        figure, image = Figure(figsize=(8, 4.8), layout="constrained"), io.BytesIO()
        result.plot(ax=figure.add_subplot())
        figure.savefig(image, format=Path(options.plot).suffix[1:].lower(), dpi=150)
        write_atomically(options.plot, image.getvalue())
    return int(result.runs["error"].notna().any())
