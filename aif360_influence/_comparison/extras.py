"""Name an optional dependency that is missing."""

from __future__ import annotations

from importlib.util import find_spec


def require(package: str, technique: str) -> None:
    if find_spec(package) is None:
        raise ImportError(
            f"{technique} needs the package {package}. Run: pip install {package} "
            "(the extra named 'compare' installs all that the techniques need)."
        )
