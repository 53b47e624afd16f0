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
DIRECTIONS = 16
# With k% of the rows changed, a further 1% must lower the soft flip rate by ROW_PRICE * k / 100
# points. Cheaper rows are spent on one seed's quirks, and so differ from seed to seed.
ROW_PRICE = 3.0
# Losing 1% of the effective sample to weights must gain WEIGHT_PRICE / 200 points.
WEIGHT_PRICE = 0.08
# The best weights move every row a little. Only the rows with this share of the squared doses move.
KEPT_WORK = 0.9
# A soft flip rate above this counts by its square, so heavy bias is worth many rows.
FINE_RATE = 0.003
# A soft flip rate that is as good as none.
NEGLIGIBLE_RATE = 0.0005
# Forecasts are linear, so a round may at most double the changed rows and add this share.
ROUND_SHARE = 0.02
# A row over the budget weighs this many times a gap of the same share, which leaves few to trim.
BUDGET_WEIGHT = 10.0
# Rows whose gain is near the price get a part of a dose, over a band as wide as the price is with
# this share of the rows changed. That keeps the choice steady between seeds and rounds.
ROW_RIDGE = 0.05
# The edits must suit this many of the latest networks.
REMEMBERED = 6
# A search ends after this many rounds in a row without progress, or fewer if they would train a
# network on over PATIENCE_ROWS rows in all.
PATIENCE = 3
PATIENCE_ROWS = 40_000
# With the same edits, one seed's network can flip this many times as much as another's.
SEED_LUCK = 2.0
# The rows' effects on a network hold until its gaps have moved this far.
LINEAR_RANGE = 0.04
# How much a logistic regression's gaps count beside the networks', and its first steps of training.
LOGISTIC_WEIGHT = 0.4
LOGISTIC_STEPS = 20
# Without gradients, a round takes this share of the support for using the protected value. Trees
# drop a split well before all is gone, and the next round takes what stays.
SUPPORT_CUT = 0.5
# Its rows are picked this often in a round, each time allowing for what the last pick overdid.
SLACK_PASSES = 4
# Such a model's rate is partly chance, as trees split differently after any edit. So once it is
# within the tolerance, it counts for less against the price of rows.
BLACK_BOX_WEIGHT = 0.25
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
