"""The numbers that tune the search for wrong labels, each with its reason."""

# A group's labels change only at this p-value or below. Editing right labels does harm.
SIGNIFICANCE = 0.01
# The search's models are small, so they can afford more folds than the user's.
FOLDS = 5
# Each column is cut into at most this many bins, whose edges also bound the pockets.
BINS = 32
# The search learns from at most this many rows, which keeps it to seconds. It scores them all.
MOST_ROWS = 30_000
# A group, a pocket or a region without counterparts is judged on no fewer rows than this.
LEAST_ROWS = 10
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
# The prior spread of each term's slope, small so that a few hundred rows give a steady fit, and
# of a group's effect, large so that it hardly shrinks.
TERM_SPREAD, DUMMY_SPREAD = 0.39, 1.55
# The prior mean and spread of the intercept and the two shares that stack the models. Few rows
# cannot tell which model is better.
STACKING_PRIOR = ((0.0, 3.0), (0.5, 0.32), (0.5, 0.32))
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

# Unchecked labels of one kind change only if so many of that kind were found wrong.
LEAST_ERRORS = 5
