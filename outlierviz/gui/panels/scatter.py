"""The scatter plot of pixel pairs, with the θ band. Points are binned, so their number hardly matters."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen, QPolygonF, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from outlierviz.core.types import Point
from outlierviz.figures import style
from outlierviz.gui.model.state import Selection
from outlierviz.gui.panels.base import ColourKey, PlotView
from outlierviz.gui.panels.picture import density_colours, scatter_pixels
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import SMALL, draw_outline, haloed, qimage
from outlierviz.methods.panels import Pairs, pixel_at

_STEADY = 0.13  # The axes ignore a change of less than this share, so that a drag does not shake them.
_MOST_TICKS = 6
_GRIP = 5  # Screen pixels within which the mouse takes the band's edge, or names a point.


class _Cloud(pg.GraphicsObject):  # type: ignore[misc]
    """The one item in the plot. It fills the box, and its view paints it."""

    def __init__(self, view: "PairsView") -> None:
        super().__init__()
        self._paint = view.draw_cloud

    def boundingRect(self) -> QRectF:
        return QRectF(-1e3, -1e3, 2e3, 2e3)

    def paint(self, painter: QPainter, *options: Any) -> None:
        self._paint(painter)


class PairsView(PlotView):
    adjusted = Signal(str, float)
    """A parameter and its value, as the band's edge is dragged."""
    released = Signal()

    panel: Pairs
    digits = "0.5"

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(pg.ViewBox(enableMouse=False, enableMenu=False, defaultPadding=0), parent)
        self.image = QImage()
        self.area = 0.0, 0.0, 1.0
        """The least x and y in view, and the extent of both."""
        self._limits, self._tick_step = (0.0, 1.0), 0.0
        self._zoomed, self._dragging = False, False
        self._lasso: list[Point] = []
        self._cloud = _Cloud(self)
        self.box.addItem(self._cloud, ignoreBounds=True)
        self.title_axes("gallery pixel", "test pixel")

    @property
    def aspect(self) -> float:
        return 1.0

    @property
    def key(self) -> ColourKey:
        return ColourKey(density_colours(theme.colours().dark), "few", "many", "pixels")

    def redraw(self) -> None:
        low, high = self.panel.limits
        change = max(abs(low - self._limits[0]), abs(high - self._limits[1]))
        if not self.image.isNull() and change <= _STEADY * (high - low):
            low, high = self._limits
        if self._limits != (low, high):
            self._zoomed = False
        self._limits = low, high
        self._look(self.area if self._zoomed else (low, low, high - low))

    def remark(self) -> None:
        self._cloud.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.panel is not None:
            self.redraw()

    def _look(self, area: tuple[float, float, float]) -> None:
        left, bottom, extent = area
        if area != self.area or self.image.isNull():
            self.box.setRange(xRange=(left, left + extent), yRange=(bottom, bottom + extent), padding=0)
        self.area = area
        self._space_ticks(extent)
        selection = self.marks.selection
        selected = selection.at(self.panel.gallery.shape) if selection else None
        width = self.content.width()
        side = max(32, round(width if width < 260 else width / 2))
        self.image = qimage(scatter_pixels(self.panel, area, side, selected, dark=theme.colours().dark))
        self._cloud.update()

    def _space_ticks(self, extent: float) -> None:
        """At round values, and far enough apart for their numbers. pyqtgraph crowds them on a small plot."""
        least = extent * max(1.7 * theme.em() / max(self.content.width(), 1), 1 / _MOST_TICKS)
        unit = 10 ** math.floor(math.log10(least))
        step = next(each * unit for each in (1, 2, 4, 5, 10) if each * unit >= least)
        if step != self._tick_step:
            self._tick_step = step
            for side in ("left", "bottom"):
                self.plot.getAxis(side).setTickSpacing(levels=[(step, 0)])

    def draw_cloud(self, painter: QPainter) -> None:
        """In the data's coordinates."""
        if self.panel is None:
            return
        left, bottom, extent = self.area
        low, high = min(left, bottom), max(left, bottom) + extent
        theta = self.panel.theta
        offsets = [] if theta is None or math.isinf(theta) else [theta * math.sqrt(2), -theta * math.sqrt(2)]
        edges = [QLineF(low, low + offset, high, high + offset) for offset in offsets]
        red, shade = QColor(style.OUTLIER), QColor(style.OUTLIER)
        shade.setAlpha(26)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(shade)
        for edge, far in zip(edges, (QPointF(0, high - low), QPointF(0, low - high)), strict=False):
            painter.drawPolygon(QPolygonF([edge.p1(), edge.p2(), edge.p2() + far, edge.p1() + far]))
        painter.drawImage(QRectF(left, bottom, extent, extent), self.image)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for lines, pen in (
            (
                [QLineF(low, low, high, high)],
                QPen(QColor(theme.colours().muted), theme.stroke(), Qt.PenStyle.DashLine),
            ),
            (edges, QPen(red, theme.stroke())),
        ):
            pen.setWidthF(theme.screen_pixels(pen.widthF()))
            pen.setCosmetic(True)
            painter.setPen(pen)
            for line in lines:
                painter.drawLine(line)
        if self._lasso:
            draw_outline(painter, [QPointF(*point) for point in self._lasso])
        if self.marks.spot:
            pixel = pixel_at(self.marks.spot, self.panel.gallery.shape)
            self._draw_triangle(painter, float(self.panel.gallery[pixel]), float(self.panel.test[pixel]))

    def _draw_triangle(self, painter: QPainter, x: float, y: float) -> None:
        """Ring a pair, and join it to the diagonal three ways: upright, level, and by the shortest, δ."""
        point, upright, level, foot = (
            painter.transform().map(QPointF(*each)) for each in ((x, y), (x, x), (y, y), [(x + y) / 2] * 2)
        )
        painter.resetTransform()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in haloed(width=2):
            painter.setPen(pen)
            painter.drawPolyline(QPolygonF([upright, point, level]))
        radius = 5 * theme.stroke()
        for pen in haloed("#ffdd40", 1.8):
            painter.setPen(pen)
            painter.drawLine(point, foot)
            painter.drawEllipse(point, radius, radius)
        line = theme.em(SMALL)
        if abs(point.y() - upright.y()) > 1.5 * line:
            box = QRectF(0, 0, line, line)
            box.moveCenter(foot + QPointF(line, line) * math.copysign(0.55, y - x))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor("#ffdd40"))
            painter.drawEllipse(box)
            painter.setPen(QColor("#000000"))
            painter.setFont(theme.font(SMALL, bold=True))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "δ")

    @property
    def _pixel(self) -> float:
        """One screen pixel, in the data's units."""
        return self.area[2] / max(self.content.width(), 1)

    def _value_at(self, position: QPointF) -> Point:
        point = self.box.mapSceneToView(self.plot.viewportTransform().inverted()[0].map(position))
        return point.x(), point.y()

    def _on_edge(self, x: float, y: float) -> bool:
        theta, handle = self.panel.theta, self.panel.handle
        near = theta is not None and abs(abs(y - x) / math.sqrt(2) - theta) < _GRIP * self._pixel
        return near and handle is not None and handle[1] > 0

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kinds = QEvent.Type
        if event.type() == kinds.Leave:
            self.pointed.emit(None)
        elif self.panel is not None and isinstance(event, QWheelEvent):
            self._zoom(*self._value_at(event.position()), 0.999 ** event.angleDelta().y())
            return True
        elif self.panel is not None and isinstance(event, QMouseEvent):
            x, y = self._value_at(event.position())
            if event.type() == kinds.MouseMove:
                self._move(x, y)
            elif event.button() != Qt.MouseButton.LeftButton:
                pass
            elif event.type() == kinds.MouseButtonPress:
                self._dragging = self._on_edge(x, y)
                self._lasso = [] if self._dragging else [(x, y)]
            elif event.type() == kinds.MouseButtonRelease:
                self._release()
            elif self._zoomed:
                self._zoom(x, y, math.inf)
            else:
                event.ignore()  # A double click, with which the window enlarges the panel.
            return True
        return False

    def _move(self, x: float, y: float) -> None:
        pairs = self.panel
        if self._dragging and pairs.handle:
            name, unit = pairs.handle
            self.adjusted.emit(name, abs(y - x) / math.sqrt(2) / unit)
        elif self._lasso:
            self._lasso.append((x, y))
            if len(self._lasso) > 2:
                self.selected.emit(Selection.within(self._lasso, pairs.gallery, pairs.test))
        else:
            shapes = Qt.CursorShape
            self.plot.viewport().setCursor(
                shapes.SizeFDiagCursor if self._on_edge(x, y) else shapes.CrossCursor
            )
            distances = (pairs.gallery - x) ** 2 + (pairs.test - y) ** 2
            height, width = distances.shape
            row, column = divmod(int(distances.argmin()), width)
            near = distances[row, column] < (_GRIP * self._pixel) ** 2
            self.pointed.emit(((column + 0.5) / width, (row + 0.5) / height) if near else None)

    def _release(self) -> None:
        if self._dragging:
            self.released.emit()
        elif self._lasso and np.ptp(self._lasso, axis=0).max() < 4 * self._pixel:
            self.selected.emit(None)
        self._dragging, self._lasso = False, []
        self._cloud.update()

    def _zoom(self, x: float, y: float, factor: float) -> None:
        """About a point, and never further out than the whole plot."""
        (left, bottom, extent), (low, high) = self.area, self._limits
        new = min(max(extent * factor, (high - low) / 50), high - low)
        self._zoomed = new < high - low
        left, bottom = (
            min(max(at - (at - start) * new / extent, low), high - new)
            for at, start in ((x, left), (y, bottom))
        )
        self._look((left, bottom, new))
