"""Pickles that outlive changes to the package. docs/stored-formats.md describes them."""

from .pickling import load, pickled, public_name, save, state_of, stored
from .plain import Fields, fields_of

__all__ = ["Fields", "fields_of", "load", "pickled", "public_name", "save", "state_of", "stored"]
