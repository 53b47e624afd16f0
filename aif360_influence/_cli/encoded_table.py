"""The encoded table of ``prune`` and ``compare``, in which each role has two sides."""

from __future__ import annotations

from argparse import Namespace

from .._tables.encoding import EncodedTable, encode_table
from .console import progress
from .source import Source


def read_encoded_table(source: Source, options: Namespace) -> EncodedTable:
    for name in source.protected:
        if name not in source.privileged:
            raise ValueError(
                f"Column {name!r} has no privileged value. Add --privileged COLUMN=VALUE."
            )
    table = encode_table(
        source.file.cells,
        label=source.label,
        favorable=source.favorable,
        protected=source.protected,
        privileged=source.privileged,
        ignore=source.ignore,
        categorical=source.categorical,
        cells=source.cells,
        keep_protected=options.keep_protected,
    )
    columns = zip(
        [table.label, *table.protected],
        [*table.metadata["label_maps"], *table.metadata["protected_attribute_maps"]],
        strict=True,
    )
    for name, words in columns:
        role = "favorable" if name == table.label else "privileged"
        progress(options, f"  {name}: {role} is {words[1]}; un{role} is {words[0]}")
    return table
