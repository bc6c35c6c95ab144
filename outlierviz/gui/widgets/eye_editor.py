"""A photo with its eyes: click them, drag them and nudge them."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFontMetrics,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)

from outlierviz.core.types import Eyes, Floats, Point
from outlierviz.data.dataset import Entry
from outlierviz.data.eyes.check import upright
from outlierviz.data.tables import LEAST_DISTANCE
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import CENTRE, SMALL, draw_outline, draw_text, haloed
from outlierviz.gui.widgets.photo import PhotoViewport, Tint, Wireframe, draw_cover, draw_eye
from outlierviz.imaging.geometry import CropTemplate, direction, ordered, to_photo, transform

_GRIP = 10  # Screen pixels within which the mouse takes an eye.
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_ZOOMS = {Qt.Key.Key_Plus: 1.5, Qt.Key.Key_Equal: 1.5, Qt.Key.Key_Minus: 1 / 1.5}
_OFFER = "Use this face"


class PhotoView(PhotoViewport):
    """Eyes land on whole pixels, or with Shift on tenths."""

    moved = Signal(object)
    """New `Eyes`, during a gesture that `finished` ends."""
    finished = Signal()
    clicked_both = Signal()
    """After `finished`, if the gesture was two clicks."""
    painted = Signal(str, object)
    """`press`, `move` or `release`, and where. Only while `painting`."""
    pointed = Signal(object)
    """The point under the mouse, or None."""
    chose = Signal(object)
    """The `Eyes` of one of `others`."""

    def __init__(self) -> None:
        super().__init__()
        self.template: CropTemplate | None = None
        self.painting = False
        self.outlines: tuple[tuple[Point, ...], ...] = ()
        """Shapes with handles."""
        self.spot: Point | None = None
        self.overlay: Wireframe | Tint | None = None
        self.cover: tuple[Floats, ...] = ()
        """The outlines of a cover that was found on the face."""
        self.framed = True
        """Whether to outline the crop that the two eyes give."""
        self.badge = ""
        """A few words in the corner, such as the head's turn."""
        self.active = 0
        """The eye that the arrow keys move."""
        self.first_click: Point | None = None
        self.others: tuple[Eyes, ...] = ()
        """Other faces, which are outlined and can be chosen."""
        self._nudging = False
        self._held: Point | None = None  # While one eye is dragged, the other.
        self._across: Point = (1, 0)  # The direction from the first eye to the second when the drag began.
        self._grab = QPointF()
        self._pressed: QPointF | None = None
        self._panned = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_entry(self, entry: Entry | None, template: CropTemplate) -> None:
        """The eyes to draw. Another file's entry empties the view until `show_photo`."""
        if entry is self.entry and template == self.template:
            return
        old = self.entry
        fresh = (entry and entry.path) != (old and old.path)
        # The eyes have moved, but not by a gesture here: by an undo, for example.
        jumped = entry and old and entry.eyes != old.eyes and not (self.dragging or self._nudging)
        self.entry, self.template = entry, template
        if fresh:
            self.photo, self.first_click, self._held, self._pressed = None, None, None, None
            self.detail, self.others, self.overlay, self.badge = None, (), None, ""
            self.cover = ()
        out_of_view = False
        if jumped and entry and entry.eyes:
            out_of_view = not any(QRectF(self.rect()).contains(self.position_of(eye)) for eye in entry.eyes)
        if fresh or out_of_view:
            self.fit(face=True)
        self.update()

    def show_others(self, others: tuple[Eyes, ...]) -> None:
        """Outline other faces, and bring them into view unless the user is at work."""
        first = bool(others) and not self.others
        self.others = others
        if first and self._subject is not None and not (self.first_click or self._pressed):
            self.fit(face=True)
        self.update()

    def fit(self, *, face: bool = False) -> None:
        """Show the whole photo; or the faces and their surroundings, if those are much smaller."""
        faces = (self.entry.eyes if self.entry else None, *self.others) if face else ()
        self.keep_in_view([corner for eyes in faces for corner in self._corners(eyes)])

    def follow_face(self) -> None:
        """Keep a moving face in view, unless the user has zoomed or panned."""
        if self._subject is not None and self.entry and self.entry.eyes:
            self.fit(face=True)

    @property
    def dragging(self) -> bool:
        return self._held is not None

    def _corners(self, eyes: Eyes | None) -> list[Point]:
        if not (eyes and self.template):
            return []
        return [(x, y) for x, y in transform(to_photo(self.template, eyes), self.template.corners).tolist()]

    def offers(self) -> dict[Eyes, QRectF]:
        """The label under each other face, on which a click chooses it."""
        width = QFontMetrics(theme.font(SMALL)).horizontalAdvance(_OFFER) + 12
        labels = {}
        for eyes in self.others:
            corners = np.array(self._corners(eyes))
            lowest = self.position_of(tuple(corners[corners[:, 1].argsort()[2:]].mean(axis=0)))
            top = min(lowest.y() + 3, self.height() - theme.em() - 4)
            labels[eyes] = QRectF(lowest.x() - width / 2, top, width, theme.em() + 2)
        return labels

    def _offer_at(self, position: QPointF) -> Eyes | None:
        return next((eyes for eyes, box in reversed(self.offers().items()) if box.contains(position)), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._draw_photo(painter)
            if self.photo is None or self.entry is None:
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_overlay(painter)
            for points in self.cover:
                draw_cover(painter, [self.position_of((x, y)) for x, y in points.tolist()])
            if self.framed and (corners := self._corners(self.entry.eyes)):
                draw_outline(painter, list(map(self.position_of, corners)))
            self._draw_others(painter)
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
            if self.spot:
                radius = 4 * theme.stroke()
                for pen in haloed():
                    painter.setPen(pen)
                    painter.drawEllipse(self.position_of(self.spot), radius, radius)
            if self.first_click or not self.entry.eyes:
                painter.setFont(theme.font(SMALL))
                band = QRectF(0, self.height() - theme.em() - 4, self.width(), theme.em() + 4)
                painter.fillRect(band, QColor(0, 0, 0, 170))
                painter.setPen("#ffffff")
                draw_text(
                    painter, band, "Now the other eye (Esc cancels)" if self.first_click else "Click an eye"
                )

    def _draw_overlay(self, painter: QPainter) -> None:
        if self.overlay:
            painter.save()
            painter.translate(self.position_of((0, 0)))
            painter.scale(self.scale, self.scale)
            self.overlay.draw(painter)
            painter.restore()
        if self.badge:
            painter.setFont(theme.font(SMALL))
            box = QRectF(
                0,
                0,
                min(painter.fontMetrics().horizontalAdvance(self.badge) + 10, self.width()),
                theme.em() + 2,
            )
            painter.fillRect(box, QColor(0, 0, 0, 170))
            painter.setPen("#ffffff")
            draw_text(painter, box, self.badge)

    def _draw_others(self, painter: QPainter) -> None:
        painter.setFont(theme.font(SMALL))
        for eyes, box in self.offers().items():
            under, over = haloed(width=1)
            over.setDashPattern([4, 4])
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for pen in (under, over):
                painter.setPen(pen)
                painter.drawPolygon(list(map(self.position_of, self._corners(eyes))))
            painter.setPen("#ffffff")
            painter.setBrush(QColor(0, 0, 0, 200))
            painter.drawRoundedRect(box, 4, 4)
            painter.drawText(box, CENTRE, _OFFER)

    def _draw_eye(self, painter: QPainter, eye: Point, *, guessed: bool, active: bool) -> None:
        radius = (8 if active else 6.5) * theme.stroke()
        draw_eye(painter, self.position_of(eye), radius, guessed=guessed, bold=active)

    def pixel_at(self, point: Point) -> Point | None:
        """The pixel that a click at this point would give; None beside the photo."""
        pixel = self._snapped(point, Qt.KeyboardModifier.NoModifier)
        return pixel if math.dist(pixel, point) <= 1 else None

    def _snapped(self, point: Point, modifiers: Qt.KeyboardModifier) -> Point:
        height, width = self.entry.size if self.entry else (1, 1)
        digits = 1 if modifiers & Qt.KeyboardModifier.ShiftModifier else 0
        x, y = (
            float(round(min(max(value, 0), side - 1), digits))
            for value, side in zip(point, (width, height), strict=True)
        )
        return x, y

    def _eye_at(self, position: QPointF) -> int | None:
        if self.first_click or self.painting or not (self.entry and self.entry.eyes):
            return None
        distances = [QLineF(self.position_of(eye), position).length() for eye in self.entry.eyes]
        nearest = min(distances)
        return distances.index(nearest) if nearest <= _GRIP * theme.stroke() else None

    def _upright(self, eye: Point, other: Point) -> Point:
        """The direction from first to second eye for two clicks, which the face under them decides."""
        if not (self.entry and self.photo) or math.dist(eye, other) < LEAST_DISTANCE:
            return 1, 0
        return direction(upright(self.entry, (eye, other), self.photo))

    def _move(self, eye: Point, other: Point, across: Point) -> bool:
        """Emit the two in the order of this direction, unless they are too close to align by."""
        if math.dist(eye, other) < LEAST_DISTANCE:
            return False
        eyes = ordered((eye, other), across)
        self.active = eyes.index(eye)
        if self.entry and (eyes != self.entry.eyes or self.first_click):
            self.moved.emit(eyes)
        return True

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
            self._across = direction(self.entry.eyes)
            self._grab = self.position_of(self.entry.eyes[number]) - position
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Two quick clicks on one spot place no eyes, and are passed on to enlarge the photo."""
        near = self.first_click and QLineF(self.position_of(self.first_click), event.position()).length()
        if self.painting or (near and near > max(_GRIP, self.scale)):
            self.mousePressEvent(event)
        else:
            self.first_click = None
            self.update()
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if self._pressed is None:
            over = self._eye_at(position) is not None
            shapes = Qt.CursorShape
            idle = shapes.PointingHandCursor if self._offer_at(position) else shapes.CrossCursor
            self.setCursor(shapes.SizeAllCursor if over else idle)
            if self.painting and event.buttons() & Qt.MouseButton.LeftButton:
                self.painted.emit("move", self.point_at(position))
            else:
                self.pointed.emit(self.point_at(position))
        elif self._panned or (position - self._pressed).manhattanLength() > (1 if self._held else 4):
            self._panned = True
            if self._held:
                eye = self._snapped(self.point_at(position + self._grab), event.modifiers())
                self._move(eye, self._held, self._across)
                self.pointed.emit(eye)
            else:
                self._pan(position - self._pressed)
                self._pressed = position

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            return
        point = self.point_at(event.position())
        if self.painting and event.button() == Qt.MouseButton.LeftButton:
            self.painted.emit("release", point)
        elif self._held and self._panned:
            self.finished.emit()
        elif self._pressed is not None and not self._panned:
            eye = self._snapped(point, event.modifiers())
            if not self.first_click and (other := self._offer_at(event.position())):
                self.chose.emit(other)
            elif self.pixel_at(point) is None:
                self.first_click = None
            elif self.first_click is None:
                self.first_click = eye
            elif self._move(eye, self.first_click, self._upright(eye, self.first_click)):
                self.first_click = None
                self.finished.emit()
                self.clicked_both.emit()
        self._held = self._pressed = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        eyes, key = self.entry.eyes if self.entry else None, Qt.Key(event.key())
        if key == Qt.Key.Key_Escape and self.first_click:
            self.first_click = None
        elif key in (Qt.Key.Key_1, Qt.Key.Key_2):
            self.active = int(key == Qt.Key.Key_2)
        elif key == Qt.Key.Key_U and eyes and self.photo and not self.dragging:
            self.moved.emit((eyes[1], eyes[0]))
            self.finished.emit()
        elif key == Qt.Key.Key_0:
            self.fit()
        elif key in _ZOOMS:
            self._magnify(_ZOOMS[key], QPointF(*eyes[self.active]) if eyes else self._centre)
        elif key in _ARROWS and eyes and self.photo and not self.dragging:
            step = 0.1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            x, y = self._inside(QPointF(*eyes[self.active]) + QPointF(*_ARROWS[key]) * step)
            self.first_click = None
            self._nudging = True
            self._move((round(x, 2), round(y, 2)), eyes[1 - self.active], direction(eyes))
        else:
            event.ignore()
            return
        self.pointed.emit(None)
        self.update()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        """A key that is held down makes one gesture."""
        if self._nudging and not event.isAutoRepeat():
            self._let_go()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._let_go()

    def hideEvent(self, event: QHideEvent) -> None:
        self.first_click = None
        self._let_go()

    def _let_go(self) -> None:
        """End a gesture whose release may never come."""
        moving = self._nudging or self.dragging
        self._nudging, self._held, self._pressed = False, None, None
        if moving:
            self.finished.emit()
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)
