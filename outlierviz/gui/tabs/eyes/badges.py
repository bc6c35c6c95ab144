"""The badges that say how an image's eyes stand, and the guides that show where they should be."""

from collections import Counter

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from outlierviz.data.dataset import NOMINAL, PLACED
from outlierviz.gui.tabs.eyes.review_status import DOUBTFUL, GUESSED, KINDS, NO_FACE, SKIPPED, TO_CHECK
from outlierviz.gui.widgets import photo_qimage, theme
from outlierviz.gui.widgets.basic import defining_tip
from outlierviz.gui.widgets.drawing import CENTRE, SMALL, draw_text
from outlierviz.imaging.geometry import CropTemplate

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
        photo_qimage.draw_sign(painter, sign.center(), side / 4, guessed=kind in (GUESSED, NOMINAL))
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
    for pen in (QPen(QColor(0, 0, 0, 60), 2.5), QPen(QColor(photo_qimage.PLACED), 1)):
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
