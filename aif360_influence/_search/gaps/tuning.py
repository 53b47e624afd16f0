"""The numbers that tune the search for gaps, each with its reason."""

# Two to four rounds usually do. Later ones mostly chase the noise of training.
ROUNDS, PATIENCE = 6, 2
# A large table is searched on a sample of this size, and then confirmed in at most two rounds.
SAMPLE_ROWS, CONFIRMING_ROUNDS = 40_000, 2
# The model that is delivered is trained at most this often, unless it still raises flips.
DELIVERY_FITS = 3
# Training again moves a rate by about this much, so a smaller miss is not corrected.
TRAINING_NOISE = 0.005
# A gap is aimed this many standard errors inside its limit: 19 models in 20 then keep the limit.
ERRORS_INSIDE = 1.645
# A rate is chased only to within the part of its sampling error that is above this.
CHASED_ERROR = 0.02
# Bounds on how far a model follows a plan. Most follow a first one only in part, so a search
# starts from the lower; steps that suppose still less overshoot.
GAINS = (0.75, 3.0)
# That gain changes by about this much for each unit that a rate moves.
CURVATURE = 2.0
# A round misses if it moves the share approved by more than this. Each further point must then
# buy so many points of gap, for the round to be better than none.
SHARE_DRIFT, COST_OF_DRIFT = 0.02, 3.0
# Among rounds that miss, a point of AUC must buy this many points of gap.
WORTH_OF_AUC = 0.2
# Random scores would close any gap. By default, a model loses at most this share of the lead
# that its AUC has over theirs.
LOSS_OF_LEAD = 0.5
# The delivered model follows a plan further than the folds, and loses this many times their AUC.
DELIVERED_LOSS = 1.15
# A plan spends this share of what the folds may lose, so that noise seldom takes it over.
SPENT_SHARE = 0.93
# The shares of the full repair's gain at which the trade-off has a lighter repair.
LIGHTER_REPAIRS = (0.2, 0.4, 0.6, 0.8)

# Prices are found on this many rows. The rounds correct what that leaves.
PLANNING_ROWS = 10_000
# A plan's decisions are softened over this many log-odds, to give its objective a slope.
SOFTNESS = 0.05
# The prices on a group's gaps together stop at about this many wrong decisions for one more
# approval in it. That binds when the columns cannot tell the groups apart.
GREATEST_PRICE = 10.0
# This many log-odds beyond the cut-offs, a shift would only cost AUC, so it has faded to nothing.
FADING = 2.5
# A model smooths edits away, so they ask for margins this many times as steep as the plan's.
SHARPENING = 4.0
# If ranks are to move this far on average, wanted chances rise with rank at least so steeply,
# within so many ranks of the cut-offs.
FAR_MOVE, SPREADING, NEAR_RANKS = 0.1, 0.35, 0.2
# Calibration moves them by at most so many log-odds. More would put great weight on rare labels.
DRIFT = 0.4

# The regressions of groups and of direct effects are smooth, as their noise passes into the edits.
RIDGE, LINEAR_SHARE = 100.0, 0.5
# A model's scores count as linear in the columns if a line explains this share of their variance.
LINEAR_FIT = 0.99
TREES = {
    "max_iter": 25,
    "learning_rate": 0.2,
    "max_leaf_nodes": 10,
    "min_samples_leaf": 50,
    "max_bins": 63,
    "early_stopping": False,
}
