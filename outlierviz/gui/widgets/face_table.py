"""A table of test images with thumbnails. Only the cells in view are ever worked out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from outlierviz.core.tables import TextTable
from outlierviz.gui.model.workers import Jobs
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import defining_tip, tip
from outlierviz.gui.widgets.drawing import CENTRE, SMALL, draw_text
from outlierviz.gui.widgets.thumbnails import Portrait, Thumbnails

Index: TypeAlias = QModelIndex | QPersistentModelIndex

_FITTED, _SMOOTH = Qt.AspectRatioMode.KeepAspectRatio, QPainter.RenderHint.SmoothPixmapTransform
_ROLES, _ROOT = Qt.ItemDataRole, QModelIndex()
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class TableCell:
    text: str = ""
    detail: str = ""
    """A smaller second line."""
    colour: str = "text"
    portrait: Portrait | None = None


@dataclass(frozen=True)
class Column:
    title: str
    share: float
    """Of the table's width."""
    cell: Callable[[Any], TableCell]
    order: Callable[[Any], Any] | None = None
    """The key by which it sorts."""
    field: str = ""
    """If it can be typed in, the name of what it holds."""


def draw_face(painter: QPainter, frame: QRectF, portrait: Portrait, thumbnails: Thumbnails) -> None:
    """Draw a portrait in the middle of a frame, or a blank until it has loaded."""
    image = thumbnails.get(portrait, round(frame.height() * painter.device().devicePixelRatioF()))
    if image is None or image.isNull():
        painter.fillRect(frame, QColor(theme.colours().window))
        painter.setPen(theme.colours().muted)
        painter.drawText(frame, CENTRE, "" if image is None else "?")
        return
    size = image.size().toSizeF().scaled(frame.size(), _FITTED)
    box = QRectF(frame.topLeft(), size)
    box.moveCenter(frame.center())
    painter.setRenderHint(_SMOOTH)
    painter.drawImage(box, image)


class _Model(QAbstractTableModel):
    def __init__(self, table: "FaceTable", columns: Sequence[Column]) -> None:
        super().__init__(table)
        self.columns, self._table = columns, table
        self.rows: Sequence[Any] = ()

    def fill(self, rows: Sequence[Any]) -> None:
        """Without a reset, which would lose the scroll position and the columns' widths."""
        old, new = len(self.rows), len(rows)
        if new > old:
            self.beginInsertRows(_ROOT, old, new - 1)
            self.rows = rows
            self.endInsertRows()
        elif new < old:
            self.beginRemoveRows(_ROOT, new, old - 1)
            self.rows = rows
            self.endRemoveRows()
        self.rows = rows

    def cell(self, index: Index) -> TableCell:
        return self.columns[index.column()].cell(self.rows[index.row()])

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = _ROLES.DisplayRole) -> str | None:
        if role not in (_ROLES.DisplayRole, _ROLES.ToolTipRole):
            return None
        cell = self.cell(index)
        return tip(f"{cell.text}\n{cell.detail}".strip()) if role == _ROLES.ToolTipRole else cell.text

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLES.DisplayRole) -> Any:
        if role == _ROLES.ToolTipRole and orientation == Qt.Orientation.Horizontal:
            return defining_tip("", self.headerData(section, orientation))
        if role != _ROLES.DisplayRole or orientation != Qt.Orientation.Horizontal:
            return None
        header, column = self._table.horizontalHeader(), self.columns[section]
        arrow = " ↑" if header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else " ↓"
        return column.title + (arrow if column.order and section == header.sortIndicatorSection() else "")

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled
        return flags | Qt.ItemFlag.ItemIsEditable if self.columns[index.column()].field else flags


