"""``prune``: remove the rows that make the default network's decisions flip."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ..._files import Changes, check_output, edited
from ..._measures.text import as_text, worded
from ..console import Status, progress, say, write_all
from ..options import settings
from ..source import open_source


def run(options: Namespace) -> Status:
    source = open_source(options)
    if options.output:
        check_output(source.file, Path(options.output))
    data = source.dataset()
    # AIF360 is slow to load, so a mistake in the file is reported first.
    from ..._estimators.pruner import InfluencePruner
    from .repair import report_page, say_changes, with_file_record

    pruner = InfluencePruner(**settings(options, InfluencePruner)).fit(data)
    result = with_file_record(pruner.result_, source, "label or protected value")
    progress(options, "Measuring on held-out rows")
    measures = worded(result.measures.loc[["flips", "accuracy"]], ["before", "after"])
    removed = pruner.removed_rows().index
    files = {}
    if path := options.output:
        files[path] = edited(source.file, Changes(removed), Path(path))
    if path := options.report:
        files[path] = report_page(result, source, data.metadata)

    share = len(removed) / len(data.labels)
    say(f"Removed {len(removed):,} of {len(data.labels):,} rows ({share:.1%}).")
    say(("" if result.reached else "The target was missed. ") + pruner.stop_reason_)
    say_changes(result, options)
    say(f"\n{as_text(measures, result.measures_note)}")
    write_all(files)
    return Status.DONE
