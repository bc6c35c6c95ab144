"""What all panel views share: a title, a caption, perhaps a colour key, and perhaps a pyqtgraph plot."""

import html
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontInfo,
    QFontMetrics,
    QFontMetricsF,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsItem, QToolTip, QWidget

from outlierviz.core.types import Integers, Point
from outlierviz.figures import style
from outlierviz.gui.model.state import Selection
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import defining_tip
from outlierviz.gui.widgets.drawing import CENTRE, SMALL, draw_text, draw_upright, qimage
from outlierviz.methods.panels import Curves, Equation, Note


@dataclass(frozen=True, eq=False)
class Marks:
    """What every face and scatter plot shows alike."""

    spot: Point | None = None
    selection: Selection | None = None
    opacity: float = style.OPACITY
    outlines: tuple[tuple[Point, ...], ...] = ()
    """Shapes with handles, in fractions of the crop."""
    plain: bool = False
    """Whether to leave out colour keys, captions and the numbers on axes."""


@dataclass(frozen=True, eq=False)
class ColourKey:
    colours: Integers
    """(256, 3), from the bottom up."""
    low: str
    high: str
    quantity: str


def _look_alike(panel: Any, other: Any) -> bool:
    """Whether two panels hold the same values."""
    if panel is other or type(panel) is not type(other):
        return panel is other
    pairs = ((getattr(panel, each.name), getattr(other, each.name)) for each in fields(panel))
    return not isinstance(panel, Curves) and all(a is b or _plain(a) == _plain(b) for a, b in pairs)


def _plain(value: object) -> object:
    """Arrays are compared as bytes. NumPy would hand the interpreter to the worker, and then wait for it."""
    return (value.shape, value.dtype, value.tobytes()) if isinstance(value, np.ndarray) else value


