"""The program's own folders, and writing files so that a crash or a full disk leaves the old one whole.

Any of the cache folder may be missing: without it, work is only slower. It holds faces and their embeddings,
so only the user can read it, and what goes unused is deleted.
"""

import os
import platform
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, Literal

import platformdirs
import psutil

from outlierviz.core.errors import UserError


def resource(name: str) -> Path:
    """A file or folder that ships with the program."""
    return Path(import_module("outlierviz.resources").__path__[0]) / name


def manual_folder() -> Path:
    """The manual's pages. They lie beside the resources, in a checkout and in an installed package alike."""
    return resource("lessons").parents[1] / "docs"


LONDON = "demo:london"
"""What users type for the folder of the colour demo."""


@cache
def _resolved(name: str) -> Path:
    return resource(name).resolve()


def london_folder() -> Path:
    return _resolved("london")


def in_demo(path: Path) -> bool:
    """Whether a resolved path lies in one of the two demos, where nothing may be written."""
    return any(path.is_relative_to(folder) for folder in (_resolved("demo"), london_folder()))


def typed_path(path: Path) -> Path:
    """The path that a user means. `demo:london`, and what lies below it, is the colour demo."""
    text = path.as_posix()
    if text == LONDON or text.startswith(f"{LONDON}/"):
        return Path(f"{london_folder()}{text.removeprefix(LONDON)}")
    return path


def user_folder(kind: Literal["cache", "config", "data"]) -> Path:
    """One of the user's own folders, which may not exist yet. OUTLIERVIZ_HOME puts all three in one place."""
    if home := os.environ.get("OUTLIERVIZ_HOME"):
        return Path(home) / kind
    return Path(getattr(platformdirs, f"user_{kind}_dir")("outlierviz", appauthor=False))


_ENDING = ".outlierviz.tmp"
_HOST = f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"
_DAY = 24 * 3600
_searched: set[Path] = set()


def draft_in(folder: Path) -> Path:
    """A new hidden name in the folder. It tells which process is writing, in case that one is killed."""
    return folder / f".{_HOST}-{os.getpid()}-{os.urandom(4).hex()}{_ENDING}"


def try_writing(folder: Path) -> None:
    """Raise OSError unless a file can be made in the folder.

    Windows says nothing of that in a folder's mode. Nor will `tempfile` do: there, with Python 3.11 or 3.12,
    it answers a refusal by trying two billion other names.
    """
    draft = draft_in(folder)
    draft.touch(exist_ok=False)
    draft.unlink()


def _is_abandoned(draft: os.DirEntry[str]) -> bool:
    """Whether its process has ended. A draft from another computer is given a day."""
    process = re.match(rf"\.{_HOST}-(\d{{1,9}})-", draft.name)
    ended = process is not None and not psutil.pid_exists(int(process[1]))
    return ended or time.time() - draft.stat(follow_symlinks=False).st_mtime > _DAY


def remove_abandoned_drafts(folder: Path) -> None:
    """Remove the drafts, files or folders, that killed processes have left in the folder."""
    with suppress(OSError), os.scandir(folder) as items:
        for item in items:
            with suppress(OSError):
                if item.name.startswith(".") and item.name.endswith(_ENDING) and _is_abandoned(item):
                    if item.is_dir(follow_symlinks=False):
                        shutil.rmtree(item.path)
                    else:
                        Path(item.path).unlink()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a draft file, which replaces `path` once the block has written all of it."""
    target = path.resolve()
    if target.parent not in _searched:  # Once for each folder, since a cache may hold many files.
        _searched.add(target.parent)
        remove_abandoned_drafts(target.parent)
    draft = draft_in(target.parent)
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise UserError(f"{path} could not be written ({error.strerror}): choose another place.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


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
    """Keep something for the user alone. Unlike `atomic_write`, it never waits for the disk."""
    path = _file(kind, name)
    draft = draft_in(path.parent)
    with suppress(OSError):
        if not path.parent.is_dir():
            user_folder("cache").mkdir(0o700, parents=True, exist_ok=True)
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
        try:
            with open(draft, "xb", opener=partial(os.open, mode=0o600)) as file:
                file.write(content)
            draft.replace(path)
        except OSError:
            draft.unlink()
