"""One candidate's row: a line that says who they are, over the panels."""

import math

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from outlierviz.core.text import ordinal, score_text
from outlierviz.explain.comparison import TRUE_PERSON, CandidateView
from outlierviz.gui.panels.base import Marks
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.panels.heat_map_view import GridView
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import IconButton, column, defining_tip, row
from outlierviz.gui.widgets.drawing import SMALL, draw_chip, draw_text
from outlierviz.methods.panels import Grid, Panel, Picture, Row

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class _Heading(QWidget):
    def __init__(self, letter: str) -> None:
        super().__init__()
        self._letter, self._won = letter, False
        self._true = False
        self.lines: tuple[str, ...] = ()
        """The person, their role, their rank and score, the image, and with the mesh its turn."""
        self.unpin = IconButton("close", "Let this row follow the ranking again")
        self.unpin.setParent(self)
        self.unpin.hide()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        theme.current.changed.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        return QSize(0, theme.em() + 4)

    def show_candidate(self, shown: CandidateView | None, turn: str, *, pinned: bool) -> None:
        lines: tuple[str, ...] = ()
        if shown:
            best = shown.score == shown.candidate.score or math.isnan(shown.score)
            score = "score " * math.isfinite(shown.score) + score_text(shown.score)
            image = shown.entry.name + ("" if best else ", not their best image")
            lines = shown.candidate.person, shown.role, f"{ordinal(shown.rank)}, {score}", image, turn
        self._true = shown is not None and shown.role == TRUE_PERSON
        self._won = shown is not None and shown.rank == 1
        if lines != self.lines:
            self.lines = lines
            self.setToolTip(defining_tip("\n".join(filter(None, lines))))
            self.update()
        self.unpin.setVisible(pinned and shown is not None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.unpin.setGeometry(self.width() - self.height() - 2, 0, self.height() + 2, self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.lines:
            return
        line, colours, (person, role, score, image, turn) = theme.em(), theme.colours(), self.lines
        ink = colours.muted if not self._true else colours.good if self._won else colours.warning
        parts = (
            (person, theme.font(1.2, bold=True), colours.text),
            (f"✓ {role}" if self._true and self._won else role, theme.font(), ink),
            (score, theme.font(bold=self._won), colours.text),
            (turn, theme.font(), colours.muted),
            (image, theme.font(SMALL), colours.muted),
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_chip(painter, QRectF(0, 1, line + 2, line + 2), self._letter)
            left, right = line + 8.0, self.width() - self.unpin.width() * self.unpin.isVisible()
            for number, (text, font, colour) in enumerate(part for part in parts if part[0]):
                painter.setFont(font)
                painter.setPen(colour)
                room = (right - left) * (1 if number else 0.4)
                width = min(painter.fontMetrics().horizontalAdvance(text) + 2, room)
                if room > 2 * line and (number < 3 or width < room):  # The tooltip has what is left out.
                    draw_text(painter, QRectF(left, 0, width, self.height()), text, _LEFT)
                left += width + 0.8 * line


class _SmallMaps(QWidget):
    """An explanation's grids, such as the score at each shift, one above the other."""

    def __init__(self) -> None:
        super().__init__()
        self.views: list[GridView] = []
        self.setLayout(column(spacing=2))
        self.setFixedWidth(4 * theme.em())
        self.hide()

    def show_grids(self, grids: tuple[Grid, ...]) -> None:
        while len(self.views) < len(grids):
            self.views.append(GridView(self, bare=True))
            self.layout().addWidget(self.views[-1])  # type: ignore[union-attr]
        for number, view in enumerate(self.views):
            view.show_panel(grids[number] if number < len(grids) else None, Marks())
            view.setVisible(number < len(grids))
        self.setVisible(bool(grids))


class CandidateRow(QFrame):
    unpinned = Signal()

    def __init__(self, letter: str) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.heading, self.panel_grid, self.small_maps = _Heading(letter), PanelGrid(), _SmallMaps()
        self.panel_grid.setAccessibleName(f"Row {letter}")
        layout = column(self.heading, row(self.panel_grid, self.small_maps), spacing=0)
        layout.setContentsMargins(8, 5, 6, 3)
        self.setLayout(layout)
        self.heading.unpin.clicked.connect(self.unpinned)

    def show_candidate(
        self, shown: CandidateView | None, turn: str, *, pinned: bool, small_maps: bool
    ) -> None:
        self.heading.show_candidate(shown, turn, pinned=pinned)
        grids = shown.explanation.grids if shown and small_maps else ()
        self.small_maps.show_grids(tuple(grid for grid in grids if grid.values.size > 1))

    def show_panels(self, panels: tuple[Panel, ...], *, swapped: bool, empty: str) -> None:
        """With `swapped`, the gallery face and the test face change places, which a blink does in turn."""
        if swapped and len(panels) > 1 and isinstance(panels[0], Picture) and isinstance(panels[1], Picture):
            panels = (panels[1], panels[0], *panels[2:])
        self.panel_grid.show_rows([Row("", panels)] if panels else [], empty=empty)
