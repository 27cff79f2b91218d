"""Secret keys, each kept in a file of the data folder."""

import os
import secrets
from functools import cache
from pathlib import Path

from filelock import FileLock


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, whole or not at all."""
    draft = path.with_name(f".{path.name}.draft")
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    if os.name == "posix":  # a key must outlast a power cut, and so must its name
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    read_or_create.cache_clear()


@cache
def read_or_create(path: Path) -> str:
    if not path.exists():
        with FileLock(path.with_name(".keys.lock")):
            if not path.exists():
                write_private(path, secrets.token_urlsafe(48))
    return path.read_text().strip()
