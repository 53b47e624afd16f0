"""The command's options. It imports no library, so that ``--help`` answers at once."""

from __future__ import annotations

import argparse
from typing import NoReturn

from .. import __version__
from .._comparison import names

PROGRAM = "aif360-influence"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}

_EXAMPLE = f"""example:
  {PROGRAM} prune loans.csv --label deny --favorable no --protected race \\
      --privileged white --ignore id -o kept.csv --report report.html"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{PROGRAM}: error: {message}. See '{self.prog} --help'.\n")


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        PROGRAM,
        description="Find the training rows that make a model treat similar people differently.",
        epilog=_EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="{prune,compare}")

    prune = commands.add_parser("prune", help="remove those rows from a file")
    prune.epilog, prune.formatter_class = _EXAMPLE, argparse.RawDescriptionHelpFormatter
    _add_table_options(prune)
    add = prune.add_argument_group("results (give at least one)").add_argument
    add("-o", "--output", metavar="FILE", help="the input without the removed rows")
    add("--report", metavar="FILE", help="an HTML report for a reviewer")
    _add_method_options(prune).add_argument(
        "--method", choices=("greedy", "paper"), default="greedy", help="default: greedy"
    )

    compare = commands.add_parser("compare", help="compare this with other techniques on a file")
    _add_table_options(compare)
    add = compare.add_argument_group("results (a summary is always printed)").add_argument
    add("-o", "--output", metavar="FILE", help="a CSV with a row per technique and split")
    add("--plot", metavar="FILE", help="discrimination against accuracy: .png, .svg or .pdf")
    add(
        "--results-dir", metavar="FOLDER", help="keep each finished result here, and resume from it"
    )
    add = _add_method_options(compare).add_argument
    add(
        "--techniques",
        type=_comma_list,
        action="extend",
        metavar="A,B",
        help=f"'all', or some of: {', '.join(names.ALL)} (default: {', '.join(names.QUICK)})",
    )
    add("--splits", type=int, default=5, metavar="N", help="random 80/20 splits (default: 5)")
    add("--jobs", type=int, metavar="N", help="processes to run at once (default: 1)")
    return top


def _add_table_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", help="a delimited text file, which may be gzipped (.gz)")
    add = command.add_argument_group("columns").add_argument
    add("--label", required=True, metavar="COLUMN", help="the recorded outcome")
    for option, metavar, text in (
        ("--favorable", "VALUE", "a good outcome, or a threshold such as '>=12'; repeatable"),
        ("--protected", "COLUMN", "a protected attribute; repeatable"),
        (
            "--privileged",
            "VALUE",
            "a privileged value or threshold; repeatable. With several protected columns, "
            "start with the column: sex=male, 'age>=25'",
        ),
    ):
        add(option, required=True, action="append", metavar=metavar, help=text)
    for option, text in (
        ("--ignore", "a column for the model to leave out, such as an ID; repeatable"),
        ("--categorical", "a column of numbers that are really codes; repeatable"),
    ):
        add(option, action="append", default=[], metavar="COLUMN", help=text)

    add = command.add_argument_group("how the file is written").add_argument
    add(
        "--separator",
        "--sep",
        type=_separator,
        default=",",
        metavar="CHAR",
        help="one character, 'tab' or 'space' (default: ,)",
    )
    add("--decimal", choices=(".", ","), metavar="MARK", help="'.' (default) or ','")
    add("--thousands", metavar="MARK", help="the mark that groups digits (default: none)")
    add("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 (default: utf-8)")
    add(
        "--columns", "--names", type=_comma_list, metavar="A,B", help="names, if there is no header"
    )
    add(
        "--skip-rows",
        type=int,
        default=0,
        metavar="N",
        help="lines above the table, such as a title",
    )
    add(
        "--missing",
        action="append",
        default=[],
        metavar="TEXT",
        help="another way of writing a blank, beside ?, NA, N/A, NaN and null; repeatable",
    )


def _add_method_options(command: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = command.add_argument_group("method")
    add = group.add_argument
    add("--max-removed", type=float, default=0.2, metavar="FRACTION", help="default: 0.2")
    add(
        "--similarity",
        type=float,
        default=0.0,
        metavar="FRACTION",
        help="how far twins' numbers may differ, as a fraction of each range (default: 0)",
    )
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("-q", "--quiet", action="store_true", help="show no progress")
    return group


def _comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _separator(text: str) -> str:
    separator = SEPARATOR_NAMES.get(text.lower(), text)
    if len(separator) != 1 or separator in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} is not one character, 'tab' or 'space'")
    return separator
