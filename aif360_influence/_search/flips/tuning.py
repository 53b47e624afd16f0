"""The numbers that tune the searches for flips, each with its reason."""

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
