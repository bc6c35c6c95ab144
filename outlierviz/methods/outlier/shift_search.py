"""Each gallery image's best shift, and its score there: steps 3 to 5 of the paper's Section 4.2."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from outlierviz.core.threads import blocks, thread_map
from outlierviz.core.types import Floats, Integers
from outlierviz.imaging.kernels import FINE
from outlierviz.methods.outlier.encoding import EncodedImages, Encoding
from outlierviz.methods.outlier.kernels import GROUP, kept_sums, kept_sums_over, rescore

_SEARCH_BLOCK = 200_000_000  # Pixel pairs between checkpoints: a few milliseconds.
_MOST_SUMS = 4096  # Gallery images times values of θ in a block, which bounds the memory of its sums.
_HISTOGRAM = 10  # A histogram costs as much as so many plain passes.


@dataclass(frozen=True, eq=False)
class ShiftScores:
    """Each is (values of θ, gallery images)."""

    shifts: Integers
    scores: Floats
    shares: Floats
    """Of outliers, among the pixels that are seen in both images."""


def _means(sums: Integers, counts: Integers, encoding: Encoding) -> tuple[Floats, Integers]:
    """The mean difference of the kept pixels, infinite where there is none, and their number."""
    kept = counts - (encoding.width - encoding.count)
    return np.divide(sums, kept, where=kept > 0, out=np.full(sums.shape, np.inf)), kept


def _best_shifts(gallery: Integers, tests: Integers, encoding: Encoding, thetas: Sequence[float]) -> Integers:
    """By the coarse pixels, for rising θ."""
    if len(tests) == 1:
        return np.zeros((len(thetas), len(gallery)), np.intp)
    limits = [encoding.limit(theta) for theta in thetas]
    sums, counts = np.zeros((2, len(limits), len(gallery), len(tests)), np.int64)
    # Many limits share one histogram, but not an infinite one, since a histogram that wide is slow to add up.
    near = sum(limit < encoding.limit(math.inf) for limit in limits)
    binned = near if near >= _HISTOGRAM else 0
    if binned:
        kept_sums_over(gallery, tests, np.array(limits[:binned]), sums[:binned], counts[:binned])
    for which in range(binned, len(limits)):
        kept_sums(gallery, tests, limits[which], sums[which], counts[which])
    return np.asarray(_means(sums, counts, encoding)[0].argmin(axis=2))


def score(
    gallery: EncodedImages,
    tests: EncodedImages,
    shifts: Integers,
    encoding: Encoding,
    thetas: Sequence[float],
) -> ShiftScores:
    """The mean δ of the pixels that are kept (Eq. 4), at given shifts."""
    if encoding.masked:  # One more pass, which drops only the unseen pixels, counts those that both show.
        shifts = np.repeat(shifts, 2, axis=0)
        thetas = [each for theta in thetas for each in (theta, math.inf)]
    sums, counts = np.zeros((2, *shifts.shape), np.int64)
    limits = np.array([encoding.limit(theta, FINE) for theta in thetas])
    rescore((gallery.coarse, gallery.fine), (tests.coarse, tests.fine), shifts, limits, sums, counts)
    means, kept = _means(sums, counts, encoding)
    scores = means / (encoding.gain * FINE * math.sqrt(2))
    if encoding.masked:
        return ShiftScores(shifts[::2], scores[::2], 1 - kept[::2] / np.maximum(kept[1::2], 1))
    return ShiftScores(shifts, scores, 1 - kept / encoding.count)


def search(
    gallery: EncodedImages, tests: EncodedImages, encoding: Encoding, thetas: Sequence[float]
) -> ShiftScores:
    """Find each gallery image's best shift among the tests, and its score there, at each θ."""
    rising = sorted(set(thetas))
    places = [rising.index(theta) for theta in thetas]

    def part(block: slice) -> ShiftScores:
        shifts = _best_shifts(gallery.coarse[block], tests.coarse, encoding, rising)
        return score(gallery[block], tests, shifts, encoding, rising)

    passes = min(len(rising), _HISTOGRAM)
    most = min(_SEARCH_BLOCK // (tests.coarse.size * passes), _MOST_SUMS // len(rising))
    parts = thread_map(part, blocks(len(gallery), most=most, multiple=GROUP))
    return ShiftScores(
        shifts=np.hstack([each.shifts for each in parts])[places],
        scores=np.hstack([each.scores for each in parts])[places],
        shares=np.hstack([each.shares for each in parts])[places],
    )
