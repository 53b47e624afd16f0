"""What a repair can aim at."""

from .flips import FLIPS
from .label_bias import LABEL_BIAS
from .rates import DISPARATE_IMPACT, EQUAL_OPPORTUNITY, EQUALIZED_ODDS, STATISTICAL_PARITY
from .target import Target

__all__ = ["TARGETS", "Target"]

TARGETS: dict[str, Target] = {
    "flips": FLIPS,
    "statistical_parity": STATISTICAL_PARITY,
    "disparate_impact": DISPARATE_IMPACT,
    "equal_opportunity": EQUAL_OPPORTUNITY,
    "equalized_odds": EQUALIZED_ODDS,
    "label_bias": LABEL_BIAS,
}
