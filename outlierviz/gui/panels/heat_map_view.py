"""A small heat map with labelled cells."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from outlierviz.figures import style
from outlierviz.gui.panels.base import ColourKey, PanelView
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import SMALL, draw_text, draw_upright, haloed, levels, qimage
from outlierviz.methods.panels import Grid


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
