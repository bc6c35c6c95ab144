"""A quick likeness of faces, with which the names of a data set are checked.

It is no recognition method: it needs no fitting, has no parameters, and only has to tell which few pairs in
a sample almost surely show one face. A face is described by the directions of its edges in a grid of cells.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from outlierviz.core.errors import UserError
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats
from outlierviz.data.aligned_faces import face, is_kept_on_disk
from outlierviz.data.dataset import Entry
from outlierviz.imaging.geometry import CropTemplate, coarsest_reduction, shrink, to_photo
from outlierviz.imaging.opencv_threads import serial_opencv

_FACE = CropTemplate((64, 56), ((14, 18), (41, 18)))
_CELL = 4
_ANGLES = np.linspace(0, 2 * np.pi, 8, endpoint=False, dtype=np.float32)

# The least correlation, in each half of the face, of a pair that surely shows one face: as it is, and with
# the sample's mean face taken away. Under one in a thousand pairs of strangers pass both.
_SURE, _SURE_CENTRED = 0.67, 0.4
_ONE_PICTURE = 0.985


def _crop(entry: Entry) -> Floats:
    """The aligned face. OpenCV cuts it, since loading the compiled warp would take longer than the check.

    A large photo gives it from its usual crop, which is kept, so that the gallery need not decode it again.
    """
    assert entry.eyes
    if is_kept_on_disk(entry):
        usual = CropTemplate.standard()
        pixels, eyes = face(entry, usual).crop, usual.eyes
    else:
        photo = entry.pixels.read(coarsest_reduction(_FACE, entry.eyes))
        pixels, eyes = photo.pixels, photo.inward(entry.eyes)
    finer = _FACE.resized((2 * _FACE.size[0], 2 * _FACE.size[1]))
    matrix, flags = to_photo(finer, eyes), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(pixels, matrix, finer.size[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return shrink(np.asarray(crop, np.float32), _FACE.size)


@serial_opencv
def _describe(entry: Entry) -> Floats | None:
    """An array of (rows, columns, directions), or None if the image gives no face."""
    try:
        grey = np.log(_crop(entry) + np.float32(0.02))
    except UserError:
        return None
    band = cv2.GaussianBlur(grey, (0, 0), 0.6) - cv2.GaussianBlur(grey, (0, 0), 2.5)
    across, down = (cv2.Sobel(band, -1, dx, 1 - dx, ksize=1) for dx in (1, 0))
    contrast = cv2.blur(np.hypot(across, down), (5, 5)) + 0.01
    slopes = (across[..., None] * np.cos(_ANGLES) + down[..., None] * np.sin(_ANGLES)) / contrast[..., None]
    edges = cv2.GaussianBlur(np.maximum(slopes, 0) ** 1.5, (0, 0), 0.4 * _CELL)
    cells = np.sqrt(edges[_CELL // 2 :: _CELL, _CELL // 2 :: _CELL])
    return np.asarray(cells - cells.mean(axis=-1, keepdims=True))


def shading(entry: Entry) -> complex:
    """Where the light on a face comes from: the log ratios of its left to its right, and top to bottom."""
    with suppress(UserError):
        grey = np.log(_crop(entry) + 0.03)[8:60, 6:-6]
        (left, right), (top, bottom) = (np.array_split(grey, 2, axis) for axis in (1, 0))
        return complex(left.mean() - right.mean(), top.mean() - bottom.mean())
    return 0


def _correlations(faces: Floats) -> Floats:
    rows = faces.reshape(len(faces), -1)
    rows = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)
    # Not `@`: on so small a product, waking the threads of BLAS can take ten times as long as the sums.
    return np.asarray(np.einsum("ik,jk->ij", rows, rows))


def _in_every_half(faces: Floats) -> Floats:
    """The lowest correlation among the four halves, so that a shared scarf or shadow makes no likeness."""
    halves = (*np.array_split(faces, 2, axis=1), *np.array_split(faces, 2, axis=2))
    return np.asarray(np.min([_correlations(half) for half in halves], axis=0))


@dataclass(frozen=True, eq=False)
class Pairs:
    """Every pair of different pictures in a sample. Each array has one value for each pair."""

    first: NDArray[np.intp]
    second: NDArray[np.intp]
    """The two images, as indices into the data set."""
    plain: Floats
    """The correlation of the two faces."""
    distinctive: Floats
    """The correlation of how they differ from the sample's mean face."""
    sure: NDArray[np.bool_]
    """Whether they almost surely show one face."""

    def images(self, chosen: NDArray[np.bool_] | None = None) -> int:
        """How many images take part in the chosen pairs, or in any."""
        ends = np.stack([self.first, self.second])
        return len(np.unique(ends if chosen is None else ends[:, chosen]))


class FaceComparer:
    """Compares samples of a data set's faces. Each image is decoded once at most."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self._faces: dict[int, Floats | None] = {}

    def pairs(self, indices: Sequence[int]) -> Pairs:
        new = sorted(set(indices) - self._faces.keys())
        described = thread_map(_describe, [self.entries[i] for i in new], label="Checking the names")
        self._faces.update(zip(new, described, strict=True))
        usable = {index: cells for index in indices if (cells := self._faces[index]) is not None}
        if len(usable) < 2:
            none = np.zeros(0, np.intp)
            return Pairs(none, none, np.zeros(0), np.zeros(0), np.zeros(0, bool))
        faces, numbers = np.array(list(usable.values())), np.array(list(usable))
        centred, plain = faces - faces.mean(axis=0), _correlations(faces)
        sure = (_in_every_half(faces) > _SURE) & (_in_every_half(centred) > _SURE_CENTRED)
        # Copies of one picture say nothing about what the names mean.
        pair = np.nonzero(np.triu(plain < _ONE_PICTURE, 1))
        return Pairs(
            numbers[pair[0]], numbers[pair[1]], plain[pair], _correlations(centred)[pair], sure[pair]
        )
