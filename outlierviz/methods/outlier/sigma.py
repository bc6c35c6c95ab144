"""σ, the unit of θ: how much the pixels of different people differ (Definition 2)."""

import math
from functools import lru_cache

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.threads import blocks, thread_map
from outlierviz.core.types import Integers
from outlierviz.imaging.kernels import LARGEST
from outlierviz.imaging.samples import Gallery
from outlierviz.methods.outlier.encoding import Encoding, gallery_rows
from outlierviz.methods.outlier.kernels import moments

MOST_PAIRS = 5000
"""It holds every pair of the paper's 100 gallery images, and bounds the time for a larger gallery."""
_SIGMA_BLOCK = 50_000_000  # Pixel pairs between checkpoints: a few milliseconds.

TYPICAL = {
    ("normalised", "delta"): 0.39,
    ("normalised", "signed"): 0.6,
    ("raw", "delta"): 0.09,
    ("raw", "signed"): 0.13,
}
"""σ for a gallery of one person, which has no pair to measure it on."""


@lru_cache(maxsize=4)
def _sample_of(total: int) -> Integers:
    return np.sort(np.random.default_rng(0).choice(total, MOST_PAIRS, replace=False))


@cached(results=4)
def stranger_pairs(gallery: Gallery) -> Integers:
    """(k, 2) indices of images of different people: every such pair, or a seeded sample of `MOST_PAIRS`."""
    groups = list(gallery.people.values())
    order = np.concatenate(groups)
    # With the images ordered by person, each one pairs with all those after its own person's last.
    sizes = [len(group) for group in groups]
    partners = len(order) - np.repeat(np.cumsum(sizes), sizes)
    ends = np.cumsum(partners)
    total = int(ends[-1])
    picks = np.arange(total) if total <= MOST_PAIRS else _sample_of(total)
    first = np.searchsorted(ends, picks, side="right")
    return np.stack([order[first], order[len(order) - (ends[first] - picks)]], axis=1)


@cached(results=64)
def deviations(gallery: Gallery, encoding: Encoding) -> dict[str, float]:
    """The mean over different people's pairs of the standard deviation, of δ and of its signed form."""
    rows, pairs = gallery_rows(gallery, encoding).coarse, stranger_pairs(gallery)
    # For each pair: the sums of the differences, of their sizes and of their squares, and the unseen pixels.
    sums = np.zeros((len(pairs), 4))
    high = LARGEST if encoding.masked else None
    pieces = blocks(len(pairs), most=_SIGMA_BLOCK // encoding.count)
    thread_map(lambda block: moments(rows, pairs[block], high, sums[block]), pieces)
    signed, magnitude, square = sums.T[:3] / np.maximum(encoding.count - sums[:, 3], 1)
    return {
        reading: float(np.sqrt(np.maximum(square - mean**2, 0)).mean()) / encoding.gain / math.sqrt(2)
        for reading, mean in (("delta", magnitude), ("signed", signed))
    }
