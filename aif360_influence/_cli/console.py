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

from .._tables.errors import Advice, TableErrors
from .._utils.files import write_atomically
from ..exceptions import ModelWarning, RepairWarning
from .arguments import PROGRAM

# The library's messages name its arguments. Each of these is a flag here.
_FLAGS = {
    r"\b(action|target|privileged|favorable|method)=(?=')": r"--\1 ",
    r"\bmax_(changed|removed)\b": r"--max-\1",
    r"pass keep_protected=True to from_dataframe": "add --keep-protected",
}


class Status(IntEnum):
    DONE = 0
    TECHNIQUE_FAILED = 1
    BAD_INPUT = 2
    TOLERANCE_EXCEEDED = 3
    INTERRUPTED = 130


def say(line: str, stream: TextIO | None = None) -> None:
    """Print one line. Control characters from a user's cells are shown, not obeyed."""
    stream = stream or sys.stdout
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
    encoding = stream.encoding or "utf-8"
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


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
    if not options.quiet:
        say(line, sys.stderr)


def in_flags(message: str) -> str:
    for argument, flag in _FLAGS.items():
        message = re.sub(argument, flag, message)
    return message


def complain(kind: str, problem: object) -> None:
    message = in_flags(problem.for_command_line() if isinstance(problem, Advice) else str(problem))
    show = say_lines if isinstance(problem, TableErrors) else say
    show(f"{PROGRAM}: {kind}: {message}", sys.stderr)


@contextmanager
def our_messages_only() -> Iterator[None]:
    """Show warnings as one-line notes, and drop the libraries' start-up noise.

    TensorFlow writes some of it straight to descriptor 2, whatever its log level, as do worker
    processes. So that descriptor is pointed at nothing, and Python's stream at a copy of it.
    """

    def note(message: Warning | str, *_: Any, **__: Any) -> None:
        complain(
            "warning" if isinstance(message, ModelWarning | RepairWarning) else "note", message
        )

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
            os.dup2(stack.enter_context(Path(os.devnull).open("wb")).fileno(), 2)
            stack.enter_context(redirect_stderr(copy))
        yield
