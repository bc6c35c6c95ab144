"""Crops as the kernels take them: normalised or raw, in fixed point, one padded row each."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.simd import blank
from outlierviz.core.threads import blocks, thread_map
from outlierviz.core.types import Floats, Integers, Mask, Size
from outlierviz.imaging.geometry import shift_grid
from outlierviz.imaging.kernels import FINE, LARGEST, encode
from outlierviz.imaging.samples import LARGE_GALLERY_MB, Face, Gallery, Sample
from outlierviz.methods.outlier.kernels import LANES, hide

_BLOCK = 2_000_000  # Pixels between checkpoints: a few milliseconds.

# Where some pixels are unseen, the seen ones are held to a range of `_RANGE` coarse steps. An unseen one is
# put `_APART` steps above that range in the gallery, and below it in a test image. Then every pair with an
# unseen pixel differs by more than `_SEEN`, even in 16 bits, and the kernels drop it as they do an outlier.
_RANGE, _SEEN, _APART = 16320, 16330, 16340


@dataclass(frozen=True, eq=False)
class EncodedImages:
    """Images, one to a row."""

    coarse: Integers
    fine: Integers
    digests: Sequence[bytes] = ()
    """Of the faces, if the images are a gallery's."""

    @property
    def nbytes(self) -> int:
        return self.coarse.nbytes + self.fine.nbytes

    def __len__(self) -> int:
        return len(self.coarse)

    def __getitem__(self, which: slice | list[int]) -> "EncodedImages":
        return EncodedImages(self.coarse[which], self.fine[which])


@dataclass(frozen=True)
class Encoding:
    size: Size
    window: Size | None
    """None for raw pixels."""
    masked: bool = False
    """Whether some pixels may be unseen."""

    @property
    def count(self) -> int:
        return self.size[0] * self.size[1]

    @property
    def width(self) -> int:
        """The length of a row, with its padding."""
        return math.ceil(self.count / LANES) * LANES

    @property
    def gain(self) -> int:
        """Coarse steps per unit. Normalised pixels reach ±16; 8-bit raw pixels are exact."""
        return 1024 if self.window else 255 * 64

    def blank_rows(self, count: int) -> EncodedImages:
        return EncodedImages(blank((count, self.width), np.int16), blank((count, self.width), np.int8))

    def rows(self, count: int, fill: Callable[[slice, EncodedImages], None]) -> EncodedImages:
        """So many images, which `fill` writes a block at a time, on all cores."""
        rows = self.blank_rows(count)
        thread_map(lambda block: fill(block, rows[block]), blocks(count, most=_BLOCK // self.count))
        rows.coarse[:, self.count :] = rows.fine[:, self.count :] = 0
        return rows

    def whole(self, rows: EncodedImages, number: int) -> Integers:
        """One image, (H, W), in fine steps. An unseen pixel is 0."""
        pixels = rows.coarse[number, : self.count] * np.int32(FINE) + rows.fine[number, : self.count]
        return np.asarray(pixels.reshape(self.size) * self.seen(rows, number))

    @property
    def _low(self) -> int:
        return -_RANGE // 2 if self.window else 0

    def is_seen(self, coarse: Integers) -> Mask:
        """Which of some coarse pixels are seen."""
        if not self.masked:
            return np.ones(coarse.shape, bool)
        return np.asarray((coarse >= self._low) & (coarse <= self._low + _RANGE))

    def seen(self, rows: EncodedImages, number: int) -> Mask:
        """Which pixels of one image are seen, (H, W)."""
        return self.is_seen(rows.coarse[number, : self.count]).reshape(self.size)

    def hide(self, rows: EncodedImages, seen: Mask | None, *, gallery: bool) -> None:
        """Mark the unseen pixels of these images, in place."""
        if self.masked:
            mark = self._low + _RANGE + _APART if gallery else self._low - _APART
            flat = np.ones(self.count, bool) if seen is None else seen.ravel()
            hide(rows.coarse, flat, self._low, self._low + _RANGE, mark)

    def limit(self, theta: float, steps: int = 1) -> int:
        """The largest difference whose δ is at most θ: in coarse steps, or with `steps=FINE` in fine ones."""
        widest = _SEEN if self.masked else 2 * LARGEST
        return math.floor(min(theta * math.sqrt(2) * self.gain, widest) * steps)


_last_rows: WeakValueDictionary[Encoding, EncodedImages] = WeakValueDictionary()


@cached(results=4, megabytes=LARGE_GALLERY_MB)
def gallery_rows(gallery: Gallery, encoding: Encoding) -> EncodedImages:
    """While an eye is dragged only one face changes, so the others' rows are taken from the last gallery."""
    digests, last = [face.digest for face in gallery.faces], _last_rows.get(encoding)
    if last is None or len(last) != len(gallery):
        rows = face_rows(gallery.faces, encoding)
    else:
        changed = [row for row, digest in enumerate(digests) if digest != last.digests[row]]
        new = face_rows([gallery.faces[row] for row in changed], encoding)
        rows = encoding.blank_rows(len(gallery))
        rows.coarse[:], rows.fine[:] = last.coarse, last.fine
        rows.coarse[changed], rows.fine[changed] = new.coarse, new.fine
    rows = replace(rows, digests=digests)
    _last_rows[encoding] = rows
    return rows


def face_rows(faces: Sequence[Face], encoding: Encoding) -> EncodedImages:
    def fill(block: slice, rows: EncodedImages) -> None:
        encode([face.crop for face in faces[block]], encoding.window, encoding.gain, rows.coarse, rows.fine)
        if encoding.masked:
            for row, face in enumerate(faces[block]):
                encoding.hide(rows[row : row + 1], face.seen, gallery=True)

    return encoding.rows(len(faces), fill)


def moved_rows(sample: Sample, encoding: Encoding, moves: Floats) -> EncodedImages:
    """The sample under (n, 2, 2) moves of its eyes, each warped from the source and normalised afresh."""

    def fill(block: slice, rows: EncodedImages) -> None:
        sample.alignment.encode_shifted(
            sample.image, moves[block], encoding.window, encoding.gain, rows.coarse, rows.fine
        )
        encoding.hide(rows, sample.seen, gallery=False)

    return encoding.rows(len(moves), fill)


@cached(results=4, megabytes=32)
def shifted_rows(sample: Sample, encoding: Encoding, shifts: Size, together: bool) -> EncodedImages:
    """The sample at every shift of `shift_grid`."""
    return moved_rows(sample, encoding, shift_grid(shifts, together=together)[0])
