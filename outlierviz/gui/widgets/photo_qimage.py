"""Photos as images for the screen that know where they lie in the source image; and the marks for eyes."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QTransform

from outlierviz.gui.widgets.drawing import draw_image, haloed, qimage
from outlierviz.imaging.geometry import shrink
from outlierviz.imaging.samples import Photo

GROUND = "#14161a"
"""Behind photos, in either theme."""
GUESSED, PLACED = "#ffdd40", "#5ee6ff"
ARMS = QPointF(1, 0), QPointF(0, 1), QPointF(-1, 0), QPointF(0, -1)


@dataclass(frozen=True, eq=False)
class DisplayImage:
    image: QImage
    area: QRectF
    """What it covers of the source image, whose first pixel's centre is (0, 0)."""

    @classmethod
    def of(cls, photo: Photo, halvings: int = 0) -> "DisplayImage":
        """The image for a photo that was read for display. Any thread may call this."""
        (left, top), step, (height, width) = photo.origin, photo.reduction, photo.pixels.shape[:2]
        pixels = photo.pixels
        if halvings:
            size = max(1, height >> halvings), max(1, width >> halvings)
            pixels = shrink(pixels, size)
        return cls(
            qimage(np.asarray(pixels, np.uint8)),
            QRectF(left - step / 2, top - step / 2, width * step, height * step),
        )

    @property
    def reduction(self) -> float:
        return self.area.width() / self.image.width()

    def draw(self, painter: QPainter, view: QRectF, centre: QPointF, scale: float) -> None:
        """With the source point `centre` in the middle of `view`, at `scale` screen pixels to a pixel.

        Qt is given only the part in view: across a whole magnified photo its fixed-point steps drift.
        """
        corner = (self.area.topLeft() - centre) * scale + view.center()
        across, down = self.reduction, self.area.height() / self.image.height()
        to_screen = QTransform(across * scale, 0, 0, down * scale, corner.x(), corner.y())
        part = (
            to_screen.inverted()[0].mapRect(view).toAlignedRect().adjusted(-1, -1, 1, 1) & self.image.rect()
        )
        if not part.isEmpty():
            draw_image(painter, to_screen.mapRect(QRectF(part)), self.image.copy(part))


def draw_sign(painter: QPainter, centre: QPointF, radius: float, *, guessed: bool) -> None:
    """A ring for an eye that someone gave; a diamond for a guess."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if guessed:
        painter.drawPolygon([centre + arm * radius * 1.22 for arm in ARMS])
    else:
        painter.drawEllipse(centre, radius, radius)


def draw_eye(painter: QPainter, centre: QPointF, radius: float, *, guessed: bool, bold: bool = False) -> None:
    """The sign with cross-hairs, which leave the middle clear."""
    inner = max(0.45 * radius, radius - 9)
    for pen in haloed(GUESSED if guessed else PLACED, 2 if bold else 1.2):
        painter.setPen(pen)
        draw_sign(painter, centre, radius, guessed=guessed)
        painter.drawLines([QLineF(centre + arm * inner, centre + arm * radius * 1.45) for arm in ARMS])
