"""What the command prints, and what it keeps other libraries from printing."""

from __future__ import annotations

import logging
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr
from enum import IntEnum
from pathlib import Path
from typing import Any, TextIO

from .._utils.alerts import FLAGS
from .._utils.files import write_atomically
from ..exceptions import ModelWarning, RepairWarning
from .options import OPTIONS

PROGRAM = "aif360-influence"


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


def say(text: str, stream: TextIO | None = None) -> None:
    """Control characters from a user's cells are shown, not obeyed."""
    stream = stream or sys.stdout
    shown = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
    encoding = stream.encoding or "utf-8"
    try:
        print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:
        # A reader such as head has seen enough. The files and the exit status are still wanted.
        _discard_writes_to(stream.fileno())


def _discard_writes_to(descriptor: int) -> None:
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)


def write_all(files: Mapping[str, bytes], stream: TextIO | None = None) -> None:
    """The contents are all made beforehand, so that a failure leaves no partial set."""
    for path, content in files.items():
        write_atomically(path, content)
    if files:
        say(f"Wrote {' and '.join(files)}", stream)


def progress(options: Namespace, line: str) -> None:
    if options.verbose:
        say(line, sys.stderr)


def complain(kind: str, problem: object) -> None:
    say(f"{PROGRAM}: {kind}: {problem}", sys.stderr)


@contextmanager
def our_messages_only() -> Iterator[None]:
    """Name flags in messages, show warnings as notes, and drop the libraries' start-up noise.

    TensorFlow writes some of it straight to descriptor 2, whatever its log level, as do worker
    processes. So that descriptor is pointed at nothing, and Python's stream at a copy of it.
    """

    def note(message: Warning | str, *_: Any, **__: Any) -> None:
        is_serious = isinstance(message, ModelWarning | RepairWarning)
        complain("warning" if is_serious else "note", message)

    with ExitStack() as stack:
        flags = {option.name: option.flag for option in OPTIONS}
        flags |= {"subjects": "--subject", "approved": "--approve", "check": "--check-rows"}
        flags |= {"control_features": "--control", "sample_weight": "--weights"}
        stack.callback(FLAGS.reset, FLAGS.set(flags))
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
