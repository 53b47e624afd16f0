"""What audits, repairs and validations share: a verdict, and a summary that opens with it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from .._explain.text import as_html, as_text
from .._explain.verdict import Verdict


class Judged(ABC):
    _verdict: Verdict

    @property
    def verdict(self) -> str:
        """``"pass"`` if the whole interval of the worst gap is within the tolerance, ``"fail"``
        if it is all outside, and otherwise ``"inconclusive"``."""
        return self._verdict.outcome

    @property
    def passed(self) -> bool:
        """Whether the verdict is a pass."""
        return self.verdict == "pass"

    @property
    def headline(self) -> str:
        """The verdict and its grounds, in a few sentences."""
        return self._verdict.sentence

    @property
    def rows_needed(self) -> int | None:
        """About how many rows in all would settle an inconclusive verdict, if any number would."""
        return self._verdict.rows_needed

    def summary(self) -> str:
        """The verdict and the measures, in plain words."""
        _ = self._verdict  # A repair of flips is measured only now.
        return as_text(*self._parts())

    def __repr__(self) -> str:
        return f"<{self.headline}>"

    def _repr_html_(self) -> str:
        return as_html(*self._parts())

    @abstractmethod
    def _parts(self) -> list[Any]:
        """Paragraphs and tables."""
