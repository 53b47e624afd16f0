"""Check what the options alone can tell, before a file is read or a model trained."""

from __future__ import annotations

import itertools
from argparse import Namespace
from pathlib import Path
from typing import Any

from .._comparison import names
from .._files import format_of
from .._utils.checks import check_choice, check_count, check_number
from .._utils.files import check_writable

_OUTPUTS = ("output", "report", "plot", "review_sheet", "save", "save_model", "json")
_TABLES = ("file", "output", "review_sheet", "review")
_FRACTIONS = ("max_removed", "max_changed", "similarity", "tolerance")


def check_options(options: Namespace) -> None:
    _check_files(options)
    for flag, value in _given(options, *_FRACTIONS):
        check_number(flag, value, 0, 1)
    for flag, value in _given(options, "seed", "skip_rows"):
        check_count(flag, value, low=0)
    for flag, value in _given(options, "splits", "jobs"):
        if (flag, value) != ("--jobs", -1):
            check_count(flag, value)
    for flag, technique in _given(options, "techniques"):
        check_choice(flag, technique, ("all", *names.KNOWN))
    _check_target(options)


def _given(options: Namespace, *wanted: str) -> list[tuple[str, Any]]:
    """Each flag and value, of those that this subcommand has and that are set."""
    found = []
    for name in wanted:
        value = getattr(options, name, None)
        for each in value if isinstance(value, list) else [value]:
            if each not in (None, ""):
                found.append((f"--{name.replace('_', '-')}", each))
    return found


def _check_files(options: Namespace) -> None:
    written = [each for each in _given(options, *_OUTPUTS) if each != ("--json", "-")]
    outputs = {flag: Path(path) for flag, path in written}
    if options.command == "prune" and not outputs:
        raise ValueError(
            "There is nothing to write. Add -o kept.csv, --report report.html or both."
        )
    if "--plot" in outputs and outputs["--plot"].suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(
            f"--plot {options.plot!r} has no known type. End it in .png, .svg or .pdf."
        )
    for _, path in _given(options, *_TABLES):
        format_of(path)
    for path in outputs.values():
        check_writable(path)
    inputs = [("the input", options.file), *_given(options, "review", "fitted")]
    for _, path in inputs:
        Path(path).stat()
    files = [(flag, Path(path)) for flag, path in [*inputs, *written]]
    for (first, a), (second, b) in itertools.combinations(files, 2):
        if a.resolve() == b.resolve() or (a.exists() and b.exists() and a.samefile(b)):
            raise ValueError(
                f"{second} {str(b)!r} is the same file as {first}. Choose another name."
            )


def _check_target(options: Namespace) -> None:
    target = getattr(options, "target", None)
    if target == "flips" and (options.blind or getattr(options, "decisions", None)):
        raise ValueError(
            "--target flips needs a model that sees the protected columns. Leave out "
            f"{'--blind' if options.blind else '--decisions'}, or choose another target."
        )
    if target == "label_bias" and not options.privileged:
        raise ValueError(
            "--target label_bias needs a group whose labels are taken to be right. Add "
            "--privileged VALUE."
        )
