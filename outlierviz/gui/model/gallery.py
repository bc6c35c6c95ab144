"""Adding, renaming and removing people, as steps that can be undone. It lives on the window's thread."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from outlierviz.core.errors import UserError
from outlierviz.core.text import plural, some
from outlierviz.core.threads import raise_if_cancelled, task
from outlierviz.data import gallery
from outlierviz.data.dataset import Dataset, Entry, Source
from outlierviz.data.eyes.write import move_eyes, save_eyes
from outlierviz.data.files import REMOVED, readable, stamp, walk
from outlierviz.data.gallery import GalleryChange
from outlierviz.data.names import folder_pattern
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode, OutsideStep
from outlierviz.matching.opening import open_dataset


class _Prepared(NamedTuple):
    change: GalleryChange
    words: str
    """What to tell the user once it is done."""
    placed: Sequence[Entry] = ()
    """New photos whose eyes someone has placed."""


def _reread(source: Source, folder: Path) -> Dataset:
    """The data as they are now. Each folder is a person, whatever its name may suggest."""
    if next(walk(folder), None) is None:
        return gallery.empty_gallery(replace(source, probes=None))
    if not (source.probes and source.probes.is_dir()):  # A pattern would apply to the test images too.
        source = replace(source, person_pattern=folder_pattern(0))
    gone = source.probes and not source.probes.exists()
    return open_dataset(replace(source, probes=None) if gone else source)


class GalleryEditor(QObject):
    """Changes are made one after another, off the window's thread, and each is followed by a new reading."""

    told = Signal(str)
    failed = Signal(str)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._store = session, session.store
        self._waiting: deque[tuple[Path, Callable[[], _Prepared], bool]] = deque()
        self._busy = False

    @property
    def folder(self) -> Path | None:
        """The folder of the gallery on show, if it can be changed."""
        state = self._store.state
        if state.workspace is None or state.mode is not Mode.WORK:
            return None
        return gallery.editable_folder(state.workspace.dataset)

    def add_files(self, name: str, files: Sequence[Path]) -> None:
        def prepare(folder: Path) -> _Prepared:
            change = gallery.adding(folder, name, files)
            return _Prepared(change, f"Added {plural(len(files), 'photo')} of {_person(change)}.")

        self._request(prepare)

    def add_picture(self, name: str, picture: Callable[[], Entry]) -> None:
        """Add the head in an image in memory. `picture` is called off the window's thread."""

        def prepare(folder: Path) -> _Prepared:
            head = gallery.portrait(picture())
            assert head.array
            change = gallery.adding(folder, name, [head.array])
            placed = [replace(head, path=change.moves[0][1], array=None)] if head.given else []
            return _Prepared(change, f"Added a photo of {_person(change)}.", placed)

        self._request(prepare)

    def rename(self, person: str, name: str) -> None:
        def prepare(folder: Path) -> _Prepared:
            change = gallery.renaming(folder, person, name)
            return _Prepared(change, f"Renamed {person} to {change.moves[0][1].name}.")

        self._request(prepare)

    def remove(self, person: str) -> None:
        words = f"Removed {person}, whose photos are now in the gallery's hidden folder {REMOVED}."
        self._request(lambda folder: _Prepared(gallery.removing(folder, person), words))

    def _request(self, prepare: Callable[[Path], _Prepared]) -> None:
        if folder := self.folder:
            self._waiting.append((folder, partial(prepare, folder), True))
            self._next()

    def _repeat(self, change: GalleryChange, words: str) -> None:
        self._waiting.append((change.gallery, lambda: _Prepared(change, words), False))
        self._next()

    def _next(self) -> None:
        if self._busy or not self._waiting:
            return
        session = self._session
        folder, prepare, is_new = self._waiting.popleft()
        if folder != self.folder:
            self.failed.emit(f"{folder} was not changed, because it is no longer open.")
            self._next()
            return
        self._busy = True
        dataset = self._store.workspace.dataset

        def record(change: GalleryChange, words: str) -> None:
            if is_new and folder == self.folder:
                first_clause = words.partition(",")[0].rstrip(".")
                undo = partial(self._repeat, change.reverse, f"Undone: {first_clause}.")
                self._store.record(OutsideStep(undo, partial(self._repeat, change, words)))

        def work() -> None:
            session.autosaver.flush()
            change, words, placed = prepare()
            raise_if_cancelled()
            with task(stop=lambda: False):  # Once files have moved, the window must follow them.
                session.jobs.post(partial(done, *carry_out(change, words, placed)))

        def carry_out(change: GalleryChange, words: str, placed: Sequence[Entry]) -> tuple[Dataset, str]:
            change.apply()
            session.jobs.post(partial(record, change, words))
            try:
                for old, new in change.moves:
                    move_eyes(old, new)
                save_eyes(dataset, [replace(entry, stamp=stamp(entry.path)) for entry in placed])
            except UserError as error:
                words += f" The eyes that were placed could not go along: {error}"
            return _reread(dataset.source, folder), words

        def done(fresh: Dataset, words: str) -> None:
            if folder == self.folder:
                self._store.replace_data(lambda step: step.rebased(fresh))
                if faceless := [e.name for e in fresh.entries if not (e.eyes or e.name in dataset.named)]:
                    words += f" No face was found in {some(faceless)}: place its eyes in the Eyes tab."
                self.told.emit(words)

        def ended() -> None:
            self._busy = False
            self._next()

        session.jobs.start("Changing the gallery", work, failed=self.failed.emit, ended=ended, essential=True)


def _person(change: GalleryChange) -> str:
    return readable(change.moves[0][1].parent.name)
