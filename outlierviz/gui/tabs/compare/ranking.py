"""The gallery: a card for each person, best first, and all their scores on one line."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QSizePolicy, QToolTip, QWidget

from outlierviz.core.tables import TextTable
from outlierviz.core.text import ordinal, plural, score_text
from outlierviz.core.types import Floats
from outlierviz.data.dataset import Entry
from outlierviz.data.gallery import editable_folder
from outlierviz.explain.comparison import Comparison
from outlierviz.gui.model.workers import Jobs
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import defining_tip, tip
from outlierviz.gui.widgets.drawing import SMALL, draw_chip, draw_image, draw_text
from outlierviz.gui.widgets.thumbnails import Portrait, Thumbnails
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.settings import RISK
from outlierviz.matching.workspace import Workspace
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


_MORE_PHOTOS = 3  # Beside a person's best. More would widen the cards until few are in view.


class _Card(NamedTuple):
    person: str
    photos: list[Entry]
    """The best first."""
    score: float | None


class RankingStrip(QAbstractScrollArea):
    """Only the cards in view are drawn. Without a ranking, they are in the gallery's order."""

    chosen = Signal(int, str)
    """The row, and the person to put in it."""
    editing_wanted = Signal(str, QPoint)
    """The person whose + was pressed, and where on the screen."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.comparison: Comparison | None = None
        self.stale = False
        self.lines = 4
        """Its height in lines of text: 4, or 2 on a low screen."""
        self._truth: int | None = None
        self._gallery: tuple[Entry, ...] = ()
        self._photos: dict[str, list[Entry]] = {}
        self.people: list[str] = []
        self._template = CropTemplate.standard()
        self._plain = self._editing = self._own_folder = False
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

    def offer(self, *, scores: bool, plain: bool, editing: bool) -> None:
        """A `plain` card has photos in place of its rank and score. With `editing`, it may have a +."""
        self._plain, self._editing = plain, editing
        self.scores.setVisible(scores)
        self.setViewportMargins(0, 0, 0, theme.em() * scores + 2)
        self.updateGeometry()
        self._fit_scroll_bar()
        self.viewport().update()

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def show_people(self, comparison: Comparison | None, workspace: Workspace) -> None:
        old, self.comparison = self.comparison, comparison if comparison and comparison.ranking else None
        if old and comparison and old.ranking is comparison.ranking:
            return
        gallery = comparison.enrolment.entries if comparison else workspace.split.gallery
        if gallery is not self._gallery:
            self._take_gallery(gallery, workspace)
        self._template = comparison.case.template if comparison else workspace.template
        self.people = [each.person for each in comparison.ranking] if comparison else list(self._photos)
        self._truth = comparison.true_rank - 1 if comparison and comparison.true_rank else None
        if not (old and comparison and old.case.probe.name == comparison.case.probe.name):
            self.horizontalScrollBar().setValue(0)
        self._fit_scroll_bar()
        self.viewport().update()

    def _take_gallery(self, gallery: tuple[Entry, ...], workspace: Workspace) -> None:
        moved_eyes = [entry.path for entry in gallery] == [entry.path for entry in self._gallery]
        self._gallery, self._photos = gallery, {}
        for entry in gallery:
            self._photos.setdefault(entry.person or entry.name, []).append(entry)
        if not moved_eyes:  # This asks the disk, which no frame of a drag should wait for.
            self._own_folder = editable_folder(workspace.dataset) is not None
            longest = max(self._photos, key=len, default="")
            self._name = QFontMetrics(theme.font(bold=True)).horizontalAdvance(longest) / theme.em()

    def _scroll_to(self, person: str) -> None:
        if person in self.people:
            left = self.people.index(person) * self._pitch
            self.horizontalScrollBar().setValue(left - self.viewport().width() // 2)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setViewportMargins(0, 0, 0, theme.em() * self.scores.isVisibleTo(self) + 2)
        self.scores.setGeometry(0, self.height() - theme.em(), self.width(), theme.em())
        self._fit_scroll_bar()

    def _fit_scroll_bar(self) -> None:
        bar, count = self.horizontalScrollBar(), len(self.people)
        bar.setRange(0, max(0, count * self._pitch - self.viewport().width()))
        bar.setPageStep(self.viewport().width())
        bar.setSingleStep(self._pitch // 3)

    @property
    def _pitch(self) -> int:
        """Wide enough for most names."""
        beside = (6.2 if self.lines > 2 else 5) + 1.5 * self._editable
        return round(theme.em() * (beside + min(max(self._name, 3.2), 8)))

    def cards(self) -> dict[int, QRect]:
        """The box of each place in view. The true person, if further on, waits at the right end."""
        width, scroll, pitch = self.viewport().width(), self.horizontalScrollBar().value(), self._pitch
        places = range(scroll // pitch, min(len(self.people), (scroll + width) // pitch + 1))
        lefts = {place: place * pitch - scroll for place in places}
        if self._truth is not None and self._truth * pitch - scroll > width - pitch + 6:
            lefts.pop(self._truth, None)
            lefts[self._truth] = width - pitch + 6
        return {
            place: QRect(left, 0, pitch - 6, self.viewport().height() - 1) for place, left in lefts.items()
        }

    @property
    def _editable(self) -> bool:
        return self._editing and self._own_folder

    def plus(self, card: QRect) -> QRect:
        """The end of a card that adds a photo. It is empty if the gallery cannot be changed."""
        return card.adjusted(card.width() - round(1.5 * theme.em() * self._editable), 0, 0, 0)

    def _place_at(self, position: QPoint) -> int | None:
        return next((place for place, box in reversed(self.cards().items()) if box.contains(position)), None)

    def _card(self, place: int) -> _Card:
        person = self.people[place]
        if self.comparison is None:
            return _Card(person, self._photos[person], None)
        candidate = self.comparison.ranking[place]
        best = self.comparison.enrolment.entries[candidate.index]
        others = [entry for entry in self._photos.get(person, ()) if entry is not best]
        return _Card(person, [best, *others], candidate.score)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            for place, box in self.cards().items():
                ink = colours.line if place != self._truth else colours.warning if place else colours.good
                painter.setOpacity(1)
                painter.fillRect(box.adjusted(-6, 0, 0, 1), QColor(colours.window))
                painter.setOpacity(0.45 if self.stale else 1)
                painter.setPen(QPen(QColor(ink), 1))
                painter.setBrush(QColor(colours.card))
                painter.drawRoundedRect(QRectF(box).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
                plus = self.plus(box)
                self._draw_card(painter, place, QRectF(box.adjusted(5, 5, -6 - plus.width(), -5)))
                if self._editable:
                    painter.setFont(theme.font(1.4))
                    painter.setPen(colours.accent)
                    draw_text(painter, QRectF(plus), "+")

    def _draw_photo(self, painter: QPainter, entry: Entry, corner: QPointF, height: float) -> float:
        """Draw a gallery photo, once it has been read, and return its right edge."""
        rows, columns = self._template.size
        box = QRectF(corner.x(), corner.y(), height * min(columns / rows, 1), height)
        sharpest = round(self.viewport().height() * self.devicePixelRatioF())
        image = self.thumbnails.get(Portrait(entry, self._template), sharpest)
        if image and not image.isNull():
            draw_image(painter, box, image)
        return box.right()

    def _draw_card(self, painter: QPainter, place: int, inner: QRectF) -> None:
        card, colours, line = self._card(place), theme.colours(), theme.em()
        inner.setLeft(self._draw_photo(painter, card.photos[0], inner.topLeft(), inner.height()) + 6)
        name = QRectF(inner.left(), inner.top() - 1, inner.width(), line)
        rest = inner.adjusted(0, line + 2, 0, 0)
        for letter, row in zip("AB", self.comparison.rows if self.comparison else (), strict=False):
            if row.candidate.person == card.person:
                name.setWidth(name.width() - line)
                draw_chip(painter, QRectF(name.right() + 2, name.top() + 1, line - 1, line - 1), letter)
        painter.setFont(theme.font(bold=True))
        painter.setPen(colours.text)
        ranked = card.score is not None and not self._plain
        draw_text(painter, name, f"{place + 1}. {card.person}" if ranked else card.person, _LEFT)
        if card.score is not None and ranked:
            self._draw_score(painter, card.score, rest)
        elif self.lines > 2:
            corner, height = rest.topLeft(), min(rest.height(), rest.width() / _MORE_PHOTOS)
            for entry in card.photos[1 : 1 + _MORE_PHOTOS]:
                corner.setX(self._draw_photo(painter, entry, corner, height) + 2)

    def _draw_score(self, painter: QPainter, score: float, box: QRectF) -> None:
        """The score, and a bar that runs from the worst score to the best."""
        assert self.comparison is not None
        ranking, colours = self.comparison.ranking, theme.colours()
        best = ranking[0].score
        worst = next((each.score for each in reversed(ranking) if math.isfinite(each.score)), best)
        painter.setFont(theme.font(SMALL))
        painter.setPen(colours.muted)
        draw_text(painter, box.adjusted(0, -2, 0, -3), score_text(score), _LEFT)
        bar = QRectF(box.left(), box.bottom() - 2, box.width(), 3)
        painter.fillRect(bar, QColor(colours.line))
        if math.isfinite(score):
            bar.setWidth(bar.width() * ((score - worst) / (best - worst) if best != worst else 1))
            painter.fillRect(bar, QColor(colours.accent))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (place := self._place_at(position := event.position().toPoint())) is None:
            return
        if self.plus(self.cards()[place]).contains(position):
            self.editing_wanted.emit(self.people[place], event.globalPosition().toPoint())
        elif self.comparison:
            shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.chosen.emit(
                0 if shifted or event.button() != Qt.MouseButton.LeftButton else 1, self.people[place]
            )

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.ignore()  # The window enlarges the ranking.

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar, turn = self.horizontalScrollBar(), event.angleDelta()
        bar.setValue(bar.value() - turn.x() - turn.y())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (place := self._place_at(event.pos())) is not None:
            card = self._card(place)
            true = " (the true person)" if place == self._truth else ""
            text = f"{card.person}{true}: {plural(len(card.photos), 'photo')}."
            if card.score is not None:
                text += (
                    f" {ordinal(place + 1)}, with the score {score_text(card.score)} "
                    f"({card.photos[0].name}).\nClick to show in row B; Shift-click for row A."
                )
            QToolTip.showText(event.globalPos(), defining_tip(text, "score"), self)
            return True
        return super().viewportEvent(event)
