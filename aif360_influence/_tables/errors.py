"""An error about a table, with the arguments that would mend it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from .._utils.alerts import argument


class Remedy(NamedTuple):
    """To achieve ``purpose``, give ``option`` the ``value``."""

    purpose: str
    option: str
    value: object

    def __str__(self) -> str:
        return f"To {self.purpose}, add {argument(self.option, self.value)}."


class TableError(ValueError):
    def __init__(self, problem: str, *remedies: Remedy) -> None:
        super().__init__(" ".join([problem, *map(str, remedies)]))
        self.problem, self.remedies = problem, remedies


def refuse(errors: Sequence[TableError]) -> None:
    """Raise one error for all of these, if there are any, so that one more run can mend them."""
    if len(errors) > 1:
        raise TableError("\n- ".join([f"The table has {len(errors)} problems.", *map(str, errors)]))
    if errors:
        raise errors[0]


@contextmanager
def noting(errors: list[TableError]) -> Iterator[None]:
    """Add the block's error to ``errors`` and go on, so that :func:`refuse` names them all."""
    try:
        yield
    except TableError as error:
        errors.append(error)
