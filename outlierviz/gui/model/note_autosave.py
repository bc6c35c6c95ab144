"""Tags and notes, written as they are typed."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from PySide6.QtCore import QObject, Signal

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Dataset, Source
from outlierviz.documents.notes import notes_folder, own_notes, record_pictures
from outlierviz.documents.user_notes_on_images import CaseNote, CaseNotes, read_notes, write_notes
from outlierviz.gui.model.workers import Jobs

Typed: TypeAlias = dict[tuple[str, str], str]
"""Text by the name of the test image and the field, which is `tag` or `note`."""


def _with_typed(notes: CaseNotes, typed: Typed) -> dict[str, CaseNote]:
    merged = dict(notes)
    for (name, part), text in typed.items():
        merged[name] = replace(merged.get(name, CaseNote()), **{part: text})
    return merged


def _fields(notes: CaseNotes) -> Typed:
    return {(name, field): text for name, each in notes.items() for field, text in vars(each).items() if text}


class Notebook(QObject):
    """Only the field that was typed in is ever written, so an old copy of a note cannot replace a newer one.

    The window's thread queues what is typed, and any thread may write it. `_queueing` guards the queue.
    """

    loaded = Signal()
    tried = Signal()
    """A save has succeeded or failed."""

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._notes: dict[Source, dict[str, CaseNote]] = {}
        self._typed: dict[Source, Typed] = {}
        self._unsaved: dict[Path, Typed] = {}
        self.failing = False
        """Whether some notes are waiting because they could not be written."""
        self._queueing, self._writing = threading.Lock(), threading.Lock()

    def of(self, dataset: Dataset) -> dict[str, CaseNote]:
        """The notes by test image. Those from earlier days are added to it once they have been read."""
        if (source := dataset.source) not in self._notes:
            notes = self._notes.setdefault(source, {})

            def done(stored: CaseNotes) -> None:
                notes.update(_with_typed(notes, _fields(stored) | self._typed.get(source, {})))
                self.loaded.emit()

            self._jobs.start("Reading notes", lambda: own_notes(dataset), done, quiet=True)
        return self._notes[source]

    def add_from_results(self, dataset: Dataset, saved: CaseNotes) -> None:
        """Show the notes that came with results, wherever the user has none of their own."""
        notes = self.of(dataset)
        notes.update(_with_typed(saved, _fields(notes) | self._typed.get(dataset.source, {})))

    def write(self, dataset: Dataset, results: Path | None, name: str, field: str, text: str) -> None:
        """Set the `tag` or the `note` of a test image, also in a folder of results."""
        notes, typed = self.of(dataset), {(name, field): text}
        notes.update(_with_typed(notes, typed))
        self._typed.setdefault(dataset.source, {}).update(typed)
        self.queue({folder: typed for folder in (notes_folder(dataset.source), results) if folder})

        def work() -> None:
            self.flush()
            with self._writing:
                record_pictures(dataset, [name])

        self._jobs.start("Saving notes", work, ended=self.tried.emit, quiet=True, essential=True)

    def queue(self, by_folder: dict[Path, Typed]) -> None:
        """Add to what the next `flush` writes."""
        with self._queueing:
            for folder, typed in by_folder.items():
                self._unsaved.setdefault(folder, {}).update(typed)

    def unsaved(self) -> dict[Path, Typed]:
        with self._queueing:
            return {folder: dict(typed) for folder, typed in self._unsaved.items()}

    def flush(self) -> None:
        """Write all that is waiting. What fails raises a UserError, and waits for the next try."""
        with self._writing:
            problem = ""
            for folder, typed in self.unsaved().items():
                try:
                    _merge(folder, typed)
                except (OSError, UserError) as error:
                    problem = f"The notes are not saved in {folder} yet: {error}"
                    continue
                with self._queueing:
                    if self._unsaved[folder] == typed:
                        del self._unsaved[folder]
            self.failing = bool(problem)
        if problem:
            raise UserError(problem)


def _merge(folder: Path, typed: Typed) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_notes(folder, _with_typed(read_notes(folder), typed))
