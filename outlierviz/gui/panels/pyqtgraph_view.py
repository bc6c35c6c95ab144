"""A panel whose body is a pyqtgraph plot."""

import html
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QFrame, QGraphicsItem, QWidget

from outlierviz.gui.panels.base import PanelView
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import SMALL

__all__ = ["PlotView", "pg"]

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
        metrics = QFontMetrics(font)
        left, below = metrics.height() + metrics.horizontalAdvance(self.digits) + 6, 2 * metrics.height() + 4
        self._axes = left, below
        self.plot.getAxis("left").setWidth(left)
        self.plot.getAxis("bottom").setHeight(below)
        for side in ("left", "bottom"):  # pyqtgraph centres a label only when its axis is resized.
            self.plot.getAxis(side).resizeEvent()
