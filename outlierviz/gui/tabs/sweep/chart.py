"""A sweep's curves or heat map, with the sliders' place on it."""

import math
from dataclasses import replace

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from outlierviz.core.tables import TextTable
from outlierviz.evaluation.sweep.result import SweepGroup, SweepPoint
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.panels.heat_map_view import GridView
from outlierviz.gui.widgets.drawing import haloed
from outlierviz.methods.panels import Curves, Grid, Mark, Row
from outlierviz.reports.sweep import (
    SweepReport,
    best_text,
    cell_of,
    point_in_cell,
    point_near,
    positions,
    sweep_curves,
    sweep_grid,
)


class _Ring(QWidget):
    """It lies over a heat map, and rings one cell."""

    def __init__(self, panel_grid: PanelGrid) -> None:
        super().__init__(panel_grid)
        self._panel_grid = panel_grid
        self.cell = 0, 0
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        if isinstance(view := self._panel_grid.views[0][0], GridView):
            box: QRectF = view.cell(*self.cell).translated(view.pos())
            radius = min(7.0, box.width() / 2, box.height() / 2)
            centre = box.center()
            centre.setY(min(centre.y(), box.top() + 2 * radius))  # Clear of the cell's figure.
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                for pen in haloed(width=2):
                    painter.setPen(pen)
                    painter.drawEllipse(centre, radius - 1, radius - 1)


class SweepChart(PanelGrid):
    chosen = Signal(object)
    """The point that was clicked."""

    def __init__(self, empty: str) -> None:
        super().__init__(empty)
        self._sweeps: SweepGroup | None = None
        self.panel: Curves | Grid | None = None
        """As it is exported: with the best point marked and not the sliders', and with what was run."""
        self.ring = _Ring(self)
        self.picked.connect(self._pick)

    def show_sweep(self, sweeps: SweepGroup, *, curves: bool) -> None:
        self._sweeps, self.panel = sweeps, (sweep_curves(*sweeps) if curves else None) or sweep_grid(*sweeps)
        if isinstance(self.panel, Curves) and sweeps[0].axes[1:]:  # Levels at ∞ could not be told apart.
            self.panel = replace(
                self.panel, series=tuple(s for s in self.panel.series if s.style != "dashed")
            )

    def shown_table(self) -> TextTable | None:
        """The accuracies, for export."""
        return SweepReport(self._sweeps).tables[0] if self._sweeps and not self.provisional else None

    def stand_at(self, point: SweepPoint | None) -> None:
        if self._sweeps is None or (panel := self.panel) is None:
            return
        places = positions(self._sweeps[0].axes[0])
        if point and isinstance(panel, Curves) and places is not None:
            panel = replace(panel, marks=(*panel.marks, Mark("now", float(places[point.index[0]]), "a")))
        self.show_rows([Row("", (replace(panel, caption=best_text(self._sweeps)),))])
        cell = cell_of(self._sweeps, point) if point and isinstance(panel, Grid) else None
        self.ring.setVisible(cell is not None)
        if cell:
            self.ring.cell = cell
            self.ring.raise_()
            self.ring.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.ring.setGeometry(self.rect())

    def _pick(self, panel: Curves | Grid, first: int, second: int) -> None:
        assert self._sweeps is not None
        if isinstance(panel, Grid):
            point = point_in_cell(self._sweeps, first, second)
        else:
            series = panel.series[first]
            x = math.inf if series.style == "dashed" else series.x[second]
            point = point_near(self._sweeps, x, series.y[second])
        if point:
            self.chosen.emit(point)
