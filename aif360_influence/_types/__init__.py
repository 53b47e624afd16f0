"""The four types that searches and measures work on. They know no model and no file."""

from .membership import Membership

__all__ = ["Membership"]
