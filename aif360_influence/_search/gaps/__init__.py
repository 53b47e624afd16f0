"""The search that closes gaps between groups."""
