"""The numbers that tune the searches, each with its reason."""

# All searches.

# Every measurement out of fold costs this many fits. Fewer would train on too little.
FOLDS = 3
# A model has collapsed when its rarer decision has shrunk to this share of what it was.
COLLAPSED_SHARE = 0.25

# Flips.

# Gaps between groups.

# Label bias.
