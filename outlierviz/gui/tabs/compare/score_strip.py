"""Everyone's score on one line, with the line that a stranger would reach. That line can be dragged."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from outlierviz.core.types import Floats
from outlierviz.explain.comparison import Comparison
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import tip
from outlierviz.gui.widgets.drawing import SMALL, draw_chip, draw_text
from outlierviz.matching.settings import RISK
from outlierviz.methods.panels import finite_range

_MIDDLE = Qt.AlignmentFlag.AlignVCenter
_GRIP = 8  # Pixels from the line within which a press takes hold of it.
_BEST, _PASS = "Named if left of the line:", "{} of {} bundled strangers pass"


class ScoreStrip(QWidget):
    dragged = Signal(float)
    """The risk at which the line now stands."""
    released = Signal()
    sought = Signal(str)
    """The person whose mark is nearest to a press beside the line."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.comparison: Comparison | None = None
        self.stale = False
        self._outdated = False
        self._span = 0.0, 1.0
        self._line = math.nan
        self._dragged_risk: float | None = None
        self.setMouseTracking(True)
        self.setAccessibleName("Everyone's scores, and the line that a stranger would reach")

    def show_decision(self, decided: Comparison | None) -> None:
        """Without a decision, the last marks stay, greyed, so that a drag moves nothing."""
        if decided is None and self._outdated:
            return
        self._outdated = decided is None
        self.comparison = decided or self.comparison
        if decided and decided.decision.measured and self._dragged_risk is None:
            decision = decided.decision
            self._line = decision.line(self._risk)
            costs = np.concatenate([decision.costs, decision.bundled_costs, [decision.line(RISK.default)]])
            low, high = finite_range(costs)
            self._span = low - 0.12 * (high - low), high + 0.01 * (high - low)
        elif decided and self._dragged_risk is None:
            self._line = math.nan
        self.update()

    @property
    def caption(self) -> str:
        """What was measured of the line."""
        strangers = self.comparison.decision.strangers if self.comparison else None
        if strangers is None:
            return "Strangers were not measured"
        allowed = strangers.allowed(self._risk)
        return "The risk is too small to test" if allowed < 0 else _PASS.format(allowed, len(strangers))

    @property
    def _risk(self) -> float:
        assert self.comparison is not None
        return self.comparison.case.settings.risk if self._dragged_risk is None else self._dragged_risk

    @property
    def track(self) -> QRectF:
        metrics = QFontMetrics(theme.font(SMALL))
        left, right = (metrics.horizontalAdvance(text) + 10 for text in (_BEST, _PASS.format(100, 100)))
        return QRectF(self.rect()).adjusted(left, 0, -right, 0)

    def x_of(self, costs: Floats | float) -> Floats:
        return np.asarray(np.interp(costs, self._span, (self.track.left(), self.track.right())))

    @property
    def line_x(self) -> float:
        """Where the line is; NaN if there is none."""
        return float(self.x_of(self._line))

    def paintEvent(self, event: QPaintEvent) -> None:
        if (comparison := self.comparison) is None:
            return
        decision, colours, track, line = comparison.decision, theme.colours(), self.track, self.line_x
        middle, height = track.center().y(), track.height()
        with QPainter(self) as painter:
            painter.setOpacity(0.45 if self.stale or self._outdated else 1)
            painter.fillRect(track.adjusted(0, 2, 0, -2), QColor(colours.card))
            if math.isfinite(line):
                painter.fillRect(
                    QRectF(track.left(), 2, line - track.left(), height - 4), QColor(colours.tint)
                )
            for costs, reach, colour in (
                (decision.bundled_costs, 0.14, colours.muted),
                (decision.costs, 0.3, colours.text),
            ):
                places = np.unique(self.x_of(costs[np.isfinite(costs)]).round()).tolist()
                painter.setPen(QColor(colour))
                painter.drawLines(
                    [QLineF(x, middle - reach * height, x, middle + reach * height) for x in places]
                )
            painter.setFont(theme.font(SMALL))
            painter.setPen(colours.muted)
            draw_text(painter, QRectF(0, 0, track.left(), height), _BEST, _MIDDLE)
            draw_text(
                painter,
                QRectF(track.right() + 8, 0, self.width() - track.right() - 8, height),
                self.caption,
                _MIDDLE,
            )
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for letter, row in reversed(list(zip("AB", comparison.rows, strict=False))):
                number = comparison.enrolment.people.index(row.candidate.person)
                if number < len(decision.costs) and math.isfinite(cost := decision.costs[number]):
                    side = height - 3
                    draw_chip(painter, QRectF(float(self.x_of(cost)) - side / 2, 1.5, side, side), letter)
            if math.isfinite(line):
                painter.setPen(QPen(QColor(colours.accent), 2))
                painter.drawLine(QLineF(line, 0, line, height))
                painter.setBrush(QColor(colours.card))
                painter.drawEllipse(QPointF(line, middle), 3.5, 3.5)

    def _on_line(self, event: QMouseEvent) -> bool:
        return self.comparison is not None and abs(event.position().x() - self.line_x) <= _GRIP

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._on_line(event):
            self._dragged_risk = self._risk
        else:
            self._seek(event.position().x())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_risk is not None and self.comparison:
            self._line = float(
                np.interp(event.position().x(), (self.track.left(), self.track.right()), self._span)
            )
            self._dragged_risk = math.ceil(1000 * self.comparison.decision.chance_at(self._line)) / 1000
            self.update()
            self.dragged.emit(self._dragged_risk)
        elif event.buttons():
            self._seek(event.position().x())
        else:
            shapes = Qt.CursorShape
            self.setCursor(shapes.SizeHorCursor if self._on_line(event) else shapes.PointingHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._dragged_risk is not None and self.comparison:
            self._line, self._dragged_risk = self.comparison.decision.line(self._dragged_risk), None
            self.update()
            self.released.emit()

    def _seek(self, x: float) -> None:
        if self.comparison and self.comparison.decision.measured:
            nearest = abs(self.x_of(self.comparison.decision.costs) - x).argmin()
            self.sought.emit(self.comparison.enrolment.people[nearest])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.comparison:
            text = (
                "A mark for each person, and a short one for each bundled person. Only a winner to the left "
                "of the line is named. It lies as far from the look-alikes as only so many bundled strangers "
                "got with this method.\n"
                "Drag the line to move it. Click elsewhere to scroll the ranking to that score."
            )
            QToolTip.showText(event.globalPos(), tip(text), self)
            return True
        return super().event(event)
