"""A photo with its eyes: click them, drag them, nudge them; zoom and pan."""

import math

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from outlierviz.core.types import Eyes, Point
from outlierviz.data.dataset import Entry
from outlierviz.gui import theme
from outlierviz.gui.panels.base import CENTRE, SMALL, draw_outline, draw_text, haloed
from outlierviz.gui.panels.pixels import draw_image, levels, qimage
from outlierviz.imaging.geometry import Frame, to_photo, transform
from outlierviz.imaging.sample import Photo

_GRIP = 10
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_GUESSED, _PLACED = "#ffdd40", "#5ee6ff"


class PhotoView(QWidget):
    """Positions are in the upright source image. Eyes land on whole pixels, or with Shift on tenths."""

    moved = Signal(object)
    """New `Eyes`, during a gesture that `finished` ends."""
    finished = Signal()
    clicked_both = Signal()
    """After `finished`, if the gesture was two clicks."""
    painted = Signal(str, object)
    """`press`, `move` or `release`, and where. Only while `painting`."""
    pointed = Signal(object)
    """The point under the mouse, or None."""

    def __init__(self) -> None:
        super().__init__()
        self.entry: Entry | None = None
        self.photo: Photo | None = None
        self.frame: Frame | None = None
        self.empty = ""
        """What to say when there is no photo."""
        self.painting = False
        self.outlines: tuple[tuple[Point, ...], ...] = ()
        """Shapes with handles."""
        self.spot: Point | None = None
        self.active = 0
        """The eye that the arrow keys move."""
        self.first_click: Point | None = None
        self._images: dict[int, QImage] = {}
        self._zoom, self._centre = 1.0, QPointF()  # Relative to the whole photo in view.
        self._held: Point | None = None  # While one eye is dragged, the other.
        self._grab = QPointF()
        self._pressed: QPointF | None = None
        self._panned = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 130)

    def show_entry(self, entry: Entry | None, frame: Frame) -> None:
        """The eyes to draw. Another file's entry empties the view until `show_photo`."""
        fresh = (entry and entry.path) != (self.entry and self.entry.path)
        self.entry, self.frame = entry, frame
        if fresh:
            self.photo, self.first_click, self._held, self._pressed = None, None, None, None
            self.fit(face=True)
        self.update()

    def show_photo(self, photo: Photo | None) -> None:
        if photo is not self.photo:
            self.photo, self._images = photo, {}
            self.update()

    def fit(self, *, face: bool = False) -> None:
        """Show the whole photo; or the face and its surroundings, if those are much smaller."""
        height, width = self.entry.size if self.entry else (1, 1)
        self._zoom, self._centre = 1.0, QPointF((width - 1) / 2, (height - 1) / 2)
        if face and (corners := self._corners()):
            needed = 1.5 * max(np.ptp(corners, axis=0) / (self.width(), self.height())) * self.scale
            if needed < 0.8:
                self._zoom, self._centre = 1 / needed, QPointF(*np.mean(corners, axis=0))
        self.update()

    @property
    def dragging(self) -> bool:
        return self._held is not None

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

    def _corners(self) -> list[Point]:
        if not (self.entry and self.entry.eyes and self.frame):
            return []
        return [
            (x, y) for x, y in transform(to_photo(self.frame, self.entry.eyes), self.frame.corners).tolist()
        ]

    def _image(self, photo: Photo) -> QImage:
        """The photo, halved until the screen shows most of its pixels, so that it does not shimmer."""
        halvings = max(0, int(-math.log2(self.scale * photo.reduction * self.devicePixelRatioF())))
        if halvings not in self._images:
            size = [max(1, side >> halvings) for side in photo.pixels.shape[::-1]]
            self._images[halvings] = qimage(
                levels(cv2.resize(photo.pixels, size, interpolation=cv2.INTER_AREA))
            )
        return self._images[halvings]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor("#14161a"))
            if (photo := self.photo) is None or self.entry is None:
                painter.setPen(theme.DARK.muted)
                painter.drawText(
                    self.rect().adjusted(10, 0, -10, 0), CENTRE | Qt.TextFlag.TextWordWrap, self.empty
                )
                return
            (left, top), step = photo.origin, photo.reduction
            corner = self.position_of((left - step / 2, top - step / 2))
            height, width = (side * step * self.scale for side in photo.pixels.shape)
            draw_image(painter, QRectF(corner.x(), corner.y(), width, height), self._image(photo))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if corners := self._corners():
                draw_outline(painter, list(map(self.position_of, corners)))
            for outline in self.outlines:
                draw_outline(painter, list(map(self.position_of, outline)), handles=True)
            guessed = self.entry.source in ("found", "nominal")
            for number, eye in enumerate(self.entry.eyes or ()):
                painter.setOpacity(0.35 if self.first_click or self.painting else 1)
                self._draw_eye(
                    painter, eye, guessed=guessed, active=self.hasFocus() and number == self.active
                )
            painter.setOpacity(1)
            if self.first_click:
                self._draw_eye(painter, self.first_click, guessed=False, active=True)
            for pen in haloed() if self.spot else ():
                painter.setPen(pen)
                painter.drawEllipse(self.position_of(self.spot or (0, 0)), 4, 4)
            if self.first_click or not self.entry.eyes:
                painter.setFont(theme.font(SMALL))
                band = QRectF(0, self.height() - theme.em() - 4, self.width(), theme.em() + 4)
                painter.fillRect(band, QColor(0, 0, 0, 170))
                painter.setPen("#ffffff")
                draw_text(
                    painter, band, "Now the other eye (Esc cancels)" if self.first_click else "Click an eye"
                )

    def _draw_eye(self, painter: QPainter, eye: Point, *, guessed: bool, active: bool) -> None:
        """A ring for an eye that someone gave; a diamond for a guess."""
        centre, radius = self.position_of(eye), 8 if active else 6.5
        arms = [QPointF(1, 0), QPointF(0, 1), QPointF(-1, 0), QPointF(0, -1)]
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in haloed(_GUESSED if guessed else _PLACED, 2 if active else 1.2):
            painter.setPen(pen)
            if guessed:
                painter.drawPolygon([centre + arm * (radius + 1.5) for arm in arms])
            else:
                painter.drawEllipse(centre, radius, radius)
            painter.drawLines([QLineF(centre + arm * 3, centre + arm * (radius + 3)) for arm in arms])

    def _snapped(self, point: Point, modifiers: Qt.KeyboardModifier) -> Point:
        height, width = self.entry.size if self.entry else (1, 1)
        digits = 1 if modifiers & Qt.KeyboardModifier.ShiftModifier else 0
        x, y = (
            float(round(min(max(value, 0), side - 1), digits))
            for value, side in zip(point, (width, height), strict=True)
        )
        return x, y

    def _eye_at(self, position: QPointF) -> int | None:
        eyes = self.entry.eyes if self.entry and not self.first_click and not self.painting else None
        near = [
            (QLineF(self.position_of(eye), position).length(), number)
            for number, eye in enumerate(eyes or ())
        ]
        return min(near)[1] if near and min(near)[0] <= _GRIP else None

    def _move(self, eye: Point, other: Point) -> bool:
        """Emit the two, unless they are too close to align by."""
        eyes: Eyes = (eye, other) if eye < other else (other, eye)
        if apart := math.dist(eye, other) >= 2:
            self.active = eyes.index(eye)
            if self.entry and (eyes != self.entry.eyes or self.first_click):
                self.moved.emit(eyes)
        return apart

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.photo is None or self.entry is None or event.button() == Qt.MouseButton.RightButton:
            return
        position, left = event.position(), event.button() == Qt.MouseButton.LeftButton
        self._pressed, self._panned = position, not left
        if left and self.painting:
            self._pressed = None
            self.painted.emit("press", self.point_at(position))
        elif left and self.entry.eyes and (number := self._eye_at(position)) is not None:
            self.active, self._held = number, self.entry.eyes[1 - number]
            self._grab = self.position_of(self.entry.eyes[number]) - position
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if self._pressed is None:
            over = self._eye_at(position) is not None
            self.setCursor(Qt.CursorShape.SizeAllCursor if over else Qt.CursorShape.CrossCursor)
            if self.painting and event.buttons() & Qt.MouseButton.LeftButton:
                self.painted.emit("move", self.point_at(position))
            else:
                self.pointed.emit(self.point_at(position))
        elif self._panned or (position - self._pressed).manhattanLength() > (1 if self._held else 4):
            self._panned = True
            if self._held:
                eye = self._snapped(self.point_at(position + self._grab), event.modifiers())
                self._move(eye, self._held)
                self.pointed.emit(eye)
            else:
                self._look(self._zoom, self._centre - (position - self._pressed) / self.scale)
                self._pressed = position

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        point = self.point_at(event.position())
        if self.painting and event.button() == Qt.MouseButton.LeftButton:
            self.painted.emit("release", point)
        elif self._held and self._panned:
            self.finished.emit()
        elif self._pressed is not None and not self._panned:
            eye = self._snapped(point, event.modifiers())
            if math.dist(eye, point) > 1:  # Beside the photo.
                self.first_click = None
            elif self.first_click is None:
                self.first_click = eye
            elif self._move(eye, self.first_click):
                self.first_click = None
                self.finished.emit()
                self.clicked_both.emit()
        self._held = self._pressed = None
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.photo:
            zoom = min(
                max(self._zoom * 1.0015 ** event.angleDelta().y(), 1), max(1, 60 * self._zoom / self.scale)
            )
            point = QPointF(*self.point_at(event.position()))
            self._look(zoom, point + (self._centre - point) * (self._zoom / zoom))

    def _look(self, zoom: float, centre: QPointF) -> None:
        self._zoom, self._centre = zoom, QPointF(*self._inside(centre))
        self.update()

    def _inside(self, point: QPointF) -> Point:
        height, width = self.entry.size if self.entry else (1, 1)
        return min(max(point.x(), 0), width - 1), min(max(point.y(), 0), height - 1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        eyes, key = self.entry.eyes if self.entry else None, Qt.Key(event.key())
        if key == Qt.Key.Key_Escape and self.first_click:
            self.first_click = None
        elif key in (Qt.Key.Key_1, Qt.Key.Key_2):
            self.active = int(key == Qt.Key.Key_2)
        elif key == Qt.Key.Key_0:
            self.fit()
        elif key in _ARROWS and eyes:
            step = 0.1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            x, y = self._inside(QPointF(*eyes[self.active]) + QPointF(*_ARROWS[key]) * step)
            self.first_click = None
            self._move((round(x, 2), round(y, 2)), eyes[1 - self.active])
            self.finished.emit()
        else:
            event.ignore()
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)
