"""The finished passes of an unfinished sweep, kept in the user's cache so that it can resume.

A pass is filed under everything that decides it: the images' contents, their names and eyes, the settings
and the code of the program and its plug-ins. So a stale one is never found. A checkpoint only saves time:
where it cannot be written or read, the work is simply done.
"""

import hashlib
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from outlierviz.core.app_folders import user_folder
from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Integers
from outlierviz.data.dataset import Dataset, Entry
from outlierviz.data.files import current_digest, stamp
from outlierviz.evaluation.split import PreparedSplit
from outlierviz.methods.base import Method
from outlierviz.methods.plugins import PLUGINS
from outlierviz.methods.registry import is_registered

KEPT_DAYS = 30
"""Long enough to come back to a sweep after a holiday."""

_FORM = TypeAdapter(tuple[list[list[int]], dict[str, str], tuple[str, ...]])


@dataclass(frozen=True, eq=False)
class Winners:
    """What one pass over the test images found."""

    columns: Integers
    """(points, test images): the best gallery image, or −1."""
    unusable: Mapping[str, str]
    notes: tuple[str, ...]


@cache
def _program() -> tuple[str, list[tuple[int, int]]]:
    """The version alone would miss a change to the code in a checkout."""
    package = Path(__file__).parents[2]
    layers = ("core", "imaging", "data", "methods", "matching", "evaluation")
    return version("outlierviz"), [
        stamp(f) for layer in layers for f in sorted((package / layer).rglob("*.py"))
    ]


class SweepCheckpoint:
    def __init__(self, dataset: Dataset, method: Method, *, wanted: bool) -> None:
        self._folder = user_folder("cache") / "sweeps"
        self._files: list[Path] = []
        self._key = ""
        # Code outside the registry may be defined anew at any time, and nothing would tell.
        if wanted and is_registered(method):
            entries: Sequence[Entry] = dataset.entries
            digests = thread_map(
                lambda entry: current_digest(entry.path), entries, label="Checking the files"
            )
            plugins = [plugin.digest for plugin in PLUGINS.values()]
            self._key = hashlib.sha256(ascii((_program(), plugins, entries, digests)).encode()).hexdigest()

    def _keeps(self, prepared: PreparedSplit) -> bool:
        degrade = prepared.settings.degrade
        return bool(self._key) and (degrade is None or degrade.is_registered)

    def _file(self, prepared: PreparedSplit, values: Sequence[Any]) -> Path:
        names = [
            [entry.name for entry in part] for part in (prepared.enrolment.entries, prepared.split.probes)
        ]
        key = ascii((self._key, prepared.settings.record(), prepared.template, names, values))
        self._files.append(self._folder / f"{hashlib.sha256(key.encode()).hexdigest()}.json")
        return self._files[-1]

    def read(self, prepared: PreparedSplit, values: Sequence[Any]) -> Winners | None:
        if self._keeps(prepared):
            with suppress(OSError, ValueError):
                columns, unusable, notes = _FORM.validate_json(self._file(prepared, values).read_bytes())
                return Winners(np.array(columns, np.int32), unusable, notes)
        return None

    def write(self, prepared: PreparedSplit, values: Sequence[Any], found: Winners) -> None:
        if self._keeps(prepared):
            with suppress(OSError, ValueError, UserError):
                self._folder.mkdir(parents=True, exist_ok=True)
                with atomic_write(self._file(prepared, values)) as file:
                    file.write(_FORM.dump_json((found.columns.tolist(), dict(found.unusable), found.notes)))

    def discard(self) -> None:
        """Forget this sweep, now that it is finished, and any that was given up long ago."""
        with suppress(OSError):
            oldest = time.time() - KEPT_DAYS * 24 * 60 * 60
            abandoned = [file for file in self._folder.glob("*.json") if file.stat().st_mtime < oldest]
            for file in (*self._files, *abandoned):
                file.unlink(missing_ok=True)
