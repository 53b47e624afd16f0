"""Pickles that outlive changes to the package. docs/stored-formats.md describes them."""

from .pickling import public_name, state_of, stored

__all__ = ["public_name", "state_of", "stored"]
