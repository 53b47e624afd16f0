"""Pickles of release 0.1.0 name modules under this one. Nothing else imports it."""

from ._storage.format_1 import register_modules

register_modules(__name__)
