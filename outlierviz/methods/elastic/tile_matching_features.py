"""What tiles are compared on: three 8-bit channels that lighting hardly changes."""

import math

import cv2
import numpy as np

from outlierviz.core.types import Floats, Integers, Size
from outlierviz.imaging.geometry import shrink
from outlierviz.imaging.opencv import serial_opencv
from outlierviz.methods.elastic.kernels import CELL

PIXELS = 5000
CHANNELS = 3
GAIN = 48
"""Steps per unit of a feature."""
ZERO = 128
LARGEST = 127 / GAIN

_FLOOR = 0.01  # The least local contrast, so that a flat patch stays flat.
_LEAST_SIDE = 32  # Room for the largest tile, however narrow the crop.


def working_size(size: Size) -> Size:
    """About `PIXELS` pixels in whole cells, so that a tile covers the same share of any crop."""
    factor = math.sqrt(PIXELS / math.prod(size))
    height, width = (max(_LEAST_SIDE, CELL * round(side * factor / CELL)) for side in size)
    return height, width


@serial_opencv
def resized(crop: Floats) -> Floats:
    """The crop at its working size."""
    size = working_size((crop.shape[0], crop.shape[1]))
    return shrink(crop, size) if crop.size > PIXELS else np.asarray(cv2.resize(crop, size[::-1]))


@serial_opencv
def band_pass(image: Floats) -> Floats:
    """The detail between noise and shading."""
    return np.asarray(cv2.GaussianBlur(image, (0, 0), 0.6) - cv2.GaussianBlur(image, (0, 0), 1.5))


@serial_opencv
def features(grey: Floats) -> Integers:
    """(3, h, w) uint8: the band's slope across, its slope down and its value, each over its local size."""
    # The logarithm turns a change of light into an offset, which the band leaves out.
    band = band_pass(np.log(grey + np.float32(0.01)))
    across, down = (cv2.Sobel(band, -1, dx, 1 - dx, ksize=1, scale=2) for dx in (1, 0))
    slope = cv2.blur(np.sqrt(across**2 + down**2), (3, 3)) + _FLOOR
    height = cv2.blur(abs(band), (5, 5)) + _FLOOR / 4
    channels = np.stack([across / slope, down / slope, 0.6 * band / height])
    return np.asarray(np.rint(channels.clip(-LARGEST, LARGEST) * GAIN) + ZERO, np.uint8)


def mirrored(image: Integers) -> Integers:
    """The features of the mirror image, in which the slope across has the other sign."""
    mirror = image[:, :, ::-1].copy()
    mirror[0] = 2 * ZERO - mirror[0].astype(np.int16)
    return mirror
