"""A photo on the screen: its cached image, the viewport that zooms and pans it, and what is drawn over it."""

import math
import weakref
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QPainter,
    QPainterPath,
    QPen,
    QPolygonF,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from outlierviz.core.types import Integers, Point
from outlierviz.data.dataset import Entry
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import CENTRE, draw_image, haloed, qimage
from outlierviz.imaging.alignment import Patch
from outlierviz.imaging.geometry import shrink
from outlierviz.imaging.mesh.fit import FaceMesh, mean_shape, triangle_areas
from outlierviz.imaging.samples import Photo

GROUND = "#14161a"
"""Behind photos, in either theme."""
GUESSED, PLACED = "#ffdd40", "#5ee6ff"
ARMS = QPointF(1, 0), QPointF(0, 1), QPointF(-1, 0), QPointF(0, -1)


@dataclass(frozen=True, eq=False)
class DisplayImage:
    image: QImage
    area: QRectF
    """What it covers of the source image, whose first pixel's centre is (0, 0)."""

    @classmethod
    def of(cls, photo: Photo, halvings: int = 0) -> "DisplayImage":
        """The image for a photo that was read for display. Any thread may call this."""
        (left, top), step, (height, width) = photo.origin, photo.reduction, photo.pixels.shape[:2]
        pixels = photo.pixels
        if halvings:
            size = max(1, height >> halvings), max(1, width >> halvings)
            pixels = shrink(pixels, size)
        return cls(
            qimage(np.asarray(pixels, np.uint8)),
            QRectF(left - step / 2, top - step / 2, width * step, height * step),
        )

    @property
    def reduction(self) -> float:
        return self.area.width() / self.image.width()

    def draw(self, painter: QPainter, view: QRectF, centre: QPointF, scale: float) -> None:
        """With the source point `centre` in the middle of `view`, at `scale` screen pixels to a pixel.

        Qt is given only the part in view: across a whole magnified photo its fixed-point steps drift.
        """
        corner = (self.area.topLeft() - centre) * scale + view.center()
        across, down = self.reduction, self.area.height() / self.image.height()
        to_screen = QTransform(across * scale, 0, 0, down * scale, corner.x(), corner.y())
        part = (
            to_screen.inverted()[0].mapRect(view).toAlignedRect().adjusted(-1, -1, 1, 1) & self.image.rect()
        )
        if not part.isEmpty():
            draw_image(painter, to_screen.mapRect(QRectF(part)), self.image.copy(part))


def draw_sign(painter: QPainter, centre: QPointF, radius: float, *, guessed: bool) -> None:
    """A ring for an eye that someone gave; a diamond for a guess."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if guessed:
        painter.drawPolygon([centre + arm * radius * 1.22 for arm in ARMS])
    else:
        painter.drawEllipse(centre, radius, radius)


def draw_eye(painter: QPainter, centre: QPointF, radius: float, *, guessed: bool, bold: bool = False) -> None:
    """The sign with cross-hairs, which leave the middle clear."""
    inner = max(0.45 * radius, radius - 9)
    for pen in haloed(GUESSED if guessed else PLACED, 2 if bold else 1.2):
        painter.setPen(pen)
        draw_sign(painter, centre, radius, guessed=guessed)
        painter.drawLines([QLineF(centre + arm * inner, centre + arm * radius * 1.45) for arm in ARMS])


BUDGET = 48 * 2**20
"""Bytes for the images that no view holds."""

_OVERHEAD = 1024
"""Bytes that each entry counts for beside its image, so that the number of tiny ones is bounded too."""


class CachedImage(NamedTuple):
    image: Any
    nbytes: int
    made_for: object
    """Says which version of its key's picture this is. An older one can stand in while a newer is made."""


