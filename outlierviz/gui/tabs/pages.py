"""Short tables of text, and scrolling pages for tables and for charts."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QGridLayout, QScrollArea, QWidget

from outlierviz.core.tables import TextTable
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, button, column, label, row
from outlierviz.methods.panels import Panel, Row


def _cells(table: TextTable) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(26)
    grid.setVerticalSpacing(4)
    for down, cells in enumerate((table.header, *table.printed_rows)):
        for across, text in enumerate(cells):
            cell = label(text, "" if down else "muted")
            cell.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            cell.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # The table's own is offered.
            side = Qt.AlignmentFlag.AlignLeft if across < table.left else Qt.AlignmentFlag.AlignRight
            grid.addWidget(cell, down + bool(down), across, side)
    rule = QFrame()
    rule.setFixedHeight(1)
    rule.setStyleSheet("background: palette(placeholder-text)")
    grid.addWidget(rule, 1, 0, 1, len(table.header))
    return grid


class TableWidget(QWidget):
    """A table under its title. Its button opens the context menu, in which the window offers its exports."""

    def __init__(self, table: TextTable) -> None:
        super().__init__()
        self._table = table
        self.export = button("Export", self._open_menu, help="Save or copy it as CSV, Markdown or LaTeX")
        head = row(label(table.printed_title, "strong", wrap=True), self.export)
        head.setStretch(0, 1)
        self.setLayout(column(head, row(_cells(table), STRETCH)))

    def shown_table(self) -> TextTable:
        return self._table

    def _open_menu(self) -> None:
        at = self.export.geometry().center()
        below = self.mapToGlobal(self.export.geometry().bottomLeft())
        QApplication.sendEvent(self, QContextMenuEvent(QContextMenuEvent.Reason.Other, at, below))


class ScrollPage(QScrollArea):
    """A scrolling page with a transparent background."""

    def __init__(self, content: QWidget | None = None) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        if content:
            self.fill(content)

    def fill(self, content: QWidget) -> None:
        self.setWidget(content)
        content.setAutoFillBackground(False)


class ChartGrid(PanelGrid):
    """Three charts abreast, or two where there is less room. It grows rather than shrink them."""

    def __init__(self) -> None:
        super().__init__()
        self._panels: list[Panel] = []
        theme.current.changed.connect(self._flow)

    def show_charts(self, rows: Sequence[Row]) -> None:
        self._panels = [panel for charts in rows for panel in charts.panels]
        self._flow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._flow()
        super().resizeEvent(event)

    def _flow(self) -> None:
        panels, abreast = self._panels, 3 if self.width() > 54 * theme.em() else 2
        self.show_rows([Row("", tuple(panels[n : n + abreast])) for n in range(0, len(panels), abreast)])
        self.setFixedHeight(17 * theme.em() * len(self.rows))
