"""The entry point: check all that can be checked, then load the libraries and run."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from .arguments import parser
from .console import Status, complain, our_messages_only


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
