"""Describe the changed rows in a few words, and test each description."""

from .confirming import find_rules

__all__ = ["find_rules"]
