"""What is drawn over a face in its photo: the mesh, a cover, or a picture carried back from the crop."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from outlierviz.core.types import Integers
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import qimage
from outlierviz.imaging.alignment import Patch
from outlierviz.imaging.mesh.fit import FaceMesh
from outlierviz.imaging.mesh.mean_shape import mean_shape, triangle_areas

_WIRE = QColor(120, 235, 255)
COVER = "#d9a8ff"
"""Violet, which no outlier, candidate or eye has."""


@cache
def _edges() -> tuple[Integers, Integers]:
    """(e, 2): the two points of each edge; and (t, 3): the edges of each triangle."""
    sides = np.sort(mean_shape().triangles[:, [(0, 1), (1, 2), (2, 0)]], axis=2)
    edges, numbers = np.unique(sides.reshape(-1, 2), axis=0, return_inverse=True)
    return edges, numbers.reshape(-1, 3)


@dataclass(frozen=True, eq=False)
class Wireframe:
    path: QPainterPath
    unit: float
    """The face's eye distance."""

    @classmethod
    def of(cls, mesh: FaceMesh) -> "Wireframe":
        """The edges of the triangles that face the camera."""
        edges, numbers = _edges()
        shown = np.zeros(len(edges), bool)
        shown[numbers[triangle_areas(mesh.points) > 0]] = True
        x, y = mesh.points[edges[shown].ravel(), :2].T
        return cls(arrayToQPath(x, y, "pairs", finiteCheck=False), mesh.pose.scale)

    def draw(self, painter: QPainter) -> None:
        """The painter is in the photo's pixels. On a small face the lines are faint, lest they hide it."""
        colour = QColor(_WIRE)
        colour.setAlphaF(min(max(self.unit * painter.transform().m11() / 220, 0.25), 0.6))
        pen = QPen(colour, theme.screen_pixels(1))
        pen.setCosmetic(True)
        painter.strokePath(self.path, pen)


def draw_cover(painter: QPainter, outline: list[QPointF]) -> None:
    """A cover's outline, in the widget's pixels. Its dark edge shows on a light mask too."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(QColor(0, 0, 0, 150), 4), QPen(QColor(COVER), 2)):
        painter.setPen(pen)
        painter.drawPolygon(QPolygonF(outline))


@dataclass(frozen=True, eq=False)
class Tint:
    image: QImage
    placing: QTransform

    @classmethod
    def of(cls, patch: Patch) -> "Tint":
        """From RGBA bytes."""
        return cls(qimage(patch.values), QTransform(*patch.matrix.T.ravel().tolist()))

    def draw(self, painter: QPainter) -> None:
        """The painter is in the photo's pixels."""
        painter.setTransform(self.placing, combine=True)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(self.image.rect()).translated(-0.5, -0.5), self.image)
