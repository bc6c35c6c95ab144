"""A photo that can be zoomed and panned."""

import math
import weakref
from collections.abc import Sequence
from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QPainter,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from outlierviz.core.types import Point
from outlierviz.data.dataset import Entry
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import CENTRE
from outlierviz.gui.widgets.image_cache import IMAGES
from outlierviz.gui.widgets.photo_qimage import GROUND, DisplayImage
from outlierviz.imaging.samples import Photo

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
