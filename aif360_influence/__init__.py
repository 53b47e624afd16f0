"""Trace a model's unfairness to training rows, and repair them."""

import lazy_loader

__version__ = "0.4.0"

# The public names stand in __init__.pyi. Each loads on first use, as TensorFlow takes seconds.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
