"""The numbers that tune the searches, each with its reason."""

# All searches.

# Every measurement out of fold costs this many fits. Fewer would train on too little.
FOLDS = 3
# A model has collapsed when its rarer decision has shrunk to this share of what it was.
COLLAPSED_SHARE = 0.25
# This share of each group's rows of each class is never edited, so that none is emptied.
SPARED_SHARE = 0.1
# Past this many rows, one held-out fold measures well enough, and saves two fits in three.
LARGE_TABLE = 150_000
# That fold's greatest size. It measures a gap between two large groups to about 0.3 points.
HELD_OUT_ROWS = 100_000

# Flips.

# Gaps between groups.

# A large table is searched on a sample of this size, and then confirmed in at most two rounds.
SEARCH_ROWS, CONFIRMING_ROUNDS = 40_000, 2
# Two to four rounds usually do. Later ones mostly chase the noise of training.
GAP_ROUNDS, GAP_PATIENCE = 8, 3
# A search aims this far inside the tolerance, so that noise seldom costs it another round.
AIM_INSIDE = 0.005
# A round that beats the tolerance by more than this has changed more rows than it needed to.
NEEDLESS_GAIN = 0.015
# A group's rate is chased to within the tolerance only if its standard error is below this.
CHASED_ERROR = 0.03
# A plan keeps at least this share of the approvals, and of the denials.
KEPT_SHARE_OF_DECISIONS = 0.4
# A model follows about this share of a plan. Later rounds measure it, within these bounds.
FIRST_GAIN, GAINS = 0.9, (0.25, 2.0)
# A step in the rates that is smaller than this says nothing of that share.
TELLING_STEP = 0.02
# The shares of the full repair's gain at which the trade-off has a lighter repair.
LIGHTER_REPAIRS = (0.2, 0.4, 0.6, 0.8)

# Prices are found on this many rows, which fix a rate to a third of a point.
PLANNING_ROWS = 20_000
# A plan's decisions are softened over this many log-odds, to give its objective a slope.
PLAN_SOFTNESS = 0.1
# A price stops here when the limits cannot be met.
GREATEST_PRICE = 50.0
# A decision's cost levels off at this. At 2 it is the accuracy lost; more spares the surest rows,
# which take most edits to turn.
GREATEST_COST = 2.0
# A model smooths edits away, so they ask for margins this many times as steep as the plan's.
SHARPENING = 2.0
# Edits take a row this many log-odds past the boundary. Weights are cheap, so they go further.
WHOLE_CLEARANCE, PART_CLEARANCE = 0.6, 1.5
# A weight that would move by less stays as it is, so that a changed row is worth reading.
LEAST_DOSE = 0.05
# A model that knows nothing must still have its rows in order.
LEAST_CALIBRATION_SLOPE = 0.05

# The model of who is in which group is small and smooth, as its noise would pass into the edits.
GROUP_RIDGE, GROUP_LINEAR_SHARE = 100.0, 0.3
GROUP_TREES = {
    "max_iter": 25,
    "learning_rate": 0.2,
    "max_leaf_nodes": 10,
    "min_samples_leaf": 50,
    "max_bins": 63,
    "early_stopping": False,
}

# Label bias.

# A group's labels change only at this p-value or below. Editing right labels does harm.
SIGNIFICANCE = 0.01
# The audit's models are small, so they can afford more folds than the user's.
AUDIT_FOLDS = 5
# Each column is cut into at most this many bins, whose edges also bound the pockets.
AUDIT_BINS = 32
# The audit learns from at most this many rows, which keeps it to seconds. It scores them all.
MOST_AUDITED_ROWS = 40_000
# A group, a pocket or a region without counterparts is judged on no fewer rows than this.
LEAST_AUDITED_ROWS = 10
# Rows lack counterparts where the reference's share of rows is this small beside the group's.
RAREST_COUNTERPARTS = 0.005
# The aim counts as met if rows that may not change hold back no more than the rest of the edits.
ENOUGH_MENDED = 0.9
