"""Hold an interval to a tolerance, and say what follows."""

from __future__ import annotations

import bisect
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .._targets import Target
from .._utils.intervals import Estimate
from .gaps import Gap
from .text import as_html, as_text, percent

Conclusion = Literal["pass", "fail", "inconclusive"]

# The multiples of the rows that are tried for one that settles a verdict.
_GROWTHS = np.geomspace(1.05, 10_000, 200).tolist()


@dataclass(frozen=True)
class Verdict:
    """``rows_needed`` would settle an inconclusive outcome, if the figures stayed as measured."""

    outcome: Conclusion
    # The fields of ``distance``, as a plain tuple for pickles.
    ends: tuple[float, float, float]
    tolerance: float
    rows_needed: int | None
    # The share of the rows that it speaks for.
    coverage: float
    sentence: str

    @property
    def distance(self) -> Estimate:
        return Estimate(*self.ends)


class Judged(ABC):
    """What audits, repairs and validations share: a verdict, and a summary that opens with it."""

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


@dataclass(frozen=True)
class Grounds(ABC):
    """The one rule for a verdict. A subclass has the words for rates, or for amounts."""

    measured: Any
    target: Target
    tolerance: float

    def verdict(self, doubt: str = "", skipped: int = 0) -> Verdict:
        """A ``doubt`` says why these rows can settle nothing. ``skipped`` ones are unmeasured."""
        distance, clearest, least_sure = self.measured.distance(self.target)
        doubt = self.constant() or doubt
        outcome = "inconclusive" if doubt else self.outcome_of(distance)
        found, limit = self.found(distance), f"the tolerance of {self.show(self.tolerance)}"
        needed, over = None, "" if doubt else self.stratum_over()
        if doubt:
            said = [f"Inconclusive: {doubt}. The {found}, against {limit}."]
        elif outcome == "fail":
            said = [f"Fail: the {found}, over {limit}.", self.in_words(clearest, "clearest")]
            said.append(over and f"One stratum is plainly over it too: {over}")
        elif over:
            outcome = "fail"
            said = [
                f"Fail: one stratum is plainly over {limit}: {over} Over all strata the {found}."
            ]
        elif outcome == "pass":
            said = [f"Pass: the target is met. The {found}, within {limit}."]
        else:
            needed = self._rows_to_settle()
            said = [f"Inconclusive: the {found}, and may be on either side of {limit}."]
            # A tiny group is always the least certain, and must not hide a gap that is plain.
            if distance.low > 0 and clearest != least_sure:
                said.append(self.in_words(clearest, "clearest"))
            said.append(self.in_words(least_sure, "least certain"))
            said.append(self.remedy(distance, needed, least_sure))

        rows = len(self.measured) + skipped
        covered = self.coverage() * len(self.measured) / rows
        # Rounding must not turn nearly all into all.
        extent = "all" if covered == 1 else percent(min(covered, 0.999))
        said += [self.unadjusted(), f"The verdict covers {extent} of the {rows:,} rows."]
        sentence = " ".join(filter(None, said))
        return Verdict(outcome, distance[:], self.tolerance, needed, covered, sentence)

    def outcome_of(self, distance: Estimate) -> Conclusion:
        if distance.low > self.tolerance:
            return "fail"
        is_within = distance.high <= self.tolerance and not math.isnan(distance.value)
        return "pass" if is_within else "inconclusive"

    def remedy(self, distance: Estimate, needed: int | None, least_sure: Gap | None) -> str:
        if needed:
            return f"About {needed:,} rows in all would settle it, if the figures stay as they are."
        is_near = not math.isnan(distance.value)
        return is_near * "It is too near the tolerance to say how many rows would settle it."

    def show(self, distance: float) -> str:
        return percent(distance)

    @abstractmethod
    def found(self, distance: Estimate) -> str:
        """The distance in words, to follow "the"."""

    @abstractmethod
    def in_words(self, gap: Gap | None, which: str) -> str: ...

    @abstractmethod
    def constant(self) -> str:
        """If everybody is treated alike, why that settles nothing."""

    @abstractmethod
    def stratum_over(self) -> str:
        """Of the stratum that is most plainly over the tolerance, if any is."""

    @abstractmethod
    def unadjusted(self) -> str:
        """If there are controls, of the gap without them."""

    @abstractmethod
    def coverage(self) -> float:
        """The share of the measured rows that the verdict speaks for."""

    def _rows_to_settle(self) -> int | None:
        def settles(growth: float) -> bool:
            distance = self.measured.distance(self.target, growth).estimate
            return self.outcome_of(distance) != "inconclusive"

        place = bisect.bisect_left(_GROWTHS, True, key=settles)
        if place == len(_GROWTHS):
            return None
        rows = math.ceil(_GROWTHS[place] * len(self.measured))
        step = 10 ** max(len(str(rows)) - 2, 0)
        return math.ceil(rows / step) * step
