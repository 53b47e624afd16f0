"""Options that several subcommands share."""

from __future__ import annotations

import argparse

# Spelt out, as the tables that define them import NumPy. A test keeps them in step.
GAP_TARGETS = ("statistical_parity", "disparate_impact", "equal_opportunity", "equalized_odds")
TARGETS = (*GAP_TARGETS, "flips", "label_bias")
ACTIONS = ("remove", "relabel", "reweight")

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def add_table_options(command: argparse.ArgumentParser, *, two_groups: bool) -> None:
    """``two_groups`` is for the commands that part each protected column in two."""
    command.add_argument("file", help="delimited text (which may end in .gz), .parquet or .xlsx")
    add = command.add_argument_group("columns").add_argument
    add("--label", required=True, metavar="COLUMN", help="the recorded outcome")
    for option, metavar, text in (
        ("--favorable", "VALUE", "a good outcome, or a threshold such as '>=12'; repeatable"),
        ("--protected", "COLUMN", "a protected attribute; repeatable"),
    ):
        add(option, required=True, action="append", metavar=metavar, help=text)
    add(
        "--privileged",
        required=two_groups,
        action="append",
        metavar="VALUE",
        help="a privileged value, a threshold, or a band such as 25..60; repeatable. With several "
        "protected columns, start with the column: sex=male, 'age>=25'",
    )
    for option, text in (
        ("--ignore", "a column for the model to leave out, such as an ID; repeatable"),
        ("--categorical", "a column of numbers that are really codes; repeatable"),
    ):
        add(option, action="append", default=[], metavar="COLUMN", help=text)
    if two_groups:
        add(
            "--keep-protected",
            action="store_true",
            help="let the model see a protected column's own values, such as years of age, and "
            "not just privileged or not",
        )
    else:
        add("--weights", metavar="COLUMN", help="the weights that the rows already have")
    _add_layout_options(command)


def _add_layout_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("how the file is written").add_argument
    add(
        "--separator",
        "--sep",
        type=_separator,
        default=",",
        metavar="CHAR",
        help="one character, 'tab' or 'space' (default: a comma, or a tab in a .tsv)",
    )
    add("--decimal", choices=(".", ","), metavar="MARK", help="'.' (default) or ','")
    add("--thousands", metavar="MARK", help="the mark that groups digits (default: none)")
    add("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 (default: utf-8)")
    add("--columns", "--names", type=comma_list, metavar="A,B", help="names, if there is no header")
    add("--skip-rows", type=int, default=0, metavar="N", help="lines above the table, as a title")
    add("--sheet", metavar="NAME", help="of a workbook (default: the first)")
    add(
        "--missing",
        action="append",
        default=[],
        metavar="TEXT",
        help="another way of writing a blank, beside ?, NA, N/A, NaN and null; repeatable",
    )
    add(
        "--not-missing",
        action="append",
        default=[],
        metavar="TEXT",
        help="one of those that is a real value, such as the region NA; repeatable",
    )


def add_model_options(command: argparse.ArgumentParser) -> argparse._MutuallyExclusiveGroup:
    """Returns the group in which ``--model`` stands, for options that take its place."""
    group = command.add_argument_group("model")
    group.add_argument("--blind", action="store_true", help="keep the protected columns from it")
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--model",
        metavar="NAME",
        help="mlp (a small network; the default), logistic, trees, or module:name of your own",
    )
    return source


def add_flip_options(command: argparse.ArgumentParser, *, method: bool) -> argparse._ArgumentGroup:
    group = command.add_argument_group("flips")
    group.add_argument(
        "--similarity",
        type=float,
        default=0.0,
        metavar="FRACTION",
        help="how far twins' numbers may differ, as a fraction of each range (default: 0)",
    )
    if method:
        group.add_argument(
            "--method", choices=("greedy", "paper"), default="greedy", help="default: greedy"
        )
    return group


def add_run_options(command: argparse.ArgumentParser, *, jobs: bool = True) -> None:
    add = command.add_argument_group("running").add_argument
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    if jobs:
        add("--jobs", type=int, metavar="N", help="how many models to train at once (default: 1)")
    add("-q", "--quiet", action="store_true", help="show no progress")


def comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _separator(text: str) -> str:
    separator = _SEPARATOR_NAMES.get(text.lower(), text)
    if len(separator) != 1 or separator in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} is not one character, 'tab' or 'space'")
    return separator
