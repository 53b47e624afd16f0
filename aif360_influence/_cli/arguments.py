"""The subcommands and their options. It imports no library, so that ``--help`` answers at once."""

from __future__ import annotations

import argparse
from typing import NoReturn

from .. import __version__
from .._comparison import names
from .option_groups import (
    ACTIONS,
    GAP_TARGETS,
    TARGETS,
    add_flip_options,
    add_model_options,
    add_run_options,
    add_table_options,
    comma_list,
)

PROGRAM = "aif360-influence"

_ROLES = "loans.csv --label deny --favorable no --protected race --ignore id \\\n     "
_EXAMPLES = {
    "audit": f"{_ROLES} --blind --model trees --tolerance 0.05",
    "repair": f"{_ROLES} --blind --model trees -o weighted.csv --report report.html",
    "prune": f"{_ROLES} --privileged white -o kept.csv --report report.html",
    "compare": f"{_ROLES} --privileged white --blind --model trees",
}
_PURPOSES = {
    "audit": "measure how a model, or a column of decisions, treats each group",
    "repair": "remove, relabel or reweight the rows behind a model's unfairness",
    "prune": "remove the rows that make a network treat similar people differently",
    "compare": "compare these repairs with other techniques on a file",
}
_CHOICES = "%(choices)s (default: %(default)s)"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{PROGRAM}: error: {message}. See '{self.prog} --help'.\n")


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        PROGRAM,
        description="Trace a model's unfairness to its training rows, and repair them.",
        epilog=_examples("audit", "repair"),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = top.add_subparsers(dest="command", required=True)
    builders = {"audit": _audit, "repair": _repair, "prune": _prune, "compare": _compare}
    for name, build in builders.items():
        command = commands.add_parser(
            name, help=_PURPOSES[name], epilog=_examples(name), formatter_class=top.formatter_class
        )
        build(command)
    return top


def _examples(*commands: str) -> str:
    return "\n".join(["example:", *(f"  {PROGRAM} {each} {_EXAMPLES[each]}" for each in commands)])


def _audit(command: argparse.ArgumentParser) -> None:
    add_table_options(command, two_groups=False)
    source = add_model_options(command)
    source.add_argument("--decisions", metavar="COLUMN", help="decisions that were already made")
    source.add_argument(
        "--fitted",
        metavar="FILE",
        help="a fitted model saved by pickle or joblib. Opening one runs its code",
    )
    add = command.add_argument_group("results (a summary is printed)").add_argument
    add(
        "--target",
        choices=(*GAP_TARGETS, "flips"),
        default=names.DEFAULT_TARGET,
        metavar="NAME",
        help=_CHOICES,
    )
    add(
        "--tolerance",
        type=float,
        metavar="FRACTION",
        help="exit with status 3 if the gap exceeds this. For disparate_impact, 1 - the least "
        "ratio, under 0.5: the four-fifths rule is 0.2",
    )
    add("--json", nargs="?", const="-", metavar="FILE", help="every figure; without FILE, printed")
    add_run_options(command)


def _repair(command: argparse.ArgumentParser) -> None:
    add_table_options(command, two_groups=False)
    add_model_options(command)
    add = command.add_argument_group("aim").add_argument
    add("--target", choices=TARGETS, default=names.DEFAULT_TARGET, metavar="NAME", help=_CHOICES)
    add("--action", choices=ACTIONS, default="reweight", help="default: reweight")
    add(
        "--tolerance",
        type=float,
        metavar="FRACTION",
        help="the widest gap allowed (default: 0.01). For disparate_impact, 1 - the least ratio, "
        "under 0.5 (default: 0.2, the four-fifths rule)",
    )
    add(
        "--max-changed",
        "--max-removed",
        type=float,
        metavar="FRACTION",
        help="of the rows, or of the effective sample for weights (default: the target's own)",
    )
    add(
        "--reference",
        choices=("privileged", "unprivileged"),
        default="privileged",
        help="for label_bias: whose labels are taken to be right (default: privileged)",
    )
    add(
        "--review",
        action="append",
        default=[],
        metavar="FILE",
        help="a filled-in --review-sheet of this same command; repeatable, oldest first",
    )
    add_flip_options(command, method=True)
    add = command.add_argument_group("results (a summary is always printed)").add_argument
    add("-o", "--output", metavar="FILE", help="the input with the edits made")
    add(
        "--weight-column",
        default="weight",
        metavar="NAME",
        help="the column that reweighting adds (default: weight)",
    )
    add("--report", metavar="FILE", help="an HTML report for a reviewer")
    add("--review-sheet", metavar="FILE", help="the edits, for a reviewer to confirm or reject")
    add("--save", metavar="FILE", help="the whole result, for Repair.load")
    add("--save-model", metavar="FILE", help="the repaired model, as a pickle")
    add_run_options(command)


def _prune(command: argparse.ArgumentParser) -> None:
    add_table_options(command, two_groups=True)
    add = command.add_argument_group("results (give at least one)").add_argument
    add("-o", "--output", metavar="FILE", help="the input without the removed rows")
    add("--report", metavar="FILE", help="an HTML report for a reviewer")
    _add_max_removed(add_flip_options(command, method=True))
    add_run_options(command, jobs=False)


def _compare(command: argparse.ArgumentParser) -> None:
    add_table_options(command, two_groups=True)
    add_model_options(command)
    add = command.add_argument_group("comparison").add_argument
    add(
        "--target",
        choices=TARGETS,
        metavar="NAME",
        help=f"what the repairs aim at: %(choices)s (default with --blind: {names.DEFAULT_TARGET})",
    )
    add(
        "--techniques",
        type=comma_list,
        action="extend",
        metavar="A,B",
        help=f"'all', or some of: {', '.join(names.KNOWN)} (default: a few that suit the target)",
    )
    add("--splits", type=int, default=5, metavar="N", help="random 80/20 splits (default: 5)")
    _add_max_removed(add_flip_options(command, method=False))
    add = command.add_argument_group("results (a summary is always printed)").add_argument
    add("-o", "--output", metavar="FILE", help="a table with a row per technique and split")
    add("--plot", metavar="FILE", help="unfairness against accuracy: .png, .svg or .pdf")
    add(
        "--results-dir", metavar="FOLDER", help="keep each finished result here, and resume from it"
    )
    add_run_options(command)


def _add_max_removed(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--max-removed", type=float, default=0.2, metavar="FRACTION", help="default: 0.2"
    )
