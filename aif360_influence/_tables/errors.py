"""An error about a table, whose remedies read as Python arguments or as command-line flags."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ..exceptions import DataWarning

_LIST_OPTIONS = ("ignore", "categorical", "missing", "not_missing")


class Remedy(NamedTuple):
    """To achieve ``purpose``, give ``option`` the ``value``."""

    purpose: str
    option: str
    value: str

    def as_argument(self) -> str:
        return f"{self.option}={[self.value] if self.option in _LIST_OPTIONS else self.value!r}"

    def as_flag(self) -> str:
        joint = "=" if self.value.startswith("-") else " "
        return f"--{self.option.replace('_', '-')}{joint}{shlex.quote(self.value)}"


class Advice(Exception):
    """A problem and its remedies."""

    def __init__(self, problem: str, *remedies: Remedy) -> None:
        super().__init__(problem, *remedies)
        self.problem, self.remedies = problem, remedies

    def __str__(self) -> str:
        advice = [f"To {each.purpose}, pass {each.as_argument()}." for each in self.remedies]
        return " ".join([self.problem, *advice])

    def for_command_line(self) -> str:
        advice = [f"To {each.purpose}, add {each.as_flag()}." for each in self.remedies]
        return " ".join([self.problem, *advice])


class TableError(Advice, ValueError):
    pass


class TableWarning(Advice, DataWarning):
    pass


class TableErrors(TableError):
    """Several problems at once, so that one more run can mend them all."""

    def __init__(self, *errors: TableError) -> None:
        super().__init__(" ".join(error.problem for error in errors))
        self.args = self.errors = errors

    def __str__(self) -> str:
        names = [each.value for each in self._ignorable()]
        return self._listed(list(map(str, self.errors)), f"pass ignore={names!r}")

    def for_command_line(self) -> str:
        flags = " ".join(each.as_flag() for each in self._ignorable())
        return self._listed([error.for_command_line() for error in self.errors], f"add {flags}")

    def _ignorable(self) -> list[Remedy]:
        return [each for error in self.errors for each in error.remedies if each.option == "ignore"]

    def _listed(self, problems: list[str], ignoring: str) -> str:
        lines = [f"The table has {len(problems)} problems.", *(f"- {each}" for each in problems)]
        if (count := len(self._ignorable())) > 1:
            lines.append(f"To leave out {count} such columns at once, {ignoring}.")
        return "\n".join(lines)


def refuse(errors: Sequence[TableError]) -> None:
    """Raise one error for all of these, if there are any."""
    flat = [each for error in errors for each in getattr(error, "errors", [error])]
    if flat:
        raise flat[0] if len(flat) == 1 else TableErrors(*flat)


@contextmanager
def noting(errors: list[TableError]) -> Iterator[None]:
    """Add the block's error to ``errors`` and go on, so that :func:`refuse` names them all."""
    try:
        yield
    except TableError as error:
        errors.append(error)
