"""The contact sheet: every crop, with guides and with a badge that says how far its eyes can be trusted."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QSizePolicy, QToolTip, QWidget

from outlierviz.core.text import plural
from outlierviz.core.types import Eyes
from outlierviz.data.dataset import DOUBT, FOUND, NOMINAL, PLACED, Dataset, Entry
from outlierviz.data.eyes.detect import with_guess
from outlierviz.gui.model.workers import Jobs
from outlierviz.gui.widgets import photo, theme
from outlierviz.gui.widgets.basic import defining_tip
from outlierviz.gui.widgets.drawing import CENTRE, SMALL, draw_text
from outlierviz.gui.widgets.thumbnails import Portrait, Thumbnails
from outlierviz.imaging.eyes import DetectedFace
from outlierviz.imaging.geometry import CropTemplate

NO_FACE, DOUBTFUL, GUESSED, GIVEN, SKIPPED = "no face", "doubtful", "guessed", "given", "skipped"
KINDS = NO_FACE, DOUBTFUL, GUESSED, NOMINAL, GIVEN, PLACED, SKIPPED
TO_CHECK = NO_FACE, DOUBTFUL


def kind_of(entry: Entry) -> str:
    if entry.problem:
        return SKIPPED
    if entry.eyes is None:
        return NO_FACE
    if entry.source == FOUND:
        return DOUBTFUL if entry.confidence < DOUBT else GUESSED
    return entry.source if entry.source in (NOMINAL, PLACED) else GIVEN


def worst_first(entries: Sequence[Entry]) -> list[Entry]:
    """Photos with no face, doubtful guesses, guesses among several faces, other guesses, and the rest."""

    def trust(entry: Entry) -> float:
        ends = {NO_FACE: -1, SKIPPED: 3}
        guess = min(entry.confidence, DOUBT) if entry.several_faces else entry.confidence
        return ends.get(kind_of(entry), guess if entry.source == FOUND else 2)

    return sorted(entries, key=trust)


def sureness(entry: Entry) -> str:
    """Rounded down, so that no doubtful guess reads as 50%."""
    return f"{math.floor(100 * entry.confidence + 1e-9)}%"


def described(entry: Entry) -> str:
    several = "; the photo has other faces" * entry.several_faces
    return {
        NO_FACE: "No face found: click both eyes",
        DOUBTFUL: f"A doubtful guess, {sureness(entry)} sure{several}",
        GUESSED: f"A guess, {sureness(entry)} sure{several}",
        NOMINAL: "Taken as an aligned crop",
        GIVEN: f"Given with the data ({entry.source})",
        PLACED: "Placed or accepted",
        SKIPPED: f"Skipped: {entry.problem}",
    }[kind_of(entry)]


def headline(counts: Counter[str]) -> tuple[str, str]:
    """What is left, and the colour to say it in."""
    if left := counts[NO_FACE] + counts[DOUBTFUL]:
        parts = {"with no face": counts[NO_FACE], DOUBTFUL: counts[DOUBTFUL]}
        detail = ", ".join(f"{count:,} {what}" for what, count in parts.items() if count)
        return f"{plural(left, 'photo')} left to check: {detail}", "warning"
    if counts[GUESSED]:
        guesses = plural(counts[GUESSED], "guess", "guesses")
        return f"✓  Nothing doubtful; {guesses} unchecked", "good"
    return "✓  Nothing left to check", "good"


def present_face(entry: Entry, faces: Sequence[DetectedFace]) -> int | None:
    """Which of the faces the entry's eyes are on."""
    if entry.eyes is None:
        return None
    eyes: Eyes = entry.eyes
    gaps = [sum(map(math.dist, eyes, face.eyes)) / math.dist(*face.eyes) for face in faces]
    return gaps.index(min(gaps)) if gaps and min(gaps) < 2 else None


