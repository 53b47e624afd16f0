"""Pickles of release 0.1.0 name this module. Nothing else imports it."""

from functools import partial

from .._storage.format_1 import find

__getattr__ = partial(find, "study._results")
