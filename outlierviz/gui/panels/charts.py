"""Charts: lines and histograms, labelled bars, and small heat maps with labelled cells."""

import math
from itertools import cycle
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QWidget

from outlierviz.core.types import Floats
from outlierviz.figures import style
from outlierviz.gui.panels.base import ColourKey, PanelView, PlotView
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import SMALL, draw_text, draw_upright, haloed, levels, qimage
from outlierviz.methods.panels import Bars, Curves, Grid, Series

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


_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class BarsView(PanelView):
    picked = Signal(int, int)
    """The number of the bar that was clicked, then 0."""

    panel: Bars

    def line(self, number: int) -> QRectF:
        """The strip of one bar and its label. Number −1 is the heading."""
        box = self.content
        height = box.height() / (len(self.panel.labels) + 1)
        return QRectF(box.left(), box.top() + (number + 1) * height, box.width(), height)

    def _bar_at(self, position: QPointF) -> int | None:
        return next((n for n in range(len(self.panel.labels)) if self.line(n).contains(position)), None)

    def hint_at(self, position: QPointF) -> str:
        if (number := self._bar_at(position)) is None:
            return super().hint_at(position)
        return f"{self.panel.labels[number]}: {self.panel.quantity} {self.panel.values[number]:+.1f}"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        number = self._bar_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and number is not None:
            self.picked.emit(number, 0)

    def draw(self, painter: QPainter, content: QRectF) -> None:
        bars, colours = self.panel, theme.colours()
        painter.setFont(theme.font(SMALL))
        metrics = painter.fontMetrics()
        words = min(max(map(metrics.horizontalAdvance, bars.labels), default=0) + 6, 0.62 * content.width())
        figure = metrics.horizontalAdvance("00.0") + 4
        low, high = float(bars.values.min(initial=0)), float(bars.values.max(initial=0))
        scale = max(content.width() - words - 2 * figure, 0) / (high - low or 1)
        middle = content.left() + words + figure - low * scale
        for number, (label, value) in enumerate(zip(bars.labels, bars.values.tolist(), strict=True)):
            line = self.line(number)
            bar = QRectF(middle, line.top() + 2, value * scale, line.height() - 4).normalized()
            painter.fillRect(bar, QColor(style.A if value > 0 else style.B))
            painter.setPen(colours.text)
            label = label if metrics.horizontalAdvance(label) <= words else label.replace(" and ", ", ")
            short = metrics.elidedText(label, Qt.TextElideMode.ElideRight, int(words))
            painter.drawText(QRectF(line.left(), line.top(), words, line.height()), _LEFT, short)
            box = QRectF(
                bar.right() + 3 if value > 0 else bar.left() - figure, line.top(), figure - 3, line.height()
            )
            painter.drawText(box, _LEFT if value > 0 else _RIGHT, f"{abs(value):.1f}")
        self._draw_heading(painter, middle)

    def _draw_heading(self, painter: QPainter, middle: float) -> None:
        """The two ends meet over the zero line, or further left if the right one needs the room."""
        heading, (low, high), colours = self.line(-1), self.panel.ends, theme.colours()
        line = QRectF(middle - 0.5, heading.bottom(), 1, self.content.height() - heading.height())
        painter.fillRect(line, QColor(colours.muted))
        needed = painter.fontMetrics().horizontalAdvance(f"{high} ▸") + 6
        meeting = max(
            min(middle, heading.right() - needed), min(heading.left() + needed, heading.center().x())
        )
        painter.setPen(colours.text)
        draw_text(painter, heading.adjusted(0, 0, meeting - 4 - heading.right(), 0), f"◂ {low}", _RIGHT)
        draw_text(painter, heading.adjusted(meeting + 4 - heading.left(), 0, 0, 0), f"{high} ▸", _LEFT)


