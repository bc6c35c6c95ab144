"""Degrading a test image: blocks, drawn covers, brightness and blur.

Everything is laid out in crop pixels around the eyes, and applied once, to the photo.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count

import cv2
import numpy as np

from outlierviz.core.types import Eyes, Floats, Point, Size
from outlierviz.imaging.degrade import occluders
from outlierviz.imaging.degrade.kinds import (
    BLOCKS,
    COVERS,
    FEATURES,
    PLACES,
    CustomDegradation,
    Degradation,
    fractions,
)
from outlierviz.imaging.degrade.occluders import Overlay
from outlierviz.imaging.degrade.painting import Painting
from outlierviz.imaging.degrade.render import render
from outlierviz.imaging.geometry import CropTemplate, scale, shrink, to_photo, transform
from outlierviz.imaging.opencv import serial_opencv

Layer = Degradation | Painting


@serial_opencv
def degrade(
    image: Floats, eyes: Eyes, template: CropTemplate, layers: Sequence[Layer], *, seed: int = 0
) -> Floats:
    """Cover, paint, brighten or blur a face in its photo.

    Parameters
    ----------
    image : (h, w) or (h, w, 3) array
        Grey or RGB, as float32 in [0, 1] or as bytes. Covers and paint are grey in either.
    eyes : ((float, float), (float, float))
        The eyes in the image.
    template : CropTemplate
        The layers are laid out in its `layout`, if it has one, and otherwise in the template itself.
    layers : sequence of Degradation or Painting
        They are applied in this order. Give several degradations as their `steps`.
    seed : int, optional
        Decides random places and textures.

    Returns
    -------
    array
        A degraded copy of the image.
    """
    image, template = image.copy(), template.layout or template
    for layer, layer_seed in _seeded(layers, seed):
        if isinstance(layer, Painting):
            _lay(render(layer, template, layer_seed), image, to_photo(template, eyes))
        elif layer.custom:
            image = _by_function(image, layer.custom, layer.amount, eyes, layer_seed)
        elif layer.kind in BLOCKS:
            if layer.amount > 0:
                _lay(_block(layer, template, layer_seed), image, to_photo(template, eyes))
        elif layer.kind in COVERS:
            if layer.amount > 0:
                level = _levelled(template)
                _lay(_cover(layer, level, layer_seed), image, to_photo(level, eyes))
        else:
            image = _with_effect(image, layer, scale(template, eyes), layer_seed)
    return image


def _seeded(layers: Sequence[Layer], seed: int) -> Iterator[tuple[Layer, int]]:
    """Each layer with its seed. Blocks and functions each have their own, or two would draw alike."""
    fresh_seeds = count(seed)
    for layer in layers:
        if isinstance(layer, Degradation) and (layer.custom or layer.kind in BLOCKS):
            yield layer, next(fresh_seeds)
        else:
            yield layer, seed


def _offset(image: Floats, amount: float, zoom: float, seed: int) -> Floats:
    return image + np.float32(amount)


def _blur(image: Floats, amount: float, zoom: float, seed: int) -> Floats:
    return np.asarray(cv2.filter2D(image, -1, _disc(amount * zoom), borderType=cv2.BORDER_REPLICATE))


def _disc(diameter: float) -> Floats:
    """An averaging kernel with a soft edge, so that its effect grows smoothly with the diameter."""
    steps = np.arange(-math.ceil(diameter / 2), math.ceil(diameter / 2) + 1)
    weights = np.clip(max(diameter, 1) / 2 + 0.5 - np.hypot(*np.meshgrid(steps, steps)), 0, 1)
    return np.asarray(weights / weights.sum(), np.float32)


Effect = Callable[[Floats, float, float, int], Floats]
"""Takes a photo, the amount, how many of the photo's pixels span one of the crop's, and a seed.

The photo is grey or RGB, as float32 in [0, 1]. What is returned is clipped to that range.
"""

EFFECTS: dict[str, Effect] = {"offset": _offset, "blur": _blur}


def _offset_on_bytes(image: Floats, amount: float, zoom: float, seed: int) -> Floats:
    return np.asarray(cv2.addWeighted(image, 1, image, 0, 255 * amount))


def _blur_on_bytes(image: Floats, amount: float, zoom: float, seed: int) -> Floats:
    """A disc of ten pixels or more looks the same on a copy of half the size, unless the photo is tiny."""
    height, width = image.shape[:2]
    if amount * zoom < 10 or min(height, width) < 64:
        return _blur(image, amount, zoom, seed)
    small = _blur_on_bytes(shrink(image, (height // 2, width // 2)), amount, zoom / 2, seed)
    return np.asarray(cv2.resize(small, (width, height)))


_SHORTCUTS: dict[str, Effect] = {"offset": _offset_on_bytes, "blur": _blur_on_bytes}
"""Optional, quicker forms for the large photo on display, which holds bytes and is never scored."""


def _with_effect(image: Floats, effect: Degradation, zoom: float, seed: int) -> Floats:
    if image.dtype == np.uint8 and effect.kind in _SHORTCUTS:
        return _SHORTCUTS[effect.kind](image, effect.amount, zoom, seed)
    degraded = EFFECTS[effect.kind](_as_floats(image), effect.amount, zoom, seed)
    return _in_type_of(image, degraded.clip(0, 1))


def _by_function(image: Floats, custom: CustomDegradation, amount: float, eyes: Eyes, seed: int) -> Floats:
    """Apply a user's function to each channel, with the same random draws for all."""
    channels = np.moveaxis(np.atleast_3d(_as_floats(image)), 2, 0)
    degraded = np.dstack([custom.applied(channel, amount, eyes, seed) for channel in channels])
    return _in_type_of(image, degraded.reshape(image.shape))


