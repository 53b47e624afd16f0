"""An error about a table, whose remedies read as Python arguments or as command-line flags."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ..exceptions import DataWarning

_LIST_OPTIONS = ("ignore", "categorical", "missing")


class Remedy(NamedTuple):
    """To achieve ``purpose``, give ``option`` the ``value``."""

    purpose: str
    option: str
    value: str

    def worded(self, flags: bool) -> str:
        if flags:
            joint = "=" if self.value.startswith("-") else " "
            flag = f"--{self.option.replace('_', '-')}{joint}{shlex.quote(self.value)}"
            return f"To {self.purpose}, add {flag}."
        value = [self.value] if self.option in _LIST_OPTIONS else self.value
        return f"To {self.purpose}, pass {self.option}={value!r}."


class Advice(Exception):
    """A problem and its remedies."""

    def __init__(self, problem: str, *remedies: Remedy) -> None:
        super().__init__(problem, *remedies)
        self.problem, self.remedies = problem, remedies

    def lines(self, *, flags: bool = False) -> list[str]:
        return [" ".join([self.problem, *(each.worded(flags) for each in self.remedies)])]

    def __str__(self) -> str:
        return "\n".join(self.lines())


class TableError(Advice, ValueError):
    pass


class TableWarning(Advice, DataWarning):
    pass


class TableErrors(TableError):
    """Several problems at once, so that one more run can mend them all."""

    def __init__(self, *errors: TableError) -> None:
        super().__init__(f"The table has {len(errors)} problems.")
        self.args = self.errors = errors

    def lines(self, *, flags: bool = False) -> list[str]:
        return [self.problem, *(f"- {line}" for e in self.errors for line in e.lines(flags=flags))]


def refuse(errors: Sequence[TableError]) -> None:
    """Raise one error for all of these, if there are any."""
    if errors:
        raise errors[0] if len(errors) == 1 else TableErrors(*errors)


@contextmanager
def noting(errors: list[TableError]) -> Iterator[None]:
    """Add the block's error to ``errors`` and go on, so that :func:`refuse` names them all."""
    try:
        yield
    except TableError as error:
        errors.append(error)