class GridView(PanelView):
    picked = Signal(int, int)
    """The row and the column of a clicked cell."""

    panel: Grid

    def __init__(self, parent: QWidget | None = None, *, bare: bool = False) -> None:
        """A `bare` grid is square, and leaves its axes and key to its tooltip and its neighbours."""
        super().__init__(parent)
        self._bare = bare
        self.title_size = 0.8 if bare else 1.0

    @property
    def key(self) -> ColourKey | None:
        if self._bare:
            return None
        worst, best = (f"{limit:.4g}" for limit in self.panel.limits)
        return ColourKey(style.colour_map("sequential"), worst, best, self.panel.quantity)

    @property
    def caption_lines(self) -> int:
        return int(bool(self.panel.caption))

    @property
    def axes(self) -> tuple[int, int]:
        if self._bare:
            return 0, 0
        metrics = QFontMetrics(theme.font(SMALL))
        widest = max(map(metrics.horizontalAdvance, self.panel.rows), default=0)
        return metrics.height() + min(widest, 8 * theme.em()) + 8, 2 * metrics.height() + 4

    @property
    def content(self) -> QRectF:
        box = super().content
        if self._bare:
            rows, columns = self.panel.values.shape
            cell = min(box.width(), box.height()) / max(rows, columns)
            return QRectF(box.center().x() - cell * columns / 2, box.top(), cell * columns, cell * rows)
        return box

    def cell(self, row: int, column: int) -> QRectF:
        box, (rows, columns) = self.content, self.panel.values.shape
        width, height = box.width() / columns, box.height() / rows
        return QRectF(box.left() + column * width, box.top() + row * height, width, height)

    def _cell_at(self, position: QPointF) -> tuple[int, int] | None:
        box, first, (rows, columns) = self.content, self.cell(0, 0), self.panel.values.shape
        row = math.floor((position.y() - box.top()) / max(first.height(), 1e-6))
        column = math.floor((position.x() - box.left()) / max(first.width(), 1e-6))
        return (row, column) if 0 <= row < rows and 0 <= column < columns else None

    def hint_at(self, position: QPointF) -> str:
        if (cell := self._cell_at(position)) is None:
            return super().hint_at(position)
        grid, (row, column) = self.panel, cell
        place = f"{grid.x_label} {grid.columns[column]}, {grid.y_label} {grid.rows[row]}"
        value = f"{grid.quantity} {grid.values[cell]:.4g}" if np.isfinite(grid.values[cell]) else "no value"
        return f"{grid.title}, {place}: {value}" + (", the best" if cell == grid.best else "")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (cell := self._cell_at(event.position())):
            self.picked.emit(*cell)

    def draw(self, painter: QPainter, content: QRectF) -> None:
        grid = self.panel
        known = np.isfinite(grid.values)
        shades = levels(np.where(known, grid.values, grid.limits[0]), grid.limits)
        colours = style.colour_map("sequential")[shades]
        colours[~known] = style.rgb(theme.colours().line)
        painter.drawImage(content, qimage(colours))
        if not self._bare:
            self._draw_labels(painter, content)
            first, metrics = self.cell(0, 0), painter.fontMetrics()
            if first.width() > metrics.horizontalAdvance("00.00") and first.height() > metrics.height():
                for row, column in np.argwhere(known).tolist():
                    painter.setPen(QColor("#000000" if shades[row, column] > 150 else "#ffffff"))
                    draw_text(painter, self.cell(row, column), f"{grid.values[row, column]:.3g}")
        if grid.best:
            for pen in haloed():
                painter.setPen(pen)
                painter.drawRect(self.cell(*grid.best).adjusted(1, 1, -1.5, -1.5))

    def _draw_labels(self, painter: QPainter, content: QRectF) -> None:
        """As many of the labels as have room."""
        grid, first = self.panel, self.cell(0, 0)
        painter.setFont(theme.font(SMALL))
        painter.setPen(theme.colours().muted)
        metrics = painter.fontMetrics()
        line, widest = metrics.height(), max(map(metrics.horizontalAdvance, grid.columns)) + 8
        for column in range(0, len(grid.columns), math.ceil(widest / max(first.width(), 1))):
            middle = self.cell(0, column).center().x()
            draw_text(
                painter, QRectF(middle - widest / 2, content.bottom() + 2, widest, line), grid.columns[column]
            )
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        for row in range(0, len(grid.rows), math.ceil(line / max(first.height(), 1))):
            middle = self.cell(row, 0).center().y()
            draw_text(
                painter,
                QRectF(line, middle - line / 2, content.left() - line - 4, line),
                grid.rows[row],
                right,
            )
        draw_text(
            painter, QRectF(content.left(), content.bottom() + line + 3, content.width(), line), grid.x_label
        )
        draw_upright(painter, QRectF(0, content.top(), line, content.height()), grid.y_label)
