"""From the command's options to an encoded table, before any slow library is loaded."""

from __future__ import annotations

import re
from argparse import Namespace
from pathlib import Path

from .._tables.columns import CellFormat, fold
from .._tables.encoding import EncodedTable, encode_table
from .._tables.files import Layout, TableFile, read_file
from .._utils.checks import check_count, listing


def load(options: Namespace) -> tuple[TableFile, EncodedTable]:
    check_count("--skip-rows", options.skip_rows, low=0)
    layout = Layout(options.separator, options.encoding, options.columns, options.skip_rows)
    text = read_file(Path(options.file), layout, [options.label, *options.protected])
    columns = list(text.cells.columns)

    def spelt(names: list[str]) -> list[str]:
        """The names as the file spells them, where letter case is the only difference."""
        by_fold = {fold(column): column for column in columns}
        return [name if name in columns else by_fold.get(fold(name), name) for name in names]

    protected = spelt(options.protected)
    return text, encode_table(
        text.cells,
        label=spelt([options.label])[0],
        favorable=options.favorable,
        protected=protected,
        privileged=_sort_by_column(protected, options.privileged),
        ignore=spelt(options.ignore),
        categorical=spelt(options.categorical),
        cells=CellFormat(options.decimal, options.thousands, options.missing),
    )


def _sort_by_column(protected: list[str], values: list[str]) -> dict[str, list[str]]:
    by_column: dict[str, list[str]] = {name: [] for name in protected}
    for value in values:
        for name in protected:
            if named := re.fullmatch(rf"{re.escape(name)}\s*(?:=|(?=[<>]))(.+)", value, re.I):
                by_column[name].append(named[1])
                break
        else:
            if len(by_column) > 1:
                raise ValueError(
                    f"--privileged {value!r} does not say which column it is for. Write "
                    f"COLUMN=VALUE, with one of {listing(protected)}."
                )
            by_column[protected[0]].append(value)
    for name, found in by_column.items():
        if not found:
            raise ValueError(
                f"Column {name!r} has no privileged value. Add --privileged COLUMN=VALUE."
            )
    return by_column
