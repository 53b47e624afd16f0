"""The numbers that tune the search for gaps, each with its reason."""

# A large table is searched on a sample of this size, and then confirmed in at most two rounds.
SEARCH_ROWS, CONFIRMING_ROUNDS = 40_000, 2
# Two to four rounds usually do. Later ones mostly chase the noise of training.
GAP_ROUNDS, GAP_PATIENCE = 8, 3
# A search aims this far inside the tolerance, so that noise seldom costs it another round.
AIM_INSIDE = 0.005
# A round that beats the tolerance by more than this has changed more rows than it needed to.
NEEDLESS_GAIN = 0.015
# A small group's rate may stray by this many times the part of its standard error above this.
ERRORS_ALLOWED, CHASED_ERROR = 2.5, 0.02
# No search starts for a gap that is past the tolerance by less than this many standard errors.
ERRORS_TO_START = 0.5
# A round may cost a point of accuracy, and this many more for each point of gap that it closes.
ACCURACY_FOR_FREE, ACCURACY_BY_GAP = 0.01, 3.0
# Among rounds that miss, changing a third more of the rows must gain a point to be worth it.
WORTH_OF_CHANGE = 0.03
# A plan keeps at least this share of the approvals, and of the denials.
KEPT_SHARE_OF_DECISIONS = 0.4
# How far a model follows a plan is first taken as 1, give or take this, and kept in these bounds.
GAIN_DOUBT, GAINS = 1.0, (0.25, 4.0)
# Training again moves a gap by about this much.
TRAINING_NOISE = 0.007
# That gain changes by about this much for each unit that a gap moves.
BENDING = 2.0
# The model that is delivered is trained at most this often.
DELIVERY_FITS = 2
# The shares of the full repair's gain at which the trade-off has a lighter repair.
LIGHTER_REPAIRS = (0.2, 0.4, 0.6, 0.8)

# Prices are found on this many rows, which fix a rate to a third of a point.
PLANNING_ROWS = 20_000
# A plan's decisions are softened over this many log-odds, to give its objective a slope.
PLAN_SOFTNESS = 0.05
# A gap's price stops at this times the smaller group's share of the rows: about twenty wrong
# decisions for one more in that group. It binds when the columns cannot tell the groups apart.
GREATEST_PRICE = 40.0
# A decision's cost levels off at this. At 2 it is the accuracy lost; more spares the surest rows,
# which take most edits to turn.
GREATEST_COST = 2.0
# A model smooths edits away, so they ask for margins this many times as steep as the plan's.
SHARPENING = 10.0
# A weight that would move by less stays as it is, so that a changed row is worth reading.
LEAST_DOSE = 0.05
# A model that knows nothing must still have its rows in order.
LEAST_CALIBRATION_SLOPE = 0.05

# The model of who is in which group is small and smooth, as its noise would pass into the edits.
GROUP_RIDGE, GROUP_LINEAR_SHARE = 100.0, 0.5
GROUP_TREES = {
    "max_iter": 25,
    "learning_rate": 0.2,
    "max_leaf_nodes": 10,
    "min_samples_leaf": 50,
    "max_bins": 63,
    "early_stopping": False,
}
