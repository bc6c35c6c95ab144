"""What is kept about images in the user's private cache. Without it, opening is only slower."""

import hashlib
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
import PIL

from outlierviz.core.errors import UserError
from outlierviz.core.files import (
    CROPS,
    EMBEDDINGS,
    SIZES,
    TRIALS,
    keep_named,
    mark_used,
    recall_named,
    tidied,
    user_folder,
)
from outlierviz.core.types import Floats
from outlierviz.data.dataset import Entry
from outlierviz.data.files import digest, stamp

_PACKAGE = Path(__file__).parents[1]
_LONG = 2**19
"""Bytes. A shorter file is hashed about as quickly as its kept digest could be read."""


def tidy_cache() -> None:
    """Hold the cache to its age limit, even if nothing is going to be read from it."""
    tidied(user_folder("cache"))


def clear_disk_cache() -> str:
    """Delete everything that was kept about images. Returns a line that says what was done."""
    freed = 0
    try:
        for kind in (
            CROPS,
            EMBEDDINGS,
            SIZES,
            TRIALS,
            "conventions",
            "guesses",
            "fingerprints",
            "eye-checks",
            "name-checks",
        ):
            if (folder := user_folder("cache") / kind).exists():
                freed += sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
                shutil.rmtree(folder)
    except OSError as error:
        raise UserError(f"{error.filename} could not be deleted ({error.strerror}).") from error
    return f"Deleted {freed / 1e6:,.1f} MB of face crops, embeddings and guesses from {user_folder('cache')}."


@lru_cache(maxsize=2**16)
def _content_name(path: Path, version: tuple[int, int]) -> str:
    """The file's digest. A long file's is kept, or reading it whole would be most of a later opening."""
    if version[0] < _LONG:
        return digest(path, version)
    name = hashlib.sha256(ascii((path, version)).encode()).hexdigest()
    if re.fullmatch(b"[0-9a-f]{64}", kept := recall_named(SIZES, name)):
        return kept.decode()
    found = digest(path, version)
    if stamp(path) == version:
        keep_named(SIZES, name, found.encode())
    return found


def recall(kind: str, entry: Entry, variant: str = "") -> bytes:
    """What was kept for a file of this content; empty if nothing was."""
    return b"" if entry.array else recall_named(kind, _content_name(entry.path, entry.stamp) + variant)


def keep(kind: str, entry: Entry, content: bytes, variant: str = "") -> None:
    """Keep something about a file's content. Nothing is kept of an image that is only in memory."""
    with suppress(UserError):
        # A file that has changed meanwhile has other content than the result came from.
        if not entry.array and stamp(entry.path) == entry.stamp:
            keep_named(kind, _content_name(entry.path, entry.stamp) + variant, content)


@cache
def code_version(package: Path = _PACKAGE) -> tuple[str, ...]:
    """Stands for the code that makes crops and scores, so that nothing of another version is ever used.

    It covers the whole package, so that no list of modules has to be kept up to date.
    """
    paths = sorted(package.rglob("*.py"))
    code = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
    return cv2.__version__, PIL.__version__, np.__version__, code


def kept_array(entry: Entry, variant: str, recipe: object, make: Callable[[], Floats]) -> Floats:
    """The values that `make` gives, as flat float32. It is not called again while the recipe is the same.

    A photo keeps its latest array of each variant, such as its grey crop of one size.
    """
    key = hashlib.sha256(repr((recipe, code_version(_PACKAGE))).encode()).digest()
    content = recall(CROPS, entry, variant)
    # The header is the key, then the number of bytes in eight bytes, by which a cut file is noticed.
    header, values = content[: len(key) + 8], content[len(key) + 8 :]
    if header == key + len(values).to_bytes(8):
        mark_used(CROPS, _content_name(entry.path, entry.stamp) + variant)
        return np.frombuffer(values, np.float32).copy()
    array = np.asarray(make(), np.float32).ravel()
    keep(CROPS, entry, key + array.nbytes.to_bytes(8) + array.tobytes(), variant)
    return array
