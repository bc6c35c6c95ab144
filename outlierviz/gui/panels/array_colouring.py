"""Arrays as images for the screen."""

from functools import cache

import cv2
import numpy as np

from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.figures import style
from outlierviz.gui.widgets.drawing import levels
from outlierviz.methods.panels import Pairs, Picture

SELECTED = (255, 221, 64)


@cache
def _palette(colours: str, opacity: float) -> Integers:
    """(9, 256, 3): a level's colour when plain, unselected and selected; then the same in each red."""
    plain = style.colour_map(colours).astype(float)
    light, dark = (
        plain * (1 - opacity) + np.array(style.rgb(red)) * opacity for red in style.OUTLIER_STRIPES
    )
    lit = plain * 0.6 + np.array(SELECTED) * 0.4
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
