"""Saving eyes, tags and notes as soon as they have been placed or typed."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import TypeAlias

from PySide6.QtCore import QObject, QTimer, Signal

from outlierviz.core.errors import UserError
from outlierviz.core.files import in_demo
from outlierviz.core.types import Eyes
from outlierviz.data.dataset import PLACED, Dataset, Entry, EyeEdit, Source
from outlierviz.data.eyes.write import SaveReport, on_file, save_eyes
from outlierviz.documents.notes import (
    CaseNote,
    CaseNotes,
    notes_folder,
    own_notes,
    read_notes,
    record_pictures,
    write_notes,
)
from outlierviz.gui.model.state import EyesEdited, Mode, Store
from outlierviz.gui.model.workers import Jobs, Problem

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class _SavedEyes:
    """What this window knows of one image's eyes on file. Only the writing thread uses it."""

    last_seen: Entry | None = None
    """What was on file after this window's last save."""
    replaced: dict[tuple[Eyes | None, str], Entry] = field(default_factory=dict)
    """What was on file while the window showed these eyes, from this source. An old workspace shows older
    eyes than the file has, so an undo must put back the file's eyes rather than those on show."""

    def after(self, waiting: list["_Waiting"], filed: Entry) -> Entry | None:
        """What the file should hold after these edits, or None if they only undo and it has newer eyes."""
        corrected_elsewhere = self.last_seen is not None and filed.given and filed.eyes != self.last_seen.eyes
        for each in waiting:
            before, after = each.edit.before, each.edit.after
            if each.from_history and corrected_elsewhere:
                continue
            self.replaced[before.eyes, before.source] = filed
            going_back = each.from_history or after.source != PLACED
            filed = self.replaced.get((after.eyes, after.source), after) if going_back else after
            corrected_elsewhere = False
        return None if corrected_elsewhere else filed


@dataclass(frozen=True, eq=False)
class _Waiting:
    """An edit that is not on file yet."""

    dataset: Dataset
    """Its source decides which table the eyes go to."""
    edit: EyeEdit
    from_history: bool
    saved: _SavedEyes


