"""Decodes the photo on show and its neighbours off the window's thread and into its image cache."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from outlierviz.core.errors import UserError
from outlierviz.core.types import Floats
from outlierviz.data.dataset import NOMINAL, Dataset, Entry
from outlierviz.data.eyes.detect import faces_in
from outlierviz.data.faces import photo, sample
from outlierviz.data.loading import load
from outlierviz.gui.model.pipeline import photo_of
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.workers import Problem
from outlierviz.gui.widgets.photo import IMAGES, DisplayImage
from outlierviz.imaging.eyes import DetectedFace
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import Photo
from outlierviz.matching.workspace import Workspace

MOST_DETAIL = 2**26
"""Pixels. A larger photo is halved for the magnifier."""
_MOST_AHEAD = 2**24  # The detail of a larger photo waits until it is on show.

_Step = Callable[[Entry, Workspace], Any]


def _detail(entry: Entry, workspace: Workspace) -> DisplayImage:
    reduction = 1 if entry.size[0] * entry.size[1] <= MOST_DETAIL else 2
    return DisplayImage.of(photo(entry, reduction, workspace.template, display=True))


def _faces(entry: Entry, workspace: Workspace) -> list[DetectedFace]:
    return [] if entry.source == NOMINAL else faces_in(entry)


def _warm(entry: Entry, workspace: Workspace) -> None:
    """Leave in the cache what the entry's crop is cut from."""
    with suppress(UserError):
        sample(entry, workspace.template, (), 0)


class PhotoLoader(QObject):
    loaded = Signal()
    cropped = Signal(object, object)
    """An entry and its crop, which is None if it has none."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._wanted: dict[Hashable, Callable[[], Any]] = {}
        self._running: set[Hashable] = set()

    def photo(self, entry: Entry) -> Photo | None:
        return held if isinstance(held := _result(photo_of, entry), Photo) else None

    def detail(self, entry: Entry) -> DisplayImage | None:
        return held if isinstance(held := _result(_detail, entry), DisplayImage) else None

    def faces(self, entry: Entry) -> list[DetectedFace] | None:
        return held if isinstance(held := _result(_faces, entry), list) else None

    def problem(self, entry: Entry) -> str:
        return held.message if isinstance(held := _result(photo_of, entry), Problem) else ""

    def want(self, entry: Entry, following: Entry, previous: Entry) -> None:
        steps: list[tuple[_Step, Entry]] = [(step, entry) for step in (photo_of, _detail, _faces)]
        steps += [(step, following) for step in (photo_of, _warm, _faces)]
        steps += [(_detail, following)] * (following.size[0] * following.size[1] <= _MOST_AHEAD)
        steps += [(photo_of, previous)]
        workspace = self._session.store.workspace
        self._wanted = {_key(step, each): partial(step, each, workspace) for step, each in steps}
        IMAGES.hold(self, self._wanted)
        self._proceed()

    def rest(self) -> None:
        self._wanted = {}
        IMAGES.hold(self, ())

    def crop(self, entry: Entry, template: CropTemplate) -> None:
        """Ask for the very crop that would be scored, on the worker, so that a drag gets the newest."""
        worker = self._session.worker

        def steps() -> Iterator[Any]:
            crop: Floats | None = None
            try:
                crop = sample(entry, template, (), 0).crop
            except Exception as error:
                Problem.of(error)  # Which logs it, unless it is the user's own mistake.
            worker.post(partial(self.cropped.emit, entry, crop))
            yield from ()  # What the worker yields is taken for a scene.

        worker.submit(steps)

    def _proceed(self) -> None:
        """One step at a time; but the photo on show does not wait for one that is under way."""
        for place, (key, work) in enumerate(self._wanted.items()):
            if key not in IMAGES.kept and key not in self._running and len(self._running) < 1 + (place == 0):
                self._running.add(key)
                take = partial(self._take, key)
                self._session.jobs.start(
                    "Loading a photo", work, take, failed=partial(self._fail, key), quiet=True
                )

    def _fail(self, key: Hashable, message: str) -> None:
        self._take(key, Problem(message))

    def _take(self, key: Hashable, result: Any) -> None:
        self._running.remove(key)
        if key in self._wanted:
            IMAGES.put(key, result, _weight(result))
            self.loaded.emit()
        self._proceed()


def take_eyes_on_file(session: Session, entry: Entry) -> None:
    """Once an entry's placed eyes are withdrawn, show any that they hid, such as a manifest's."""
    source = session.store.workspace.dataset.source

    def work() -> Dataset:
        session.autosaver.flush()
        return load(source)

    def done(fresh: Dataset) -> None:
        workspace, hidden = session.store.workspace, fresh.named.get(entry.name)
        if hidden and hidden.given and workspace.dataset.named.get(entry.name) is entry:
            session.store.amend(workspace.with_entries(hidden))

    session.jobs.start("Reading eyes", work, done, quiet=True)


def _key(step: _Step, entry: Entry) -> Hashable:
    return step, entry.pixels.key, entry.source == NOMINAL and step is _faces


def _result(step: _Step, entry: Entry) -> object:
    """What a step gave for the entry; or the `Problem` with it; or None if it has not run yet."""
    return cached.image if (cached := IMAGES.get(_key(step, entry))) else None


def _weight(result: object) -> int:
    if isinstance(result, DisplayImage):
        return result.image.sizeInBytes()
    return result.pixels.nbytes if isinstance(result, Photo) else 0
