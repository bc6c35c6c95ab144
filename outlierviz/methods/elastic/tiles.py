"""Letting each tile of the gallery images find its place in a test image."""

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from outlierviz.core.simd import blank
from outlierviz.core.threads import blocks, thread_map
from outlierviz.core.types import Floats, Integers, Size
from outlierviz.imaging.geometry import shrink
from outlierviz.imaging.opencv import serial_opencv
from outlierviz.methods.elastic.kernels import BARRED, CELL, LANES, RANKS, search, stiffen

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


STIFFNESS = 0.2
"""What a tile pays, as a share of its distance, for each pixel that it strays from its neighbours' shifts."""

LEAST_REACH = 4
"""A tile's mean distance is taken over shifts of at least this much, however short the search."""

_BLOCK = 20_000  # Images times shifts between checkpoints: a few milliseconds.


def span_of(tile: int) -> int:
    """A tile's side in cells."""
    return (tile + CELL // 2) // CELL


def tile_grid(size: Sequence[int], span: int) -> Size:
    """The rows and columns of tiles in an image: one starts at every cell where it fits."""
    return size[0] // CELL - span + 1, size[1] // CELL - span + 1


def blank_words(count: int, size: Size) -> Integers:
    """Room for the `cell_words` of so many images."""
    return blank(
        (math.ceil(count / LANES), size[0] // CELL, size[1] // CELL, 2 * CHANNELS, LANES, 8), np.uint8
    )


def cell_words(images: Sequence[Integers]) -> Integers:
    """Gallery images' (3, h, w) features, laid out for the search. Blank ones fill up the last group."""
    groups = math.ceil(len(images) / LANES)
    height, width = images[0].shape[1:]
    every = np.zeros((groups * LANES, CHANNELS, height, width), np.uint8)
    every[: len(images)] = images
    # A word is 8 bytes: two rows of a cell's four columns. Those of a group's images lie side by side.
    cells = every.reshape(groups, LANES, CHANNELS, height // CELL, 2, 2, width // CELL, CELL)
    words = blank_words(len(images), (height, width))
    ordered = cells.transpose(0, 3, 6, 2, 4, 1, 7, 5)
    for row in range(2):
        words.reshape(ordered.shape)[..., row] = ordered[..., row]
    return words


@lru_cache
def _moves(reach: int) -> Integers:
    """(k, 2): every (dx, dy), shortest first so that ties go to the least movement."""
    moves = np.indices((2 * reach + 1,) * 2).reshape(2, -1).T - reach
    return np.ascontiguousarray(moves[np.argsort((moves**2).sum(axis=1), kind="stable")])


def _paired_rows(image: Integers, reach: int) -> Integers:
    """Each pixel beside the one below it. The edge pixels continue outwards, so border tiles can move."""
    rows, columns = (np.arange(-reach, side + reach).clip(0, side - 1) for side in image.shape[1:])
    padded = image.take(rows, axis=1).take(columns, axis=2)
    return np.stack([padded[:, :-1], padded[:, 1:]], axis=-1)


def relative(least: Floats, means: Floats) -> Floats:
    """A tile's least distance over its mean: near 0 if it fits in one place, 1 if all places are alike.

    One step is added to both, so that a flat tile on a flat image gives 1 too.
    """
    return (least + 1) / (means + 1)


def _by_image(values: Integers) -> Integers:
    """The search's (groups, rows, columns, LANES) as (images, rows, columns)."""
    return values.transpose(0, 3, 1, 2).reshape(-1, *values.shape[1:3])


def place_tiles(
    gallery: Integers, count: int, tests: Sequence[Integers], span: int, radius: int
) -> tuple[Floats, Integers]:
    """Each tile's cost at its best shift, for n images' `cell_words` against the features of t images.

    Returns the costs, (t, n, rows, columns), and the shifts, which have one more axis for (dx, dy).
    """
    grid, reach = tile_grid(tests[0].shape[1:], span), max(radius, LEAST_REACH)
    costs = np.empty((len(tests), len(gallery) * LANES, *grid), np.float32)
    shifts = np.empty((*costs.shape, 2), np.int8)
    moves = _moves(reach)
    paired = [_paired_rows(test, reach) for test in tests]
    area = (CELL * span) ** 2
    offsets = (moves + reach) @ (2, 2 * paired[0].shape[2])
    ranks = np.where(abs(moves).max(axis=1) <= radius, np.arange(len(moves)), BARRED).astype(np.int32)

    def place(block: slice) -> None:
        integral = blank((span + 1, gallery.shape[2] + 1, len(moves), LANES), np.int32)
        best, totals = np.empty((2, len(gallery[block]), *grid, LANES), np.int32)
        images = slice(block.start * LANES, block.stop * LANES)
        for test, cost, shift in zip(paired, costs[:, images], shifts[:, images], strict=True):
            search(gallery[block], test, offsets, ranks, integral, best, totals)
            found = _by_image(best)  # Each is a distance times RANKS, plus the number of its move.
            least, means = found // RANKS / area, _by_image(totals) / (area * len(moves))
            cost[...] = relative(least.astype(np.float32), means.astype(np.float32))
            moves.astype(np.int8).take(found & (RANKS - 1), axis=0, out=shift, mode="clip")
            stiffen(cost, shift, STIFFNESS)

    thread_map(place, blocks(len(gallery), most=_BLOCK // (LANES * len(moves) * len(tests))))
    return costs[:, :count], shifts[:, :count]