def unplaced(entry: Entry, opened: Dataset, faces: Sequence[DetectedFace] | None) -> Entry | None:
    """The entry as it would be had nobody placed its eyes. None until its `faces` are known."""
    first = opened.named.get(entry.name, entry)
    if first.source != PLACED and first.path == entry.path:
        return first
    crop = next((each for each in opened.entries if each.source == NOMINAL and each.size == entry.size), None)
    if crop:
        return replace(entry, eyes=crop.eyes, source=NOMINAL, anchor=None)
    return None if faces is None else replace(with_guess(entry, faces), anchor=None)


_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_MARKS = {NO_FACE: "!", DOUBTFUL: "?", SKIPPED: "×"}


def badge_width(kind: str, text: str) -> int:
    return QFontMetrics(theme.font(SMALL, bold=kind in TO_CHECK)).horizontalAdvance(text) + theme.em() + 4


def draw_badge(painter: QPainter, box: QRectF, kind: str, text: str) -> None:
    """A sign and a few words. What needs checking is on a filled ground."""
    colours, urgent, side = theme.colours(), kind in TO_CHECK, theme.em() * 0.9
    if urgent:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.warning))
        painter.drawRoundedRect(box, 3, 3)
    painter.setPen(
        QPen(QColor(colours.card if urgent else colours.good if kind == PLACED else colours.muted), 1.3)
    )
    painter.setFont(theme.font(SMALL, bold=urgent))
    sign = QRectF(box.left(), box.top(), side, box.height())
    if kind in _MARKS:
        painter.drawText(sign, CENTRE, _MARKS[kind])
    else:
        photo.draw_sign(painter, sign.center(), side / 4, guessed=kind in (GUESSED, NOMINAL))
    draw_text(painter, box.adjusted(side, 0, 0, 0), text, _LEFT)


def draw_guides(painter: QPainter, box: QRectF, template: CropTemplate) -> None:
    """Over a crop that fills `box`: lines that cross where the pupils should be, and leave those clear."""
    scale = box.width() / template.size[1]
    left, right = (box.topLeft() + QPointF(x + 0.5, y + 0.5) * scale for x, y in template.eyes)
    gap = 0.11 * (right.x() - left.x())
    across, down = QPointF(gap, 0), QPointF(0, gap)
    lines = [
        QLineF(QPointF(box.left(), left.y()), left - across),
        QLineF(left + across, right - across),
        QLineF(right + across, QPointF(box.right(), right.y())),
        *(QLineF(eye + down * sign, eye + down * 3 * sign) for eye in (left, right) for sign in (-1, 1)),
    ]
    for pen in (QPen(QColor(0, 0, 0, 60), 2.5), QPen(QColor(photo.PLACED), 1)):
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        painter.setPen(pen)
        painter.drawLines(lines)


class Badges(QWidget):
    """A line of badges. With too little room for their words, counts keep their signs and numbers."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: dict[str, str] = {}
        """The text for each kind."""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(0, theme.em() + 2)

    def show_badges(self, shown: dict[str, str]) -> None:
        if shown != self.shown:
            self.shown = shown
            self.setAccessibleName(", ".join(shown.values()))
            self.setToolTip(defining_tip(", ".join(shown.values())))
            self.update()

    def show_counts(self, counts: Counter[str]) -> None:
        self.show_badges({kind: f"{counts[kind]:,} {kind}" for kind in KINDS if counts[kind]})

    def paintEvent(self, event: QPaintEvent) -> None:
        left, texts = 0, dict(self.shown)
        for kind in reversed(self.shown) if len(texts) > 1 else ():
            if sum(badge_width(*each) + 6 for each in texts.items()) - 6 > self.width():
                texts[kind] = texts[kind].split()[0]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for kind, text in texts.items():
                width = min(badge_width(kind, text), self.width())
                if left + width <= self.width():
                    draw_badge(painter, QRectF(left, 0, width, self.height()), kind, text)
                left += width + 6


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
