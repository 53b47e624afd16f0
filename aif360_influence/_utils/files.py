"""Write a file whole or not at all."""

from __future__ import annotations

import os
import shutil
import stat
import uuid
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    _refuse_read_only(path)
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
    _refuse_read_only(path)
    folder = target.resolve().parent
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ValueError(
            f"Cannot write {str(path)!r}: the folder {str(target.parent)!r} is missing or "
            "read-only. Create it, or choose another."
        )


def _refuse_read_only(path: str | os.PathLike[str]) -> None:
    """A rename replaces a file whatever its mode, and root may write to any."""
    target = Path(path)
    anyone = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    if target.exists() and not (target.stat().st_mode & anyone and os.access(target, os.W_OK)):
        raise ValueError(f"{str(path)!r} is read-only. Make it writable, or choose another name.")
