"""Labelled bars to either side of a zero line, each with its figure at its end."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from outlierviz.figures import style
from outlierviz.gui.panels.base import PanelView
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import SMALL, draw_text
from outlierviz.methods.panels import Bars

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
            painter.setPen(colours.accent if value > 0 else colours.warning)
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
