"""A face or a heat map on the screen, with its red overlay and arrows."""

from collections.abc import Iterable
from functools import cache

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from outlierviz.core.types import Floats, Integers, Mask, Point
from outlierviz.figures import style
from outlierviz.gui.model.state import Selection
from outlierviz.gui.panels.base import ColourKey, PanelView
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import draw_chip, draw_image, draw_outline, haloed, levels, qimage
from outlierviz.methods.panels import Pairs, Picture, pixel_at

SELECTED = (255, 221, 64)


@cache
def _palette(colours: str, opacity: float) -> Integers:
    """(9, 256, 3): a level's colour when plain, unselected and selected; then the same in each red."""
    plain = style.colour_map(colours).astype(float)
    light, dark = (
        plain * (1 - opacity) + np.array(style.rgb(red)) * opacity for red in style.OUTLIER_STRIPES
    )
    lit = plain * 0.6 + np.array(SELECTED) * 0.4 if colours == "grey" else plain  # Colours carry the values.
    return np.rint([plain, plain * 0.4, lit, light, light * 0.4, light, dark, dark * 0.4, dark]).astype(
        np.uint8
    )


def picture_pixels(picture: Picture, opacity: float, selected: Mask | None) -> Integers:
    """(h, w, 3) bytes."""
    return style.hatched(_coloured(picture, opacity, selected), picture.unseen)