class PanelView(QWidget):
    pointed = Signal(object)
    """The spot of the crop under the mouse, or None."""
    selected = Signal(object)
    """A `Selection` as it is being drawn; None for a click that clears it."""

    title_size = 1.0

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.panel: Any = None
        self.marks = Marks()
        self._words: tuple[object, str] = None, ""
        """What stands above and beside the content, and the caption."""
        self.setMouseTracking(True)
        theme.current.changed.connect(self.restyle)

    def show_panel(self, panel: Any, marks: Marks) -> None:
        """During a drag most of a frame's time goes on painting, so only what has changed is painted."""
        old, unchanged = self.marks, _look_alike(panel, self.panel)
        redraw = not unchanged or marks.selection is not old.selection or marks.opacity != old.opacity
        self.panel, self.marks = panel, marks
        if marks.plain != old.plain:
            self.restyle()
        elif redraw:
            self.redraw()
        if not unchanged:
            self._update_words()
        if redraw or (marks.spot, marks.outlines) != (old.spot, old.outlines):
            self.remark()

    def _update_words(self) -> None:
        if self.panel is None:
            self._words = None, ""
            self.update()
            return
        key, (frame, caption) = self.key, self._words
        keyed = key and (key.low, key.high, key.quantity, key.colours.tobytes())
        self._words = (self.panel.title, keyed, self.trim), self.panel.caption
        if frame != self._words[0]:
            self.update()
        elif caption != self.panel.caption:
            self.update(self.rect().adjusted(0, self.body.bottom() + 1, 0, 0))

    def redraw(self) -> None:
        """Take in a new panel, selection or opacity."""

    def remark(self) -> None:
        """Take in new marks."""
        self.update(self.body)

    def restyle(self) -> None:
        if self.panel is not None:
            self.redraw()
            self.update()

    @property
    def aspect(self) -> float | None:
        """The width of its content over the height; None if it takes any shape."""
        return None

    @property
    def key(self) -> ColourKey | None:
        return None

    @property
    def axes(self) -> tuple[int, int]:
        """The room that axes take of the body: to the left, and below."""
        return 0, 0

    @property
    def trim(self) -> tuple[int, int]:
        """How much wider and higher the view is than its content."""
        line = theme.em(SMALL)
        key = line + 13 if self.key and not self.marks.plain else 0
        return key + self.axes[0], self._top + (line + 2) * self.caption_lines + self.axes[1]

    @property
    def _top(self) -> int:
        return theme.em() + 2 if self.panel is None or self.panel.title else 0

    @property
    def caption_lines(self) -> int:
        """A titled panel keeps room for a caption, so that it lines up with neighbours that have one."""
        if self.marks.plain:
            return 0
        return int(self.panel is None or bool(self.panel.title or self.panel.caption))

    @property
    def body(self) -> QRect:
        """The content and its axes."""
        wider, higher = self.trim
        left, below = self.axes
        return QRect(0, self._top, self.width() - wider + left, self.height() - higher + below)

    @property
    def content(self) -> QRectF:
        left, below = self.axes
        return QRectF(self.body.adjusted(left, 0, 0, -below))

    def hint_at(self, position: QPointF) -> str:
        """The tooltip: by default the words that may not have fitted."""
        return (
            ""
            if self.body.contains(position.toPoint())
            else f"{self.panel.title}\n{self.panel.caption}".strip()
        )

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), self.tooltip_at(QPointF(event.pos())), self)
            return True
        return super().event(event)

    def tooltip_at(self, position: QPointF) -> str:
        return defining_tip(self.hint_at(position))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.ignore()  # The window enlarges the panel.

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.panel is None:
            return
        with QPainter(self) as painter:
            colours, body, content, lines = theme.colours(), self.body, self.content, self.caption_lines
            below = body.bottom() + 2
            if event.rect().top() < content.top():
                painter.setPen(colours.text)
                painter.setFont(theme.font(self.title_size))
                self._centred(painter, content, 0, theme.em(), self.panel.title)
            painter.setFont(theme.font(SMALL))
            painter.setPen(colours.muted)
            if lines > 1:
                flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(
                    QRect(0, below, self.width(), self.height() - below), flags, self.panel.caption
                )
            elif lines and event.rect().bottom() >= below:
                self._centred(painter, content, below, self.height() - below, self.panel.caption)
            beside = QRect(body.right() + 1, 0, self.width(), below - 1)
            if not self.marks.plain and event.region().intersects(beside) and (key := self.key):
                self._draw_key(painter, key, content)
            self.draw(painter, content)

    def draw(self, painter: QPainter, content: QRectF) -> None:
        """Paint the content, unless a child widget does."""

    def _centred(self, painter: QPainter, content: QRectF, top: int, height: int, text: str) -> None:
        """Over the content if it fits there, else over the whole view, in smaller type if need be."""
        needed = painter.fontMetrics().horizontalAdvance(text)
        box = QRectF(content.left(), top, content.width(), height)
        if needed >= box.width():
            box = QRectF(0, top, self.width(), height)
        is_title = top == 0
        if is_title and ", " in text and 0.85 * needed >= box.width():  # It can do without its second part.
            text = text.partition(", ")[0]
        elif needed >= box.width():
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * max(0.8, 0.96 * box.width() / needed))
            painter.setFont(font)
        draw_text(painter, box, text)

    def _draw_key(self, painter: QPainter, key: ColourKey, content: QRectF) -> None:
        bar = QRectF(content.right() + 5, content.top(), 6, content.height())
        painter.drawImage(bar, qimage(key.colours[::-1, None]))
        painter.setFont(theme.font(SMALL))
        metrics, middle = painter.fontMetrics(), Qt.AlignmentFlag.AlignVCenter
        words = QRectF(bar.right() + 2, bar.top(), metrics.height(), bar.height())
        both = metrics.horizontalAdvance(f"{key.low} {key.high}") <= bar.height()
        room = words if both else words.adjusted(0, 0, 0, -bar.height() / 2 - 2)
        draw_upright(painter, room, key.high, middle | Qt.AlignmentFlag.AlignRight)
        room.moveBottom(words.bottom())
        draw_upright(painter, room, key.low, middle | Qt.AlignmentFlag.AlignLeft)
        ends = max(metrics.horizontalAdvance(key.low), metrics.horizontalAdvance(key.high))
        if metrics.horizontalAdvance(key.quantity) + 2 * ends + 12 < bar.height():
            draw_upright(painter, words, key.quantity)


