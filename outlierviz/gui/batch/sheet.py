"""Short tables of text, and a page that scrolls through them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QWidget

from outlierviz.evaluation.experiments import Table
from outlierviz.gui.widgets import STRETCH, boxed, column, label, row


def table_widget(table: Table) -> QWidget:
    grid = QGridLayout()
    grid.setHorizontalSpacing(26)
    grid.setVerticalSpacing(4)
    for down, cells in enumerate((table.header, *table.rows)):
        for across, text in enumerate(cells):
            cell = label(text, "" if down else "muted")
            cell.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            side = Qt.AlignmentFlag.AlignLeft if across < table.left else Qt.AlignmentFlag.AlignRight
            grid.addWidget(cell, down + bool(down), across, side)
    rule = QFrame()
    rule.setFixedHeight(1)
    rule.setStyleSheet("background: palette(placeholder-text)")
    grid.addWidget(rule, 1, 0, 1, len(table.header))
    return boxed(column(label(table.title, "strong", wrap=True), row(grid, STRETCH)))


class Sheet(QScrollArea):
    """It lets the ground behind it show."""

    def __init__(self, content: QWidget | None = None) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        if content:
            self.fill(content)

    def fill(self, content: QWidget) -> None:
        self.setWidget(content)
        content.setAutoFillBackground(False)
