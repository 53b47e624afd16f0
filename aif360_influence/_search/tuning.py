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

# Pairs of each kind that a round is measured on, and that steer it. The first measure a rate of
# 1% to within about a tenth. A wide table gets fewer, to hold at most HELD_VALUES values.
MEASURED_PAIRS = 10_000
STEERING_PAIRS = 5_000
HELD_VALUES = 4_000_000
# Decisions are softened to sigmoid(SHARPNESS * logit): close to flips, but steadier.
SHARPNESS = 3.0
# A forecast reads this many pairs near the boundary, along this many directions besides the gaps
# themselves. With fewer, edits close the gaps that are watched by opening others.
FORECAST_PAIRS = 2_000
DIRECTIONS = 24
# With k% of the rows changed, a further 1% must lower the soft flip rate by ROW_PRICE * k / 100
# points. Cheaper rows are spent on one seed's quirks, and so differ from seed to seed.
ROW_PRICE = 3.0
# Losing 1% of the effective sample to weights must gain WEIGHT_PRICE / 200 points.
WEIGHT_PRICE = 0.08
# The best weights move every row a little. Only the rows with this share of the squared doses move.
KEPT_WORK = 0.9
# A soft flip rate above this counts by its square, so heavy bias is worth many rows.
FINE_RATE = 0.003
# A soft flip rate that is not worth another round.
NEGLIGIBLE_RATE = 0.0005
# Forecasts are linear, so a round may at most double the changed rows and add this share.
ROUND_SHARE = 0.02
# A row over the budget weighs this many times a gap of the same share, which leaves few to trim.
BUDGET_WEIGHT = 10.0
# Rows whose gain is near the price get a part of a dose, over a band as wide as the price is with
# this share of the rows changed. That is what keeps the choice steady.
ROW_RIDGE = 0.05
# A row that is already changed starts with this much of a dose: each swap adds forecast error.
LOYALTY = 0.6
# Rounding is mended among this many rows, in at most this many moves. Each must gain this many
# times the ridge, since smaller gains are within the forecast's error.
MENDED_ROWS = 400
MENDING_MOVES = 32
MENDING_FEE = 0.3
# Seeds are tried until this many in a row find no new optimum, but no more than MOST_SEEDS, nor
# more than train on SEEDED_ROWS rows in all.
REPEATED_SEEDS = 2
MOST_SEEDS = 7
SEEDED_ROWS = 80_000
# Two networks are in one optimum if their gaps differ by less than this share of their size.
SAME_OPTIMUM = 0.2
# A fresh network that flips this many times as much as the others joins them, this often at most.
# A table too large for more than two seeds does so only once, and only for a missed tolerance.
SURPRISE = 1.5
LATE_NETWORKS = 2
# How much a logistic regression's gaps count beside the networks'.
LINEAR_WEIGHT = 0.4
# It trains for a few steps, and then a refit arrives in far fewer passes than training would.
LINEAR_STEPS, LINEAR_PASSES = 5, 20
# How much the regression on a protected column times each other column counts.
INTERACTION_WEIGHT = 0.5
# Its ridge on this many rows, which is also the most that its curvature is found on. With half as
# many rows the ridge is four times as large, since a small table's interactions are mostly noise.
INTERACTION_RIDGE, INTERACTION_ROWS = 1e-3, 25_000
# It takes at most this many protected columns, as each costs a regression.
INTERACTING_COLUMNS = 4
# The rows' effects on a network are found again once its gaps have moved this far.
LINEAR_RANGE = 0.03
# For a model without gradients, this many rounds' leans are remembered, and each must lose LEAN_CUT
# of its support. Trees drop a split well before all is gone, and the next round takes what stays.
REMEMBERED_ROUNDS = 8
LEAN_CUT = 0.5
# Such a model's rate is partly chance, as trees split differently after any edit. So it counts
# for less against the price of rows, and the search waits this many rounds for a gain.
BLACK_BOX_WEIGHT = 0.25
BLACK_BOX_PATIENCE = 4
# A round is progress if it gains a tenth of the rate that is left, held within these bounds. A
# smaller gain does not carry over to a fresh model.
ROUND_GAINS = (0.0005, 0.002)
# A round aims at this share of a tolerance that the user gave, so that a fresh model meets it.
TOLERANCE_AIM = 0.7
# The rarer decision keeps this share of its rate, as measured on at most this many rows.
RARER_FLOOR = 0.75
RARER_ROWS = 5_000
# The default damping. Cancelling gaps needs exact forecasts, and one ranking needs steady ones.
NETWORK_DAMPING = 1e-4
PAPER_DAMPING = 1e-2

# Gaps between groups.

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

# Label bias.

# A group's labels change only at this p-value or below. Editing right labels does harm.
SIGNIFICANCE = 0.01
# The audit's models are small, so they can afford more folds than the user's.
AUDIT_FOLDS = 5
# Each column is cut into at most this many bins, whose edges also bound the pockets.
AUDIT_BINS = 32
# The audit learns from at most this many rows, which keeps it to seconds. It scores them all.
MOST_AUDITED_ROWS = 30_000
# A group, a pocket or a region without counterparts is judged on no fewer rows than this.
LEAST_AUDITED_ROWS = 10
# Rows lack counterparts where the reference's share of rows is this small beside the group's.
RAREST_COUNTERPARTS = 0.005
# That takes a region in which this many reference rows would be, if the groups were alike.
MISSING_COUNTERPARTS = 60
# If a smaller share of a group seems to have counterparts, none has: where the two sides only
# meet, the rows in the bin at the border look alike, however far apart they are.
LEAST_MATCHED_SHARE = 0.1
# A label less likely than this to be wrong is left alone.
NEGLIGIBLE_CHANCE = 0.02
# Whole rows are edited first where the chance of approval deserved is above this: there the bias
# can turn a model's decision.
DESERVING_CHANCE = 0.45
# The aim counts as met if rows that may not change hold back no more than the rest of the edits.
ENOUGH_MENDED = 0.9

# The additive model's cost grows with the square of its terms.
MOST_TERMS = 400
# The inverse of its penalty, which is strong so that a few hundred rows give a steady fit.
ADDITIVE_TRUST = 0.15
# The column that marks a group is scaled up, so that the penalty hardly shrinks its effect.
MARK_SCALE = 4.0
# The trees see this many columns. The additive model sums up the others for them in one more.
TREE_COLUMNS = 24
# A chance is held within about 1 in 1,000 of certainty.
GREATEST_LOGIT = 7.0
# The test's error rate is shared out: this much to the pockets, and the rest to the whole group.
POCKETS_SHARE = 0.4
# The whole group gets two tests, which are so alike that they count as this many.
OVERALL_TESTS = 1.5
# The test for a flat rate weights a row by 1 / (1 - this * its chance of approval). At 1, a few
# rows that were sure of approval would decide it.
FLAT_EMPHASIS = 0.7
# A bias's size is log-normal beforehand, about a bar of 0.8 logits or a rate that denies a third.
USUAL_BAR, USUAL_RATE = 0.8, 0.4
# The prior spread of each correction to the log-odds of approval.
CORRECTION_SPREAD = 0.25
# A bias is a sum of at most this many bars and rates. Each costs a fit for every pocket.
MOST_PARTS = 3
# The interval for the number of wrong labels takes this many draws, on at most this many rows.
COUNT_DRAWS, COUNTED_ROWS = 400, 2_000
