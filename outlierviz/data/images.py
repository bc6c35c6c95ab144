"""An image's pixels: decoded from a file by its content, or held in memory, as a video frame is."""

import hashlib
import io
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from outlierviz.core.errors import UserError
from outlierviz.core.text import kind_of
from outlierviz.core.threads import SharedSetting
from outlierviz.core.types import Floats, Size
from outlierviz.imaging.samples import Photo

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


MAX_PIXELS = 210_000_000
"""Just above the 200 megapixels of the largest phone cameras."""

PixelFormat = Literal["grey", "colour", "display"]
"""Grey or RGB as float32 in [0, 1]; or, for display, bytes that are RGB only if the image is."""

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
_UNTURNED = False, False, False
_SMALL_FILE = 2**17  # Bytes that are read at once, since each read hands the interpreter to another thread.
# Pillow opens a 16-bit TIFF with white as zero in only one of the two byte orders.
_BIG_ENDIAN_NEGATIVE = b"MM", 0, (1,), 1, (16,), ()
_PNG_METADATA = b"eXIf", b"Raw profile type exif", b"XML:com.adobe.xmp"


@contextmanager
def _pillow_for_photos() -> Iterator[None]:
    """Raise Pillow's pixel limit to ours, and silence its warnings of odd metadata."""
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
    # Not `catch_warnings`, which on leaving would drop the filters that other threads have added meanwhile.
    warnings.filterwarnings("ignore", module=r"PIL\.(?#outlierviz)")
    filters = warnings.filters
    ours = filters[0]
    lacking = _BIG_ENDIAN_NEGATIVE not in TiffImagePlugin.OPEN_INFO
    TiffImagePlugin.OPEN_INFO.setdefault(_BIG_ENDIAN_NEGATIVE, ("I;16B", "I;16B"))
    try:
        yield
    finally:
        Image.MAX_IMAGE_PIXELS = limit
        if lacking:
            del TiffImagePlugin.OPEN_INFO[_BIG_ENDIAN_NEGATIVE]
        with suppress(ValueError):
            filters.remove(ours)  # type: ignore[attr-defined]


decoding = SharedSetting(_pillow_for_photos)
"""Every read enters this. Holding it around many reads saves changing the settings for each."""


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
def _opened(path: Path, buffer: int = _SMALL_FILE) -> Iterator[tuple[Image.Image, BinaryIO]]:
    try:
        # Through a file object, because Pillow maps a named file, and one that then shrinks ends the process.
        with decoding, path.open("rb", buffer) as file, _identified(file) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image, file
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    except Exception as error:  # Pillow's decoders raise a dozen kinds.
        raise UserError(f"{path}: {_reason(path, error)}") from error


def _turn(image: Image.Image, file: BinaryIO) -> tuple[bool, bool, bool]:
    if image.format == "PNG" and "exif" not in image.info:
        # Metadata may follow the pixels, and Pillow reads it only by decoding them.
        file.seek(max(0, file.seek(0, os.SEEK_END) - 2**17))
        tail = file.read()
        if any(mark in tail for mark in _PNG_METADATA):
            image.load()
    # A TIFF is turned as it is decoded. The base method is used because PNG's own always decodes.
    known = image.info and image.format != "TIFF"
    orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1) if known else 1
    return _TURNS.get(orientation, _UNTURNED)


def read_size(path: Path) -> Size:
    """The upright size, from the header alone. Raises UserError if the file cannot be used."""
    with _opened(path, io.DEFAULT_BUFFER_SIZE) as (image, file):
        return image.size if _turn(image, file)[0] else (image.height, image.width)


def _opaque(image: Image.Image, *, colour: bool) -> Image.Image:
    """An 8-bit image as grey, or as RGB if it has colour and that is wanted. Grey shows through it."""
    mode = "RGB" if colour and image.mode not in ("1", "L", "LA") else "L"
    if not image.has_transparency_data:
        image = image.convert("RGB") if image.mode == "LAB" else image
        return image.convert(mode)
    whole = image.convert("RGBA")
    return Image.composite(whole.convert(mode), Image.new("L", image.size, BACKDROP).convert(mode), whole)


def pillow_pixels(image: Image.Image) -> Floats:
    """The upright grey or RGB values of an image that the user's program has opened."""
    try:
        upright = ImageOps.exif_transpose(image)
    except (OSError, ValueError, AttributeError, AssertionError) as error:  # The last two: a closed file.
        raise UserError("A Pillow image cannot be decoded: it is damaged, or its file is closed.") from error
    return np.asarray(upright if upright.mode.startswith(("I", "F")) else _opaque(upright, colour=True))


