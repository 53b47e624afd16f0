"""Trace a model's unfairness to training rows, and repair them."""

import lazy_loader

from . import _format_1

__version__ = "0.4.0"

# The public names stand in __init__.pyi. Each loads on first use, as TensorFlow takes seconds.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_format_1.register_old_modules()
