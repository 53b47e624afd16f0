"""What either kind of evidence says of the labels."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from ..._utils.arrays import Floats
from ..stop_reason import StopReason


@dataclass(frozen=True)
class Diagnosis:
    """The chance that each label is ``wrong``, and the ``doses`` that would undo the errors.

    ``doubt`` says why the evidence supports no edit to an unchecked row, if it supports none.
    ``omissions`` are sentences on the rows that could not be judged.
    """

    wrong: Floats
    doses: Floats
    doubt: StopReason | None
    findings: dict[str, pd.DataFrame]
    account: Iterable[str]
    notes: Iterable[str]
    omissions: list[str]
