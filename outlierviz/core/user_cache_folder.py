"""The user's cache folder. Any of it may be missing: without it, work is only slower.

It holds faces and their embeddings, so only the user can read it, and what goes unused is deleted.
"""

import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from outlierviz.core.app_folders import user_folder
from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write

MAX_DAYS = 30
"""A crop or an embedding that has not been used for this long is deleted."""

CROPS, EMBEDDINGS, SIZES, TRIALS = "crops", "embeddings", "sizes", "trials"


@cache
def tidied(root: Path) -> Path:
    """The cache folder. Once in each process, it is made private, and what is too old is deleted."""
    with suppress(OSError):
        root.chmod(0o700)
    oldest = time.time() - MAX_DAYS * 86400
    for kind in (CROPS, EMBEDDINGS, SIZES, TRIALS):
        for path in (root / kind).glob("*"):
            with suppress(OSError):
                if path.stat().st_mtime < oldest:
                    path.unlink()
    return root


def _file(kind: str, name: str) -> Path:
    return tidied(user_folder("cache")) / kind / name


def recall_named(kind: str, name: str) -> bytes:
    """What was kept under this name; empty if nothing was."""
    with suppress(OSError):
        return _file(kind, name).read_bytes()
    return b""


def mark_used(kind: str, name: str) -> None:
    """Give what was kept under this name another `MAX_DAYS`."""
    with suppress(OSError):
        os.utime(_file(kind, name))


def keep_named(kind: str, name: str, content: bytes) -> None:
    with suppress(OSError, UserError):
        user_folder("cache").mkdir(0o700, parents=True, exist_ok=True)
        path = _file(kind, name)
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(content)
        path.chmod(0o600)
