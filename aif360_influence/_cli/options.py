"""Every option of the command, declared once. No library is imported, so ``--help`` is quick.

An option's kind says how it is checked. One that is named as an argument of the library reaches
it through :func:`settings`, and one that is not given leaves the library's default.
"""

from __future__ import annotations

import inspect
from argparse import ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable
from typing import Any

from .._comparison.catalogue import BUILT_IN, DEFAULT_TARGET

# Spelt out, as the tables that define them import NumPy. A test keeps them in step.
GAP_TARGETS = ("statistical_parity", "disparate_impact", "equal_opportunity", "equalized_odds")
_OTHERS = ("predictive_equality", "predictive_parity", "flips", "label_bias", "equal_means")
TARGETS = (*GAP_TARGETS, *_OTHERS)
ACTIONS = ("remove", "relabel", "reweight")


def comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _separator(text: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)
    if len(separator) != 1 or separator in '"\r\n':
        raise ArgumentTypeError(f"{text!r} is not one character, 'tab' or 'space'")
    return separator


def _rates(text: str) -> float | tuple[float, ...]:
    try:
        rates = tuple(map(float, text.replace("..", ",").split(",")))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is no share like 0.7, nor range like 0.1..0.9") from None
    return rates[0] if len(rates) == 1 else rates


Kind = dict[str, Any]
COLUMN: Kind = {"metavar": "COLUMN"}
INPUT: Kind = {"metavar": "FILE"}
OUTPUT: Kind = {"metavar": "FILE"}
FRACTION: Kind = {"metavar": "FRACTION", "type": float}
COUNT: Kind = {"metavar": "N", "type": int}
FLAG: Kind = {"action": "store_true", "default": False}
VALUES: Kind = {"metavar": "VALUE", "action": "append", "default": []}
OTHER: Kind = {}


class Option:
    """The ``flags``, and the ``commands`` that take them. The ``details`` are argparse's."""

    def __init__(self, flags: str, commands: str, kind: Kind, text: str, **details: Any) -> None:
        self.flags, self.commands, self.kind = flags.split(), commands.split(), kind
        self.flag = next(flag for flag in self.flags if flag.startswith("--"))
        self.name = details.get("dest", self.flag[2:].replace("-", "_"))
        if details.get("action", kind.get("action")) == "append":
            text, details = f"{text}; repeatable", {"default": [], **details}
        self.details: Kind = kind | details | {"help": text}


