"""The types that searches and measures work on. They know no model and no file."""

from .contrasts import Contrasts
from .counts import Counts
from .membership import Membership
from .scores import ApprovalRate, Scores
from .splits import Splits

__all__ = ["ApprovalRate", "Contrasts", "Counts", "Membership", "Scores", "Splits"]