class NoteView(PanelView):
    panel: Note
    shape: float | None = None
    """The aspect of the picture for which it stands."""

    @property
    def aspect(self) -> float | None:
        return self.shape

    @property
    def trim(self) -> tuple[int, int]:
        """As much as a picture with a key, so that the columns stay in line."""
        line = theme.em(SMALL)
        return (0, theme.em() + 2) if self.marks.plain else (line + 13, theme.em() + line + 4)

    @property
    def caption_lines(self) -> int:
        return 0

    def hint_at(self, position: QPointF) -> str:
        return self.panel.caption

    def draw(self, painter: QPainter, content: QRectF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(theme.colours().line), 1, Qt.PenStyle.DashLine))
        painter.drawRoundedRect(content.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
        painter.setPen(theme.colours().muted)
        painter.drawText(
            content.adjusted(6, 4, -6, -4), CENTRE | Qt.TextFlag.TextWordWrap, self.panel.caption
        )


class EquationView(PanelView):
    """The arithmetic, in smaller type if it would not fit, and its sentence."""

    panel: Equation
    worded = True
    """Whether the sentence is drawn, and not only in the tooltip."""

    @property
    def trim(self) -> tuple[int, int]:
        return 0, self._top

    @property
    def caption_lines(self) -> int:
        return 0

    def hint_at(self, position: QPointF) -> str:
        return self.panel.caption

    def draw(self, painter: QPainter, content: QRectF) -> None:
        upright, italic = theme.font(), QFont(theme.font())
        italic.setItalic(True)
        metrics, em = QFontMetricsF(upright), QFontInfo(upright).pixelSize()
        runs, width, height = self.panel.typeset(lambda text: metrics.horizontalAdvance(text) / em)
        scale = min(1, content.width() / max(width * em, 1), content.height() / max(height * em, 1))
        below = content.adjusted(0, height * em * scale + 4, 0, 0)
        painter.setFont(theme.font(SMALL))
        needed = painter.boundingRect(below, Qt.TextFlag.TextWordWrap, self.panel.caption).height()
        if self.worded and needed <= below.height():
            painter.drawText(below, Qt.TextFlag.TextWordWrap, self.panel.caption)
        painter.translate(content.topLeft())
        painter.scale(scale, scale)
        painter.setPen(theme.colours().text)
        for run in runs:
            start = QPointF(run.x * em, run.y * em)
            painter.setFont(italic if run.italic else upright)
            if run.text:
                painter.drawText(start, run.text)
            else:
                painter.drawLine(start, start + QPointF(run.width * em, 0))


pg.setConfigOptions(imageAxisOrder="row-major", mouseRateLimit=0)


class PlotView(PanelView):
    digits = "-0.00"
    """Room for the numbers of the upright axis."""

    def __init__(self, box: Any, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.box, self._axes = box, (0, 0)
        self.plot = pg.PlotWidget(self, viewBox=box, enableMenu=False)
        self.plot.setFrameShape(QFrame.Shape.NoFrame)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setAcceptDrops(False)
        self.plot.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.plot.hideButtons()
        self.plot.plotItem.layout.setContentsMargins(0, 0, 0, 0)
        self._labels = "", ""
        for side in ("left", "bottom"):
            axis = self.plot.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
            axis.label.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
            axis.setStyle(maxTickLevel=0, tickLength=3, tickTextOffset=2, hideOverlappingLabels=True)
        self._style_axes()
        self.plot.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Pass a double click on to the window, which enlarges the panel."""
        if event.type() != QEvent.Type.MouseButtonDblClick:
            return False
        event.ignore()
        return True

    @property
    def axes(self) -> tuple[int, int]:
        return self._axes

    def title_axes(self, across: str, up: str) -> None:
        if (across, up) != self._labels:
            self._labels = across, up
            self._style_axes()

    def position_of(self, x: float, y: float) -> QPointF:
        """Where a point of the data is in the plot's viewport."""
        return QPointF(self.plot.viewportTransform().map(self.box.mapViewToScene(QPointF(x, y))))

    def restyle(self) -> None:
        self._style_axes()
        self.plot.setGeometry(self.body)
        super().restyle()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.plot.setGeometry(self.body)

    def _style_axes(self) -> None:
        colours, font = theme.colours(), theme.font(SMALL)
        self.plot.setBackground(colours.card)
        for side, text in zip(("bottom", "left"), self._labels, strict=True):
            axis = self.plot.getAxis(side)
            axis.setPen(colours.line)
            axis.setTickDensity((22 if side == "left" else 18) / theme.em())
            axis.setTickFont(font)
            axis.label.setFont(font)
            axis.setLabel(html.escape(text))
            axis.setTextPen(colours.muted)
            axis.setStyle(showValues=not self.marks.plain)
        metrics = QFontMetrics(font)
        left, below = metrics.height() + metrics.horizontalAdvance(self.digits) + 6, 2 * metrics.height() + 4
        if self.marks.plain:
            left = below = metrics.height() + 4
        self._axes = left, below
        self.plot.getAxis("left").setWidth(left)
        self.plot.getAxis("bottom").setHeight(below)
        for side in ("left", "bottom"):  # pyqtgraph centres a label only when its axis is resized.
            self.plot.getAxis(side).resizeEvent()
