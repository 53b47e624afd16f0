"""What a repair can aim at."""

from . import rates
from .flips import FLIPS
from .label_bias import LABEL_BIAS
from .means import EQUAL_MEANS
from .target import Target

__all__ = ["TARGETS", "Target"]

TARGETS: dict[str, Target] = {
    "flips": FLIPS,
    "statistical_parity": rates.STATISTICAL_PARITY,
    "disparate_impact": rates.DISPARATE_IMPACT,
    "equal_opportunity": rates.EQUAL_OPPORTUNITY,
    "equalized_odds": rates.EQUALIZED_ODDS,
    "predictive_equality": rates.PREDICTIVE_EQUALITY,
    "predictive_parity": rates.PREDICTIVE_PARITY,
    "label_bias": LABEL_BIAS,
    "equal_means": EQUAL_MEANS,
}
