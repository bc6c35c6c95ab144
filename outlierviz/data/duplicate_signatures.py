"""Tiny views of whole pictures, by which copies are found.

One is made whenever a batch decodes an image, so that the search for copies need not decode it again.
"""

import threading
from contextlib import suppress
from functools import lru_cache

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.types import Floats, Size
from outlierviz.data.high_bit_depth import luma
from outlierviz.data.image_sources import PixelSource

SIDE = 8
"""So coarse that resizing and compression hardly show."""
_MOST = 2**16
"""Thumbnails that are kept, which take about 30 MB."""

_kept: dict[object, Floats] = {}
_lock = threading.Lock()


def _shrunk_rows(pixels: Floats) -> Floats:
    """SIDE rows, by a triangular filter. `@` would wake the threads of BLAS."""
    return np.asarray(np.einsum("sr,r...->s...", _weights(len(pixels)), pixels))


@lru_cache(maxsize=64)
def _weights(rows: int) -> Floats:
    places = (np.arange(rows) + 0.5) * SIDE / rows - 0.5
    weights = np.maximum(1 - abs(places - np.arange(SIDE)[:, None]) / max(1, SIDE / rows), 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def note_thumbnail(source: PixelSource, pixels: Floats) -> Floats:
    """Make and keep the thumbnail of a picture that has just been decoded, in grey or in colour."""
    if (view := _kept.get(source.key)) is not None:
        return view
    view = _shrunk_rows(luma(_shrunk_rows(pixels)).T).T.ravel()
    with _lock:
        if len(_kept) >= _MOST:
            _kept.clear()
        _kept[source.key] = view
    return view


def thumbnail(source: PixelSource, size: Size) -> Floats | None:
    """The whole picture as SIDE × SIDE grey values in a row. None if it cannot be read."""
    if (view := _kept.get(source.key)) is not None:
        return view
    reduction = 1
    while min(size) >= 32 * SIDE * reduction:
        reduction *= 2
    with suppress(UserError):
        return note_thumbnail(source, source.read(reduction).pixels)
    return None
