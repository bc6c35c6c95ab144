"""The search: every tile of every gallery image at every shift, on 8-bit features."""

from typing import Any

import numpy as np
from numba import njit

CELL = 4


@njit(nogil=True, inline="always")
def _gap(one: Any, other: Any, i: Any) -> Any:
    return np.uint8(max(one[i], other[i]) - min(one[i], other[i]))


@njit(nogil=True, cache=True)
def search(gallery: Any, test: Any, shifts: Any, columns: int, span: int, out: Any) -> None:
    """gallery (n, 4, 12, cells); test (dx, 4, 12, more cells); shifts (k, 2) from 0; out (n, cells)."""
    count = gallery.shape[3]
    cells, tall, tiles = (
        np.zeros(count, np.uint16),
        np.zeros(count + span, np.int32),
        np.zeros(count, np.int32),
    )
    length = count - (span - 1) * columns
    for image in range(len(gallery)):
        best = out[image]
        best[:] = 2**31 - 1
        for shift in range(len(shifts)):
            dx, dy = shifts[shift]
            cells[:] = 0
            for y in range(CELL):
                start = (y + dy) // CELL * columns
                g, t = gallery[image, y], test[dx, (y + dy) % CELL]
                for k in range(0, len(g), 4):
                    g0, g1, g2, g3 = g[k], g[k + 1], g[k + 2], g[k + 3]
                    t0, t1, t2, t3 = t[k, start:], t[k + 1, start:], t[k + 2, start:], t[k + 3, start:]
                    for i in range(count):
                        cells[i] += _gap(g0, t0, i) + _gap(g1, t1, i) + _gap(g2, t2, i) + _gap(g3, t3, i)
            tall[:] = 0
            tiles[:] = 0
            for step in range(span):
                below = cells[step * columns :]
                for i in range(length):
                    tall[i] += below[i]
            for step in range(span):
                beside = tall[step:]
                for i in range(length):
                    tiles[i] += beside[i]
            for i in range(length):
                best[i] = min(best[i], np.int32(tiles[i] * 1024 + shift))
