"""A video's timeline, which shows who leads and can be scrubbed."""

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import QEvent, QLineF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from outlierviz.figures import style
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import tip
from outlierviz.gui.widgets.drawing import SMALL, draw_text, haloed
from outlierviz.gui.widgets.timeline import Leader

_COLOURS = style.SERIES[2:]
_LEGEND = (
    "Each band names who leads the ranking, and is underlined where they stand out. Hatching means no face. "
    "Drag, or press ← and →, to go to a frame."
)


def _words(leader: Leader | None) -> str:
    if leader is None:
        return "Not scored yet."
    if not leader.person:
        return "No ranking here."
    return f"{leader.person} leads, {'and stands out' if leader.stands_out else 'but does not stand out'}."


class Timeline(QWidget):
    sought = Signal(int)
    """The number of the frame that the user wants."""

    def __init__(self) -> None:
        super().__init__()
        self.moments: Sequence[Leader | None] = ()
        self.length = self.position = 0
        """In frames."""
        self._colours: dict[str, str] = {}
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Timeline")

    def sizeHint(self) -> QSize:
        return QSize(6 * theme.em(), theme.em() + 8)

    def show_moments(self, moments: Sequence[Leader | None], length: int) -> None:
        if (moments, length) != (self.moments, self.length):
            self.moments, self.length = moments, length
            self.update()

    def show_position(self, number: int) -> None:
        self.position = number
        self.update()

    def bands(self) -> list[tuple[str, QRectF]]:
        """Each stretch that one person leads, and its box. The name is empty where there is no ranking."""
        found, start, pitch = [], 0, self.width() / max(len(self.moments), 1)
        for person, run in groupby(each.person if each else None for each in self.moments):
            count = len(list(run))
            if person is not None:
                found.append((person, QRectF(start * pitch, 0, count * pitch, self.height())))
            start += count
        return found

    def _colour(self, person: str, alpha: int) -> QColor:
        colour = QColor(self._colours.setdefault(person, _COLOURS[len(self._colours) % len(_COLOURS)]))
        colour.setAlpha(alpha)
        return colour

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, pitch = theme.colours(), self.width() / max(len(self.moments), 1)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.window))
            painter.setFont(theme.font(SMALL))
            painter.setPen(colours.text)
            for person, box in self.bands():
                if not person:
                    painter.fillRect(box, QBrush(QColor(colours.muted), Qt.BrushStyle.BDiagPattern))
                    continue
                painter.fillRect(box, self._colour(person, 90))
                if box.width() > 1.5 * theme.em():
                    draw_text(painter, box.adjusted(0, 0, 0, -3), person)
            for number, leader in enumerate(self.moments):
                if leader and leader.stands_out:
                    line = QRectF(number * pitch, self.height() - 4, pitch, 4)
                    painter.fillRect(line, self._colour(leader.person, 255))
            x = (self.position + 0.5) / max(self.length, 1) * self.width()
            for pen in haloed(width=2):
                painter.setPen(pen)
                painter.drawLine(QLineF(x, 0, x, self.height()))

    def _seek(self, number: int) -> None:
        if self.length:
            self.show_position(min(max(number, 0), self.length - 1))
            self.sought.emit(self.position)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._seek(int(event.position().x() / self.width() * self.length))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key())):
            self._seek(self.position + step)
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.moments:
            moment = min(max(event.x(), 0) * len(self.moments) // self.width(), len(self.moments) - 1)
            QToolTip.showText(event.globalPos(), tip(f"{_words(self.moments[moment])}\n{_LEGEND}"), self)
            return True
        return super().event(event)
