"""Images of more than 8 bits a sample."""

from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from outlierviz.core.errors import UserError
from outlierviz.core.types import Floats

_WHITES = (1, 255, 1023, 4095, 16383, 65535)
"""The top of floats, and of 8, 10, 12, 14 and 16 bits."""
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
"""ITU-R 601, which Pillow uses for 8 bits."""
BACKDROP = 128
"""The grey that shows through transparency."""


def _white(values: NDArray[Any]) -> float:
    """The top of the bit depth that the values use, or else the largest of them."""
    high = float(values.max())
    return next((white for white in _WHITES if white / 4 < high <= white), high)


def limits(values: NDArray[Any]) -> tuple[float, float]:
    """The values that stand for black and for white."""
    if not np.isfinite(values).all():
        raise UserError("the image has pixels that are NaN or infinite.")
    return min(0.0, float(values.min())), _white(values)


def rescaled(values: NDArray[Any], between: tuple[float, float] | None = None) -> Floats:
    """Values of any depth as float32 on the scale from 0 to 255. `between` replaces their own `limits`."""
    levels = np.array(values, np.float32)
    low, white = between or limits(levels)
    levels -= low
    levels *= 255 / (white - low or 1)
    return levels


def luma(levels: Floats) -> Floats:
    """The grey of (h, w, 3) RGB levels. Grey levels are returned as they are."""
    return np.einsum("ijk,k->ij", levels, _LUMA) if levels.ndim == 3 else levels


def _has_deep_colour(image: Image.Image, file: BinaryIO) -> bool:
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        return bool(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)) > 8)
    if image.format == "JPEG2000":  # The first component's depth, less one, is in the SIZ segment.
        file.seek(0)
        segment = file.read(2**16).partition(b"\xff\x4f\xff\x51")[2]
        return len(segment) > 38 and segment[38] & 127 >= 8
    file.seek(0)
    if image.format == "PNG":
        return file.read(25)[24] == 16
    return image.format == "PPM" and any(
        isinstance(tile.args, tuple) and tile.args[-1] > 255 for tile in getattr(image, "tile", ())
    )


def deep_levels(image: Image.Image, file: BinaryIO) -> Floats | None:
    """The grey or RGB levels of a deep image, from 0 to 255. None if the image has 8 bits or fewer."""
    if image.mode.startswith(("I", "F")):
        inverted = (
            image.format == "TIFF" and image.getexif().get(ExifTags.Base.PhotometricInterpretation) == 0
        )
        values = np.asarray(image)
        return rescaled(_white(values) - values if inverted else values)
    if not _has_deep_colour(image, file):
        return None
    # Pillow keeps only the upper 8 bits of colour, which are nearly empty for 10 or 12 bits in 16.
    file.seek(0)
    decoded = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if decoded is None:
        raise OSError("its pixels cannot be decoded")
    levels = rescaled(decoded[..., 2::-1])
    if decoded.shape[2] == 4:
        levels = BACKDROP + (levels - BACKDROP) * rescaled(decoded[..., 3:]) / 255
    return levels
