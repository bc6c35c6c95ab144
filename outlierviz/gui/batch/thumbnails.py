"""Small faces for tables: made in the background when first drawn, and few enough to be kept."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from outlierviz.core.errors import UserError
from outlierviz.core.threads import checkpoint
from outlierviz.data import samples
from outlierviz.data.dataset import Entry
from outlierviz.evaluation.settings import Settings
from outlierviz.gui.panels.pixels import levels, qimage
from outlierviz.gui.work import Job, Jobs
from outlierviz.imaging.degrade import Layer
from outlierviz.imaging.geometry import Frame, shrink

KEPT = 600
SIDE = 112
"""The longer side in pixels, which is enough for a dense screen."""

_WAITING, _AT_ONCE = 90, 9


@dataclass(frozen=True)
class Portrait:
    """An image as it was scored."""

    entry: Entry
    frame: Frame
    layers: tuple[Layer, ...] = ()
    seed: int = 0

    @classmethod
    def tested(cls, entry: Entry, frame: Frame, settings: Settings) -> "Portrait":
        return cls(entry, frame, settings.layers, settings.seed)

    def image(self) -> QImage:
        """The crop, or the whole picture if it shows no face; null if the file cannot be read."""
        checkpoint()
        try:
            if self.entry.eyes is None:
                reduction = 8 if max(self.entry.size) > 8 * SIDE else 1
                pixels = samples.photo(self.entry, reduction, self.frame).pixels
            elif self.layers:
                pixels = samples.sample(self.entry, self.frame, self.layers, self.seed).crop
            else:
                pixels = samples.face(self.entry, self.frame).crop
        except UserError:
            return QImage()
        height, width = (max(1, side * SIDE // max(SIDE, *pixels.shape)) for side in pixels.shape)
        return qimage(levels(shrink(pixels, (height, width))))


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self.kept: OrderedDict[Portrait, QImage] = OrderedDict()
        self._wanted: dict[Portrait, None] = {}
        self._job: Job | None = None

    def get(self, portrait: Portrait) -> QImage | None:
        """None until `fetch` has brought it."""
        if (image := self.kept.get(portrait)) is not None:
            self.kept.move_to_end(portrait)
        else:
            self._wanted.pop(portrait, None)
            self._wanted[portrait] = None
        return image

    def fetch(self) -> None:
        """Load what was asked for last. What has long been scrolled past is forgotten."""
        waiting = [each for each in list(self._wanted)[-_WAITING:] if each not in self.kept]
        self._wanted = dict.fromkeys(waiting)
        if self._job or not waiting:
            return
        taken = waiting[-_AT_ONCE:]

        def done(images: Sequence[QImage]) -> None:
            self.kept.update(zip(taken, images, strict=True))
            while len(self.kept) > KEPT:
                self.kept.popitem(last=False)
            self._job = None
            self.arrived.emit()
            self.fetch()

        self._job = self._jobs.start(
            "", lambda: [each.image() for each in taken], done, failed=lambda _: done([QImage()] * len(taken))
        )
