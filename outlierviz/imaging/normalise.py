"""Local normalisation: Definition 1 of the outlier paper."""

from typing import Any

import numpy as np
from numba import njit

from outlierviz.core.types import Floats, Size

FLOOR = 1 / 255
"""The least local deviation: one grey level. Black and white blocks have none of their own."""


def normalise(image: Floats, window: Size) -> Floats:
    """(x − local mean) / local standard deviation in an odd M×N window, borders reflected (Eqs. 1, 2).

    Takes and returns (H, W) float32.
    """
    out = np.empty(image.shape, np.float32)
    normalise_into(np.ascontiguousarray(image, np.float32), *window, out)
    return out


@njit(nogil=True, inline="always")
def _reflect(index: int, length: int) -> int:
    index %= 2 * length
    return index if index < length else 2 * length - 1 - index


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def normalise_into(image: Any, rows: int, columns: int, out: Any) -> None:
    """The window's sums run in float64, since in float32 their rounding would be as large as the floor.

    Their cost does not depend on the window's size.
    """
    height, width = image.shape
    above, beside, share = rows // 2, columns // 2, 1 / (rows * columns)
    # Sums down each column of the window's rows, with room at both ends for the reflection.
    padded_sums, padded_squares = np.zeros(width + columns), np.zeros(width + columns)
    sums, squares = padded_sums[beside : beside + width], padded_squares[beside : beside + width]
    run_sums, run_squares = np.zeros(width + columns), np.zeros(width + columns)
    end_sums, end_squares = run_sums[columns:], run_squares[columns:]
    before = np.array([beside + _reflect(x - beside, width) for x in range(beside)], dtype=np.uint32)
    after = np.array([beside + _reflect(x + width, width) for x in range(beside)], dtype=np.uint32)
    tail_sums, tail_squares = padded_sums[beside + width :], padded_squares[beside + width :]
    floor = np.float32(FLOOR**2)

    for y in range(-above - 1, above):
        row = image[_reflect(y, height)]
        for x in range(width):
            sums[x] += row[x]
            squares[x] += np.float64(row[x]) ** 2
    for y in range(height):
        entering, leaving = image[_reflect(y + above, height)], image[_reflect(y - above - 1, height)]
        for x in range(width):
            new, old = np.float64(entering[x]), np.float64(leaving[x])
            sums[x] += new - old
            squares[x] += (new - old) * (new + old)
        for x in range(beside):
            padded_sums[x], padded_squares[x] = padded_sums[before[x]], padded_squares[before[x]]
            tail_sums[x], tail_squares[x] = padded_sums[after[x]], padded_squares[after[x]]
        total = total_squares = 0.0
        for x in range(width + columns):
            run_sums[x], run_squares[x] = total, total_squares
            total += padded_sums[x]
            total_squares += padded_squares[x]
        row, result = image[y], out[y]
        for x in range(width):
            mean = (end_sums[x] - run_sums[x]) * share
            variance = np.float32((end_squares[x] - run_squares[x]) * share - mean * mean)
            result[x] = np.float32(row[x] - mean) / np.sqrt(max(variance, floor))
