"""The share of a group and label whose loss the report marks."""

HEAVY_LOSS = 0.25