def reduced_levels(levels: Floats, reduction: int, *, colour: bool) -> Floats:
    """Grey or RGB float32 levels, averaged over squares. They become grey unless colour is wanted."""
    if levels.ndim == 3 and colour:
        planes = np.moveaxis(levels, 2, 0)
        return np.stack([reduced_levels(plane, reduction, colour=False) for plane in planes], axis=2)
    return np.asarray(Image.fromarray(luma(levels)).reduce(reduction))


def photo_from(
    levels: Floats,
    stored: Size,
    reduction: int,
    pixel_format: PixelFormat,
    turn: tuple[bool, bool, bool] = _UNTURNED,
) -> Photo:
    """The upright photo for reduced levels from 0 to 255. `stored` is their full size, unturned."""
    if (levels[0] == levels[0, 0]).all() and (levels == levels[0]).all():
        raise UserError("the image is blank: all its pixels have one value.")
    swap, *flips = turn
    levels, size = (levels.swapaxes(0, 1), (stored[1], stored[0])) if swap else (levels, stored)
    levels = levels[:: -1 if flips[0] else 1, :: -1 if flips[1] else 1]
    # The last row or column may stand for fewer pixels, and a flip brings it to the front.
    top, left = (
        (reduction - 1) / 2 + flip * (side - count * reduction)
        for flip, side, count in zip(flips, size, levels.shape[:2], strict=True)
    )
    pixels: Floats
    if pixel_format == "display":
        whole_numbers = levels if levels.dtype == np.uint8 else levels.round()
        pixels = np.ascontiguousarray(whole_numbers, np.uint8)
    else:
        pixels = np.divide(levels, 255, dtype=np.float32, order="C")
    if pixel_format == "colour" and pixels.ndim == 2:
        pixels = np.repeat(pixels[..., None], 3, axis=2)
    return Photo(pixels, size, reduction, (left, top))


def read_photo(path: Path, reduction: int = 1, pixel_format: PixelFormat = "grey") -> Photo:
    """The upright picture, reduced by a power of two. Raises UserError if it cannot be used."""
    colour = pixel_format != "grey"
    with _opened(path) as (image, file):
        width, height = image.size
        turn = _turn(image, file)
        done = 1  # The part of the reduction that the decoder has made.
        # A JPEG can be decoded without its colour, and at up to an eighth of its size. A HEIC would answer
        # the same request with its embedded preview, which may be of any size and quality.
        wanted = max(1, width // reduction), max(1, height // reduction)
        if image.format in ("JPEG", "MPO") and (draft := image.draft(None if colour else "L", wanted)):
            done = round(width / draft[1][2])
        if (deep := deep_levels(image, file)) is None:
            whole = _opaque(image, colour=colour)
            levels = np.asarray(whole.reduce(reduction // done) if reduction > done else whole)
        else:
            levels = reduced_levels(deep, reduction, colour=colour)
        return photo_from(levels, (height, width), reduction, pixel_format, turn)


def without_metadata(path: Path) -> bytes:
    """The image as a file with the same upright pixels, and no word of where or when it was taken."""
    with _opened(path) as (image, file):
        if image.format in ("JPEG", "MPO"):
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
            file.seek(0)
            return _bare_jpeg(file.read(), orientation)
        upright, out = ImageOps.exif_transpose(image), io.BytesIO()
        upright.info = {key: value for key, value in upright.info.items() if key == "transparency"}
        upright.save(out, "PNG" if upright.mode in ("1", "L", "LA", "P", "RGB", "RGBA") else "TIFF")
        return out.getvalue()


def _bare_jpeg(content: bytes, orientation: int) -> bytes:
    """A JPEG without its notes, previews and trailers. Encoding it again would change the pixels."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    turn = exif.tobytes()
    kept, at = [content[:2], b"\xff\xe1", (len(turn) + 2).to_bytes(2), turn], 2
    while (marker := content[at + 1]) != 0xDA:  # The start of the pixels.
        end = at + (1 if marker == 0xFF else 2 + int.from_bytes(content[at + 2 : at + 4]))
        # Of the applications' segments, only JFIF's and Adobe's say how to decode.
        if marker < 0xE1 or marker == 0xEE:
            kept.append(content[at:end])
        at = end
    return b"".join([*kept, content[at:].partition(b"\xff\xd9")[0], b"\xff\xd9"])


def read_picture(path: Path, side: int) -> Image.Image:
    """Something to lay over a face: upright, grey, with its transparency, and no longer than `side`."""
    with _opened(path) as (image, _):
        image.draft(None, (side, side))
        upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith(("I", "F")):
            upright = Image.fromarray(rescaled(np.asarray(upright)))
        picture = _opaque(upright, colour=False).convert("LA")
        if upright.has_transparency_data:
            picture.putalpha(upright.convert("RGBA").getchannel("A"))
    picture.thumbnail((side, side))
    return picture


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
