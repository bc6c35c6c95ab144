"""The search: every tile of every gallery image at every shift, on 8-bit features. Its sums are exact.

Tiles are made of cells of `CELL`×`CELL` pixels. Two rows of a cell in one channel are eight bytes, column by
column, so a cell has six such *words*. One vector holds the same word of `LANES` gallery images.
"""

from typing import Any

import numpy as np

from outlierviz.core.kernel import kernel
from outlierviz.core.simd import byte_distances, converted, load, repeated, store

CELL = 4
LANES = 8
RANKS = 1024
"""More than there are shifts: a distance times this, plus the shift's index, orders both at once."""
BARRED = 2**30
"""In place of a shift's index, it puts that shift behind all others."""

_WORD = 8 * LANES  # Bytes.


@kernel()
def search(gallery: Any, test: Any, offsets: Any, ranks: Any, integral: Any, best: Any, totals: Any) -> None:
    """For each tile, write its least distance times `RANKS` plus that shift's rank, and its total distance.

    `gallery` is (groups, rows, columns, 6, LANES, 8). `test` is (3, h, w, 2), with each pixel beside the one
    below it, and `offsets` has the flat index there of each shift. `best` and `totals` are (groups, rows of
    tiles, columns of tiles, LANES).

    `integral`, (span + 1, columns + 1, shifts, LANES), is room for the last rows of an integral image of the
    cells' distances. Whatever it holds at first cancels out in a tile's four corners.
    """
    (groups, rows, columns), (_, height, width, _) = gallery.shape[:3], test.shape
    span, step = len(integral) - 1, len(offsets) * LANES
    channel, lower, line = 2 * height * width, 4 * width, (columns + 1) * step
    tile = 0
    for cell in range(groups * rows * columns):
        row, column = divmod(cell % (rows * columns), columns)
        start, home = cell * 6 * _WORD, 2 * CELL * (row * width + column)
        a, b = load(gallery, start, _WORD), load(gallery, start + _WORD, _WORD)
        c, d = load(gallery, start + 2 * _WORD, _WORD), load(gallery, start + 3 * _WORD, _WORD)
        e, f = load(gallery, start + 4 * _WORD, _WORD), load(gallery, start + 5 * _WORD, _WORD)
        above = row % (span + 1) * line + (column + 1) * step
        here = (row + 1) % (span + 1) * line + (column + 1) * step
        for shift in range(len(offsets)):
            at, lane = home + offsets[shift], shift * LANES
            words = byte_distances(a, load(test, at, 8)) + byte_distances(b, load(test, at + lower, 8))
            at += channel
            words += byte_distances(c, load(test, at, 8)) + byte_distances(d, load(test, at + lower, 8))
            at += channel
            words += byte_distances(e, load(test, at, 8)) + byte_distances(f, load(test, at + lower, 8))
            halves = converted(words + (words >> 32), np.int32)
            distance = (halves + (halves >> 16)) & 0xFFFF
            distance += load(integral, above + lane, LANES) - load(integral, above - step + lane, LANES)
            store(integral, here + lane, distance + load(integral, here - step + lane, LANES))
        if min(row, column) < span - 1:
            continue
        top, left = (row + 2) % (span + 1) * line + (column + 1) * step, span * step
        least, total = repeated(BARRED, np.int32, LANES), repeated(0, np.int32, LANES)
        for shift in range(len(ranks)):
            lane = shift * LANES
            distance = load(integral, here + lane, LANES) - load(integral, here - left + lane, LANES)
            distance += load(integral, top - left + lane, LANES) - load(integral, top + lane, LANES)
            least, total = min(least, distance * RANKS + ranks[shift]), total + distance
        store(best, tile, least)
        store(totals, tile, total)
        tile += LANES


@kernel()
def stiffen(costs: Any, shifts: Any, stiffness: float) -> None:
    """Raise each cost by `stiffness` of itself per pixel from its shift to the 3×3 tiles' mean."""
    images, rows, columns = costs.shape
    for image in range(images):
        field = shifts[image]
        for y in range(rows):
            for x in range(columns):
                dx, dy = -9 * field[y, x, 0], -9 * field[y, x, 1]
                for j in (max(y - 1, 0), y, min(y + 1, rows - 1)):
                    for i in (max(x - 1, 0), x, min(x + 1, columns - 1)):
                        dx += field[j, i, 0]
                        dy += field[j, i, 1]
                costs[image, y, x] *= 1 + stiffness / 9 * (abs(dx) + abs(dy))
