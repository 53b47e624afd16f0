"""Keep half precision out of our networks. L-BFGS cannot work in it, and decisions would waver."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras

HALF = ("float16", "bfloat16", "mixed_float16", "mixed_bfloat16")


@contextmanager
def full_precision() -> Iterator[None]:
    """Layers made in the block ignore a global half-precision policy. Each thread has its own."""
    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32" if policy.name in HALF else policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(policy)


def in_full_precision(config: Any, is_dtype: bool = False) -> Any:
    """A model's configuration, with float32 wherever it asks for a half-precision type."""
    if isinstance(config, dict):
        return {k: in_full_precision(v, is_dtype or k == "dtype") for k, v in config.items()}
    if isinstance(config, list | tuple):
        return [in_full_precision(each) for each in config]
    return "float32" if is_dtype and config in HALF else config
