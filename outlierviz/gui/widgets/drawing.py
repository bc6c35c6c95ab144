"""Drawing text, outlines and arrays with a QPainter."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from outlierviz.core.types import Integers
from outlierviz.figures import style
from outlierviz.gui.widgets import theme

SMALL = 0.88
"""The size of captions and keys, relative to other text."""
CENTRE = Qt.AlignmentFlag.AlignCenter
_IN_THE_MIDDLE = Qt.TextElideMode.ElideMiddle  # PySide is slow to look these up.


def draw_text(painter: QPainter, box: QRect | QRectF, text: str, flags: Qt.AlignmentFlag = CENTRE) -> None:
    painter.drawText(box, flags, painter.fontMetrics().elidedText(text, _IN_THE_MIDDLE, int(box.width())))


def draw_upright(painter: QPainter, box: QRectF, text: str, flags: Qt.AlignmentFlag = CENTRE) -> None:
    """Text that reads from the bottom of the box to its top."""
    painter.save()
    painter.translate(box.bottomLeft())
    painter.rotate(-90)
    draw_text(painter, QRectF(0, 0, box.height(), box.width()), text, flags)
    painter.restore()


def haloed(colour: str = "#ffffff", width: float = 1.3) -> tuple[QPen, QPen]:
    """Two pens that, one after the other, draw a line that shows on any picture."""
    width *= theme.stroke()
    pens = QPen(QColor(0, 0, 0, 190), width + 2), QPen(QColor(colour), width)
    for pen in pens:
        pen.setWidthF(theme.screen_pixels(pen.widthF()))
        pen.setCosmetic(True)
    return pens


def draw_outline(painter: QPainter, points: list[QPointF], *, handles: bool = False) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in haloed(width=1):
        painter.setPen(pen)
        painter.drawPolygon(QPolygonF(points))
        for point in points if handles else ():
            painter.drawRect(QRectF(point.x() - 2.5, point.y() - 2.5, 5, 5))


def qimage(pixels: Integers) -> QImage:
    """A copy of (h, w) grey, (h, w, 3) RGB or (h, w, 4) RGBA bytes."""
    pixels = np.ascontiguousarray(pixels, np.uint8)
    formats = QImage.Format
    kind = {1: formats.Format_Grayscale8, 3: formats.Format_RGB888, 4: formats.Format_RGBA8888}
    height, width = pixels.shape[:2]
    return QImage(pixels.data, width, height, pixels.strides[0], kind[pixels[0, 0].size]).copy()


def levels(values: NDArray[Any], limits: tuple[float, float] = (0, 1)) -> Integers:
    """Values as bytes, from 0 at the first limit to 255 at the second."""
    low, high = limits
    gain = 255 / (high - low) if high != low else 0.0
    return np.asarray(cv2.addWeighted(values, gain, values, 0, -low * gain, dtype=cv2.CV_8U), np.uint8)


def draw_image(painter: QPainter, target: QRectF, image: QImage) -> None:
    """Sharp squares when pixels are large enough to point at; else smooth, so that none is dropped."""
    zoom = target.width() * painter.device().devicePixelRatioF() / image.width()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, zoom < 2)
    # Qt scales these two formats several times as fast as any other.
    formats = QImage.Format
    kind = formats.Format_ARGB32_Premultiplied if image.hasAlphaChannel() else formats.Format_RGB32
    painter.drawImage(target, image.convertToFormat(kind))


def draw_chip(painter: QPainter, box: QRectF, letter: str, *, outlined: bool = False) -> None:
    """A row's letter, on its colour."""
    painter.setPen(QPen(QColor("#ffffff")) if outlined else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(QColor(style.ROLES[letter.lower()]))
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(QColor("#ffffff"))
    painter.setFont(theme.font(SMALL, bold=True))
    painter.drawText(box, CENTRE, letter)
