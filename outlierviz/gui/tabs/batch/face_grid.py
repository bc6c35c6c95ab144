"""The listed test images as faces that are large enough to judge."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QListView, QStyledItemDelegate, QStyleOptionViewItem

from outlierviz.gui.model.workers import Jobs
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import CENTRE, SMALL, draw_text
from outlierviz.gui.widgets.face_table import FaceTable, Index, TableCell, draw_face
from outlierviz.gui.widgets.thumbnails import Thumbnails

LEAST_WIDTH = 13
"""Of a tile, in lines of text."""

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_PAD, _GAP = 6, 3
_FACE_SHAPE = 0.75
"""A face's width over its height, as in the papers' 160×120 crops."""


@dataclass(frozen=True)
class Tile:
    test: TableCell
    """The large face, with the image's name, the result in words and their colour."""
    beside: tuple[TableCell, ...]
    """Up to two small gallery faces, each with a word written on it."""


class _Delegate(QStyledItemDelegate):
    def __init__(self, grid: "FaceGrid") -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, colours, line = self._grid, theme.colours(), theme.em()
        tile, box = grid.tile_of(grid.table.rows[index.row()]), QRectF(option.rect)
        if index.row() == grid.table.currentIndex().row():
            painter.fillRect(box, QColor(colours.tint))
        box.adjust(_PAD, _PAD, -_PAD, -_PAD)
        height = box.height() - 2 * line
        large, half = QRectF(box.left(), box.top(), _FACE_SHAPE * height, height), (height - _GAP) / 2
        frames = [
            QRectF(large.right() + _GAP, box.top() + n * (half + _GAP), _FACE_SHAPE * half, half)
            for n in (0, 1)
        ]
        for frame, cell in zip((large, *frames), (tile.test, *tile.beside), strict=False):
            if cell.portrait:
                draw_face(painter, frame, cell.portrait, grid.thumbnails)
        painter.setFont(theme.font(SMALL))
        for frame, cell in zip(frames, tile.beside, strict=False):
            strip = QRectF(frame.left(), frame.bottom() - theme.em(SMALL), frame.width(), theme.em(SMALL))
            painter.fillRect(strip, QColor(0, 0, 0, 150))
            painter.setPen(QColor("#ffffff"))
            draw_text(painter, strip, cell.text)
        words = QRectF(box.left(), large.bottom() + 1, box.width(), line)
        painter.setPen(getattr(colours, tile.test.colour))
        draw_text(painter, words.translated(0, line), tile.test.detail, _LEFT)
        painter.setFont(theme.font())
        painter.setPen(colours.text)
        draw_text(painter, words, tile.test.text, _LEFT)


class FaceGrid(QListView):
    """Another view of a table: it has the same rows and the same current one, and opens them likewise."""

    def __init__(self, jobs: Jobs, table: FaceTable, tile_of: Callable[[Any], Tile]) -> None:
        super().__init__()
        self.table, self.tile_of, self.thumbnails = table, tile_of, Thumbnails(jobs, self)
        self.setModel(table.cells)
        self.setSelectionModel(table.selectionModel())
        self.setItemDelegate(_Delegate(self))
        self.setAccessibleName("Faces")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFlow(self.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(self._open)
        self.thumbnails.arrived.connect(self.viewport().update)
        self.selectionModel().currentRowChanged.connect(lambda: self.viewport().update())
        theme.current.changed.connect(self._fit)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.currentIndex().isValid():
            self._open(self.currentIndex())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.table.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.colours().muted)
                painter.drawText(self.viewport().rect(), CENTRE | Qt.TextFlag.TextWordWrap, self.table.empty)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def _open(self, index: QModelIndex) -> None:
        self.table.opened.emit(self.table.name_of(self.table.rows[index.row()]))

    def _fit(self) -> None:
        """The tiles share the width. Each holds a face and, beside it, two of half its size."""
        room, line = max(self.viewport().width() - 2, LEAST_WIDTH * theme.em()), theme.em()
        abreast = room // (LEAST_WIDTH * line)
        width = room // abreast
        face_height = round((width - 2 * _PAD - _GAP) / (1.5 * _FACE_SHAPE))
        self.setGridSize(QSize(width, face_height + 2 * (line + _PAD)))
        self.verticalScrollBar().setSingleStep(2 * line)