class EyeAutosaver(QObject):
    """What cannot be written is tried again: every few seconds, with the next save, and on closing.

    The window's thread queues the edits and one other thread writes them. `_lock` guards the queue.
    """

    said = Signal(str)
    warned = Signal(str)
    tried = Signal()
    """A save has succeeded or failed."""
    _failed = Signal()

    def __init__(self, store: Store, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._waiting: list[_Waiting] = []
        self._saved: dict[Path, _SavedEyes] = {}
        self._lock = threading.Lock()
        self._warnings: set[str] = set()
        self._problem = ""
        self.missing: Path | None = None
        """A folder that is no longer there, and for which eyes are waiting."""
        self._closed = False
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="outlierviz-eyes")
        self._last = self._writer.submit(self._write)  # This starts the thread, so that no drag has to.
        self.retry = QTimer(self, singleShot=True, interval=5000)
        self.retry.timeout.connect(self.try_again)
        self._failed.connect(self.retry.start)
        store.opened.connect(self._warnings.clear)
        store.eyes_edited.connect(self._on_eyes_edited)

    @property
    def idle(self) -> bool:
        return self._last.done()

    @property
    def unsaved(self) -> int:
        """How many images have eyes that are not on disk yet."""
        return len(self._newest())

    @property
    def failing(self) -> bool:
        """Whether some eyes are waiting because they could not be written."""
        return bool(self._problem and self._waiting)

    def unsaved_entries(self) -> list[tuple[Source, Entry]]:
        return [(each.dataset.source, each.edit.after) for each in self._newest()]

    def save(self, dataset: Dataset, edits: Sequence[EyeEdit], *, from_history: bool = False) -> None:
        with self._lock:
            for path, edit in {edit.after.path: edit for edit in edits}.items():
                saved = self._saved.setdefault(path, _SavedEyes())
                self._waiting.append(_Waiting(dataset, edit, from_history, saved))
        self.try_again()

    def relocate(self, old: Path, new: Path) -> None:
        """Save the waiting eyes in the folder `new`, which used to be `old`."""
        self.flush()
        with self._lock:
            datasets = {each.dataset.source: each.dataset for each in self._waiting}
            moved = {source: dataset.relocated(old, new) for source, dataset in datasets.items()}
            self._waiting = [
                replace(
                    each,
                    dataset=moved[each.dataset.source],
                    edit=EyeEdit(each.edit.before.relocated(old, new), each.edit.after.relocated(old, new)),
                )
                for each in self._waiting
            ]
            self._saved = {}
        self.try_again()

    def flush(self) -> None:
        """Wait until every save so far has been tried. Any thread may call this."""
        self._last.result()

    def close(self) -> None:
        """Make a last try. If even that fails, the eyes are logged as the rows of a table."""
        self.try_again()
        self._closed = True
        self._writer.shutdown()
        if rows := [_table_row(each.edit.after) for each in self._newest()]:
            _log.warning("These eyes were not saved. %s\n%s", self._problem, "\n".join(rows))

    def _newest(self) -> list[_Waiting]:
        with self._lock:
            return list({each.edit.after.path: each for each in self._waiting}.values())

    def _on_eyes_edited(self, event: EyesEdited) -> None:
        if self._store.state.mode is Mode.WORK:
            self.save(event.dataset, event.edits, from_history=event.from_history)

    def try_again(self) -> None:
        if self._waiting and not self._closed:
            self._last = self._writer.submit(self._write)

    def _write(self) -> None:
        """Write all that is waiting, so that quick edits share a save."""
        groups: dict[Source, list[_Waiting]] = {}
        with self._lock:
            for each in self._waiting:
                groups.setdefault(each.dataset.source, []).append(each)
        problem, reports, missing = "", [], None
        for waiting in groups.values():
            try:
                if folder := _missing_folder(waiting):
                    missing = folder
                    raise UserError(f"{folder} is no longer there.")
                reports.append((_save(waiting), waiting))
            except Exception as error:
                problem = Problem.of(error).message
                continue
            with self._lock:
                written = set(waiting)
                self._waiting = [each for each in self._waiting if each not in written]
        if self._problem and not problem:
            self._warnings.clear()
            self.warned.emit("The eyes that could not be saved before have now been saved.")
        self._problem, self.missing = problem, missing
        for report, waiting in reports:
            self._tell(report, waiting)
        if problem and not missing:  # The window asks for a missing folder in a bar of its own.
            self._warn(f"The eyes are not saved yet, and will be tried again. {problem}")
        if problem:
            self._failed.emit()
        if groups:
            self.tried.emit()

    def _tell(self, report: SaveReport, waiting: list[_Waiting]) -> None:
        if all(in_demo(each.edit.after.path) for each in waiting):
            self.said.emit(report.message)
        elif report.message:
            self._warn(report.message)
        elif report.path:
            self.said.emit(f"Eyes saved in {report.path}")

    def _warn(self, text: str) -> None:
        """Use the banner only the first time, so that the warning does not return with every click."""
        if text in self._warnings:
            self.said.emit(text)
        else:
            self._warnings.add(text)
            self.warned.emit(text)


def _missing_folder(waiting: list[_Waiting]) -> Path | None:
    """If an image's folder is gone, the one to ask for: the opened one, or else the highest that is gone."""
    named = [path.resolve() for path in waiting[0].dataset.source.given().values() if isinstance(path, Path)]
    for image in (each.edit.after.path for each in waiting):
        if gone := list(takewhile(lambda folder: not folder.exists(), image.parents)):
            return next((folder for folder in gone if folder in named), gone[-1])
    return None


def _save(waiting: list[_Waiting]) -> SaveReport:
    """Save the edits to one data set. An undo leaves alone the eyes that someone else has saved since."""
    by_image: dict[Path, list[_Waiting]] = {}
    for each in waiting:
        by_image.setdefault(each.edit.after.path, []).append(each)
    images = list(by_image.values())
    filed = on_file([edits[-1].edit.after for edits in images])
    goals = [(edits[-1], edits[-1].saved.after(edits, now)) for edits, now in zip(images, filed, strict=True)]
    written = {last.saved: goal for last, goal in goals if goal}
    report = save_eyes(waiting[-1].dataset, list(written.values()))
    for saved, entry in zip(written, on_file(list(written.values())), strict=True):
        saved.last_seen = entry
    if spared := [last.edit.after.name for last, goal in goals if goal is None]:
        message = f"The eyes of {spared[0]} were corrected elsewhere since, and that correction stays saved."
        return SaveReport(report.path, message)
    return report


def _table_row(entry: Entry) -> str:
    numbers = [str(value) for eye in entry.eyes for value in eye] if entry.eyes else [""] * 4
    return "\t".join(map(str, (entry.path, *numbers, entry.source)))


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