ALL, BOTH = "audit repair prune compare explain", "audit repair"
ANY = f"{ALL} apply"
# fmt: off
SECTIONS = {
    "columns": [
        Option("--label", ANY, COLUMN, "the recorded outcome"),
        Option("--favorable", ALL, VALUES, "a good outcome, or a threshold such as '>=12'"),
        Option("--amount", "audit repair explain", OTHER,
               "in place of those two: pay, a price or a limit", metavar="COLUMN"),
        Option("--protected", ANY, COLUMN, "a protected attribute", action="append"),
        Option("--privileged", "audit repair prune compare", VALUES,
               "a privileged value, a threshold, or a band such as 25..60. With several protected "
               "columns, start with the column: sex=male, 'age>=25'"),
        Option("--ignore", ALL, COLUMN, "one for the model to leave out", action="append"),
        Option("--categorical", ALL, COLUMN, "one of numbers that are codes", action="append"),
        Option("--weights", "audit repair explain apply", COLUMN,
               "the weights that the rows already have"),
        Option("--subject", BOTH, COLUMN, "whose row it is, where people have several"),
        Option("--counts", "audit repair apply", COLUMN, "how many people each row stands for"),
        Option("--control", BOTH, COLUMN, "strata to compare within, such as job", action="append"),
        Option("--checked", "repair", COLUMN, "for label_bias: true labels, blank if unchecked"),
    ],
    "groups": [
        Option("--combine", BOTH, OTHER,
               "bound the gap between the protected columns' intersections (the default), or "
               "within each column", choices=("intersections", "each"), default="intersections"),
        Option("--group-probabilities", BOTH, COLUMN,
               "a column of probabilities for each group; or 'estimate', to use the rows whose "
               "group is blank", type=comma_list, action="extend", default=[], metavar="A,B"),
        Option("--leave-out", BOTH, VALUES,
               "a group to list but not compare, as VALUE or COLUMN=VALUE"),
    ],
    "model": [
        Option("--model", "audit repair compare", OTHER,
               "mlp (a small network; the default), logistic, trees, or module:name of your own. "
               "For an --amount: trees (the default of repair) or linear",
               metavar="NAME"),
        Option("--blind", "audit repair compare explain", OTHER,
               "keep the protected columns from it (the default of repair, except for flips)",
               action=BooleanOptionalAction),
        Option("--keep-protected", "prune compare", FLAG,
               "let it see a protected column's own values, and not just privileged or not"),
    ],
    "in place of a model to train": [
        Option("--fitted", "audit explain", INPUT, "a pickled model. Opening one runs its code"),
        Option("--fitted-favorable", "audit explain", OTHER,
               "the model's good class, where --favorable is a threshold", metavar="CLASS"),
        Option("--decisions", "audit", COLUMN, "decisions that were already made"),
        Option("--scores", "audit", COLUMN, "scores, to be cut by --approve or --approval-rate"),
        Option("--approve", "audit", VALUES,
               "the scores or decisions that are approvals, such as '>=35', '<5' or Hired"),
        Option("--lower-is-better", BOTH, FLAG, "of --scores or an --amount"),
    ],
    "one person": [
        Option("--line", "explain", COUNT,
               "theirs in the file. With a blank label, it is not taken for a training row"),
        Option("--about", "explain", OTHER, "their decision (the default), or their lead over a "
               "twin who differs in --protected", choices=("decision", "twin")),
        Option("--overturn", "explain", FLAG, "find rows without which the decision turns"),
        Option("--plot", "explain", OUTPUT, "the rows' pushes: .png, .svg or .pdf"),
    ],
    "aim": [
        Option("--target", "audit repair compare", OTHER,
               f"%(choices)s (default: {DEFAULT_TARGET})", choices=TARGETS, metavar="NAME"),
        Option("--action", "repair", OTHER, "default: reweight", choices=ACTIONS,
               default="reweight"),
        Option("--tolerance", BOTH, OTHER,
               "the widest gap that passes (default: 0.01). For disparate_impact, 1 - the least "
               "ratio (default: 0.2, the four-fifths rule). If given, audit exits with 3 for a "
               "failure and 4 if inconclusive. For equal_means it is in the amount's unit",
               type=float, metavar="GAP"),
        Option("--approval-rate", "audit repair compare", OTHER,
               "the best-scored share that is approved, such as 0.7, or a range such as 0.1..0.9 "
               "(default: the share that the model approves)", type=_rates, metavar="RATE"),
        Option("--max-loss", "repair", FRACTION,
               "the most AUC that it may cost; for an --amount, share of R²"),
        Option("--max-changed --max-removed", "repair", FRACTION,
               "of the rows, or of the effective sample for weights (default: no limit)"),
        Option("--max-removed", "prune compare", FRACTION, "of the rows (default: 0.2)"),
        Option("--allow-flips", "repair", FLAG,
               "with --no-blind: let the edits teach the model to use a protected column"),
        Option("--reference", "repair", OTHER,
               "for label_bias: whose labels are taken to be right (default: privileged)",
               choices=("privileged", "unprivileged")),
        Option("--similarity", "repair prune compare", FRACTION,
               "for flips: how far twins' numbers may differ, as a share of each range"),
        Option("--method", "repair prune", OTHER, "for flips (default: greedy)",
               choices=("greedy", "paper")),
        Option("--review", "repair", INPUT,
               "a filled-in sheet of this same command, oldest first", action="append"),
        Option("--validate", "repair", INPUT,
               "other rows to measure on. Exits with 3 for a failure there, and 4 if inconclusive"),
        Option("--techniques", "compare", OTHER,
               f"'all', or some of: {', '.join(BUILT_IN)} (default: a few that suit the target)",
               type=comma_list, action="extend", metavar="A,B"),
        Option("--splits", "compare", COUNT, "random 80/20 splits (default: 5)"),
    ],
    "results (a summary is always printed)": [
        Option("-o --output", "repair prune", OUTPUT, "the input with the edits made"),
        Option("-o --output", "apply", OTHER, "the edited file, or a new folder for the parts",
               required=True, metavar="PATH"),
        Option("-o --output", "compare", OUTPUT, "a table with a row per technique and split"),
        Option("--weight-column", "repair apply", OTHER, "the column that reweighting adds",
               default="weight", metavar="NAME"),
        Option("--report", "audit repair prune", OUTPUT, "an HTML page for a reviewer"),
        Option("--cells", "audit repair prune", FLAG,
               "let the report show rows' cells, and name groups of under 5 rows"),
        Option("--thorough", "repair prune", FLAG,
               "add rules and lighter repairs to the report, which trains the model again"),
        Option("--json", "audit", OUTPUT, "every figure; without FILE, printed", nargs="?",
               const="-"),
        Option("--review-sheet", "repair", OUTPUT, "the edits, for a reviewer to settle"),
        Option("--check-sheet", "repair", OUTPUT, "for label_bias: rows that are worth checking"),
        Option("--check-rows", "repair", COUNT, "how many of them (default: 200)", default=200),
        Option("--save", "repair", OUTPUT, "the whole result, for Repair.load"),
        Option("--save-model", "repair", OUTPUT, "the repaired model, as a pickle"),
        Option("--save-policy", "repair", OUTPUT, "the rule behind the edits, for apply"),
        Option("--plot", "compare", OUTPUT, "unfairness against accuracy: .png, .svg or .pdf"),
        Option("--results-dir", "compare", OTHER, "keep finished results here, and resume from it",
               metavar="FOLDER"),
    ],
    "how the file is written": [
        Option("--separator --sep", ANY, OTHER,
               "one character, 'tab' or 'space' (default: a comma, or a tab in a .tsv)",
               type=_separator, metavar="MARK"),
        Option("--decimal", ANY, OTHER, "'.' (default) or ','", choices=(".", ","), metavar="MARK"),
        Option("--thousands", ANY, OTHER, "the mark that groups digits", metavar="MARK"),
        Option("--encoding", ANY, OTHER, "such as cp1252 (default: utf-8)", metavar="NAME"),
        Option("--columns --names", ANY, OTHER, "names, if there is no header", type=comma_list,
               metavar="A,B"),
        Option("--skip-rows", ANY, COUNT, "lines above the table, such as a title"),
        Option("--sheet", ANY, OTHER, "of a workbook (default: the first)", metavar="NAME"),
        Option("--missing", ANY, VALUES, "a way of writing a blank, beside ?, NA, NaN and null"),
        Option("--not-missing", ANY, VALUES, "one of those that is a real value"),
    ],
    "running": [
        Option("--seed", ALL, COUNT, "default: 0", default=0),
        Option("--jobs", "audit repair compare", OTHER, "models to train at once (default: 1)",
               type=int, dest="n_jobs", metavar="N"),
        Option("-q --quiet", ANY, OTHER, "show no progress", action="store_false", dest="verbose",
               default=True),
    ],
}
# fmt: on
OPTIONS = [option for section in SECTIONS.values() for option in section]


def given(options: Namespace, kind: Kind) -> list[tuple[Option, Any]]:
    """Each value that was given to an option of this kind."""
    found = []
    for option in OPTIONS:
        if option.kind is kind and options.command in option.commands:
            value = getattr(options, option.name)
            found += [(option, each) for each in (value if isinstance(value, list) else [value])]
    return [(option, value) for option, value in found if value is not None]


def settings(options: Namespace, taker: Callable[..., Any], **own: Any) -> dict[str, Any]:
    """The options that are set and that ``taker`` has an argument for. ``own`` values win."""
    taken, values = inspect.signature(taker).parameters, vars(options) | own
    return {name: value for name, value in values.items() if name in taken and value is not None}
