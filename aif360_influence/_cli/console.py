"""What the command prints, and what it keeps other libraries from printing."""

from __future__ import annotations

import logging
import os
import re
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr
from enum import IntEnum
from pathlib import Path
from typing import Any, TextIO

from .._tables.errors import Advice
from .._utils.files import write_atomically
from ..exceptions import ModelWarning, RepairWarning
from .arguments import PROGRAM
from .options import OPTIONS

# The library's messages name its arguments. Each of these is a flag here.
_FLAGS = {option.name: option.flag for option in OPTIONS}
_FLAGS |= {"subjects": "--subject", "approved": "--approve"}


class Status(IntEnum):
    DONE = 0
    TECHNIQUE_FAILED = 1
    BAD_INPUT = 2
    FAIL = 3
    INCONCLUSIVE = 4
    INTERRUPTED = 130

    @classmethod
    def of(cls, verdict: str) -> Status:
        return cls.DONE if verdict == "pass" else cls[verdict.upper()]


def say(line: str, stream: TextIO | None = None) -> None:
    """Print one line. Control characters from a user's cells are shown, not obeyed."""
    stream = stream or sys.stdout
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
    encoding = stream.encoding or "utf-8"
    try:
        print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:
        # A reader such as head has seen enough. The files and the exit status are still wanted.
        _discard_writes_to(stream.fileno())


def _discard_writes_to(descriptor: int) -> None:
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)


def say_lines(text: str, stream: TextIO | None = None) -> None:
    for line in text.split("\n"):
        say(line, stream)


def write_all(files: Mapping[str, bytes], stream: TextIO | None = None) -> None:
    """The contents are all made beforehand, so that a failure leaves no partial set."""
    for path, content in files.items():
        write_atomically(path, content)
    if files:
        say(f"Wrote {' and '.join(files)}", stream)


def progress(options: Namespace, line: str) -> None:
    if options.verbose:
        say(line, sys.stderr)


def in_flags(message: str) -> str:
    """``name=`` is an argument, and so is a name with an underscore, unless it is quoted."""

    def flag(found: re.Match[str]) -> str:
        name, equals = found.groups()
        if name not in _FLAGS or not (equals or "_" in name):
            return found[0]
        return _FLAGS[name] + " " * (equals == "=")

    return re.sub(r"(?<![-'\w])(\w+)(=True(?: to from_dataframe)?|=(?=[-'(\d]))?", flag, message)


def complain(kind: str, problem: object) -> None:
    first, *rest = problem.lines(flags=True) if isinstance(problem, Advice) else [str(problem)]
    for line in (f"{PROGRAM}: {kind}: {in_flags(first)}", *map(in_flags, rest)):
        say(line, sys.stderr)


@contextmanager
def our_messages_only() -> Iterator[None]:
    """Show warnings as one-line notes, and drop the libraries' start-up noise.

    TensorFlow writes some of it straight to descriptor 2, whatever its log level, as do worker
    processes. So that descriptor is pointed at nothing, and Python's stream at a copy of it.
    """

    def note(message: Warning | str, *_: Any, **__: Any) -> None:
        is_serious = isinstance(message, ModelWarning | RepairWarning)
        complain("warning" if is_serious else "note", message)

    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = note
        logging.disable(logging.WARNING)
        stack.callback(logging.disable, logging.NOTSET)
        if sys.stderr is sys.__stderr__:
            copy = stack.enter_context(os.fdopen(os.dup(2), "w", errors="backslashreplace"))
            stack.callback(os.dup2, copy.fileno(), 2)
            _discard_writes_to(2)
            stack.enter_context(redirect_stderr(copy))
        yield
