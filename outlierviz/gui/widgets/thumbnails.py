"""Small aligned colour crops for lists and sheets, loaded off the window's thread as they come into view."""

import math
import time
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from outlierviz.core.errors import UserError
from outlierviz.core.threads import CORES, task, thread_map
from outlierviz.data import faces
from outlierviz.data.dataset import Entry
from outlierviz.gui.model.workers import Jobs, LatestJob
from outlierviz.gui.widgets.drawing import levels, qimage
from outlierviz.gui.widgets.photo import IMAGES
from outlierviz.imaging.degrade.apply import Layer
from outlierviz.imaging.geometry import CropTemplate, shrink
from outlierviz.matching.settings import Settings

_ROUND = 0.06  # Seconds of loading between looks at what is in view.


class Portrait(NamedTuple):
    """An image as it is scored."""

    entry: Entry
    template: CropTemplate
    layers: tuple[Layer, ...] = ()
    seed: int = 0

    @classmethod
    def tested(cls, entry: Entry, template: CropTemplate, settings: Settings) -> "Portrait":
        return cls(entry, template, settings.layers, settings.seed)


class _Request(NamedTuple):
    portrait: Portrait
    height: int

    @property
    def key(self) -> Hashable:
        """Which picture it is of, whatever its eyes and its size."""
        entry, _, layers, seed = self.portrait
        return entry.pixels.key, entry.name, layers, seed


def _thumbnail(portrait: Portrait, height: int) -> QImage:
    entry, template = portrait.entry, replace(portrait.template, colour=True)
    try:
        if entry.eyes is None:
            reduction = 1
            while 2 * reduction * height <= max(entry.size):
                reduction *= 2
            pixels = faces.photo(entry, reduction, template).pixels
        elif portrait.layers:
            pixels = faces.sample(entry, template, portrait.layers, portrait.seed).crop
        else:
            pixels = faces.face(entry, template).crop
    except UserError:
        return QImage()
    rows, columns = pixels.shape[:2]
    factor = min(1, height / rows, height * template.size[1] / template.size[0] / columns)
    small = levels(shrink(pixels, (max(1, round(rows * factor)), max(1, round(columns * factor)))))
    is_grey = (small == small[..., :1]).all()  # Then a third of the memory will do.
    return qimage(small[..., 0] if is_grey else small)


def _load(requests: list[_Request]) -> list[tuple[_Request, QImage]]:
    deadline = time.monotonic() + _ROUND

    def make(request: _Request) -> QImage | None:
        return _thumbnail(*request) if request is requests[0] or time.monotonic() < deadline else None

    # Small pictures are mostly work for Python, so more threads would only take turns with the window.
    large = any(math.prod(each.portrait.entry.size) > faces.SMALL for each in requests)
    with task(jobs=CORES if large else 1):
        made = zip(requests, thread_map(make, requests), strict=True)
    return [(request, image) for request, image in made if image is not None]


class Thumbnails(QObject):
    """Call `get` while painting, and repaint the whole view on `arrived`.

    Requests are forgotten after each short round of loading, so what has been scrolled past is never loaded.
    """

    arrived = Signal()

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._view = object()  # Views differ in size, so each has its own thumbnail of a picture.
        self._job = LatestJob(jobs)
        self._wanted: dict[Hashable, _Request] = {}
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._start)

    @property
    def idle(self) -> bool:
        return not (self._job.running or self._wanted)

    def get(self, portrait: Portrait, height: int) -> QImage | None:
        """The crop, at most `height` device pixels high. Without eyes, the whole photo in the same box.

        None until it has arrived, and a null image if the file cannot be read. After its eyes or its size
        have changed, the earlier picture stands in.
        """
        request = _Request(portrait, max(1, height))
        cached = IMAGES.get(key := (self._view, request.key))
        if cached is None or cached.made_for != request:
            self._wanted[key] = request
            self._soon.start()
        return cached.image if cached else None

    def _start(self) -> None:
        if self._wanted and not self._job.running:
            work, self._wanted = partial(_load, list(self._wanted.values())), {}
            self._job.start("Loading thumbnails", work, self._take, quiet=True)

    def _take(self, made: list[tuple[_Request, QImage]]) -> None:
        for request, image in made:
            IMAGES.put((self._view, request.key), image, image.sizeInBytes(), request)
        self._wanted = {}
        self.arrived.emit()
