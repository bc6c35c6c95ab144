"""Rows of panels, as large as fits. Views are kept and refilled, so a frame of a drag creates no widgets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QEvent, QRect, QSize, Qt, Signal
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from outlierviz.gui.panels.base import EquationView, Marks, NoteView, PanelView
from outlierviz.gui.panels.charts import BarsView, CurvesView, GridView
from outlierviz.gui.panels.picture import PictureView
from outlierviz.gui.panels.scatter import PairsView
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import defining_tip
from outlierviz.gui.widgets.drawing import CENTRE, draw_text
from outlierviz.methods.panels import Bars, Curves, Equation, Grid, Note, Pairs, Panel, Picture, Row

_GAP = 10

Band = tuple[bool, list[PanelView]]
"""Whether a row has a heading, and its views."""


def arrange(bands: list[Band], box: QRect) -> list[QRect]:
    """Place and show the views, and return a box for each row's heading."""
    shaped = [all(view.aspect for view in views) for _, views in bands]
    if len(bands) > 2 and all(shaped[:-1]) and (len(bands) > 3 or not shaped[-1]):
        # Several rows of small pictures would be tiny above the last one, so it stands beside them.
        titled, last = bands[-1]
        left = QRect(box.topLeft(), QSize(box.width() // 2, box.height()))
        headings = _stack(bands[:-1], left)
        used = max((view.geometry().right() for _, views in bands[:-1] for view in views), default=0)
        parts = [view for view in last if view.aspect], [view for view in last if not view.aspect]
        halves = [(titled and not number, views) for number, views in enumerate(filter(None, parts))]
        return headings + _stack(halves, box.adjusted(used + 3 * _GAP, 0, 0, 0))[:1]
    return _stack(bands, box)


def picture_height(views: list[PanelView], width: int, height: float) -> int:
    """How high the content of the lowest of these views would be, in one row of this size."""
    return min(
        size.height() - view.trim[1]
        for view, size in zip(views, sizes_in_a_row(views, width, height), strict=True)
    )


def _stack(bands: list[Band], box: QRect) -> list[QRect]:
    """Rows of shaped views take no more height than they can use, if other rows can use the rest."""
    heading, width = theme.em() + 2, box.width()
    room = box.height() - sum(heading for titled, _ in bands if titled) - _GAP // 2 * (len(bands) - 1)
    heights = [room / len(bands) for _ in bands]
    growing = [number for number, (_, views) in enumerate(bands) if not all(view.aspect for view in views)]
    if growing:
        for number, (_, views) in enumerate(bands):
            if number not in growing:
                sizes = sizes_in_a_row(views, width, heights[number])
                heights[number] = max((size.height() for size in sizes), default=0)
        extra = (room - sum(heights)) / len(growing)
        for number in growing:
            heights[number] += extra
    top, headings = box.top(), []
    for (titled, views), height in zip(bands, heights, strict=True):
        headings.append(QRect(box.left(), top, width, heading))
        if titled:
            top += heading
        sizes = sizes_in_a_row(views, width, height)
        spare = width - sum(size.width() + _GAP for size in sizes) + _GAP
        space = 0 if titled else spare // (len(views) + 1)
        left = box.left() + space
        for view, size in zip(views, sizes, strict=True):
            above = 0 if titled else (int(height) - size.height()) // 2
            view.setGeometry(left, top + above, size.width(), size.height())
            view.show()
            left += size.width() + _GAP + space
        top += int(height) + _GAP // 2
    return headings


def sizes_in_a_row(views: list[PanelView], width: int, height: float) -> list[QSize]:
    """Shaped views are equally high, axes included."""
    shaped = {view: aspect for view in views if (aspect := view.aspect)}
    free = len(views) - len(shaped)
    width -= _GAP * (len(views) - 1)
    free_share = min(0.8, 0.4 * free)  # Each chart gets two fifths of the width, and pictures keep a fifth.
    trims = sum(view.trim[0] - view.axes[1] * aspect for view, aspect in shaped.items())
    room = width * (1 - free_share) - trims
    sizes = {}
    for view, aspect in shaped.items():
        side = max(8, int(min(room / sum(shaped.values()) - view.axes[1], height - view.trim[1])))
        sizes[view] = QSize(round(side * aspect) + view.trim[0], side + view.trim[1])
    rest = QSize((width - sum(size.width() for size in sizes.values())) // max(free, 1), int(height))
    return [sizes.get(view, rest) for view in views]


_ALL_HIDDEN = "Hidden. View ▸ Show All Panels brings it back."


_VIEWS: dict[type, type[PanelView]] = {
    Picture: PictureView,
    Pairs: PairsView,
    Curves: CurvesView,
    Grid: GridView,
    Bars: BarsView,
    Note: NoteView,
    Equation: EquationView,
}


class PanelGrid(QWidget):
    """It passes on its views' signals. A panel's number counts from 0, along one row after another."""

    pointed = Signal(object)
    selected = Signal(object)
    painted = Signal(str, object)
    adjusted = Signal(str, float)
    released = Signal()
    picked = Signal(object, int, int)
    """The panel, then the series and point of a `Curves`, or the row and column of a `Grid`."""

    marked = Signal()
    """The panels or their marks may have changed."""
    hiding_changed = Signal()

    def __init__(self, empty: str = "") -> None:
        """`empty` says what would fill it."""
        super().__init__()
        self.rows: tuple[Row, ...] = ()
        self.views: list[list[PanelView]] = []
        self.marks = Marks()
        self.empty = empty
        self.provisional = False
        """Whether the rows are still to be replaced, and so must not be exported."""
        self.hidden: frozenset[tuple[int, type]] = frozenset()
        """The number and the kind of each panel that the user has hidden."""
        self.only: frozenset[int] | None = None
        """The numbers of the panels on show, if a lesson limits them."""
        self.painting = False
        self._spare: list[PanelView] = []
        self._shapes: list[Any] | None = []
        self._headings: dict[int, QRect] = {}
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        theme.current.changed.connect(self._arrange)

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 80)

    def show_rows(self, rows: Sequence[Row], *, empty: str | None = None) -> None:
        titles = [row.title for row in self.rows]
        self.rows, self.empty = tuple(rows), self.empty if empty is None else empty
        kinds = [[_VIEWS[type(panel)] for panel in row.panels] for row in self.rows]
        if kinds != [[type(view) for view in views] for views in self.views]:
            self._spare[:0] = (view for views in self.views for view in views)
            self.views = [[self._view(kind) for kind in row] for row in kinds]
            for view in self._spare:
                view.hide()
            self._shapes = None
        self.mark()
        if not self.rows or titles != [row.title for row in self.rows]:
            self.update()
        shapes = [(bool(row.title), [(v.aspect, v.trim) for v in views]) for row, views in self._pairs()]
        if shapes != self._shapes:
            self._shapes = shapes
            self._arrange()

    def mark(self, **changes: Any) -> None:
        """Change the `Marks` of all views."""
        self.marks = replace(self.marks, **changes)
        for row, views in self._pairs():
            for panel, view in zip(row.panels, views, strict=True):
                view.show_panel(panel, self.marks)
                if isinstance(view, PictureView):
                    view.painting = self.painting
                elif isinstance(view, NoteView):
                    view.shape = next((each.aspect for each in views if isinstance(each, PictureView)), None)
        self.marked.emit()

    @property
    def all_views(self) -> list[PanelView]:
        return [view for views in self.views for view in views]

    def shows(self, number: int, panel: Panel) -> bool:
        return (number, type(panel)) not in self.hidden and (self.only is None or number in self.only)

    @property
    def shown_views(self) -> list[PanelView]:
        return [view for number, view in enumerate(self.all_views) if self.shows(number, view.panel)]

    def hide_view(self, view: PanelView) -> None:
        self.set_hidden(self.hidden | {(self.all_views.index(view), type(view.panel))})

    def set_hidden(self, hidden: frozenset[tuple[int, type]]) -> None:
        if hidden != self.hidden:
            self.hidden = hidden
            self._arrange()
            self.hiding_changed.emit()

    def limit_to(self, only: frozenset[int] | None) -> None:
        if only != self.only:
            self.only = only
            self._arrange()
            self.hiding_changed.emit()

    def paint_with_mouse(self, painting: bool) -> None:
        """Whether a drag on a picture paints, in place of selecting."""
        self.painting = painting
        self.mark()

    def _pairs(self) -> list[tuple[Row, list[PanelView]]]:
        return list(zip(self.rows, self.views, strict=True))

    def _view(self, kind: type[PanelView]) -> PanelView:
        for view in self._spare:
            if type(view) is kind:
                self._spare.remove(view)
                return view
        view = kind(self)
        for name in ("pointed", "selected", "painted", "adjusted", "released"):
            if hasattr(view, name):
                getattr(view, name).connect(getattr(self, name))
        if hasattr(view, "picked"):
            view.picked.connect(lambda first, second: self.picked.emit(view.panel, first, second))
        return view

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            for number, box in self._headings.items():
                if box.contains(event.pos()) and (title := self.rows[number].title):
                    QToolTip.showText(event.globalPos(), defining_tip(title), self)
                    return True
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        shown = self.shown_views
        for view in set(self.all_views).difference(shown):
            view.hide()
        kept = {number: [view for view in views if view in shown] for number, views in enumerate(self.views)}
        kept = {number: views for number, views in kept.items() if views}
        self._headings = dict(zip(kept, self._place(kept), strict=False))
        self.update()

    def _place(self, rows: dict[int, list[PanelView]]) -> list[QRect]:
        """Place and show the views of each row, by its number, and return a box for each row's heading."""
        return arrange(
            [(bool(self.rows[number].title), views) for number, views in rows.items()], self.rect()
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(theme.colours().muted)
            if not self._headings:
                words = _ALL_HIDDEN if self.rows and self.hidden else self.empty
                painter.drawText(
                    self.rect().adjusted(24, 0, -24, 0), CENTRE | Qt.TextFlag.TextWordWrap, words
                )
            painter.setFont(theme.font(bold=True))
            painter.setPen(theme.colours().text)
            for number, box in self._headings.items():
                if title := self.rows[number].title:
                    draw_text(painter, box, title, Qt.AlignmentFlag.AlignVCenter)
