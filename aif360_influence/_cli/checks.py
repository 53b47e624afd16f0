"""Check what the options alone can tell, before a file is read or a model trained."""

from __future__ import annotations

import itertools
import math
from argparse import Namespace
from pathlib import Path

from .._comparison.catalogue import BUILT_IN, DEFAULT_TARGET
from .._files import format_of
from .._tables.amounts import refuse_for_amounts
from .._targets import TARGETS, EqualRates, Target
from .._types.scores import as_approval_rate
from .._utils.alerts import argument
from .._utils.checks import check_choice, check_count, check_number
from .._utils.files import check_writable
from .options import COUNT, FRACTION, INPUT, OUTPUT, given

# Options that do nothing without another.
_NEEDS = {
    "check_rows": "check_sheet",
    "fitted_favorable": "fitted",
    "thorough": "report",
}
# The options that only some formats have.
_FORMATS = {
    "separator": ["text"],
    "encoding": ["text"],
    "sheet": ["excel"],
    "columns": ["text", "excel"],
    "skip_rows": ["text", "excel"],
}
_FOR_CLASSES = ("label", "favorable", "scores", "decisions", "review", "review_sheet", "thorough")
_TABLES = ("output", "review", "validate", "review_sheet", "check_sheet")


def check_options(options: Namespace) -> None:
    if options.amount:
        _settle_amount(options)
    if options.command == "apply":
        _check_paths_to_apply(options)
    else:
        _check_roles(options)
        _check_files(options)
    _check_used(options)
    for option, value in given(options, FRACTION):
        check_number(option.flag, value, 0, 1)
    for option, value in given(options, COUNT):
        check_count(option.flag, value, low=0 if option.name in ("seed", "skip_rows") else 1)
    if options.tolerance is not None:
        check_number("--tolerance", options.tolerance, 0, math.inf if options.amount else 1)
    for technique in options.techniques or ():
        check_choice("--techniques", technique, ("all", *BUILT_IN))
    as_approval_rate(options.approval_rate)


def target_of(options: Namespace) -> Target:
    return TARGETS[options.target or DEFAULT_TARGET]


def _settle_amount(options: Namespace) -> None:
    """An amount is read as a label is, and has defaults of its own."""
    refuse_for_amounts({name: getattr(options, name) or None for name in _FOR_CLASSES})
    options.label, options.target = options.amount, options.target or "equal_means"
    if options.command == "repair" and "action" not in options.named:
        options.action = "relabel"


def _check_roles(options: Namespace) -> None:
    columns, cuts = options.scores or options.decisions, [options.approve, options.approval_rate]
    guessed = options.group_probabilities not in (None, [], ["estimate"])
    target = target_of(options)
    of_errors = isinstance(target, EqualRates) and target.among != (None,)
    needs_labels = of_errors or not columns
    label_bias = "checked" in target.options
    explains = options.command == "explain"
    mistakes = {
        "--favorable names a good --label. Add that, or name the good outcomes with --approve": (
            columns and options.favorable and not options.label
        ),
        "Add --label COLUMN and --favorable VALUE, or --amount COLUMN": (
            needs_labels and not options.label
        ),
        "Add --favorable VALUE, the good outcome. For pay or a price, give --amount for --label": (
            options.label and not (options.favorable or options.amount)
        ),
        "--target equal_means is for amounts. Give --amount COLUMN to audit or repair": (
            options.target == "equal_means" and not options.amount
        ),
        "--lower-is-better is for --scores or --amount. Add one": (
            options.lower_is_better and not (options.scores or options.amount)
        ),
        "Add --protected COLUMN": not (options.protected or guessed or explains),
        "Add --fitted FILE and --line N": explains and not (options.fitted and options.line),
        "Give one of --model, --fitted, and --scores or --decisions": (
            sum(map(bool, [options.model, options.fitted, columns])) > 1
        ),
        "--approve is for --scores or --decisions. Add one": options.approve and not columns,
        "--approve already says which scores are good. Leave out --lower-is-better": (
            options.approve and options.lower_is_better and not options.decisions
        ),
        "Cut --scores by one of --approve, such as '>=35', and --approval-rate": (
            options.scores and not options.decisions and sum(map(bool, cuts)) != 1
        ),
        "--target flips needs a model that sees the protected columns. Leave out --blind, "
        "--scores and --decisions": target.needs_twins and (options.blind or columns),
        "--target label_bias needs labels to trust. Add --privileged VALUE or --checked COLUMN": (
            label_bias and not (options.privileged or options.checked)
        ),
        "--check-sheet is for --target label_bias. Add that": options.check_sheet
        and not label_bias,
        "--weight-column is for --action reweight. Leave it out": (
            "weight_column" in options.named and options.action != "reweight"
        ),
        "--save-policy is for gaps: a repair of flips or labels has no rule. Leave it out": (
            options.save_policy and target.method in ("flips", "labels")
        ),
        "There is nothing to write. Add -o kept.csv, --report report.html or both": (
            options.command == "prune" and not given(options, OUTPUT)
        ),
        "--plot has no known type. End its name in .png, .svg or .pdf": (
            options.plot and Path(options.plot).suffix.lower() not in (".png", ".svg", ".pdf")
        ),
    }
    for message, is_made in mistakes.items():
        if is_made:
            raise ValueError(f"{message}.")


def _check_used(options: Namespace) -> None:
    formats = {format_of(path) for path in (options.file, options.validate) if path}
    for name in sorted(options.named | {k for k, value in vars(options).items() if value is True}):
        if name in _NEEDS and not getattr(options, _NEEDS[name]):
            raise ValueError(f"{argument(name)} is for {argument(_NEEDS[name])}. Add that.")
        if name in _FORMATS and formats.isdisjoint(_FORMATS[name]):
            raise ValueError(f"{argument(name)} has no meaning for {options.file!r}. Leave it out.")


def _check_files(options: Namespace) -> None:
    inputs = given(options, INPUT)
    outputs = [(option, path) for option, path in given(options, OUTPUT) if path != "-"]
    for path in [options.file, *(path for each, path in inputs + outputs if each.name in _TABLES)]:
        if not Path(path).is_dir():
            format_of(path)
    for path in [options.file, *(path for _, path in inputs)]:
        Path(path).stat()
    for _, path in outputs:
        check_writable(path)
    files = [("the input", Path(options.file))]
    files += [(option.flag, Path(path)) for option, path in inputs + outputs]
    _check_distinct(files)


def _check_paths_to_apply(options: Namespace) -> None:
    policy, source, output = map(Path, (options.policy, options.file, options.output))
    for path in (policy, source):
        path.stat()
    _check_distinct([("the policy", policy), ("the input", source), ("--output", output)])
    if not source.is_dir():
        format_of(source), format_of(output)
    elif output.exists() or output.resolve().is_relative_to(source.resolve()):
        raise ValueError(f"--output {str(output)!r} exists, or is in the input. Name a new folder.")
    check_writable(output)


def _check_distinct(files: list[tuple[str, Path]]) -> None:
    for (first, a), (second, b) in itertools.combinations(files, 2):
        if a.resolve() == b.resolve() or (a.exists() and b.exists() and a.samefile(b)):
            raise ValueError(
                f"{second} {str(b)!r} is the same file as {first}. Choose another name."
            )
