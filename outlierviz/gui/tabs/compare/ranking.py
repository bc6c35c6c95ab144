"""The ranked gallery: a strip of cards, of which only those in view are drawn, and all scores on one line."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QHelpEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QSizePolicy, QToolTip, QWidget

from outlierviz.core.tables import TextTable
from outlierviz.core.text import ordinal, score_text
from outlierviz.core.types import Floats
from outlierviz.explain.comparison import Comparison
from outlierviz.gui.model.workers import Jobs
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import defining_tip, tip
from outlierviz.gui.widgets.drawing import SMALL, draw_chip, draw_image, draw_text, levels, qimage
from outlierviz.gui.widgets.thumbnails import Portrait, Thumbnails
from outlierviz.matching.settings import RISK
from outlierviz.methods.panels import finite_range
from outlierviz.reports.match import ranking_table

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


_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class RankingStrip(QAbstractScrollArea):
    chosen = Signal(int, str)
    """The row, and the person to put in it."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.comparison: Comparison | None = None
        self.stale = False
        self.lines = 4
        """Its height in lines of text: 4, or 2 on a low screen."""
        self._truth: int | None = None
        self._name = 0.0
        """The width of the longest name, in lines of text."""
        self.thumbnails = Thumbnails(jobs, self)
        self.thumbnails.arrived.connect(self.viewport().update)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scores = ScoreStrip(self)
        """It lies under the cards, and serves as their scroll bar too."""
        self.scores.sought.connect(self._scroll_to)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    def shown_table(self) -> TextTable | None:
        """The ranking, for export."""
        settled = self.comparison and not (self.stale or self.comparison.provisional)
        return ranking_table(self.comparison) if self.comparison and settled else None

    def sizeHint(self) -> QSize:
        return QSize(200, (self.lines + self.scores.isVisibleTo(self)) * theme.em() + 10)

    def offer_scores(self, shown: bool) -> None:
        if shown != self.scores.isVisibleTo(self):
            self.scores.setVisible(shown)
            self.setViewportMargins(0, 0, 0, theme.em() * shown + 2)
            self.updateGeometry()

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def show_comparison(self, comparison: Comparison | None) -> None:
        old, self.comparison = self.comparison, comparison if comparison and comparison.ranking else None
        if old and comparison and old.ranking is comparison.ranking:
            return
        if comparison and not (old and old.enrolment is comparison.enrolment):
            longest = max(comparison.enrolment.people, key=len)
            self._name = QFontMetrics(theme.font(bold=True)).horizontalAdvance(longest) / theme.em()
        self._truth = comparison.true_rank - 1 if comparison and comparison.true_rank else None
        if not (old and comparison and old.case.probe.name == comparison.case.probe.name):
            self.horizontalScrollBar().setValue(0)
        self._fit_scroll_bar()
        self.viewport().update()

    def _scroll_to(self, person: str) -> None:
        people = [each.person for each in self.comparison.ranking] if self.comparison else [person]
        self.horizontalScrollBar().setValue(people.index(person) * self._pitch - self.viewport().width() // 2)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setViewportMargins(0, 0, 0, theme.em() * self.scores.isVisibleTo(self) + 2)
        self.scores.setGeometry(0, self.height() - theme.em(), self.width(), theme.em())
        self._fit_scroll_bar()

    def _fit_scroll_bar(self) -> None:
        bar, count = self.horizontalScrollBar(), len(self.comparison.ranking) if self.comparison else 0
        bar.setRange(0, max(0, count * self._pitch - self.viewport().width()))
        bar.setPageStep(self.viewport().width())
        bar.setSingleStep(self._pitch // 3)

    @property
    def _pitch(self) -> int:
        """Wide enough for most names."""
        return round(theme.em() * ((5.2 if self.lines > 2 else 4.5) + min(max(self._name, 3.2), 8)))

    def cards(self) -> dict[int, QRect]:
        """The box of each place in view. The true person, if further on, waits at the right end."""
        width, scroll, pitch = self.viewport().width(), self.horizontalScrollBar().value(), self._pitch
        count = len(self.comparison.ranking) if self.comparison else 0
        places = range(scroll // pitch, min(count, (scroll + width) // pitch + 1))
        lefts = {place: place * pitch - scroll for place in places}
        if self._truth is not None and self._truth * pitch - scroll > width - pitch + 6:
            lefts.pop(self._truth, None)
            lefts[self._truth] = width - pitch + 6
        return {
            place: QRect(left, 0, pitch - 6, self.viewport().height() - 1) for place, left in lefts.items()
        }

    def _place_at(self, position: QPoint) -> int | None:
        return next((place for place, box in reversed(self.cards().items()) if box.contains(position)), None)

    def _thumbnail(self, comparison: Comparison, index: int, height: int) -> QImage:
        """The gallery image in colour. Until that has been read, the crop that was scored stands in."""
        face, template = comparison.enrolment.gallery.faces[index], comparison.case.template
        portrait = Portrait(comparison.enrolment.entries[index], template)
        image = self.thumbnails.get(portrait, height)
        return image if image and not image.isNull() else qimage(levels(face.crop))

    def paintEvent(self, event: QPaintEvent) -> None:
        if (comparison := self.comparison) is None:
            return
        ranking, colours, line = comparison.ranking, theme.colours(), theme.em()
        best = ranking[0].score
        worst = next((each.score for each in reversed(ranking) if math.isfinite(each.score)), best)
        letters = {row.candidate.person: letter for letter, row in zip("AB", comparison.rows, strict=False)}
        small, bold, tall = theme.font(SMALL), theme.font(bold=True), self.lines > 2
        with QPainter(self.viewport()) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            for place, box in self.cards().items():
                candidate, true = ranking[place], place == self._truth
                mark = "" if not true else "true" if place else "✓"
                ink = colours.warning if place else colours.good
                painter.setOpacity(1)
                painter.fillRect(box.adjusted(-6, 0, 0, 1), QColor(colours.window))
                painter.setOpacity(0.45 if self.stale else 1)
                painter.setPen(QPen(QColor(ink if true else colours.line), 1))
                painter.setBrush(QColor(colours.card))
                painter.drawRoundedRect(QRectF(box).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
                inner = QRectF(box.adjusted(5, 5, -6, -5))
                shape = comparison.case.template.size[1] / comparison.case.template.size[0]
                width = min(inner.height() * shape, inner.width() * 0.45)
                height = round(width / shape * self.devicePixelRatioF())
                draw_image(
                    painter,
                    QRectF(inner.left(), inner.center().y() - width / shape / 2, width, width / shape),
                    self._thumbnail(comparison, candidate.index, height),
                )
                inner.setLeft(inner.left() + width + 6)
                head = QRectF(inner.left(), inner.top() - 1, inner.width(), line)
                name, score = head.translated(0, line * tall), head.translated(0, line * (1 + tall))
                if letter := letters.get(candidate.person):
                    corner = (head if tall else score).topRight()
                    draw_chip(
                        painter, QRectF(corner.x() - line + 2, corner.y() + 1, line - 1, line - 1), letter
                    )
                # A low card has no room for the word, and the true person is in row A anyway.
                number = f"{place + 1} {mark * (tall or not place)}".strip()
                painter.setFont(small)
                painter.setPen(colours.muted)
                draw_text(painter, score, score_text(candidate.score), _LEFT)
                painter.setPen(ink if true else colours.muted)
                draw_text(painter, head, number, _LEFT)
                if not tall:
                    name.setLeft(name.left() + painter.fontMetrics().horizontalAdvance(number) + 6)
                painter.setFont(bold)
                painter.setPen(colours.text)
                draw_text(painter, name, candidate.person, _LEFT)
                top, thickness = (inner.bottom() - 4, 4) if tall else (inner.bottom() + 1, 2)
                bar = QRectF(inner.left(), top, inner.width(), thickness)
                painter.fillRect(bar, QColor(colours.line))
                if math.isfinite(candidate.score):
                    bar.setWidth(
                        bar.width() * ((candidate.score - worst) / (best - worst) if best != worst else 1)
                    )
                    painter.fillRect(bar, QColor(colours.accent))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.comparison and (place := self._place_at(event.position().toPoint())) is not None:
            first = (
                event.modifiers() & Qt.KeyboardModifier.ShiftModifier
                or event.button() != Qt.MouseButton.LeftButton
            )
            self.chosen.emit(0 if first else 1, self.comparison.ranking[place].person)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.ignore()  # The window enlarges the ranking.

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar, turn = self.horizontalScrollBar(), event.angleDelta()
        bar.setValue(bar.value() - turn.x() - turn.y())

    def viewportEvent(self, event: QEvent) -> bool:
        if (
            isinstance(event, QHelpEvent)
            and self.comparison
            and (place := self._place_at(event.pos())) is not None
        ):
            candidate = self.comparison.ranking[place]
            image = self.comparison.enrolment.entries[candidate.index].name
            text = (
                f"{ordinal(place + 1)}: {candidate.person}{' (the true person)' * (place == self._truth)}, "
                f"{score_text(candidate.score)} ({image}). The bar runs "
                "from the worst score to the best.\nClick to show in row B; Shift-click for row A."
            )
            QToolTip.showText(event.globalPos(), defining_tip(text, "score"), self)
            return True
        return super().viewportEvent(event)