class _Delegate(QStyledItemDelegate):
    def __init__(self, table: "FaceTable") -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table, colours, box = self._table, theme.colours(), QRectF(option.rect)
        cell, current = table.cells.cell(index), index.row() == table.currentIndex().row()
        if current:
            painter.fillRect(box, QColor(colours.tint))
        painter.fillRect(QRectF(box.left(), box.bottom() - 1, box.width(), 1), QColor(colours.window))
        box.adjust(4, 3, -4, -4)
        if cell.portrait:
            frame = QRectF(box.left(), box.top(), round(0.75 * box.height()), box.height())
            draw_face(painter, frame, cell.portrait, table.thumbnails)
            box.setLeft(frame.right() + 7)
        hint = (
            "click to add" if current and not cell.text and table.cells.columns[index.column()].field else ""
        )
        line = theme.em()
        head = QRectF(box.left(), box.center().y() - (line if cell.detail else line / 2), box.width(), line)
        painter.setFont(table.fonts[0])
        painter.setPen(colours.muted if hint else getattr(colours, cell.colour))
        draw_text(painter, head, cell.text or hint, _LEFT)
        if cell.detail:
            painter.setFont(table.fonts[1])
            painter.setPen(colours.muted)
            draw_text(painter, head.translated(0, line), cell.detail, _LEFT)

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        """Each key goes out at once, under the image's name: nothing waits for Enter, or for rows to stay."""
        table, editor = self._table, QLineEdit(self._table.cells.cell(index).text, parent)
        name, field = table.name_of(table.rows[index.row()]), table.cells.columns[index.column()].field
        editor.textEdited.connect(lambda text: table.typed.emit(name, field, text))
        return editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        pass


class FaceTable(QTableView):
    opened = Signal(str)
    """The name of a test image that was clicked."""
    typed = Signal(str, str, str)
    """The name of a test image, a column's field, and its text."""

    def __init__(self, jobs: Jobs, columns: Sequence[Column], name_of: Callable[[Any], str]) -> None:
        super().__init__()
        self.name_of, self.empty = name_of, ""
        self.cells, self.thumbnails = _Model(self, columns), Thumbnails(jobs, self)
        self.setModel(self.cells)
        self.setItemDelegate(_Delegate(self))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.verticalHeader().hide()
        for header in (self.verticalHeader(), self.horizontalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setDefaultAlignment(_LEFT)
        self.horizontalHeader().setSectionsClickable(any(each.order for each in columns))
        self.clicked.connect(self._use)
        self.thumbnails.arrived.connect(self.viewport().update)
        self.selectionModel().currentRowChanged.connect(lambda: self.viewport().update())
        theme.current.changed.connect(self._fit)
        self._fit()

    @property
    def rows(self) -> Sequence[Any]:
        return self.cells.rows

    def shown_table(self) -> TextTable | None:
        """The rows as text, for export. The cells' second lines have columns of their own."""
        columns: list[list[str]] = []
        for column in self.cells.columns:
            cells = list(map(column.cell, self.rows))
            columns.append([column.title, *(each.text for each in cells)])
            if any(each.detail for each in cells):
                columns.append([f"{column.title}, detail", *(each.detail for each in cells)])
        header, *rows = zip(*columns, strict=True)
        return TextTable(self.accessibleName(), header, tuple(rows), len(header)) if rows else None

    def fill(self, rows: Sequence[Any], empty: str) -> None:
        """The current test image stays so, if it is still there. `empty` says why there are no rows."""
        at, self.empty = self.currentIndex().row(), empty
        name = self.name_of(self.rows[at]) if at >= 0 else None
        self.cells.fill(rows)
        if name is not None:
            now = next((number for number, each in enumerate(rows) if self.name_of(each) == name), -1)
            if now != self.currentIndex().row():
                self.setCurrentIndex(self.cells.index(now, 0))
        self.viewport().update()

    def go_to(self, number: int) -> None:
        self.setCurrentIndex(self.cells.index(number, 0))
        self.scrollTo(self.currentIndex())

    def step(self, steps: int) -> None:
        if self.rows:
            self.go_to(max(self.currentIndex().row() + steps, -1) % len(self.rows))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        entered = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not entered:
            super().keyPressEvent(event)
        elif self.currentIndex().isValid() and self.state() != self.State.EditingState:
            self._use(self.currentIndex())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.colours().muted)
                box = self.viewport().rect().adjusted(24, 0, -24, 0)
                painter.drawText(box, CENTRE | Qt.TextFlag.TextWordWrap, self.empty)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def _use(self, index: QModelIndex) -> None:
        if self.cells.columns[index.column()].field:
            self.edit(index)
        else:
            self.opened.emit(self.name_of(self.rows[index.row()]))

    def _fit(self) -> None:
        self.fonts = theme.font(), theme.font(SMALL)
        self.verticalHeader().setDefaultSectionSize(round(3.6 * theme.em()))
        self.verticalScrollBar().setSingleStep(theme.em())
        total = sum(each.share for each in self.cells.columns)
        for number, each in enumerate(self.cells.columns):
            self.setColumnWidth(number, int(self.viewport().width() * each.share / total))
