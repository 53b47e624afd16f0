"""Write a file whole or not at all."""

from __future__ import annotations

import os
import shutil
import uuid
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Fail now rather than after the work that the file is to hold."""
    target = Path(path)
    if target.exists() and not target.is_file():
        raise ValueError(f"{str(path)!r} is not a regular file. Give a file name.")
    if not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        raise ValueError(
            f"Cannot write {str(path)!r}: the folder {str(target.parent)!r} is missing or "
            "read-only. Create it, or choose another."
        )
