"""Saves eyes as soon as they have been placed, in order, off the window's thread."""

from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QObject, Signal

from outlierviz.data.dataset import Dataset, Entry
from outlierviz.data.eye_store import save_eyes
from outlierviz.gui.state import Store
from outlierviz.gui.work import explained


class EyeKeeper(QObject):
    said = Signal(str)
    warned = Signal(str)

    def __init__(self, store: Store, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._known: Dataset | None = None
        self._unsaved: dict[str, Entry] = {}
        """What could not be written goes with the next save. Only the writer's thread touches this."""
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="outlierviz-eyes")
        self._last: Future[None] | None = None
        store.opened.connect(self.rebase)
        store.settled.connect(self._save)

    @property
    def idle(self) -> bool:
        return self._last is None or self._last.done()

    def rebase(self) -> None:
        """Take the present eyes as given, so that opening something writes nothing."""
        self._known = self._store.workspace.dataset

    def flush(self) -> None:
        """Wait until all is on disk. Any thread may call this."""
        if self._last:
            self._last.result()

    def close(self) -> None:
        self._writer.shutdown()

    def _save(self) -> None:
        before, now = self._known, self._store.workspace.dataset
        self._known = now
        if before is None or before is now or self._store.state.only is not None:
            return
        moved = [
            entry
            for entry in now.entries
            if (old := before.named.get(entry.name, entry)) is not entry
            and (old.eyes, old.source) != (entry.eyes, entry.source)
        ]
        if moved:
            self._last = self._writer.submit(self._write, now, moved)

    def _write(self, dataset: Dataset, moved: list[Entry]) -> None:
        self._unsaved |= {str(entry.path): entry for entry in moved}
        try:
            saved = save_eyes(dataset, list(self._unsaved.values()))
        except Exception as error:
            self.warned.emit(f"The eyes are not saved yet. {explained(error)}")
        else:
            self._unsaved.clear()
            if saved.path and saved.message:
                self.warned.emit(saved.message)
            else:
                self.said.emit(saved.message or f"Eyes saved in {saved.path}")
