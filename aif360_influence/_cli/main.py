"""The entry point: check all that can be checked, then load the libraries and run."""

from __future__ import annotations

import itertools
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from .._comparison import names
from .._utils.files import check_writable
from .arguments import parser
from .console import complain, our_messages_only, progress


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    try:
        with our_messages_only():
            return _run(options)
    except KeyboardInterrupt:
        complain("interrupted", "no file was left half-written.")
        return 130
    except OSError as error:
        complain("error", f"{error.strerror}: {error.filename!r}." if error.filename else error)
    except (ValueError, FloatingPointError, ModuleNotFoundError) as error:
        complain("error", error)
    return 2


def _run(options: Namespace) -> int:
    _check_files(options)
    _check_numbers(options)
    from .table_options import load

    text, table = load(options)
    progress(options, f"Read {len(text.cells):,} rows")
    columns = zip(
        [table.label, *table.protected],
        [*table.metadata["label_maps"], *table.metadata["protected_attribute_maps"]],
        strict=True,
    )
    for name, words in columns:
        role = "favorable" if name == table.label else "privileged"
        progress(options, f"  {name}: {role} is {words[1]}; un{role} is {words[0]}")
    from . import commands

    run = commands.prune if options.command == "prune" else commands.compare
    return run(options, text, table)


def _check_files(options: Namespace) -> None:
    given = {f"--{name}": getattr(options, name, None) for name in ("output", "report", "plot")}
    outputs = {option: Path(path) for option, path in given.items() if path}
    if options.command == "prune" and not outputs:
        raise ValueError(
            "There is nothing to write. Add -o kept.csv, --report report.html or both."
        )
    if "--plot" in outputs and outputs["--plot"].suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(
            f"--plot {options.plot!r} has no known type. End it in .png, .svg or .pdf."
        )
    for path in outputs.values():
        check_writable(path)
    files = {"the input": Path(options.file), **outputs}
    for (first, a), (second, b) in itertools.combinations(files.items(), 2):
        if a.resolve() == b.resolve() or (a.exists() and b.exists() and a.samefile(b)):
            raise ValueError(
                f"{second} {str(b)!r} is the same file as {first}. Choose another name."
            )


def _check_numbers(options: Namespace) -> None:
    from .._utils.checks import check_choice, check_count, check_number

    check_number("--max-removed", options.max_removed, 0, 1)
    check_number("--similarity", options.similarity, 0, 1)
    check_count("--seed", options.seed, low=0)
    if options.command == "compare":
        check_count("--splits", options.splits)
        if options.jobs not in (None, -1):
            check_count("--jobs", options.jobs)
        for technique in options.techniques or ():
            check_choice("--techniques", technique, ("all", *names.ALL))
