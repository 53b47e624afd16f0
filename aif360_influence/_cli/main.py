"""The entry point: parse and check all that can be checked, then load the libraries and run."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from .. import __version__
from .console import PROGRAM, Status, complain, our_messages_only
from .options import OPTIONS, SECTIONS

_LOANS = "loans.csv --label deny --favorable no --protected race --ignore id \\\n     "
# Each one's purpose, and an example.
_COMMANDS = {
    "audit": (
        "measure how scores, decisions or a model treat each group",
        "scores.csv --scores score --approve '>=35' --protected race --report audit.html",
    ),
    "repair": (
        "remove, relabel or reweight the rows behind a model's unfairness",
        f"{_LOANS} --model trees --approval-rate 0.7 -o weighted.csv --report report.html",
    ),
    "explain": (
        "find the training rows behind a saved model's decision on one person",
        f"{_LOANS} --fitted model.pkl --line 17 --overturn",
    ),
    "apply": (
        "edit other rows by a repair's saved policy, with no new search",
        "policy.json march.csv -o weighted.csv",
    ),
    "prune": (
        "remove the rows that make a network treat similar people differently",
        f"{_LOANS} --privileged white -o kept.csv --report report.html",
    ),
    "compare": (
        "compare these repairs with other techniques on a file",
        f"{_LOANS} --privileged white --blind --model trees",
    ),
}


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    try:
        with our_messages_only():
            from .checks import check_options

            check_options(options)
            return int(import_module(f".commands.{options.command}", __package__).run(options))
    except KeyboardInterrupt:
        complain("interrupted", "no file was left half-written.")
        return int(Status.INTERRUPTED)
    except MemoryError:
        complain("error", "There is not enough memory for this table. Use a sample of its rows.")
    except OSError as error:
        complain("error", f"{error.strerror}: {error.filename!r}." if error.filename else error)
    except (ValueError, FloatingPointError, ImportError) as error:
        complain("error", error)
    return int(Status.BAD_INPUT)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{PROGRAM}: error: {message}. See '{self.prog} --help'.\n")


class _Once(argparse.Action):
    """argparse would keep only the last value. ``named`` gathers the options that were given."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: Any = None) -> None:
        if self.dest in namespace.named:
            parser.error(f"{'/'.join(self.option_strings)} is given twice. Give it once")
        namespace.named |= {self.dest}
        setattr(namespace, self.dest, value)


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        PROGRAM,
        description="Trace a model's unfairness to its training rows, and repair them.",
        epilog=_examples("audit", "repair"),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = top.add_subparsers(dest="command", required=True)
    for name, (purpose, _) in _COMMANDS.items():
        command = commands.add_parser(
            name, help=purpose, epilog=_examples(name), formatter_class=top.formatter_class
        )
        command.usage = "%(prog)s file [options]"
        kinds = "delimited text (may end in .gz), .parquet or .xlsx"
        if name == "apply":
            command.usage = "%(prog)s policy file -o PATH [options]"
            command.add_argument("policy", help="what repair --save-policy wrote")
            kinds += ", or a folder of Parquet parts"
        command.add_argument("file", help=kinds)
        # The options of other subcommands are there too, as not given.
        command.set_defaults(named=frozenset(), **dict.fromkeys(option.name for option in OPTIONS))
        for title, options in SECTIONS.items():
            section = command.add_argument_group(title)
            for option in options:
                if name in option.commands:
                    details: dict[str, Any] = {"action": _Once} | option.details
                    section.add_argument(*option.flags, **details)
    return top


def _examples(*commands: str) -> str:
    return "\n".join(["example:", *(f"  {PROGRAM} {c} {_COMMANDS[c][1]}" for c in commands)])
