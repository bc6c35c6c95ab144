"""Crops as the kernels take them: normalised or raw, in 16-bit fixed point, one padded row each."""

import math
from dataclasses import dataclass

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.threads import blocks, spread
from outlierviz.core.types import Floats, Integers, Size
from outlierviz.imaging.geometry import shift_grid, to_photo, warp
from outlierviz.imaging.normalise import normalise_into
from outlierviz.imaging.sample import Gallery, Sample
from outlierviz.methods.outlier.kernels import LANES, LARGEST

_BLOCK = 2_000_000  # Pixels between checkpoints: a few milliseconds.


@dataclass(frozen=True)
class Encoding:
    size: Size
    window: Size | None
    """None for raw pixels."""

    @property
    def count(self) -> int:
        return self.size[0] * self.size[1]

    @property
    def width(self) -> int:
        """The length of a row, with its padding."""
        return -(-self.count // LANES) * LANES

    @property
    def gain(self) -> int:
        """Steps per unit. Normalised pixels reach ±16; 8-bit raw pixels are exact."""
        return 1024 if self.window else 255 * 64

    def rows(self, count: int) -> Integers:
        """Room for some images. It starts on a cache line, since loads that straddle two cost double."""
        memory = np.empty(count * self.width + LANES, np.int16)
        start = -memory.ctypes.data // 2 % LANES
        rows = memory[start : start + count * self.width].reshape(count, self.width)
        rows[:, self.count :] = 0
        return rows

    def encode(self, crop: Floats, row: Integers) -> None:
        out = row[: self.count].reshape(self.size)
        if self.window:
            normalise_into(crop, *self.window, float(self.gain), float(LARGEST), 0.5, out)
        else:
            out[:] = np.rint(crop * self.gain)

    def decode(self, row: Integers) -> Floats:
        return row[: self.count].reshape(self.size) / self.gain

    def limit(self, theta: float) -> int:
        """The largest fixed-point difference whose δ is at most θ."""
        return math.floor(min(theta * math.sqrt(2) * self.gain, 2 * LARGEST))


@cached
def gallery_rows(gallery: Gallery, encoding: Encoding) -> Integers:
    rows = encoding.rows(len(gallery))

    def encode(block: slice) -> None:
        for face, row in zip(gallery.faces[block], rows[block], strict=True):
            encoding.encode(face.crop, row)

    spread(encode, blocks(len(rows), most=_BLOCK // encoding.count))
    return rows


def moved_rows(sample: Sample, encoding: Encoding, moves: Floats) -> Integers:
    """The sample under each of the (n, 2, 2) moves of its eyes, warped from the source and normalised afresh."""
    matrices = to_photo(sample.frame, sample.eyes, moves)
    rows = encoding.rows(len(moves))

    def encode(block: slice) -> None:
        crop = np.empty(encoding.size, np.float32)
        for matrix, row in zip(matrices[block], rows[block], strict=True):
            encoding.encode(warp(sample.image, matrix, encoding.size, out=crop), row)

    spread(encode, blocks(len(rows), most=_BLOCK // encoding.count))
    return rows


@cached
def shifted_rows(sample: Sample, encoding: Encoding, shifts: Size, together: bool) -> Integers:
    """The sample at every shift of `shift_grid`."""
    return moved_rows(sample, encoding, shift_grid(shifts, together=together)[0])
