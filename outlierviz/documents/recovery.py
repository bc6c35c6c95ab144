"""A private copy of a window's unsaved work, from which it is offered back after a crash.

Each window has a folder of its own, on which it holds a lock for as long as it runs. So a folder that is not
locked was left by a window that did not close in the ordinary way. The folder holds ordinary workspace files,
a folder for each batch, and an index that lists them.
"""

import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ConfigDict

from outlierviz.core.text import strict_json
from outlierviz.core.types import Eyes, Size
from outlierviz.data.dataset import Entry, Source
from outlierviz.documents.output import write_text
from outlierviz.documents.reader import FileFormat

_INDEX = "index.json"


class UnwrittenEyes(BaseModel):
    """Eyes that could not be written to their table."""

    model_config = ConfigDict(from_attributes=True)

    path: Path
    name: str
    size: Size
    stamp: tuple[int, int]
    eyes: Eyes | None
    source: str

    def entry(self) -> Entry:
        return Entry(**self.model_dump())


class RecoveryIndex(BaseModel):
    version: int = 1
    summary: list[str]
    """A line for each piece of work."""
    changed_parts: list[str] = []
    """The names of the workspace's unsaved parts. Without any, no workspace is kept."""
    workspace_path: Path | None = None
    """The user's own file for the workspace."""
    workspace_digest: str = ""
    """Of that file, as the window last read or wrote it."""
    changed_methods: list[str] = []
    """The methods that have a parameter changed. Without their plug-ins, some work would be lost."""
    batches: list[int] = []
    sweep: dict[str, str] = {}
    """What the sweep varied. Its points are not kept, so restoring it runs it again."""
    sweep_methods: int = 0
    sweep_repeats: int = 1
    eyes: list[tuple[Source, UnwrittenEyes]] = []
    notes: list[tuple[Path, str, str, str]] = []
    """The folder, the test image, the field and the text of each note that could not be written."""


_FORMAT = FileFormat("record of unsaved work", RecoveryIndex)


class RecoveryFolder:
    """One window's folder. Making this object takes its lock, or raises an OSError."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.workspace = path / "workspace.json"
        self._lock = FileLock(path / "lock", timeout=0, thread_local=False)
        self._lock.acquire()

    @classmethod
    def create(cls, root: Path) -> "RecoveryFolder":
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = root / secrets.token_hex(8)
        path.mkdir(mode=0o700)
        return cls(path)

    @classmethod
    def abandoned(cls, root: Path) -> "RecoveryFolder | None":
        """The newest folder that no running window holds."""
        with suppress(OSError):
            for index in sorted(root.glob(f"*/{_INDEX}"), key=lambda each: -each.stat().st_mtime):
                with suppress(OSError):
                    return cls(index.parent)
        return None

    def sweep_workspace(self, number: int) -> Path:
        """The data and the settings of one of the sweep's methods."""
        return self.workspace.with_name(f"sweep-{number}.json")

    def batch(self, number: int) -> Path:
        return self.path / f"batch-{number}"

    def read_index(self) -> RecoveryIndex:
        return _FORMAT.read(self.path / _INDEX)

    def write_index(self, index: RecoveryIndex) -> None:
        """Write the index, and remove the batches that it no longer lists."""
        write_text(self.path / _INDEX, strict_json(index.model_dump(mode="json")))
        for folder in set(self.path.glob("batch-*")) - set(map(self.batch, index.batches)):
            shutil.rmtree(folder, ignore_errors=True)

    def release(self) -> None:
        """Leave the folder for another window to offer."""
        self._lock.release()

    def delete(self) -> None:
        with suppress(OSError):
            (self.path / _INDEX).unlink()  # First, so that no other window offers what is about to go.
        self.release()
        shutil.rmtree(self.path, ignore_errors=True)
