"""Writing files so that a crash or a full disk leaves the old one whole."""

import os
import platform
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from outlierviz.core.errors import UserError

_ENDING = ".outlierviz.tmp"
_HOST = f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"
_DAY = 24 * 3600
_searched: set[Path] = set()


def draft_in(folder: Path) -> Path:
    """A new hidden name in the folder. It tells which process is writing, in case that one is killed."""
    return folder / f".{_HOST}-{os.getpid()}-{os.urandom(4).hex()}{_ENDING}"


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
