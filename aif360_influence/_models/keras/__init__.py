"""Networks and their influence functions. Only this package imports TensorFlow."""

import os
import sys

from ..._utils.isolation import quiet_tensorflow

if "keras" not in sys.modules and os.environ.get("KERAS_BACKEND") not in (None, "", "tensorflow"):
    raise ImportError(
        f"KERAS_BACKEND is {os.environ['KERAS_BACKEND']!r}, but this package's networks run on "
        "TensorFlow. Set KERAS_BACKEND=tensorflow before Keras is imported."
    )

with quiet_tensorflow():
    import tensorflow  # noqa: F401
