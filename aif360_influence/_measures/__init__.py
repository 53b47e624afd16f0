"""Measures with their intervals, the verdict on them, and the words for both."""
