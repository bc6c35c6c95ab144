"""The contact sheet: every crop, with guides. Only those in view are drawn or loaded."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from outlierviz.data.dataset import FOUND, Entry
from outlierviz.gui.model.workers import Jobs
from outlierviz.gui.tabs.eyes.badges import badge_width, draw_badge, draw_guides
from outlierviz.gui.tabs.eyes.review_status import NO_FACE, TO_CHECK, described, kind_of, sureness
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import defining_tip
from outlierviz.gui.widgets.thumbnails import Portrait, Thumbnails
from outlierviz.imaging.geometry import CropTemplate

_PAD = 4


class ContactSheet(QAbstractScrollArea):
    chosen = Signal(int)
    opened = Signal()
    """By a double click on the chosen one."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self.current = 0
        self._template = CropTemplate.standard()
        self.thumbnails = Thumbnails(jobs, self)
        self.thumbnails.arrived.connect(self.viewport().update)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        theme.current.changed.connect(self._lay_out)

    def minimumSizeHint(self) -> QSize:
        return QSize(badge_width(NO_FACE, NO_FACE) + 2 * _PAD + 12, 60)

    def show_entries(self, entries: list[Entry], template: CropTemplate, current: int) -> None:
        moved = (len(entries), template, current) != (len(self.entries), self._template, self.current)
        self.entries, self._template, self.current = entries, template, current
        if moved:
            self._lay_out()
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    @property
    def columns(self) -> int:
        return max(1, self.viewport().width() // (badge_width(NO_FACE, NO_FACE) + 2 * _PAD))

    @property
    def _pitch(self) -> QSize:
        width, (rows, columns) = max(4 * _PAD, self.viewport().width() // self.columns), self._template.size
        return QSize(width, round((width - 2 * _PAD) * min(rows / columns, 2)) + theme.em() + 2 * _PAD + 2)

    def _lay_out(self) -> None:
        """Fit the scroll bar, and bring the present image into view."""
        bar, pitch, height = self.verticalScrollBar(), self._pitch.height(), self.viewport().height()
        bar.setRange(0, max(0, -(-len(self.entries) // self.columns) * pitch - height))
        bar.setPageStep(height)
        bar.setSingleStep(pitch // 3)
        top = self.current // self.columns * pitch
        bar.setValue(min(top, max(bar.value(), top + pitch - height)))

    def cells(self) -> dict[int, QRect]:
        """The box of each image in view."""
        pitch, columns, scroll = self._pitch, self.columns, self.verticalScrollBar().value()
        first, last = scroll // pitch.height(), (scroll + self.viewport().height() - 1) // pitch.height()
        return {
            index: QRect(
                QPoint(index % columns * pitch.width(), index // columns * pitch.height() - scroll), pitch
            )
            for index in range(first * columns, min(len(self.entries), (last + 1) * columns))
        }

    def _index_at(self, position: QPoint) -> int | None:
        return next((index for index, box in self.cells().items() if box.contains(position)), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            for index, cell in self.cells().items():
                if index == self.current:
                    painter.setPen(QPen(QColor(colours.accent), 2))
                    painter.setBrush(QColor(colours.tint))
                    painter.drawRoundedRect(QRectF(cell).adjusted(1, 1, -1, -1), 5, 5)
                self._draw(painter, QRectF(cell).adjusted(_PAD, _PAD, -_PAD, -_PAD), self.entries[index])

    def _draw(self, painter: QPainter, box: QRectF, entry: Entry) -> None:
        kind, line = kind_of(entry), theme.em()
        place = box.adjusted(0, 0, 0, -line - 2)
        painter.fillRect(place, QColor(theme.colours().window))
        height = round(place.height() * self.devicePixelRatioF())
        if (image := self.thumbnails.get(Portrait(entry, self._template), height)) and not image.isNull():
            target = QRectF(
                QPointF(), image.size().toSizeF().scaled(place.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            target.moveCenter(place.center())
            painter.drawImage(target, image)
            if entry.eyes:
                draw_guides(painter, target, self._template)
        if kind in TO_CHECK:
            painter.setPen(QPen(QColor(theme.colours().warning), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(place.adjusted(1, 1, -1, 3))
        text = sureness(entry) if entry.source == FOUND else kind
        draw_badge(painter, QRectF(box.left(), place.bottom() + 1, box.width(), line + 1), kind, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._index_at(event.position().toPoint())) is not None:
            self.chosen.emit(index)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._index_at(event.position().toPoint()) is not None:
            self.opened.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, count = Qt.Key, len(self.entries)
        steps = {
            keys.Key_Left: -1,
            keys.Key_Right: 1,
            keys.Key_Up: -self.columns,
            keys.Key_Down: self.columns,
            keys.Key_Home: -count,
            keys.Key_End: count,
        }.get(Qt.Key(event.key()))
        if steps and count:
            self.chosen.emit(min(max(self.current + steps, 0), count - 1))
        else:
            event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (index := self._index_at(event.pos())) is not None:
            entry = self.entries[index]
            QToolTip.showText(event.globalPos(), defining_tip(f"{entry.name}\n{described(entry)}"), self)
            return True
        return super().viewportEvent(event)
