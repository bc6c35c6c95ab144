"""The sizes of listed images. Reading them is half of an opening, so a long list's sizes are remembered."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from outlierviz.core.errors import UserError
from outlierviz.core.threads import task, thread_map
from outlierviz.core.types import Size
from outlierviz.core.user_cache_folder import SIZES, keep_named, recall_named
from outlierviz.data.files import stamp
from outlierviz.data.images import decoding, read_size

VERSION = 1
"""Raise this when `read_size` changes its answers, so that remembered sizes are not used."""
_MANY = 200
"""Fewer headers are read too quickly to be worth remembering."""


class Header(NamedTuple):
    stamp: tuple[int, int]
    size: Size = (0, 0)
    problem: str = ""
    """Why the file cannot be read, if it cannot."""


def _read(path: Path) -> Header:
    before = stamp(path)
    try:
        return Header(before, read_size(path))
    except UserError as error:
        return Header(before, problem=str(error).removeprefix(f"{path}: "))


def _recalled(name: str) -> list[Header]:
    with suppress(ValueError, TypeError):
        rows = json.loads(recall_named(SIZES, name))
        return [Header((length, time), (height, width)) for length, time, height, width in rows]
    return []


def _read_all(paths: Sequence[Path]) -> list[Header]:
    with decoding, task(jobs=1):  # Headers are parsed in Python, so threads would only wait in turn.
        return thread_map(_read, paths, label="Reading the files")


def read_headers(paths: Sequence[Path]) -> list[Header]:
    """Each file's header. A file that has changed, or that could not be read last time, is read again."""
    if len(paths) < _MANY:
        return _read_all(paths)
    name = hashlib.sha256(b"\0".join([b"%d" % VERSION, *map(os.fsencode, paths)])).hexdigest()
    kept = _recalled(name)
    headers = {
        path: header
        for path, header in zip(paths, kept, strict=False)
        if all(header.size) and header.stamp == stamp(path)
    }
    unknown = [path for path in paths if path not in headers]
    fresh = _read_all(unknown)
    headers.update(zip(unknown, fresh, strict=True))
    if any(not header.problem for header in fresh):
        rows = [(*headers[path].stamp, *headers[path].size) for path in paths]
        keep_named(SIZES, name, json.dumps(rows).encode())
    return [headers[path] for path in paths]
