"""Decoding image files, by their content."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from outlierviz.core.errors import UserError
from outlierviz.core.types import Size
from outlierviz.imaging.sample import Photo

MAX_PIXELS = 210_000_000
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", module=r"PIL\.")  # Odd metadata is no concern; real faults are raised.

# Only formats for photographs: some of Pillow's others start outside programs.
_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "JPEG2000", "SUN", "AVIF")
# For each EXIF orientation: whether to swap the axes, and then whether to reverse the rows and the columns.
_TURNS = {
    2: (False, False, True),
    3: (False, True, True),
    4: (False, True, False),
    5: (True, False, False),
    6: (True, False, True),
    7: (True, True, True),
    8: (True, True, False),
}
_WHITES = (1, 255, 1023, 4095, 16383, 65535)
_BACKDROP = 128


@cache
def _has_heic() -> bool:
    try:
        import pillow_heif
    except ImportError:
        return False
    pillow_heif.register_heif_opener()
    return True


def _identified(file: BinaryIO) -> Image.Image:
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        if not _has_heic():  # Asked this late because the import is slow.
            raise
        return Image.open(file, formats=("HEIF",))


def _reason(path: Path, error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning):
        return f"the image is past the limit of {MAX_PIXELS // 10**6} megapixels. Use a smaller copy."
    if isinstance(error, UnidentifiedImageError):
        if not path.stat().st_size:
            return "the file is empty."
        if path.suffix.lower() in (".heic", ".heif") and not _has_heic():
            return 'HEIC photos need the heic extra: pip install "outlierviz[heic]".'
        return "the file is not an image, or is damaged."
    if isinstance(error, OSError) and error.strerror:
        return f"the file cannot be read ({error.strerror})."
    return f"the image is truncated or damaged ({' '.join(str(error).split())})."


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        # Through a file object, because Pillow maps a named file, and one that then shrinks ends the process.
        with path.open("rb") as file, _identified(file) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    except Exception as error:  # Pillow's decoders raise a dozen kinds.
        raise UserError(f"{path}: {_reason(path, error)}") from error


def _turn(image: Image.Image) -> tuple[bool, bool, bool]:
    # Pillow turns a TIFF itself. The base method, because PNG's own decodes the image to look behind it.
    known = image.info and image.format != "TIFF"
    orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1) if known else 1
    return _TURNS.get(orientation, (False, False, False))


def read_size(path: Path) -> Size:
    """The upright size, from the header alone. Raises UserError if the file cannot be used."""
    with _opened(path) as image:
        return image.size if _turn(image)[0] else (image.height, image.width)


def _deep(image: Image.Image) -> Image.Image:
    """An image of more than 8 bits on the scale 0 to 255. White is the top of the bit depth that it uses."""
    values = np.array(image, np.float32)
    low, high = min(0.0, float(values.min())), float(values.max())
    if not np.isfinite(values).all():
        raise UserError("the image has pixels that are NaN or infinite.")
    white = next((white for white in _WHITES if white / 4 < high <= white), high)
    values -= low
    values *= 255 / (white - low or 1)
    return Image.fromarray(values)


def _grey(image: Image.Image) -> Image.Image:
    """Luma from 0 to 255, with plain grey showing through any transparency."""
    if image.mode.startswith(("I", "F")):
        return _deep(image)
    if not image.has_transparency_data:
        return image.convert("L")
    colour = image.convert("RGBA")
    return Image.composite(colour.convert("L"), Image.new("L", image.size, _BACKDROP), colour)


def read_photo(path: Path, reduction: int = 1) -> Photo:
    """The upright grey picture, reduced by a power of two. Raises UserError if it cannot be used."""
    with _opened(path) as image:
        (width, height), (swap, *flips) = image.size, _turn(image)
        # A JPEG can be decoded without its colour, and at up to an eighth of its size.
        draft = image.draft("L", (max(1, width // reduction), max(1, height // reduction)))
        done = round(width / draft[1][2]) if draft and image.format in ("JPEG", "MPO") else 1
        pixels = np.asarray(_grey(image).reduce(max(1, reduction // done)))
        if pixels.min() == pixels.max():
            raise UserError("the image is blank: all its pixels have one value.")
    pixels, size = (pixels.T, (width, height)) if swap else (pixels, (height, width))
    pixels = pixels[:: -1 if flips[0] else 1, :: -1 if flips[1] else 1]
    # The last row or column may stand for fewer pixels, and a flip brings it to the front.
    top, left = (
        (reduction - 1) / 2 + flip * (side - count * reduction)
        for flip, side, count in zip(flips, size, pixels.shape, strict=True)
    )
    return Photo(np.divide(pixels, 255, dtype=np.float32, order="C"), size, reduction, (left, top))


def read_picture(path: Path, side: int) -> Image.Image:
    """Something to lay over a face: upright, grey, with its transparency, and no longer than `side`."""
    with _opened(path) as image:
        image.draft(None, (side, side))
        upright = ImageOps.exif_transpose(image)
        picture = _grey(upright).convert("LA")
        if upright.has_transparency_data:
            picture.putalpha(upright.convert("RGBA").getchannel("A"))
    picture.thumbnail((side, side))
    return picture
