"""Turning a painting into pixels."""

import base64
import io
import math
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.core.types import Floats, Point
from outlierviz.imaging.degrade import occluders
from outlierviz.imaging.degrade.occluders import Overlay
from outlierviz.imaging.degrade.painting import PICTURE_SIDE, Painting, Sticker, Stroke
from outlierviz.imaging.geometry import CropTemplate


@lru_cache(maxsize=1)  # The photo on display and the one that is scored share it.
def render(painting: Painting, template: CropTemplate, seed: int) -> Overlay:
    """All the marks as one overlay, on a canvas that reaches half a crop beyond each side."""
    height, width = template.size
    left, top = -(width // 2), -(height // 2)
    tint, alpha = np.zeros((2, 2 * height, 2 * width), np.float32)  # The paint, times its opacity.
    for mark in painting.marks:
        piece = _stroke(mark, template) if isinstance(mark, Stroke) else _sticker(mark, template, seed)
        on_canvas, on_piece = _overlap(piece, (left, top), alpha)
        opacity = piece.alpha[on_piece]
        tint[on_canvas] *= 1 - opacity
        alpha[on_canvas] *= 1 - opacity
        if isinstance(mark, Sticker):
            paint = piece.paint[on_piece]
        elif mark.tool == "eraser":
            continue
        else:
            paint = occluders.fill(mark.fill, (2 * height, 2 * width), template, seed)[on_canvas]
        tint[on_canvas] += opacity * paint
        alpha[on_canvas] += opacity
    return Overlay(tint / np.maximum(alpha, 1e-6), alpha, (left, top))


def _overlap(
    piece: Overlay, corner: tuple[int, int], canvas: Floats
) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """Where a piece meets a canvas that starts at this corner: in the canvas's pixels, and in its own."""
    x, y = piece.origin[0] - corner[0], piece.origin[1] - corner[1]
    tall, wide = piece.alpha.shape
    on_canvas = np.s_[max(y, 0) : max(y + tall, 0), max(x, 0) : max(x + wide, 0)]
    rows, columns = canvas[on_canvas].shape
    first_row, first_column = max(-y, 0), max(-x, 0)
    return on_canvas, np.s_[first_row : first_row + rows, first_column : first_column + columns]


def reach(sticker: Sticker, template: CropTemplate) -> Point:
    """How far the sticker extends from its centre, in crop pixels across and down."""
    unit = math.dist(*template.eyes) * sticker.scale
    if sticker.kind in occluders.DESIGNS:
        across, down = occluders.DESIGNS[sticker.kind].extent
        return across * unit, down * unit
    picture = _unpacked(sticker.picture)
    share = 0.75 * unit / max(picture.size)  # Its longer side starts at one and a half eye distances.
    return picture.width * share, picture.height * share


def packed(picture: Image.Image) -> str:
    """A picture of at most `PICTURE_SIDE` pixels a side, in the form that a sticker holds."""
    picture.save(file := io.BytesIO(), "PNG", icc_profile=None)
    return base64.b64encode(file.getvalue()).decode()


@lru_cache(maxsize=8)
def _unpacked(text: str) -> Image.Image:
    try:
        picture = Image.open(io.BytesIO(base64.b64decode(text)), formats=["PNG"])
        if max(picture.size) <= PICTURE_SIDE:
            return picture.convert("LA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        pass
    raise UserError("A picture in the painting is damaged: clear the painting, or add the picture again.")


def _in_pixels(points: tuple[Point, ...], template: CropTemplate) -> Floats:
    return np.asarray(np.array(points) * template.size[::-1] - 0.5)


@lru_cache(maxsize=512)
def _stroke(stroke: Stroke, template: CropTemplate) -> Overlay:
    """The pixels that a stroke covers, in `alpha`."""
    points = np.rint(_in_pixels(stroke.points, template)).astype(np.int32)
    if stroke.tool == "rectangle":
        corners = points[[0, -1]]
        corner = corners.min(axis=0)
        mask = np.ones((corners.max(axis=0) + 1 - corner)[::-1], np.uint8)
    else:
        thickness = max(1, round(stroke.width * template.size[1]))
        corner = points.min(axis=0) - thickness
        mask = np.zeros((points.max(axis=0) + thickness + 1 - corner)[::-1], np.uint8)
        path = np.vstack([points[:1], points])  # The first point twice, so that a single dab is drawn too.
        cv2.polylines(mask, [path - corner], False, 1, thickness)
    cover = mask.astype(np.float32)
    return Overlay(cover, cover, (int(corner[0]), int(corner[1])))


def _sticker(sticker: Sticker, template: CropTemplate, seed: int) -> Overlay:
    x, y = _in_pixels((sticker.centre,), template)[0]
    if sticker.kind in occluders.DESIGNS:
        unit = math.dist(*template.eyes) * sticker.scale
        return occluders.cover(sticker.kind, unit, seed).at(x, y)
    wide, tall = (max(1, round(2 * extent)) for extent in reach(sticker, template))
    planes = np.asarray(_unpacked(sticker.picture).resize((wide, tall)), np.float32) / 255
    return Overlay(planes[..., 0], planes[..., 1]).at(x, y)
