"""What the command prints, and what it keeps other libraries from printing."""

from __future__ import annotations

import logging
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from pathlib import Path
from typing import Any, TextIO

from .._tables.errors import Advice
from .arguments import PROGRAM


def say(line: str, stream: TextIO | None = None) -> None:
    """Print one line. Control characters from a user's cells are shown, not obeyed."""
    stream = stream or sys.stdout
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
    encoding = stream.encoding or "utf-8"
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def progress(options: Namespace, line: str) -> None:
    if not options.quiet:
        say(line, sys.stderr)


def complain(kind: str, problem: object) -> None:
    message = problem.for_command_line() if isinstance(problem, Advice) else problem
    say(f"{PROGRAM}: {kind}: {message}", sys.stderr)


@contextmanager
def our_messages_only() -> Iterator[None]:
    """Show warnings as one-line notes, and drop the libraries' start-up noise.

    TensorFlow writes some of it straight to descriptor 2, whatever its log level, as do worker
    processes. So that descriptor is pointed at nothing, and Python's stream at a copy of it.
    """

    def note(message: Warning | str, *_: Any, **__: Any) -> None:
        complain("note", message)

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
