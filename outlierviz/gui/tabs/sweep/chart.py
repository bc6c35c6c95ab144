"""A sweep's curves or heat map with the sliders' place on it, and the small curve under each slider."""

import math
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from outlierviz.core.tables import TextTable
from outlierviz.evaluation.sweep.axes import AMOUNT, Axis
from outlierviz.evaluation.sweep.result import Sweep, SweepGroup, SweepPoint
from outlierviz.gui.model.session import differences
from outlierviz.gui.panels.charts import GridView
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import tip
from outlierviz.gui.widgets.controls import LabelledSlider, NumberControl
from outlierviz.gui.widgets.drawing import haloed
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.panels import Curves, Grid, Mark, Row
from outlierviz.reports.sweep import (
    SweepReport,
    best_text,
    cell_of,
    point_in_cell,
    point_near,
    point_text,
    positions,
    sweep_curves,
    sweep_grid,
)
from outlierviz.reports.text import accuracy_text


@dataclass(frozen=True)
class Profile:
    name: str
    """The parameter's."""
    points: tuple[tuple[float, float], ...]
    """Each value with its accuracy, from left to right."""
    now: tuple[float, float] | None
    """The point nearest to the slider; None if other settings have made the curve out of date."""
    words: str


class AccuracyCurve(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.profile: Profile | None = None
        self._editor: LabelledSlider | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setAccessibleName("Accuracy of the whole set")
        theme.current.changed.connect(self.updateGeometry)
        self.hide()

    def sizeHint(self) -> QSize:
        return QSize(0, 2 * theme.em())

    def show_under(self, control: NumberControl | None, profile: Profile | None) -> None:
        self.profile = profile
        if control and control.editor is not self._editor:
            self._editor = control.editor
            control.layout().addWidget(self)  # type: ignore[union-attr]
        self.setVisible(bool(control and profile))
        self.setToolTip(tip(profile.words if profile else ""))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (profile := self.profile) is None or (editor := self._editor) is None:
            return
        colours, bottom = theme.colours(), self.height() - 2
        low, high = (pick(accuracy for _, accuracy in profile.points) for pick in (min, max))
        x_of = editor.x_mapping()

        def spot(value: float, accuracy: float) -> QPointF:
            share = (accuracy - low) / (high - low) if high > low else 0.5
            return QPointF(x_of(value), bottom - 2 - share * (bottom - 6))

        line = [spot(*point) for point in profile.points if math.isfinite(point[0])]
        ink = QColor(colours.accent if profile.now else colours.muted)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            if profile.now and line:
                painter.setBrush(QColor(colours.tint))
                painter.drawPolygon(QPolygonF([*line, *(QPointF(line[end].x(), bottom) for end in (-1, 0))]))
            painter.setPen(QPen(ink, 1.5, Qt.PenStyle.SolidLine if profile.now else Qt.PenStyle.DotLine))
            painter.drawPolyline(QPolygonF(line))
            if profile.now:
                painter.setBrush(ink)
                painter.drawEllipse(spot(*profile.now), 2.5, 2.5)
            box = QRectF(editor.box.x(), 0, editor.box.width() - 4, self.height() / 2)
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
            painter.setFont(theme.font(0.82))
            painter.setPen(colours.muted)
            painter.drawText(
                box.translated(0, box.height() - 2), right, "whole set" if profile.now else "date"
            )
            if profile.now:
                painter.setFont(theme.font(bold=True))
                painter.setPen(colours.text)
            painter.drawText(
                box.translated(0, 1), right, f"{profile.now[1]:.1%}" if profile.now else "out of"
            )


@dataclass(frozen=True, eq=False)
class SliderPosition:
    point: SweepPoint | None
    """At the sliders' values; for a parameter that takes one pass, at the nearest. None off the grid."""
    exact: bool
    changed: list[str]
    """What else differs from the sweep, in words."""
    same_data: bool


def value_of(workspace: Workspace, name: str) -> Any:
    settings = workspace.settings
    if name == AMOUNT:
        return settings.degrade.amount if settings.degrade else None
    for owner in (settings, settings.method, *workspace.methods):
        if any(parameter.name == name for parameter in owner.parameters()):
            return getattr(owner, name)
    return None


def _place(axis: Axis, workspace: Workspace, *, nearest: bool) -> int:
    """Where the slider stands on the axis; −1 if it is on none of its values."""
    if not axis.applies:
        return 0
    size, value = workspace.template.size, value_of(workspace, axis.name)
    values = [axis.parameter.resolve(each, size) for each in axis.values]
    value = size if axis.name == "size" and value not in values else axis.parameter.resolve(value, size)
    if value in values:
        return values.index(value)
    if not (nearest and all(isinstance(each, int | float) for each in (value, *values))):
        return -1
    if value == math.inf:
        return values.index(max(values))
    return values.index(min(values, key=lambda other: abs(other - value)))


def slider_position(sweep: Sweep, workspace: Workspace) -> SliderPosition:
    together, names = sweep.settings.method.one_pass, [axis.name for axis in sweep.axes]
    point = sweep.grid.get(
        tuple(_place(axis, workspace, nearest=axis.name == together) for axis in sweep.axes)
    )
    exact = point is None or together not in names or point.values[together] == value_of(workspace, together)
    changed = differences(workspace, sweep.dataset, sweep.settings, ignoring=names)
    return SliderPosition(point, exact, changed, workspace.dataset.source == sweep.dataset.source)


def profile(sweep: Sweep, position: SliderPosition) -> Profile | None:
    """The line through the sliders' point along the parameter that takes one pass, if that was varied."""
    name, point = sweep.settings.method.one_pass, position.point or sweep.best
    if point is None or name not in point.values or not point.tally.probes or not position.same_data:
        return None
    along = [axis.name for axis in sweep.axes].index(name)
    places = (
        (*point.index[:along], n, *point.index[along + 1 :]) for n in range(len(sweep.axes[along].values))
    )
    points = tuple(sorted((sweep.grid[each].values[name], sweep.grid[each].accuracy) for each in places))
    off = [] if position.point else [axis.parameter.label for axis in sweep.axes if axis.name != name]
    if position.changed or not position.point:
        words = f"Other settings have changed ({', '.join(position.changed + off)}): sweep again."
        return Profile(name, points, None, words)
    words = f"The whole set at {point_text(sweep, point)}: {accuracy_text(*point.tallies)}"
    return Profile(name, points, (point.values[name], point.accuracy), words)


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