def _coloured(picture: Picture, opacity: float, selected: Mask | None) -> Integers:
    if picture.backdrop is not None:
        pixels = style.tinted(picture.backdrop, picture.values, picture.limits)
        if selected is None:
            return pixels
        # The tint must stay readable, so the rest is dimmed and nothing is lit.
        return np.asarray(cv2.copyTo(pixels, selected.view(np.uint8), pixels // 3))
    shades = levels(picture.values, picture.limits)
    index = np.zeros(picture.size, np.int16)  # Where each pixel's row of 256 starts in the flat palette.
    if picture.outliers is not None:
        stripe = style.outlier_stripes(*picture.size) + np.int16(1)  # 1 for the light red, 2 for the dark.
        index += picture.outliers * stripe * np.int16(3 * 256)
    if selected is not None:
        index += (selected + np.int16(1)) * np.int16(256)
    if shades.ndim == 3:  # Each channel is looked up in its own column of the grey palette.
        return np.take_along_axis(
            _palette("grey", round(opacity, 2)).reshape(-1, 3), (index[..., None] + shades).reshape(-1, 3), 0
        ).reshape(shades.shape)
    return np.take(_palette(picture.colours, round(opacity, 2)).reshape(-1, 3), index + shades, axis=0)


@cache
def density_colours(dark: bool) -> Integers:
    """(256, 3), from few points to many. On a dark ground it leaves out the map's darkest quarter."""
    first = 70 if dark else 0
    return style.colour_map("sequential").take(np.linspace(first, 255, 256).astype(int), axis=0)


@cache
def _point_colours(dark: bool) -> Integers:
    """RGBA words: 0 is no point, 1 to 254 are densities, 255 is an outlier; the same again, faded."""
    table = np.full((2, 256, 4), 255, np.uint8)
    table[:, :, :3] = density_colours(dark)
    table[:, 255, :3] = style.rgb(style.OUTLIER)
    table[1, :, 3] = 36
    table[:, 0] = 0
    return table.reshape(-1, 4).view(np.uint32).ravel()


def _places(values: Floats, start: float, extent: float, side: int) -> Integers:
    """Each value's bin along one axis. A bin at each end catches the points that are out of view."""
    places = np.subtract(values.ravel(), start, dtype=np.float32)
    places *= side / extent * (1 - 1e-6)
    places += 1
    return np.asarray(places.clip(0, side + 1, out=places), np.int32)


def scatter_pixels(
    pairs: Pairs, area: tuple[float, float, float], side: int, selected: Mask | None, *, dark: bool
) -> Integers:
    """The points counted into side × side bins, as RGBA bytes whose row 0 is the lowest.

    `area` is the least x, the least y and the extent of both. A bin that holds an outlier is red.
    """
    left, bottom, extent = area
    x, y = _places(pairs.gallery, left, extent, side), _places(pairs.test, bottom, extent, side)
    bins, outliers = (y * (side + 2) + x).astype(np.intp), pairs.outliers.ravel()
    if pairs.unseen is not None:
        bins[pairs.unseen.ravel()] = 0
    counts = np.bincount(bins, minlength=(side + 2) ** 2).astype(np.float32).reshape(side + 2, -1)
    counts[0, 0] = 0
    density = np.sqrt(cv2.GaussianBlur(counts, (5, 5), 0))
    shades = cv2.convertScaleAbs(density, alpha=253 / max(float(density[1:-1, 1:-1].max()), 1e-6), beta=1)
    index = (shades * (counts > 0)).ravel().astype(np.int16)
    index[bins.compress(outliers)] = 255
    if selected is not None:
        chosen = bins.compress(selected.ravel())
        index += 256
        index[chosen] = shades.take(chosen)
        index[bins.compress(selected.ravel() & outliers)] = 255
    words = _point_colours(dark).take(index.reshape(side + 2, -1)[1:-1, 1:-1])
    return words.view(np.uint8).reshape(side, side, 4)


def _arrow(tail: complex, step: complex, longest_barb: float) -> list[QLineF]:
    """The shaft and the two barbs of an arrow; for a step of nothing, a dot. Points are x + yi."""
    head = tail + step
    if step:
        back = -step / abs(step) * min(abs(step) / 2, longest_barb)
        ends = [tail, head + back * (1 + 0.6j), head + back * (1 - 0.6j)]
    else:
        ends = [tail + 0.1]
    return [QLineF(head.real, head.imag, end.real, end.imag) for end in ends]


class PictureView(PanelView):
    painted = Signal(str, object)
    """`press`, `move` or `release`, and where, in fractions of the crop. Only while `painting`."""

    panel: Picture

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.image = QImage()
        self.painting = False
        self._lasso: list[Point] = []
        self._arrows: list[QLineF] = []
        self.setCursor(Qt.CursorShape.CrossCursor)

    @property
    def aspect(self) -> float:
        height, width = self.panel.size
        return float(width / height)

    @property
    def key(self) -> ColourKey | None:
        if not self.panel.quantity:
            return None
        low, high = self.panel.ends or (f"{limit:.3g}" for limit in self.panel.limits)
        colours = style.colour_map(self.panel.colours) if self.panel.backdrop is None else style.tint_key()
        return ColourKey(colours, low, high, self.panel.quantity)

    def redraw(self) -> None:
        selection = self.marks.selection
        drawn = self.panel.size if self.panel.backdrop is None else self.panel.backdrop.shape
        selected = selection.at(drawn) if selection else None
        self.image = qimage(picture_pixels(self.panel, self.marks.opacity, selected))
        self._arrows = []
        if self.panel.arrows is not None:
            for x, y, dx, dy in self.panel.arrows.tolist():
                self._arrows += _arrow(complex(x + 0.5, y + 0.5), complex(dx, dy), self.image.width() / 45)

    def position_of(self, spot: Point) -> QPointF:
        return self._positions([spot])[0]

    def _positions(self, spots: Iterable[Point]) -> list[QPointF]:
        content = self.content
        left, top, width, height = content.left(), content.top(), content.width(), content.height()
        return [QPointF(left + x * width, top + y * height) for x, y in spots]

    def spot_at(self, position: QPointF) -> Point:
        content = self.content
        x = (position.x() + 0.5 - content.left()) / content.width()
        y = (position.y() + 0.5 - content.top()) / content.height()
        return x, y

    def draw(self, painter: QPainter, content: QRectF) -> None:
        draw_image(painter, content, self.image)
        painter.setClipRect(content)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for outline in self.marks.outlines:
            draw_outline(painter, self._positions(outline), handles=True)
        if self._lasso:
            draw_outline(painter, self._positions(self._lasso))
        for letter, x, y in self.panel.letters:
            side = theme.em()
            room = content.adjusted(0, 0, -side, -side)
            corner = self.position_of((x, y)) - QPointF(side, side) / 2
            left = min(max(corner.x(), room.left()), room.right())
            top = min(max(corner.y(), room.top()), room.bottom())
            draw_chip(painter, QRectF(left, top, side, side), letter, outlined=True)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        height, width = self.panel.size
        zoom = content.width() / width
        painter.translate(content.topLeft())
        painter.scale(zoom, content.height() / height)
        for pen in haloed(width=1) if self._arrows else ():
            pen.setWidthF(min(pen.widthF(), theme.screen_pixels(2.2)))
            painter.setPen(pen)
            painter.drawLines(self._arrows)
        if self.marks.spot:
            row, column = pixel_at(self.marks.spot, self.panel.size)
            radius = max(5 * theme.stroke() / zoom, 1)
            for pen in haloed():
                painter.setPen(pen)
                painter.drawEllipse(QPointF(column + 0.5, row + 0.5), radius, radius)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.content.contains(event.position()):
            if self.painting:
                self.painted.emit("press", self.spot_at(event.position()))
            else:
                self._lasso = [self.spot_at(event.position())]

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Two quick dabs of the brush are painting, and do not enlarge the panel."""
        if self.painting:
            self.mousePressEvent(event)
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x, y = spot = self.spot_at(event.position())
        if self._lasso:
            self._lasso.append(spot)
            height, width = self.panel.size
            if len(self._lasso) > 2:
                across, down = (np.arange(width) + 0.5) / width, (np.arange(height)[:, None] + 0.5) / height
                self.selected.emit(Selection.within(self._lasso, across, down))
        elif self.painting and event.buttons() & Qt.MouseButton.LeftButton:
            self.painted.emit("move", spot)
        else:
            self.pointed.emit(spot if 0 <= x < 1 and 0 <= y < 1 else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._lasso and np.ptp(self._lasso, axis=0).max() * self.content.width() < 4:
            self.selected.emit(None)
        elif self.painting and event.button() == Qt.MouseButton.LeftButton:
            self.painted.emit("release", self.spot_at(event.position()))
        self._lasso = []
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)