def _as_floats(image: Floats) -> Floats:
    return image / np.float32(255) if image.dtype == np.uint8 else image


def _in_type_of(image: Floats, values: Floats) -> Floats:
    return np.asarray((values * 255).round() if image.dtype == np.uint8 else values, image.dtype)


def _levelled(template: CropTemplate) -> CropTemplate:
    """The template turned until its eyes are level, because a cover is worn straight on the face."""
    (x, y), other = template.eyes
    if other[1] == y and other[0] > x:
        return template
    return replace(template, eyes=((x, y), (x + math.dist(*template.eyes), y)))


def _block_shape(block: Degradation, size: Size) -> Size:
    """A block has the crop's shape, unless it is a band along a side or has the shape of a feature."""
    height, width = size
    tall = wide = math.sqrt(block.amount)
    if block.place in ("top", "bottom"):
        tall, wide = block.amount, 1.0
    elif block.place in ("left", "right"):
        tall, wide = 1.0, block.amount
    elif block.place in FEATURES:  # Once it spans the crop one way, it grows the other way.
        wide = min(max(wide * math.sqrt(FEATURES[block.place].aspect * height / width), block.amount), 1.0)
        tall = block.amount / wide
    return max(1, round(tall * height)), max(1, round(wide * width))


def _block_centre(place: str, template: CropTemplate) -> Point | None:
    """The point of the crop on which a block is centred, if its place is one."""
    if place in FEATURES:
        left, right = (complex(*eye) for eye in template.eyes)
        centre = (left + right) / 2 + 1j * (right - left) * FEATURES[place].drop
        return centre.real + 0.5, centre.imag + 0.5
    given = fractions(place)
    if given is None:
        return None
    return given[0] * template.size[1], given[1] * template.size[0]


def _block(block: Degradation, template: CropTemplate, seed: int) -> Overlay:
    """A block always lies wholly inside the crop, so that it covers the share that its amount says."""
    tall, wide = shape = _block_shape(block, template.size)
    room = np.array([template.size[1] - wide, template.size[0] - tall])
    if centre := _block_centre(block.place, template):
        x, y = (np.array(centre) - (wide / 2, tall / 2)).clip(0, room)
    else:
        x, y = room * (PLACES[block.place] or np.random.default_rng([seed, 1]).random(2))
    paint = occluders.fill(block.kind, shape, template, seed)
    return Overlay(paint, np.ones(shape, np.float32), (round(x), round(y)))


def _cover(cover: Degradation, template: CropTemplate, seed: int) -> Overlay:
    x, y = occluders.home(cover.kind, template)
    return occluders.cover(cover.kind, math.dist(*template.eyes) * cover.amount, seed).at(x, y)


def _trimmed(overlay: Overlay) -> Overlay:
    """The overlay without its clear margins. It is quicker to lay, but its edges may round otherwise."""
    x, y, width, height = cv2.boundingRect((overlay.alpha > 0).view(np.uint8))
    part = np.s_[y : y + max(height, 1), x : x + max(width, 1)]
    return Overlay(overlay.paint[part], overlay.alpha[part], (overlay.origin[0] + x, overlay.origin[1] + y))


def _lay(overlay: Overlay, image: Floats, crop_to_photo: Floats) -> None:
    """Blend the overlay into the image, in place. Each photo pixel takes its nearest crop pixel's paint."""
    if image.dtype == np.uint8:
        overlay = _trimmed(overlay)
    height, width = overlay.alpha.shape
    matrix = np.array(crop_to_photo)
    matrix[:, 2] = transform(crop_to_photo, np.array([overlay.origin], float))[0]
    corners = transform(matrix, np.array([(-1, -1), (width, -1), (width, height), (-1, height)], float))
    left, top = np.floor(corners.min(axis=0)).clip(0).astype(int)
    right, bottom = np.ceil(corners.max(axis=0) + 1).clip(0).astype(int)
    region = image[top:bottom, left:right]
    if region.size:
        matrix[:, 2] -= left, top
        paint, alpha = (
            cv2.warpAffine(plane, matrix, region.shape[1::-1], flags=cv2.INTER_NEAREST)
            for plane in (overlay.paint, overlay.alpha)
        )
        if image.dtype == np.uint8:
            paint = cv2.convertScaleAbs(paint, alpha=255)
            paint = cv2.merge([paint] * 3) if image.ndim == 3 else paint
            region[:] = cv2.blendLinear(region, paint, 1 - alpha, alpha)
        elif image.ndim == 3:
            region[:] = region * (1 - alpha)[..., None] + (paint * alpha)[..., None]
        else:
            region[:] = region * (1 - alpha) + paint * alpha
