"""Crops as PEM takes them: shrunk, and normalised or raw."""

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.types import Floats
from outlierviz.imaging.geometry import shrink, shrunk_size
from outlierviz.imaging.kernels import normalise
from outlierviz.imaging.samples import Sample

K = 4096
"""Pixels of a face. The paper gives no size, but says that its 32×32 block is a quarter of one."""
WINDOW = (7, 7)
"""Of the local normalisation. The paper names none, but raw pixels fall far short of its results."""

_FLAT = 1e-5  # A deviation below this is rounding, with which nothing correlates.


def prepare(crop: Floats, pixels: str) -> Floats:
    """The crop shrunk to about K pixels, and normalised unless `pixels` is raw."""
    small = shrink(crop, shrunk_size((crop.shape[0], crop.shape[1]), K))
    return normalise(small, WINDOW) if pixels == "normalised" else small


def centred(images: Floats) -> Floats:
    """(n, K) rows less their means; zero for a flat one."""
    rest = images - images.sum(axis=1, keepdims=True) / images.shape[1]
    rest[abs(rest).max(axis=1) <= _FLAT] = 0
    return np.asarray(rest)


@cached(results=8)
def query(sample: Sample, pixels: str) -> Floats:
    """(2, K): the prepared test image, and the same less its mean. With the mesh, a third row: 1 if seen."""
    image = prepare(sample.crop, pixels).reshape(1, -1)
    rows = [image, centred(image)]
    if sample.seen is not None:
        seen = prepare(sample.seen.astype(np.float32), "raw").reshape(1, -1) > 0.5
        rows.append(seen.astype(np.float32))
    return np.concatenate(rows, dtype=np.float32)
