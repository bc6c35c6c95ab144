"""The ranked gallery, as a strip of cards. Only those in view are drawn, so its length does not matter."""

import math

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, QSize, Qt, Signal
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
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QSizePolicy, QToolTip

from outlierviz.core.tables import TextTable
from outlierviz.core.text import ordinal, score_text
from outlierviz.explain.comparison import Comparison
from outlierviz.gui.model.workers import Jobs
from outlierviz.gui.tabs.compare.score_strip import ScoreStrip
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import defining_tip
from outlierviz.gui.widgets.drawing import SMALL, draw_chip, draw_image, draw_text, levels, qimage
from outlierviz.gui.widgets.thumbnails import Portrait, Thumbnails
from outlierviz.reports.match import ranking_table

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
