"""The numbers that all searches share, each with its reason."""

# Every measurement out of fold costs this many fits. Fewer would train on too little.
FOLDS = 3
# A model has collapsed when its rarer decision has shrunk to this share of what it was.
COLLAPSED_SHARE = 0.25
# This share of each group's rows of each class is never edited, so that none is emptied.
SPARED_SHARE = 0.1
# Past this many rows, one held-out fold measures well enough, and saves two fits in three.
LARGE_TABLE = 150_000
# That fold is one part in five, or so many rows, which measure a gap to about 0.3 points.
LEAST_PARTS, HELD_OUT_ROWS = 5, 100_000