class ImageCache:
    """Each key has one image. Past the budget, the one that was drawn longest ago goes first."""

    def __init__(self) -> None:
        self.kept: OrderedDict[Hashable, CachedImage] = OrderedDict()
        self.nbytes = 0
        self._held: WeakKeyDictionary[object, set[Hashable]] = WeakKeyDictionary()

    def get(self, key: Hashable) -> CachedImage | None:
        if found := self.kept.get(key):
            self.kept.move_to_end(key)
        return found

    def put(self, key: Hashable, image: Any, nbytes: int, made_for: object = None) -> None:
        self._drop(key)
        self.kept[key] = CachedImage(image, nbytes + _OVERHEAD, made_for)
        self.nbytes += nbytes + _OVERHEAD
        held = {each for keys in self._held.values() for each in keys if each in self.kept}
        allowed = BUDGET + sum(self.kept[each].nbytes for each in held)
        while self.nbytes > allowed:
            self._drop(next(each for each in self.kept if each not in held))

    def hold(self, view: object, keys: Iterable[Hashable]) -> None:
        """Keep these images whatever their size, until the view holds others. Then they go at once."""
        before, self._held[view] = self._held.get(view, set()), set(keys)
        for key in before.difference(*self._held.values()):
            self._drop(key)

    def clear(self) -> None:
        """Drop every image that no view holds."""
        for key in set(self.kept).difference(*self._held.values()):
            self._drop(key)

    def _drop(self, key: Hashable) -> None:
        if old := self.kept.pop(key, None):
            self.nbytes -= old.nbytes


IMAGES = ImageCache()


_LARGEST_PIXEL = 60
"""Screen pixels for one of the photo's at the closest zoom. It leaves room to place an eye to a tenth."""
_WHEEL = 1.0015
"""The zoom for an eighth of a degree. One notch of a wheel, 120 of those, enlarges by a fifth."""


class PhotoViewport(QWidget):
    """Points are in the upright source image, and positions are in the widget."""

    def __init__(self) -> None:
        super().__init__()
        self.entry: Entry | None = None
        self.photo: Photo | None = None
        self.detail: DisplayImage | None = None
        """The photo with more pixels, drawn when they can be seen."""
        self.empty = ""
        """What to say when there is no photo."""
        self._subject: Sequence[Point] | None = ()  # What is kept in view, until the user zooms or pans.
        self._zoom, self._centre = 1.0, QPointF()  # Relative to the whole photo in view.
        self._cache_key = object()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 130)

    def show_photo(self, photo: Photo | None) -> None:
        if photo is not self.photo:
            self.photo = photo
            self.update()

    def keep_in_view(self, points: Sequence[Point]) -> None:
        """Show these points and their surroundings, if those are much smaller than the photo; or else all."""
        self._subject = points
        self._frame_subject()

    def _frame_subject(self) -> None:
        height, width = self.entry.size if self.entry else (1, 1)
        self._zoom, self._centre = 1.0, QPointF((width - 1) / 2, (height - 1) / 2)
        if self._subject and not self.size().isEmpty():
            low, high = np.min(self._subject, axis=0), np.max(self._subject, axis=0)
            view = np.array([self.width(), self.height()])
            needed = 1.5 * max((high - low) / view) * self.scale
            if needed < 0.8:
                # As little as may be of what lies beside the photo.
                half = np.minimum(view * needed / self.scale, (width, height)) / 2
                middle = np.clip((low + high) / 2, half - 0.5, (width, height) - half - 0.5)
                self._zoom, self._centre = 1 / needed, QPointF(*middle)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._subject is not None:
            self._frame_subject()

    @property
    def scale(self) -> float:
        """Screen pixels to a pixel of the source image."""
        height, width = self.entry.size if self.entry else (1, 1)
        return self._zoom * min(self.width() / max(width, 1), self.height() / max(height, 1))

    def position_of(self, point: Point) -> QPointF:
        return (QPointF(*point) - self._centre) * self.scale + QRectF(self.rect()).center()

    def point_at(self, position: QPointF) -> Point:
        point = (position - QRectF(self.rect()).center()) / self.scale + self._centre
        return point.x(), point.y()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._magnify(_WHEEL ** event.angleDelta().y(), QPointF(*self.point_at(event.position())))

    def _magnify(self, factor: float, about: QPointF) -> None:
        if self.photo:
            most = max(1, _LARGEST_PIXEL * self._zoom / self.scale)
            zoom = min(max(self._zoom * factor, 1), most)
            self._look(zoom, about + (self._centre - about) * (self._zoom / zoom))

    def _look(self, zoom: float, centre: QPointF) -> None:
        self._zoom, self._centre, self._subject = zoom, QPointF(*self._inside(centre)), None
        self.update()

    def _inside(self, point: QPointF) -> Point:
        height, width = self.entry.size if self.entry else (1, 1)
        return min(max(point.x(), 0), width - 1), min(max(point.y(), 0), height - 1)

    def _pan(self, step: QPointF) -> None:
        self._look(self._zoom, self._centre - step / self.scale)

    def _display_image(self, photo: Photo) -> DisplayImage:
        """The photo, halved until the screen shows most of its pixels, so that it does not shimmer."""
        zoom = self.scale * photo.reduction * self.devicePixelRatioF()
        if self.detail and zoom > 0.7 * photo.reduction / self.detail.reduction:
            return self.detail
        halvings = max(0, int(-math.log2(zoom)))
        wanted, cached = (weakref.ref(photo), halvings), IMAGES.get(self._cache_key)
        if cached and cached.made_for == wanted:
            return cast(DisplayImage, cached.image)
        made = DisplayImage.of(photo, halvings)
        IMAGES.put(self._cache_key, made, made.image.sizeInBytes(), wanted)
        return made

    def _draw_photo(self, painter: QPainter) -> None:
        """Draw the photo, or else say why there is none."""
        painter.fillRect(self.rect(), QColor(GROUND))
        if self.photo and self.entry:
            self._display_image(self.photo).draw(painter, QRectF(self.rect()), self._centre, self.scale)
        else:
            painter.setPen(theme.DARK.muted)
            painter.drawText(
                self.rect().adjusted(10, 0, -10, 0), CENTRE | Qt.TextFlag.TextWordWrap, self.empty
            )


