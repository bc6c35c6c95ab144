"""Where an image's pixels come from: a file, or an array in memory such as a video frame."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.core.text import kind_of
from outlierviz.core.types import Size
from outlierviz.data.high_bit_depth import BACKDROP, limits, rescaled
from outlierviz.data.images import PixelFormat, photo_from, pillow_pixels, read_photo, reduced_levels
from outlierviz.imaging.samples import Photo


@dataclass(frozen=True)
class ImageFile:
    path: Path
    stamp: tuple[int, int]

    @property
    def key(self) -> tuple[object, ...]:
        """Stands for the pixels in caches."""
        return str(self.path), self.stamp

    def read(self, reduction: int = 1, pixel_format: PixelFormat = "grey") -> Photo:
        return read_photo(self.path, reduction, pixel_format)


def is_image(value: object) -> bool:
    """Whether this is a Pillow image or some kind of array."""
    return isinstance(value, Image.Image) or hasattr(value, "__array__")


def pixels_of(image: object) -> NDArray[Any]:
    """A Pillow image, or an array of a grey, RGB or RGBA image, as an array. It may not be a copy."""
    if not is_image(image):
        raise UserError(f"An image is an array or a Pillow image, not {kind_of(image)}.")
    array = pillow_pixels(image) if isinstance(image, Image.Image) else np.asarray(image)
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if (
        array.dtype.kind not in "uif"
        or array.ndim < 2
        or array.shape[2:] not in ((), (3,), (4,))
        or not array.size
    ):
        raise UserError(
            f"An image is an array of numbers of the shape (h, w) or (h, w, 3), not {array.dtype} of "
            f"the shape {array.shape}."
        )
    if not np.isfinite(array).all():
        raise UserError("An image has pixels that are NaN or infinite.")
    return array


def shared_limits(arrays: Sequence[NDArray[Any]]) -> tuple[float, float]:
    """Black and white for arrays of one type, judged together so that a dark image stays dark."""
    low, high = min(each.min() for each in arrays), max(each.max() for each in arrays)
    usual = 1 if arrays[0].dtype.kind == "f" else 255
    return limits(np.array([low, max(float(high), usual)]))


@dataclass(frozen=True)
class ImageArray:
    """An upright image in memory. Make one with `of`."""

    array: NDArray[Any] = field(compare=False, repr=False)
    key: tuple[object, ...]
    """Stands for the pixels in caches."""
    limits: tuple[float, float]
    """The values of black and of white."""

    @classmethod
    def of(cls, image: object, between: tuple[float, float] | None = None) -> "ImageArray":
        """A copy of an array or of a Pillow image. `between` gives black and white, as its set has them."""
        array = np.array(pixels_of(image), order="C")
        between = between or shared_limits([array])
        if array.shape[2:] == (4,):
            levels = rescaled(array, between)
            array, between = BACKDROP + (levels[..., :3] - BACKDROP) * levels[..., 3:] / 255, (0, 255)
        key = hashlib.sha256(array.tobytes()).hexdigest(), array.shape, array.dtype.str, between
        return cls(array, key, between)

    @property
    def size(self) -> Size:
        return self.array.shape[0], self.array.shape[1]

    def read(self, reduction: int = 1, pixel_format: PixelFormat = "grey") -> Photo:
        colour = pixel_format != "grey"
        if self.array.dtype == np.uint8 and colour and reduction == 1:
            levels = self.array
        elif self.array.dtype == np.uint8:
            image = Image.fromarray(self.array)
            levels = np.asarray((image if colour else image.convert("L")).reduce(reduction))
        else:
            levels = reduced_levels(rescaled(self.array, self.limits), reduction, colour=colour)
        return photo_from(levels, self.size, reduction, pixel_format)


PixelSource = ImageFile | ImageArray
