"""Drawn sunglasses, scarf, mask and cloth textures.

A cover is a function of (u, v): across and down from its centre, in units of the distance between the eyes.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from outlierviz.core.types import Floats, Point, Size
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.opencv import serial_opencv

_PICTURE_DROP = 0.7
"""A user's picture is first put over the nose, this many eye distances below the eyes."""


@dataclass(frozen=True, eq=False)
class Overlay:
    """Paint on a grid of crop pixels, which may reach beyond the crop."""

    paint: Floats
    """(h, w), float32 grey levels."""
    alpha: Floats
    origin: tuple[int, int] = (0, 0)
    """The (x, y) in the crop of element [0, 0]."""

    def at(self, x: float, y: float) -> "Overlay":
        """The overlay with its middle at this point of the crop."""
        height, width = self.alpha.shape
        return replace(self, origin=(round(x) - width // 2, round(y) - height // 2))


def home(kind: str, template: CropTemplate) -> Point:
    """Where in the crop a cover is worn."""
    (left, level), (right, _) = template.eyes
    drop = DESIGNS[kind].drop if kind in DESIGNS else _PICTURE_DROP
    return (left + right) / 2, level + drop * (right - left)


@lru_cache(maxsize=4)
def cover(kind: str, unit: float, seed: int) -> Overlay:
    """A cover for eyes that are `unit` crop pixels apart."""
    design, unit = DESIGNS[kind], max(unit, 0.01)
    across, down = (math.ceil(extent * unit) for extent in design.extent)
    u, v = np.meshgrid(*(np.arange(-reach, reach + 1, dtype=np.float32) / unit for reach in (across, down)))
    paint, inside = design.draw(u, v, np.random.default_rng(seed))
    return Overlay(paint.clip(0, 1).astype(np.float32), np.clip(inside * unit + 0.5, 0, 1).astype(np.float32))


@lru_cache(maxsize=4)
def fill(kind: str, shape: Size, template: CropTemplate, seed: int) -> Floats:
    """Grey levels of one of the block kinds, one to a crop pixel."""
    random = np.random.default_rng(seed)
    if kind == "noise":
        return random.random(shape, dtype=np.float32)
    if kind == "texture":
        return _texture(shape, math.dist(*template.eyes), random)
    return np.full(shape, {"black": 0, "white": 1}[kind], np.float32)


# The numbers in these drawings are only their looks. Changing one changes every score under that cover.


def _sunglasses(u: Floats, v: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
    side = abs(u) - 0.52
    lens = 0.3 * (1 - (abs(side / 0.43) ** 2.8 + abs((v - 0.04) / 0.31) ** 2.8) ** (1 / 2.8))
    bar = np.minimum(0.04 - abs(v + 0.12), 1.15 - abs(u))
    glint = np.exp(-(((np.sign(u) * side + 0.8 * v + random.uniform(0.05, 0.2)) / 0.07) ** 2))
    return np.where(lens > 0.04, 0.11 + 0.15 * v + 0.2 * glint, 0.03), np.maximum(lens, bar)


def _scarf(u: Floats, v: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
    phase = random.uniform(0, 2 * np.pi, 3)
    sag = v + 0.14 * u**2 + 0.02 * np.sin(4 * u + phase[0])
    stripes = np.tanh(3 * np.sin(19 * sag + phase[1])) + 0.6 * np.tanh(
        3 * np.sin(15 * (u + 0.2 * v) + phase[2])
    )
    folds = np.sin(7 * sag + 1.5 * u + phase[0])
    paint = 0.4 + 0.13 * stripes + 0.07 * folds + 0.025 * random.standard_normal(u.shape)
    return paint, 0.7 * (1 - (abs(sag / 0.7) ** 6 + abs(u / 1.3) ** 6) ** (1 / 6))


def _mask(u: Floats, v: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
    top = v + 0.52 + 0.13 * np.exp(-((u / 0.35) ** 2))
    chin = 0.75 - 0.5 * u**2 - v
    cloth = np.minimum(np.minimum(top, chin), 0.93 - abs(u))
    strap = np.minimum(0.02 - abs(v + 0.5 + 1.2 * (abs(u) - 0.9)), 0.14 - abs(abs(u) - 1.02))
    pleats = (4.5 * (v + 0.2 * u**2) + random.random()) % 1
    paint = 0.86 - 0.12 * pleats**3 - 0.12 * u**2 + 0.008 * random.standard_normal(u.shape)
    return paint, np.maximum(cloth, strap)


class Design(NamedTuple):
    """How a cover looks. Lengths are in units of the distance between the eyes."""

    draw: Callable[[Floats, Floats, np.random.Generator], tuple[Floats, Floats]]
    """Gives the grey level at each (u, v), and its distance inwards from the cover's edge."""
    drop: float
    """How far below the eyes its centre is."""
    extent: tuple[float, float]
    """How far it reaches from its centre, across and down."""


DESIGNS = {
    "sunglasses": Design(_sunglasses, drop=0.0, extent=(1.2, 0.4)),
    "scarf": Design(_scarf, drop=1.45, extent=(1.35, 0.9)),
    "mask": Design(_mask, drop=1.05, extent=(1.2, 0.85)),
}


@serial_opencv
def _texture(shape: tuple[int, int], unit: float, random: np.random.Generator) -> Floats:
    """A patch like cloth or skin: stripes at a random angle, bent by blotches. `unit` is the eye distance."""
    noise = random.standard_normal(shape, dtype=np.float32)
    width = unit * random.uniform(0.03, 0.09)
    blotches = np.asarray(cv2.GaussianBlur(noise, (0, 0), width)) * 3.5 * width
    y, x = np.indices(shape) / unit
    angle, pace = random.uniform(0, np.pi), random.uniform(12, 40)
    stripes = np.sin(pace * (x * np.cos(angle) + y * np.sin(angle)) + blotches)
    paint = random.uniform(0.35, 0.65) + 0.17 * stripes + 0.09 * blotches + 0.02 * noise
    return np.asarray(paint.clip(0, 1), np.float32)