_WIRE = QColor(120, 235, 255)
COVER = "#d9a8ff"
"""Violet, which no outlier, candidate or eye has."""


@cache
def _edges() -> tuple[Integers, Integers]:
    """(e, 2): the two points of each edge; and (t, 3): the edges of each triangle."""
    sides = np.sort(mean_shape().triangles[:, [(0, 1), (1, 2), (2, 0)]], axis=2)
    edges, numbers = np.unique(sides.reshape(-1, 2), axis=0, return_inverse=True)
    return edges, numbers.reshape(-1, 3)


@dataclass(frozen=True, eq=False)
class Wireframe:
    path: QPainterPath
    unit: float
    """The face's eye distance."""

    @classmethod
    def of(cls, mesh: FaceMesh) -> "Wireframe":
        """The edges of the triangles that face the camera."""
        edges, numbers = _edges()
        shown = np.zeros(len(edges), bool)
        shown[numbers[triangle_areas(mesh.points) > 0]] = True
        x, y = mesh.points[edges[shown].ravel(), :2].T
        return cls(arrayToQPath(x, y, "pairs", finiteCheck=False), mesh.pose.scale)

    def draw(self, painter: QPainter) -> None:
        """The painter is in the photo's pixels. On a small face the lines are faint, lest they hide it."""
        colour = QColor(_WIRE)
        colour.setAlphaF(min(max(self.unit * painter.transform().m11() / 220, 0.25), 0.6))
        pen = QPen(colour, theme.screen_pixels(1))
        pen.setCosmetic(True)
        painter.strokePath(self.path, pen)


def draw_cover(painter: QPainter, outline: list[QPointF]) -> None:
    """A cover's outline, in the widget's pixels. Its dark edge shows on a light mask too."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(QColor(0, 0, 0, 150), 4), QPen(QColor(COVER), 2)):
        painter.setPen(pen)
        painter.drawPolygon(QPolygonF(outline))


@dataclass(frozen=True, eq=False)
class Tint:
    image: QImage
    placing: QTransform

    @classmethod
    def of(cls, patch: Patch) -> "Tint":
        """From RGBA bytes."""
        return cls(qimage(patch.values), QTransform(*patch.matrix.T.ravel().tolist()))

    def draw(self, painter: QPainter) -> None:
        """The painter is in the photo's pixels."""
        painter.setTransform(self.placing, combine=True)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(self.image.rect()).translated(-0.5, -0.5), self.image)
