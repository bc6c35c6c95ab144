"""A face or a heat map, with its red overlay and arrows."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from outlierviz.core.types import Point
from outlierviz.figures import style
from outlierviz.gui.model.pixel_selection import Selection
from outlierviz.gui.panels.array_colouring import picture_pixels
from outlierviz.gui.panels.base import ColourKey, PanelView, pixel_at
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import draw_chip, draw_image, draw_outline, haloed, qimage
from outlierviz.methods.panels import Picture


def _arrow(tail: complex, step: complex, longest_barb: float) -> list[QLineF]:
    """The shaft and the two barbs of an arrow; for a step of nothing, a dot. Points are x + yi."""
    head = tail + step
    if step:
        back = -step / abs(step) * min(abs(step) / 2, longest_barb)
        ends = [tail, head + back * (1 + 0.6j), head + back * (1 - 0.6j)]
    else:
        ends = [tail + 0.1]
    return [QLineF(head.real, head.imag, end.real, end.imag) for end in ends]


class PictureView(PanelView):
    painted = Signal(str, object)
    """`press`, `move` or `release`, and where, in fractions of the crop. Only while `painting`."""

    panel: Picture

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.image = QImage()
        self.painting = False
        self._lasso: list[Point] = []
        self._arrows: list[QLineF] = []
        self.setCursor(Qt.CursorShape.CrossCursor)

    @property
    def aspect(self) -> float:
        height, width = self.panel.size
        return float(width / height)

    @property
    def key(self) -> ColourKey | None:
        if not self.panel.quantity:
            return None
        low, high = self.panel.ends or (f"{limit:.3g}" for limit in self.panel.limits)
        colours = style.colour_map(self.panel.colours) if self.panel.backdrop is None else style.tint_key()
        return ColourKey(colours, low, high, self.panel.quantity)

    def redraw(self) -> None:
        selection = self.marks.selection
        drawn = self.panel.size if self.panel.backdrop is None else self.panel.backdrop.shape
        selected = selection.at(drawn) if selection else None
        self.image = qimage(picture_pixels(self.panel, self.marks.opacity, selected))
        self._arrows = []
        if self.panel.arrows is not None:
            for x, y, dx, dy in self.panel.arrows.tolist():
                self._arrows += _arrow(complex(x + 0.5, y + 0.5), complex(dx, dy), self.image.width() / 45)

    def position_of(self, spot: Point) -> QPointF:
        return self._positions([spot])[0]

    def _positions(self, spots: Iterable[Point]) -> list[QPointF]:
        content = self.content
        left, top, width, height = content.left(), content.top(), content.width(), content.height()
        return [QPointF(left + x * width, top + y * height) for x, y in spots]

    def spot_at(self, position: QPointF) -> Point:
        content = self.content
        x = (position.x() + 0.5 - content.left()) / content.width()
        y = (position.y() + 0.5 - content.top()) / content.height()
        return x, y

    def draw(self, painter: QPainter, content: QRectF) -> None:
        draw_image(painter, content, self.image)
        painter.setClipRect(content)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for outline in self.marks.outlines:
            draw_outline(painter, self._positions(outline), handles=True)
        if self._lasso:
            draw_outline(painter, self._positions(self._lasso))
        for letter, x, y in self.panel.letters:
            side = theme.em()
            room = content.adjusted(0, 0, -side, -side)
            corner = self.position_of((x, y)) - QPointF(side, side) / 2
            left = min(max(corner.x(), room.left()), room.right())
            top = min(max(corner.y(), room.top()), room.bottom())
            draw_chip(painter, QRectF(left, top, side, side), letter, outlined=True)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        height, width = self.panel.size
        zoom = content.width() / width
        painter.translate(content.topLeft())
        painter.scale(zoom, content.height() / height)
        for pen in haloed(width=1) if self._arrows else ():
            pen.setWidthF(min(pen.widthF(), theme.screen_pixels(2.2)))
            painter.setPen(pen)
            painter.drawLines(self._arrows)
        if self.marks.spot:
            row, column = pixel_at(self.marks.spot, self.panel.size)
            radius = max(5 * theme.stroke() / zoom, 1)
            for pen in haloed():
                painter.setPen(pen)
                painter.drawEllipse(QPointF(column + 0.5, row + 0.5), radius, radius)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.content.contains(event.position()):
            if self.painting:
                self.painted.emit("press", self.spot_at(event.position()))
            else:
                self._lasso = [self.spot_at(event.position())]

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Two quick dabs of the brush are painting, and do not enlarge the panel."""
        if self.painting:
            self.mousePressEvent(event)
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x, y = spot = self.spot_at(event.position())
        if self._lasso:
            self._lasso.append(spot)
            height, width = self.panel.size
            if len(self._lasso) > 2:
                across, down = (np.arange(width) + 0.5) / width, (np.arange(height)[:, None] + 0.5) / height
                self.selected.emit(Selection.within(self._lasso, across, down))
        elif self.painting and event.buttons() & Qt.MouseButton.LeftButton:
            self.painted.emit("move", spot)
        else:
            self.pointed.emit(spot if 0 <= x < 1 and 0 <= y < 1 else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._lasso and np.ptp(self._lasso, axis=0).max() * self.content.width() < 4:
            self.selected.emit(None)
        elif self.painting and event.button() == Qt.MouseButton.LeftButton:
            self.painted.emit("release", self.spot_at(event.position()))
        self._lasso = []
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)
