"""An error about a table, whose remedies read as Python arguments or as command-line flags."""

from __future__ import annotations

import shlex
from typing import NamedTuple

_LIST_OPTIONS = ("ignore", "categorical", "missing")


class Remedy(NamedTuple):
    """To achieve ``purpose``, give ``option`` the ``value``."""

    purpose: str
    option: str
    value: str

    def as_argument(self) -> str:
        return f"{self.option}={[self.value] if self.option in _LIST_OPTIONS else self.value!r}"

    def as_flag(self) -> str:
        joint = "=" if self.value.startswith("-") else " "
        return f"--{self.option}{joint}{shlex.quote(self.value)}"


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


class TableWarning(Advice, UserWarning):
    pass
