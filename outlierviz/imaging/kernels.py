"""Making crops: warping, local normalisation and fixed point.

The kernels take several pixels at a time, and a row's last step may run into the next row, which is
written later. So every crop is put in an array from `simd.blank`, which leaves room after the last row.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numba import njit

from outlierviz.core.kernel import kernel
from outlierviz.core.simd import (
    blank,
    converted,
    load,
    neighbours,
    repeated,
    root,
    rounded,
    running_sums,
    store,
)
from outlierviz.core.types import Floats, Integers, Size

FLOOR = 1 / 255
"""The least local deviation: one grey level. Black and white blocks have none of their own."""

FINE = 256
"""A fixed-point pixel is `coarse` · FINE + `fine`, in 16 and 8 bits."""
LARGEST = 16383
"""No coarse pixel is larger in magnitude, so that every difference of two fits in 15 bits."""

_LANES = 8
_SPARE = bytes(64)  # Room for a last step to run past the end.
_STACK = 12  # Crops at a time: few calls, each on memory that stays in the processor's cache.


def warp(image: Floats, matrix: Floats, size: Size) -> Floats:
    """Sample an image bilinearly. Its edge pixels continue outwards.

    Parameters
    ----------
    image : (h, w) or (h, w, 3) float32 array
    matrix : (2, 3) array
        The result's pixel (x, y) is the image's value at `matrix` · (x, y, 1).
    size : (int, int)
        The height and the width of the result.

    Returns
    -------
    (H, W) or (H, W, 3) float32 array
    """
    if image.ndim == 3:
        return np.stack([warp(plane, matrix, size) for plane in np.moveaxis(image, 2, 0)], axis=2)
    out = blank(size, np.float32)
    _warp(_edged(image), np.array(matrix, float, order="C"), *_warp_room(size), out)
    return out


def normalise(image: Floats, window: Size) -> Floats:
    """Subtract the local mean from each pixel, and divide by the local standard deviation (Eqs. 1, 2).

    Parameters
    ----------
    image : (H, W) float32 array
    window : (int, int)
        The rows and the columns of the neighbourhood, both odd. The image's borders are reflected.

    Returns
    -------
    (H, W) float32 array
    """
    source, out = blank(image.shape, np.float32), blank(image.shape, np.float32)
    source[:] = image
    _normalise(source, *window, _normalise_room(image.shape[1], window), out)
    return out


def encode(
    crops: Sequence[Floats], window: Size | None, gain: float, coarse: Integers, fine: Integers
) -> None:
    """`encode_warped` for crops that are ready, a few at a time."""
    for start in range(0, len(crops), _STACK):
        few, (height, width) = crops[start : start + _STACK], crops[start].shape
        # NumPy would hand over the interpreter for each crop that it copies, and then wait to get it back.
        joined = bytearray().join([*(np.ascontiguousarray(each, np.float32).data for each in few), _SPARE])
        stack = np.frombuffer(joined, np.float32, len(few) * height * width).reshape(-1, width)
        _encode(
            stack, np.zeros((len(few), 0, 0)), (height, width), window, gain, coarse[start:], fine[start:]
        )


def encode_warped(
    image: Floats,
    matrices: Floats,
    size: Size,
    window: Size | None,
    gain: float,
    coarse: Integers,
    fine: Integers,
) -> None:
    """`warp` a grey image by each matrix, normalise it if there is a window, and round it to fixed point.

    The steps are 1 / (gain · FINE). Each crop fills the start of a row of `coarse` and one of `fine`, whose
    length must be a multiple of 16.
    """
    _encode(_edged(image), np.array(matrices, float, order="C"), size, window, gain, coarse, fine)


def _encode(
    source: Floats,
    matrices: Floats,
    size: Size,
    window: Size | None,
    gain: float,
    coarse: Integers,
    fine: Integers,
) -> None:
    """With empty matrices, the source is a stack of crops, which need no warp."""
    sides = (int(window[0]), int(window[1])) if window else (1, 1)
    rooms = (
        _warp_room(size),
        sides,
        _normalise_room(size[1], sides),
        blank(size, np.float32),
        blank(size, np.float32),
    )
    _encode_each(source, matrices, bool(window), float(gain * FINE), *rooms, coarse, fine)


def _edged(image: Floats) -> Floats:
    """A copy that has the last row and the last column twice."""
    source = np.empty((len(image) + 1, image.shape[1] + 1), np.float32)
    source[:-1, :-1], source[-1, :-1] = image, image[-1]
    source[:, -1] = source[:, -2]
    return source


@lru_cache(maxsize=8)
def _column_numbers(count: int) -> Floats:
    """Kept, because `arange` hands the interpreter to another thread."""
    return np.arange(count, dtype=np.float32)


def _warp_room(size: Size) -> tuple[Floats, Integers, Floats]:
    """For one row: the number of each column, and room for its place in the source and two fractions."""
    columns = _column_numbers(size[1] + _LANES)
    return columns, np.empty(len(columns), np.int32), np.empty(2 * len(columns), np.float32)


@kernel(fastmath={"contract"})
def _warp(source: Any, matrix: Any, columns: Any, places: Any, fractions: Any, out: Any) -> None:
    """The places of a whole row are found before any of them is read."""
    (height, width), pitch, spare = out.shape, source.shape[1], len(columns)
    step_x, step_y, right_edge, bottom = matrix[0, 0], matrix[1, 0], pitch - 2, len(source) - 2
    for y in range(height):
        start_x, start_y = matrix[0, 1] * y + matrix[0, 2], matrix[1, 1] * y + matrix[1, 2]
        for x in range(0, width, _LANES):
            steps = load(columns, x, _LANES)
            u = min(max(steps * step_x + start_x, 0), right_edge)
            v = min(max(steps * step_y + start_y, 0), bottom)
            column, row = converted(u, np.int32), converted(v, np.int32)
            store(places, x, row * pitch + column)
            store(fractions, x, u - converted(column, np.float32))
            store(fractions, spare + x, v - converted(row, np.float32))
        for x in range(0, width, _LANES):
            across, down = load(fractions, x, _LANES), load(fractions, spare + x, _LANES)
            left, right = neighbours(source, 0, places, x)
            upper = left + across * (right - left)
            left, right = neighbours(source, pitch, places, x)
            lower = left + across * (right - left)
            store(out, y * width + x, upper + down * (lower - upper))


@njit(nogil=True, inline="always")
def _reflect(index: int, length: int) -> int:
    index %= 2 * length
    return index if index < length else 2 * length - 1 - index


def _normalise_room(width: int, window: Size) -> Floats:
    """For four rows: the sums down each column of the window and of their squares, and both run along."""
    return blank((2, 2, 4, -(-(width + window[1]) // _LANES) * _LANES + _LANES), np.float64)


@kernel(error_model="numpy")
def _normalise(image: Any, rows: int, columns: int, room: Any, out: Any) -> None:
    """The window's sums run in float64, since in float32 their rounding would be as large as the floor.

    Their cost does not depend on the window's size. Keep their order: ICA magnifies a change in the last bit.
    """
    (height, width), pitch = image.shape, room.shape[3]
    above, beside, share = rows // 2, columns // 2, 1 / (rows * columns)
    squares, runs, zero = 4 * pitch, 8 * pitch, repeated(0, np.float64, _LANES)
    for x in range(0, runs, _LANES):
        store(room, x, zero)
    last = 3 * pitch + beside
    for y in range(-above - 1, above):
        entering = _reflect(y, height) * width
        for x in range(0, width, _LANES):
            new = converted(load(image, entering + x, _LANES), np.float64)
            store(room, last + x, load(room, last + x, _LANES) + new)
            store(room, squares + last + x, load(room, squares + last + x, _LANES) + new * new)
    for top in range(0, height, 4):
        for row in range(4):
            entering = _reflect(top + row + above, height) * width
            leaving, here = _reflect(top + row - above - 1, height) * width, row * pitch + beside
            for x in range(0, width, _LANES):
                new = converted(load(image, entering + x, _LANES), np.float64)
                old = converted(load(image, leaving + x, _LANES), np.float64)
                store(room, here + x, load(room, last + x, _LANES) + (new - old))
                change = (new - old) * (new + old)
                store(room, squares + here + x, load(room, squares + last + x, _LANES) + change)
            last = here
        for x in range(beside):
            before, after = beside + _reflect(x - beside, width), beside + _reflect(x + width, width)
            for start in range(0, runs, pitch):
                store(room, start + x, load(room, start + before, 1))
                store(room, start + beside + width + x, load(room, start + after, 1))
        total = total_squares = repeated(0, np.float64, 4)
        for x in range(0, width + columns, 2):
            total = running_sums(room, x, runs + x, pitch, total)
            total_squares = running_sums(room, squares + x, runs + squares + x, pitch, total_squares)
        for row in range(min(4, height - top)):
            for x in range(0, width, _LANES):
                at, place = runs + row * pitch + x, (top + row) * width + x
                mean = (load(room, at + columns, _LANES) - load(room, at, _LANES)) * share
                spread = load(room, squares + at + columns, _LANES) - load(room, squares + at, _LANES)
                variance = converted(spread * share - mean * mean, np.float32)
                centred = converted(converted(load(image, place, _LANES), np.float64) - mean, np.float32)
                store(out, place, centred / root(max(variance, FLOOR**2)))


@kernel()
def _round(values: Any, factor: float, coarse: Any, fine: Any) -> None:
    for x in range(0, values.size, 16):
        steps = min(max(load(values, x, 16) * factor, -LARGEST * FINE), LARGEST * FINE)
        whole = converted(rounded(steps), np.int32)
        store(coarse, x, converted((whole + FINE // 2) >> 8, np.int16))
        store(fine, x, converted(whole, np.int8))


@kernel()
def _encode_each(
    source: Any,
    matrices: Any,
    normalising: bool,
    factor: float,
    row: Any,
    window: Any,
    sums: Any,
    warped: Any,
    normalised: Any,
    coarse: Any,
    fine: Any,
) -> None:
    """One call for all the crops. Between calls a thread would have to wait for the interpreter."""
    for number in range(len(matrices)):
        if matrices.size:
            crop = warped
            _warp(source, matrices[number], row[0], row[1], row[2], crop)
        else:
            crop = source[number * len(warped) : (number + 1) * len(warped)]
        if normalising:
            _normalise(crop, window[0], window[1], sums, normalised)
        _round(normalised if normalising else crop, factor, coarse[number], fine[number])
