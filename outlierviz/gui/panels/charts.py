"""Lines and histograms."""

import math
from itertools import cycle
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QWidget

from outlierviz.core.types import Floats
from outlierviz.figures import style
from outlierviz.gui.panels.pyqtgraph_view import PlotView
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import SMALL, draw_text
from outlierviz.methods.panels import Curves, Series

_STYLES = Qt.PenStyle
_DASHES = _STYLES.SolidLine, _STYLES.DashLine, _STYLES.DotLine, _STYLES.DashDotLine, _STYLES.DashDotDotLine
_SYMBOLS = "o", "s", "t1", "d", "t", "star"
_CAP = QPointF(3, 0)  # Half of the line that ends an error bar.
_SAMPLE = 20  # The length of a line in the legend.


class _Marks(pg.GraphicsObject):  # type: ignore[misc]
    """The error bars and the labelled upright lines."""

    def __init__(self, view: "CurvesView") -> None:
        super().__init__()
        self._paint = view.draw_marks

    def boundingRect(self) -> QRectF:
        return QRectF(self.parentItem().rect())

    def paint(self, painter: QPainter, *options: Any) -> None:
        self._paint(painter)


class CurvesView(PlotView):
    picked = Signal(int, int)
    """The series and the point nearest to a click."""

    panel: Curves

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(pg.ViewBox(enableMouse=False, enableMenu=False), parent)
        self.items: list[Any] = []
        self._pens: list[QPen] = []
        self._drawn: tuple[Series, ...] = ()
        self._marks = _Marks(self)
        self._marks.setParentItem(self.box)
        self._marks.setZValue(10)
        self.plot.scene().sigMouseClicked.connect(self._pick)

    @property
    def caption_lines(self) -> int:
        if self.panel is None or not self.panel.caption:
            return 0
        needed = QFontMetrics(theme.font(SMALL)).horizontalAdvance(self.panel.caption)
        return 1 if needed < self.width() else 2

    @property
    def body(self) -> QRect:
        """Below the legend."""
        legend = self._legend()
        return super().body.adjusted(0, round(legend[-1][0].bottom()) + 2 - self._top if legend else 0, 0, 0)

    def _legend(self) -> list[tuple[QRectF, int]]:
        """A box for each series' entry, flowing over at most three lines under the title."""
        if self.panel is None or len(self.panel.series) < 2:
            return []
        metrics, boxes = QFontMetrics(theme.font(SMALL)), []
        x, line = 0.0, 0
        for number, series in enumerate(self.panel.series):
            width = min(_SAMPLE + metrics.horizontalAdvance(series.label) + 16, self.width())
            if x + width > self.width():
                x, line = 0, line + 1
            if series.label and line < 3:
                boxes.append(
                    (QRectF(x, self._top + line * metrics.height(), width, metrics.height()), number)
                )
                x += width
        return boxes

    def restyle(self) -> None:
        self._drawn = ()
        super().restyle()

    def remark(self) -> None:
        self.update()
        self._marks.update()

    def redraw(self) -> None:
        curves = self.panel
        self.title_axes(curves.x_label, curves.y_label)
        self.plot.setGeometry(self.body)
        if curves.series == self._drawn and curves.series:
            return
        self._drawn = curves.series
        while len(self.items) < len(curves.series):
            self.items.append(item := self.plot.plot())
            item.curve.setCacheMode(item.CacheMode.DeviceCoordinateCache)  # Marks move, and curves stay.
        while len(self.items) > len(curves.series):
            self.plot.removeItem(self.items.pop())
        candidates = any(series.role in ("a", "b") for series in curves.series)
        taken = 2 if candidates else 0  # A and B have the first two colours and dashes.
        colours, dashes = cycle(style.SERIES[taken:]), cycle(_DASHES[taken:])
        self._pens = []
        for item, series, symbol in zip(self.items, curves.series, cycle(_SYMBOLS), strict=False):
            colour = QColor(style.ROLES.get(series.role) or next(colours))
            dash = next(dashes) if series.role == "series" else _STYLES.SolidLine
            weight = 1.2 if candidates and series.role == "series" else 1.8  # Others step back for A and B.
            pen = pg.mkPen(colour, width=weight * theme.screen_pixels(theme.stroke()))
            pen.setStyle(_STYLES.DashLine if series.style == "dashed" else dash)
            self._pens.append(pen)
            bars, faint = series.style == "histogram", QColor(colour)
            faint.setAlpha(70)
            item.setData(
                *self.placed(series),
                pen=pen,
                antialias=not bars,
                connect="finite",
                stepMode="center" if bars else None,
                fillLevel=0 if bars else None,
                fillBrush=faint,
                symbol=symbol if series.style == "points" else None,
                symbolSize=6,
                symbolPen=None,
                symbolBrush=colour,
            )
        places = [self.placed(each) for each in curves.series]
        self.box.setRange(xRange=_span([x for x, _ in places]), padding=0.02)
        floor = [np.zeros(1)] if any(series.style == "histogram" for series in curves.series) else []
        ends = [each.error_bars.ravel() for each in curves.series if each.error_bars is not None]
        self.box.setRange(yRange=_span([y for _, y in places] + floor + ends), padding=0.05)
        for side, log, (low, high) in zip(("bottom", "left"), curves.log, self.box.viewRange(), strict=True):
            ticks = (
                [[(math.log10(at), f"{at:g}") for at in style.log_ticks(10**low, 10**high)]] if log else None
            )
            self.plot.getAxis(side).setTicks(ticks)

    def placed(self, series: Series) -> tuple[Floats, Floats]:
        """A series in the plot's coordinates, which are logarithms on a logarithmic axis."""
        x, y = (
            np.log10(each) if log else each
            for each, log in zip((series.x, series.y), self.panel.log, strict=True)
        )
        return x, y

    def draw(self, painter: QPainter, content: QRectF) -> None:
        painter.setFont(theme.font(SMALL))
        for box, number in self._legend():
            series, pen, middle = self.panel.series[number], self._pens[number], box.center().y()
            if series.style == "histogram":
                faint = QColor(pen.color())
                faint.setAlpha(70)
                painter.fillRect(QRectF(box.left(), middle - 3, _SAMPLE, 8), faint)
                middle -= 3
            painter.setPen(pen)
            painter.drawLine(QLineF(box.left(), middle, box.left() + _SAMPLE, middle))
            painter.setPen(theme.colours().muted)
            draw_text(
                painter, box.adjusted(_SAMPLE + 4, 0, 0, 0), series.label, Qt.AlignmentFlag.AlignVCenter
            )

    def _draw_error_bars(self, painter: QPainter) -> None:
        for series, pen in zip(self._drawn, self._pens, strict=False):
            if series.error_bars is None:
                continue
            painter.setPen(QPen(pen.color(), 1.2))
            for x, ends in zip(series.x, series.error_bars, strict=True):
                low, high = (self.box.mapFromView(QPointF(x, end)) for end in ends)
                caps = (QLineF(end - _CAP, end + _CAP) for end in (low, high))
                painter.drawLines([QLineF(low, high), *caps])

    def draw_marks(self, painter: QPainter) -> None:
        """Draw the error bars and the marks, in the box's own pixels."""
        self._draw_error_bars(painter)
        painter.setFont(theme.font(SMALL))
        metrics, box = painter.fontMetrics(), self.box.rect()
        for number, mark in enumerate(self.panel.marks if self.panel else ()):
            at = math.log10(mark.x) if self.panel.log[0] else mark.x
            x = self.box.mapFromView(QPointF(at, 0)).x() if math.isfinite(mark.x) else math.inf
            colour = QColor(style.ROLES.get(mark.role, theme.colours().accent))
            painter.setPen(QPen(colour, 1, _STYLES.DashLine if mark.role == "neutral" else _STYLES.SolidLine))
            text = mark.label + (" →" if x > box.right() else "")
            if 0 <= x <= box.right():
                painter.drawLine(QLineF(x, 0, x, box.bottom()))
            width = metrics.horizontalAdvance(text)
            start = max(x, 0) + 4 if x + 6 + width < box.right() else min(x, box.right()) - width - 4
            painter.drawText(QPointF(start, (number % 3 + 1) * metrics.height()), text)

    def _pick(self, event: Any) -> None:
        nearest = []
        for number, series in enumerate(self.panel.series):
            at, (across, up) = self.box.mapSceneToView(event.scenePos()), self.box.viewPixelSize()
            x, y = self.placed(series)
            distances = np.hypot((x[: len(y)] - at.x()) / across, (y - at.y()) / up)
            if np.isfinite(distances).any():
                nearest.append((np.nanmin(distances), number, int(np.nanargmin(distances))))
        if nearest and event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(*min(nearest)[1:])


def _span(arrays: list[Any]) -> tuple[float, float]:
    values = np.concatenate([np.empty(0), *arrays])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    return (low, high) if high > low else (low - 0.5, high + 0.5)
