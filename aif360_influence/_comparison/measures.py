"""The names of a comparison's columns."""

# AIF360's, between the unprivileged and the privileged group.
GROUP_MEASURES = (
    "statistical_parity_difference",
    "disparate_impact",
    "equal_opportunity_difference",
    "average_odds_difference",
)
# The column for each target's distance.
GAPS = {
    "statistical_parity": "parity_gap",
    "disparate_impact": "impact_shortfall",
    "equal_opportunity": "opportunity_gap",
    "equalized_odds": "odds_gap",
}
_FIRST = (
    *("observed", "uniform", "accuracy", "balanced_accuracy", "selection_rate"),
    *GROUP_MEASURES,
    *("removed", "seconds"),
)
# Results of release 0.1.0 lack these. They come last, so that its columns keep their places.
_LATER = (*GAPS.values(), "changed")

MEASURES = (*_FIRST, *_LATER)
COLUMNS = ("technique", "split", *_FIRST, "collapsed", "error", *_LATER, "needs_group")
